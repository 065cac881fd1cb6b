// Package jsonedit changes part of a JSON file, and keeps every other byte:
// the order, the layout and any comments.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A Node is a value in a file. One that is not there has no value, and neither
// have its fields and elements.
type Node struct {
	value *hujson.Value
	// newline is a line break with the indentation of the node's own line, and
	// unit is one more level. Both are empty where the file is on one line.
	newline, unit string
}

// maxBrackets bounds the nesting, which the parser follows by recursion.
const maxBrackets = 100_000

// Parse reads a JSON object, in which comments may be permitted. An empty text is an empty object.
func Parse(text []byte, comments bool) (Node, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	if bytes.HasPrefix(text, []byte("\uFEFF")) || bytes.IndexByte(text, 0) >= 0 {
		return Node{}, errors.New("it is not plain UTF-8; save it as that, without a byte order mark")
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return Node{}, errors.New("it has too many objects and arrays")
	}
	root, err := hujson.Parse(bytes.Clone(text))
	if err != nil {
		return Node{}, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	n := Node{value: &root, newline: "\n", unit: "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		n.newline = "\r\n"
	}
	if !n.IsObject() {
		return Node{}, errors.New("it is not a JSON object")
	}
	if starts, _, _ := n.items(); len(starts) > 0 {
		if n.unit = strings.TrimLeft(lastLine(starts[0].BeforeExtra), "\r\n"); lastLine(starts[0].BeforeExtra) == "" {
			n.newline = ""
		}
	}
	return n, check(&root, text, comments)
}

// check refuses what the parser takes but a harness would not, or might read another way.
func check(root *hujson.Value, text []byte, comments bool) error {
	at := func(offset int, problem string) error {
		return fmt.Errorf("line %d: %s", 1+bytes.Count(text[:offset], []byte("\n")), problem)
	}
	for value := range root.All() {
		starts, ends, closing := Node{value: value}.items()
		keys := map[string]bool{}
		for i, start := range starts {
			if key := (Node{value: start}).Text(); start != ends[i] && keys[key] {
				return at(start.StartOffset, fmt.Sprintf("the key %q is repeated", key))
			} else if start != ends[i] {
				keys[key] = true
			}
		}
		switch {
		case len(ends) > 0 && ends[len(ends)-1].AfterExtra != nil:
			return at(ends[len(ends)-1].EndOffset, "JSON has no comma after the last item")
		case comments:
		case !value.BeforeExtra.IsStandard():
			return at(value.StartOffset, "JSON has no comments")
		case !value.AfterExtra.IsStandard() || closing != nil && !closing.IsStandard():
			return at(value.EndOffset, "JSON has no comments")
		}
	}
	return nil
}

// items returns where each member or element starts and ends, and what lies before the closing bracket.
func (n Node) items() (starts, ends []*hujson.Value, closing *hujson.Extra) {
	if n.value == nil {
		return nil, nil, nil
	}
	switch composite := n.value.Value.(type) {
	case *hujson.Object:
		for i := range composite.Members {
			starts, ends = append(starts, &composite.Members[i].Name), append(ends, &composite.Members[i].Value)
		}
		return starts, ends, &composite.AfterExtra
	case *hujson.Array:
		for i := range composite.Elements {
			starts = append(starts, &composite.Elements[i])
		}
		return starts, starts, &composite.AfterExtra
	}
	return nil, nil, nil
}

// lastLine returns the last line break of extra and the indentation after it, or "".
func lastLine(extra hujson.Extra) string {
	at := bytes.LastIndexByte(extra, '\n')
	if at < 0 {
		return ""
	}
	end := len(extra) - len(bytes.TrimLeft(extra[at+1:], " \t"))
	if at > 0 && extra[at-1] == '\r' {
		at--
	}
	return string(extra[at:end])
}

func (n Node) child(start, end *hujson.Value) Node {
	if line := lastLine(start.BeforeExtra); line != "" {
		return Node{end, line, n.unit}
	}
	return Node{end, n.newline, n.unit}
}

// Exists reports whether the node is in the file.
func (n Node) Exists() bool { return n.value != nil }

// IsObject reports whether the node is an object.
func (n Node) IsObject() bool { return n.Exists() && n.value.Value.Kind() == '{' }

// IsArray reports whether the node is an array.
func (n Node) IsArray() bool { return n.Exists() && n.value.Value.Kind() == '[' }

// Empty reports whether the node is an object or array with nothing in it, not even a comment.
func (n Node) Empty() bool {
	starts, _, closing := n.items()
	return len(starts) == 0 && closing != nil && closing.IsStandard()
}

// Text returns the value of a string, the spelling of another scalar, or "".
func (n Node) Text() string {
	if n.Exists() {
		if literal, ok := n.value.Value.(hujson.Literal); ok {
			return literal.String()
		}
	}
	return ""
}

// Field follows keys down from the node.
func (n Node) Field(keys ...string) Node {
	if len(keys) == 0 {
		return n
	}
	starts, ends, _ := n.items()
	for i, start := range starts {
		if n.IsObject() && (Node{value: start}).Text() == keys[0] {
			return n.child(start, ends[i]).Field(keys[1:]...)
		}
	}
	return Node{}
}

// Elements returns those of an array. They are good until it is changed.
func (n Node) Elements() (elements []Node) {
	if starts, _, _ := n.items(); n.IsArray() {
		for _, start := range starts {
			elements = append(elements, n.child(start, start))
		}
	}
	return elements
}

// Bytes returns the node as it now stands in the file.
func (n Node) Bytes() []byte { return n.value.Pack() }

// Set gives an object's key a value, in place if the key is there and else at the end.
func (n Node) Set(key string, value any) error {
	if old := n.Field(key); old.Exists() {
		laid, err := old.layOut(value)
		if err == nil {
			old.value.Value = laid
		}
		return err
	}
	return n.add(key, value)
}

// Append adds an element to an array.
func (n Node) Append(value any) error { return n.add("", value) }

func (n Node) add(key string, value any) error {
	starts, _, closing := n.items()
	if closing == nil {
		return errors.New("it is neither an object nor an array")
	}
	line := n.newline + n.unit
	if len(starts) > 0 {
		line = lastLine(starts[len(starts)-1].BeforeExtra)
	}
	laid, err := Node{newline: line, unit: n.unit}.layOut(value)
	if err != nil {
		return err
	}
	// A comment before the bracket is about what was last, and stays beside it.
	comment := bytes.TrimRight(*closing, " \t\r\n")
	before := hujson.Extra(string(comment) + line)
	if len(comment) > 0 && line == "" {
		before = append(before, '\n')
	}
	if *closing = (*closing)[len(comment):]; len(starts) == 0 {
		*closing = hujson.Extra(n.newline)
	}
	switch composite := n.value.Value.(type) {
	case *hujson.Object:
		member := hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(key)}, Value: hujson.Value{Value: laid}}
		if line != "" {
			member.Value.BeforeExtra = hujson.Extra(" ")
		}
		composite.Members = append(composite.Members, member)
	case *hujson.Array:
		composite.Elements = append(composite.Elements, hujson.Value{BeforeExtra: before, Value: laid})
	}
	return nil
}

