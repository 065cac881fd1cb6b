package importer

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"github.com/shellguard/shellguard/internal/base/dirs"
)

// A file is one source, as UTF-8 with plain line ends.
type file struct {
	name, path, text string
	foundInProject   bool // and not named by the user
}

func readFile(place dirs.Place, name string, read func(string) ([]byte, error)) (file, error) {
	f := file{name: strings.TrimPrefix(name, place.Dir+"/"), path: filepath.Clean(place.Abs(name))}
	content, err := read(place.Abs(name))
	if err != nil {
		return f, err
	}
	f.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decode(content))
	switch {
	case !utf8.ValidString(f.text), strings.Contains(f.text, "\x00"):
		return f, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", f.name)
	case nesting(f.text) > 1000: // the parsers recurse on brackets
		return f, fmt.Errorf("%s: values are nested too deeply", f.name)
	}
	return f, nil
}

// decode follows a byte order mark, and drops it.
func decode(content []byte) string {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return strings.TrimLeft(string(content), "\uFEFF")
	}
	var units []uint16
	for rest := content[2:]; len(rest) > 1; rest = rest[2:] {
		units = append(units, order.Uint16(rest))
	}
	return string(utf16.Decode(units))
}

func nesting(text string) (deepest int) {
	depth := 0
	for _, c := range text {
		switch c {
		case '[', '{', '(':
			depth++
		case ']', '}', ')':
			depth = max(0, depth-1)
		}
		deepest = max(deepest, depth)
	}
	return deepest
}

// A node is a value of a JSON or TOML file. Asking it for the wrong type gives
// the zero value and sets the file's error, so a reader checks once, at its end.
type node struct {
	file      string
	line      int    // 0 in TOML
	key, name string // such as "permissions.allow", and "allow"
	value     any    // nil if absent; else string, bool, float64, list or table
	err       *error
}

type (
	list  []node
	table []node // in the file's order
)

func (f file) json() (node, error) {
	root := node{file: f.name, err: new(error)}
	if strings.TrimSpace(f.text) == "" {
		return root, nil
	}
	parsed, err := hujson.Parse([]byte(f.text + "\n"))
	if err != nil {
		return root, fmt.Errorf("%s: not valid JSON: %s", f.name, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return root.fromJSON(parsed, f.text), nil
}

func (n node) fromJSON(v hujson.Value, text string) node {
	n.line = 1 + strings.Count(text[:v.StartOffset], "\n")
	switch v := v.Value.(type) {
	case *hujson.Object:
		members := table{}
		for _, m := range v.Members {
			name, _ := m.Name.Value.(hujson.Literal)
			member := n.child(name.String()).fromJSON(m.Value, text)
			if members.index(member.name) >= 0 {
				member.fail("is given twice")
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
			n.fail("is out of range")
		}
	}
	return n
}

func (f file) toml() (node, error) {
	root := node{file: f.name, err: new(error)}
	var values map[string]any
	_, err := toml.Decode(f.text, &values)
	if cause, ok := errors.AsType[toml.ParseError](err); ok {
		return root, fmt.Errorf("%s:%d: not valid TOML: %s", f.name, cause.Position.Line, cause.Message)
	}
	return root.fromTOML(values), err
}

func (n node) fromTOML(value any) node {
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

func listOf[T any](n node, values []T) list {
	items := list{}
	for i, value := range values {
		item := n
		item.key = fmt.Sprintf("%s[%d]", n.key, i+1)
		items = append(items, item.fromTOML(value))
	}
	return items
}

func (t table) index(name string) int {
	return slices.IndexFunc(t, func(n node) bool { return n.name == name })
}

func (n node) child(name string) node {
	n.key, n.name, n.value = strings.TrimPrefix(n.key+"."+name, "."), name, nil
	return n
}

func (n node) where() string {
	if n.line == 0 {
		return n.file
	}
	return fmt.Sprintf("%s:%d", n.file, n.line)
}

func (n node) fail(problem string) {
	if *n.err != nil {
		return
	}
	subject := n.key
	if subject == "" {
		subject = "the file"
	}
	*n.err = fmt.Errorf("%s: %s %s", n.where(), subject, problem)
}

func as[T any](n node, wanted string) T {
	value, ok := n.value.(T)
	if !ok && n.exists() {
		n.fail("must be " + wanted)
	}
	return value
}

func (n node) exists() bool    { return n.value != nil }
func (n node) text() string    { return as[string](n, "a string") }
func (n node) isTrue() bool    { return as[bool](n, "true or false") }
func (n node) isFalse() bool   { return n.exists() && !n.isTrue() }
func (n node) number() float64 { return as[float64](n, "a number") }
func (n node) items() list     { return as[list](n, "a list") }
func (n node) members() table  { return as[table](n, "a table of keys and values") }

// oneOrMore is for a value that is a string, or a list of them.
func (n node) oneOrMore() (texts []string) {
	if text, ok := n.value.(string); ok {
		return []string{text}
	}
	for _, item := range as[list](n, "a string or a list of strings") {
		texts = append(texts, item.text())
	}
	return texts
}

func (n node) get(names ...string) node {
	for _, name := range names {
		members := n.members()
		if i := members.index(name); i >= 0 {
			n = members[i]
		} else {
			n = n.child(name)
		}
	}
	return n
}

// others returns the members that are not named.
func (n node) others(known ...string) (rest table) {
	for _, member := range n.members() {
		if !slices.Contains(known, member.name) {
			rest = append(rest, member)
		}
	}
	return rest
}

// skipOthers reports the members of a table of permissions that no reader takes.
func (d *draft) skipOthers(n node, known ...string) {
	for _, member := range n.others(known...) {
		d.setting(member).remark("shellguard has no such setting")
	}
}
