package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/export"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
)

// A jsonEditor changes settings, and notes each change so that it can be undone. It keeps its first error.
type jsonEditor struct {
	root  jsonedit.Node
	edits []export.Edit
	err   error
}

func newJSONEditor(text []byte) *jsonEditor {
	root, err := jsonedit.Parse(text, false)
	return &jsonEditor{root: root, err: err}
}

func (e *jsonEditor) result() ([]byte, []export.Edit, error) {
	if e.err != nil {
		return nil, nil, e.err
	}
	return e.root.Bytes(), e.edits, nil
}

// find returns the node at a dotted key, the object that it is or would be in, and its own name.
func (e *jsonEditor) find(key string) (node, parent jsonedit.Node, name string) {
	names := strings.Split(key, ".")
	last := len(names) - 1
	return e.root.Field(names...), e.root.Field(names[:last]...), names[last]
}

func (e *jsonEditor) set(key string, value any) {
	if i := strings.LastIndexByte(key, '.'); i >= 0 {
		e.ensure(key[:i], struct{}{})
	}
	node, parent, name := e.find(key)
	edit := export.Edit{Key: key, New: string(jsonobject.Marshal(value))}
	if node.Exists() {
		edit.Old = strings.TrimSpace(string(node.Bytes()))
	}
	switch {
	case e.err != nil, edit.Old == edit.New:
	case !parent.IsObject():
		e.err = fmt.Errorf("%s is not in an object", key)
	default:
		e.edits, e.err = append(e.edits, edit), parent.Set(name, value)
	}
}

func (e *jsonEditor) ensure(key string, empty any) {
	if node, _, _ := e.find(key); !node.Exists() {
		e.set(key, empty)
	}
}

// add puts an item on a list that lacks it.
func (e *jsonEditor) add(key, item string) {
	e.ensure(key, []string{})
	switch list, _, _ := e.find(key); {
	case e.err != nil, elementOf(list, item).Exists():
	case !list.IsArray():
		e.err = fmt.Errorf("%s is not a list", key)
	default:
		e.edits, e.err = append(e.edits, export.Edit{Key: key, Item: item}), list.Append(item)
	}
}

func elementOf(list jsonedit.Node, text string) jsonedit.Node {
	elements := list.Elements()
	if i := slices.IndexFunc(elements, func(n jsonedit.Node) bool { return n.Text() == text }); i >= 0 {
		return elements[i]
	}
	return jsonedit.Node{}
}

// removeFromJSON undoes edits, from the last. A value that the user has changed since stays.
func removeFromJSON(text []byte, edits []export.Edit) ([]byte, error) {
	e := newJSONEditor(text)
	for _, edit := range slices.Backward(edits) {
		node, parent, name := e.find(edit.Key)
		switch item := elementOf(node, edit.Item); {
		case edit.Item != "":
			if item.Exists() {
				node.Remove(item)
			}
		case node.Text() != edit.New && !node.Empty():
		case edit.Old == "":
			parent.Remove(node)
		default:
			e.err = cmp.Or(e.err, parent.Set(name, json.RawMessage(edit.Old)))
		}
	}
	text, _, err := e.result()
	return text, err
}
