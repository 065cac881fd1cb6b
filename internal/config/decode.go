package settings

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/templates"
)

// A setter is a value that is written as a string.
type setter interface {
	set(text string, values templates.Values) error
}

// A validator is a table that checks itself once it is filled in.
type validator interface{ validate() error }

var rootKeys = []string{"tools", "confine", "audit", "workspace", "gate", "policy_version"}

func sortedKeys(table map[string]any) []string { return slices.Sorted(maps.Keys(table)) }

// decode lays the document over a layer: lists add to it, and other values replace.
func (d *document) decode(into *layer, values templates.Values) error {
	c := decoder{d, values}
	inherited := len(into.Shell.Rules)
	for _, key := range sortedKeys(d.root) {
		value, path := d.root[key], []string{key}
		var err error
		switch key {
		case "tools":
			var present bool
			if present, err = c.tools(value, &into.Shell); !present && err == nil {
				continue
			}
		case "confine":
			err = c.value(value, reflect.ValueOf(&into.Confine).Elem(), path, "")
		case "audit":
			err = c.value(value, reflect.ValueOf(&into.Audit).Elem(), path, "")
		case "workspace":
			err = c.value(value, reflect.ValueOf(&into.Workspace).Elem(), path, "")
		case "gate":
			err = c.value(value, reflect.ValueOf(&into.Gate).Elem(), path, "")
		case "policy_version":
			if value != int64(FormatVersion) && value != float64(FormatVersion) {
				err = d.errorAt(path, "", fmt.Errorf("this shellguard reads version %d, not %v", FormatVersion, value))
			}
		default:
			err = c.foreign(path, rootKeys, value)
		}
		if err != nil {
			return err
		}
		if !slices.Contains(into.sections, key) {
			into.sections = append(into.sections, key)
		}
	}
	own := into.Shell.Rules[inherited:]
	kept := slices.DeleteFunc(slices.Clone(into.Shell.Rules[:inherited]), func(old Rule) bool {
		return slices.ContainsFunc(own, func(rule Rule) bool { return rule.Command == old.Command })
	})
	into.Shell.Rules = slices.Concat(kept, own)
	return nil
}

type decoder struct {
	*document
	values templates.Values
}

func (c decoder) tools(value any, into *Shell) (present bool, err error) {
	tools, ok := value.(map[string]any)
	if !ok {
		return false, c.wrongType([]string{"tools"}, "a table", value)
	}
	for _, key := range sortedKeys(tools) {
		if path := []string{"tools", key}; key == "shell" {
			present, err = true, c.value(tools[key], reflect.ValueOf(into).Elem(), path, "")
		} else {
			err = c.foreign(path, []string{"shell"}, tools[key])
		}
		if err != nil {
			break
		}
	}
	return present, err
}

// foreign lets a key of an agent profile pass, unless it looks meant for us.
func (c decoder) foreign(path, known []string, value any) error {
	key := path[len(path)-1]
	// A profile may well have rules or a preset of its own.
	theirs := c.json && (key == "rules" && !strings.Contains(fmt.Sprint(value), "decision:") || key == "preset" && CheckPreset(fmt.Sprint(value)) != nil)
	switch {
	case slices.Contains(keysOf(reflect.TypeFor[Shell]()), key) && !theirs, key == "shell", key == "tools.shell":
		return c.errorAt(path, "", errors.New("unknown key here; the shell's settings go under tools.shell"))
	case len(path) > 1 && slices.Contains(rootKeys, key) && key != "workspace":
		return c.errorAt(path, "", errors.New("unknown key here; it goes at the top level"))
	case c.json && !slices.ContainsFunc(known, func(ours string) bool { return misspells(key, ours) }):
		return nil
	}
	return c.errorAt(path, "", fmt.Errorf("unknown key%s", suggestion(key, known)))
}

func keysOf(table reflect.Type) (keys []string) {
	for field := range table.Fields() {
		keys = append(keys, field.Tag.Get("key"))
	}
	return keys
}

func (c decoder) value(value any, into reflect.Value, path []string, oneOf string) error {
	text, isText := value.(string)
	if custom, ok := into.Addr().Interface().(setter); ok {
		if !isText {
			return c.wrongType(path, "a string", value)
		}
		if err := custom.set(text, c.values); err != nil {
			return c.errorAt(path, text, err)
		}
		return nil
	}
	switch into.Kind() {
	case reflect.String:
		if !isText {
			return c.wrongType(path, "a string", value)
		}
		if choices := strings.Fields(oneOf); oneOf != "" && !slices.Contains(choices, text) {
			return c.errorAt(path, text, fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", ")))
		}
		into.SetString(text)
	case reflect.Bool:
		truth, ok := value.(bool)
		if !ok {
			return c.wrongType(path, "true or false", value)
		}
		into.SetBool(truth)
	case reflect.Int, reflect.Int64:
		number, ok := value.(int64)
		if float, isFloat := value.(float64); isFloat {
			number, ok = int64(float), float == float64(int64(float))
		}
		if !ok {
			return c.wrongType(path, "a whole number", value)
		}
		into.SetInt(number)
	case reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(into.Type().Elem()))
		}
		return c.value(value, into.Elem(), path, oneOf)
	case reflect.Slice:
		return c.list(value, into, path)
	default:
		return c.table(value, into, path)
	}
	return nil
}

func (c decoder) list(value any, into reflect.Value, path []string) error {
	list, ok := value.([]any)
	if !ok {
		return c.wrongType(path, "a list", value)
	}
	start := into.Len()
	into.Set(reflect.AppendSlice(into, reflect.MakeSlice(into.Type(), len(list), len(list))))
	for i, member := range list {
		if err := c.value(member, into.Index(start+i), path, ""); err != nil {
			return err
		}
	}
	return nil
}

// table fills a struct, or a map with string keys.
func (c decoder) table(value any, into reflect.Value, path []string) error {
	table, ok := value.(map[string]any)
	if !ok {
		return c.wrongType(path, "a table", value)
	}
	for _, key := range sortedKeys(table) {
		if err := c.member(table[key], into, append(path[:len(path):len(path)], key)); err != nil {
			return err
		}
	}
	if checked, ok := into.Addr().Interface().(validator); ok {
		if err := checked.validate(); err != nil {
			command, _ := table["command"].(string)
			return c.errorAt(path, command, err)
		}
	}
	return nil
}

func (c decoder) member(value any, into reflect.Value, path []string) error {
	key := path[len(path)-1]
	if into.Kind() == reflect.Map {
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		element := reflect.New(into.Type().Elem()).Elem()
		err := c.value(value, element, path, "")
		into.SetMapIndex(reflect.ValueOf(key), element)
		return err
	}
	keys := keysOf(into.Type())
	i := slices.Index(keys, key)
	if i < 0 && slices.Contains(keysOf(reflect.TypeFor[Shell]()), key) {
		return c.errorAt(path, "", errors.New("unknown key here; it goes directly under tools.shell"))
	}
	if i < 0 || key == "" {
		return c.errorAt(path, "", fmt.Errorf("unknown key%s", suggestion(key, keys)))
	}
	return c.value(value, into.Field(i), path, into.Type().Field(i).Tag.Get("oneof"))
}

func (c decoder) wrongType(path []string, want string, value any) error {
	got := fmt.Sprint(value)
	switch value := value.(type) {
	case nil:
		got = "null"
	case string:
		got = fmt.Sprintf("the string %q", value)
	case []any:
		got = "a list"
	case map[string]any:
		got = "a table"
	}
	return c.errorAt(path, "", fmt.Errorf("expected %s, not %s", want, got))
}
