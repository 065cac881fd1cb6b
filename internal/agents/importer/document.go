package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
)

// A File is one source, as UTF-8 with plain line ends.
type File struct {
	Name, Path, text string
	FoundInProject   bool // and not named by the user
}

func readFile(place dirs.Place, name string, read func(string) ([]byte, error)) (File, error) {
	f := File{Name: strings.TrimPrefix(name, place.Dir+"/"), Path: filepath.Clean(place.Abs(name))}
	content, err := read(place.Abs(name))
	if err != nil {
		return f, err
	}
	if content, err = files.DecodeText(content); err != nil {
		return f, fmt.Errorf("%s: %w", f.Name, err)
	}
	f.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	switch {
	case !utf8.ValidString(f.text), strings.Contains(f.text, "\x00"):
		return f, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", f.Name)
	case files.TooDeep(f.text) >= 0:
		return f, fmt.Errorf("%s: values are nested too deeply", f.Name)
	}
	return f, nil
}

// A Node is a value of a JSON or TOML file. Asking it for the wrong type gives
// the zero value and sets the file's error, so a reader checks once, at its end.
type Node struct {
	file      string
	line      int    // 0 in TOML
	Key, Name string // such as "permissions.allow", and "allow"
	value     any    // nil if absent; else string, bool, float64, list or table
	err       *error
}

type (
	list  []Node
	table []Node // in the file's order
)

// JSON parses the file as JSON, which may have comments and trailing commas.
func (f File) JSON() (Node, error) {
	root := Node{file: f.Name, err: new(error)}
	if strings.TrimSpace(f.text) == "" {
		return root, nil
	}
	parsed, err := hujson.Parse([]byte(f.text + "\n"))
	if err != nil {
		return root, fmt.Errorf("%s: not valid JSON: %s", f.Name, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return root.fromJSON(parsed, f.text), nil
}

func (n Node) fromJSON(v hujson.Value, text string) Node {
	n.line = 1 + strings.Count(text[:v.StartOffset], "\n")
	switch v := v.Value.(type) {
	case *hujson.Object:
		members := table{}
		for _, m := range v.Members {
			name, _ := m.Name.Value.(hujson.Literal)
			member := n.child(name.String()).fromJSON(m.Value, text)
			if members.index(member.Name) >= 0 {
				member.Fail("is given twice")
			}
			members = append(members, member)
		}
		n.value = members
	case *hujson.Array:
		items := list{}
		for _, item := range v.Elements {
			items = append(items, n.fromJSON(item, text))
		}
		n.value = items
	case hujson.Literal:
		if err := json.Unmarshal(v, &n.value); err != nil {
			n.Fail("is out of range")
		}
	}
	return n
}

// TOML parses the file as TOML.
func (f File) TOML() (Node, error) {
	root := Node{file: f.Name, err: new(error)}
	var values map[string]any
	_, err := toml.Decode(f.text, &values)
	if cause, ok := errors.AsType[toml.ParseError](err); ok {
		return root, fmt.Errorf("%s:%d: not valid TOML: %s", f.Name, cause.Position.Line, cause.Message)
	}
	return root.fromTOML(values), err
}

func (n Node) fromTOML(value any) Node {
	switch value := value.(type) {
	case map[string]any:
		members := table{}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			members = append(members, n.child(name).fromTOML(value[name]))
		}
		n.value = members
	case []map[string]any:
		n.value = listOf(n, value)
	case []any:
		n.value = listOf(n, value)
	case int64:
		n.value = float64(value)
	default:
		n.value = value
	}
	return n
}

func listOf[T any](n Node, values []T) list {
	items := list{}
	for i, value := range values {
		item := n
		item.Key = fmt.Sprintf("%s[%d]", n.Key, i+1)
		items = append(items, item.fromTOML(value))
	}
	return items
}

func (t table) index(name string) int {
	return slices.IndexFunc(t, func(n Node) bool { return n.Name == name })
}

func (n Node) child(name string) Node {
	n.Key, n.Name, n.value = strings.TrimPrefix(n.Key+"."+name, "."), name, nil
	return n
}

// Where returns the file, and the line if that is known.
func (n Node) Where() string {
	if n.line == 0 {
		return n.file
	}
	return fmt.Sprintf("%s:%d", n.file, n.line)
}

// Err returns the first problem that was found in the file.
func (n Node) Err() error { return *n.err }

// Fail records a problem with the node, unless the file has one already.
func (n Node) Fail(problem string) {
	if *n.err != nil {
		return
	}
	subject := n.Key
	if subject == "" {
		subject = "the file"
	}
	*n.err = fmt.Errorf("%s: %s %s", n.Where(), subject, problem)
}

func is[T any](n Node) bool {
	_, ok := n.value.(T)
	return ok
}

func as[T any](n Node, wanted string) T {
	value, ok := n.value.(T)
	if !ok && n.Exists() {
		n.Fail("must be " + wanted)
	}
	return value
}

// Exists reports whether the node is in the file.
func (n Node) Exists() bool { return n.value != nil }

// IsText reports whether the node is a string.
func (n Node) IsText() bool { return is[string](n) }

// IsTable reports whether the node has keys and values.
func (n Node) IsTable() bool { return is[table](n) }

// Text returns a string.
func (n Node) Text() string { return as[string](n, "a string") }

// IsTrue reports whether a switch is on.
func (n Node) IsTrue() bool { return as[bool](n, "true or false") }

// IsFalse reports whether a switch is present and off.
func (n Node) IsFalse() bool { return n.Exists() && !n.IsTrue() }

// Number returns a number.
func (n Node) Number() float64 { return as[float64](n, "a number") }

// Items returns those of a list.
func (n Node) Items() []Node { return as[list](n, "a list") }

// Members returns those of a table, in the file's order.
func (n Node) Members() []Node { return as[table](n, "a table of keys and values") }

// OneOrMore returns a string, or each of a list of them.
func (n Node) OneOrMore() (texts []string) {
	if text, ok := n.value.(string); ok {
		return []string{text}
	}
	for _, item := range as[list](n, "a string or a list of strings") {
		texts = append(texts, item.Text())
	}
	return texts
}

// Get follows keys down from the node.
func (n Node) Get(names ...string) Node {
	for _, name := range names {
		members := table(n.Members())
		if i := members.index(name); i >= 0 {
			n = members[i]
		} else {
			n = n.child(name)
		}
	}
	return n
}

// Others returns the members that are not named.
func (n Node) Others(known ...string) (rest []Node) {
	for _, member := range n.Members() {
		if !slices.Contains(known, member.Name) {
			rest = append(rest, member)
		}
	}
	return rest
}

// Overlay merges a later file into an earlier one. A key keeps its first place.
func Overlay(below, above Node) Node {
	lower, lowerIsTable := below.value.(table)
	upper, upperIsTable := above.value.(table)
	if !above.Exists() {
		return below
	}
	if !lowerIsTable || !upperIsTable {
		return above
	}
	merged := slices.Clone(lower)
	for _, member := range upper {
		if i := merged.index(member.Name); i >= 0 {
			merged[i] = Overlay(merged[i], member)
		} else {
			merged = append(merged, member)
		}
	}
	above.value = merged
	return above
}

// SkipOthers reports the members of a table of permissions that no reader takes.
func (d *Draft) SkipOthers(n Node, known ...string) {
	for _, member := range n.Others(known...) {
		d.Setting(member).Remark("shellguard has no such setting")
	}
}
