package config

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// WithEntry returns a policy file with an entry added to a list. Comments and layout stay as they are.
func WithEntry(file string, content []byte, key Key, entry string) ([]byte, error) {
	text, quoted := string(content), strconv.Quote(entry)
	dot := strings.LastIndexByte(key.String(), '.')
	table, name := key.String()[:dot], key.String()[dot+1:]
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	var drafts []string
	for _, at := range regexp.MustCompile(name+`["']?\s*[=:]\s*\[`).FindAllStringIndex(text, -1) {
		before, after := text[:at[1]], text[at[1]:]
		switch {
		case strings.HasPrefix(after, newline):
			drafts = append(drafts, before+newline+"  "+quoted+","+after)
		case strings.HasPrefix(after, "]"):
			drafts = append(drafts, before+quoted+after)
		default:
			drafts = append(drafts, before+quoted+", "+after)
		}
	}
	line := name + " = [" + quoted + "]"
	for _, at := range regexp.MustCompile(`\[\s*`+regexp.QuoteMeta(table)+`\s*\][^\r\n]*`).FindAllStringIndex(text, -1) {
		drafts = append(drafts, text[:at[1]]+newline+line+text[at[1]:])
	}
	drafts = append(drafts, text+newline+"["+table+"]"+newline+line+newline)
	return chooseDraft(file, content, drafts, key, func(list []any) []any { return append([]any{entry}, list...) })
}

// WithoutEntry is the reverse of WithEntry.
func WithoutEntry(file string, content []byte, key Key, entry string) ([]byte, error) {
	text := string(content)
	quoted := "(?:" + regexp.QuoteMeta(strconv.Quote(entry)) + "|" + regexp.QuoteMeta("'"+entry+"'") + ")"
	var drafts []string
	// A line of its own, one of several, the last, and the only one.
	for _, pattern := range []string{`(?m)^[ \t]*` + quoted + `,?[ \t]*\r?\n`, quoted + `\s*, *`, `, *` + quoted, quoted} {
		for _, at := range regexp.MustCompile(pattern).FindAllStringIndex(text, -1) {
			drafts = append(drafts, text[:at[0]]+text[at[1]:])
		}
	}
	return chooseDraft(file, content, drafts, key, func(list []any) []any {
		i := slices.Index(list, any(entry))
		return slices.Delete(list, max(i, 0), i+1)
	})
}

// chooseDraft returns the first draft that reads as the file does, but for that change to the list.
func chooseDraft(file string, content []byte, drafts []string, key Key, change func([]any) []any) ([]byte, error) {
	old, err := parse(file, content)
	if err != nil {
		return nil, err
	}
	wanted := change(old.takeList(key))
	for _, draft := range drafts {
		d, err := parse(file, []byte(draft))
		if err != nil {
			continue
		}
		list := d.takeList(key)
		if fmt.Sprintf("%q", list) == fmt.Sprintf("%q", wanted) && reflect.DeepEqual(d.root, old.root) {
			return []byte(draft), nil
		}
	}
	return nil, fmt.Errorf("%s is written in a way that shellguard cannot edit; change %s there by hand", file, key)
}

// takeList removes a list from the document, and leaves the tables that lead to it.
func (d *document) takeList(key Key) []any {
	names := strings.Split(key.String(), ".")
	table := d.root
	for _, name := range names[:len(names)-1] {
		inner, ok := table[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			table[name] = inner
		}
		table = inner
	}
	list, _ := table[names[len(names)-1]].([]any)
	delete(table, names[len(names)-1])
	return list
}