// layOut encodes value as it should look in the node's place.
func (n Node) layOut(value any) (hujson.ValueTrimmed, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if n.newline != "" {
		encoder.SetIndent("", n.unit)
	}
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	parsed, err := hujson.Parse([]byte(strings.ReplaceAll(text.String(), "\n", n.newline)))
	return parsed.Value, err
}

// Remove takes a field or an element out of the node. Comments round it stay.
func (n Node) Remove(child Node) {
	starts, ends, closing := n.items()
	i := slices.Index(ends, child.value)
	if i < 0 {
		return
	}
	following := closing
	if i+1 < len(starts) {
		following = &starts[i+1].BeforeExtra
	} else if i > 0 { // what lay before its comma would otherwise keep the comma
		*closing, ends[i-1].AfterExtra = slices.Concat(ends[i-1].AfterExtra, *closing), nil
	}
	if comment := bytes.TrimRight(starts[i].BeforeExtra, " \t\r\n"); len(comment) > 0 {
		if !bytes.HasPrefix(*following, []byte("\n")) && !bytes.HasPrefix(*following, []byte("\r\n")) {
			*following = slices.Concat([]byte("\n"), *following)
		}
		*following = slices.Concat(comment, *following)
	}
	switch composite := n.value.Value.(type) {
	case *hujson.Object:
		composite.Members = slices.Delete(composite.Members, i, i+1)
	case *hujson.Array:
		composite.Elements = slices.Delete(composite.Elements, i, i+1)
	}
	if n.Empty() {
		*closing = nil
	}
}
