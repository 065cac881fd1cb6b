package gate

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A node is a YAML value as a loader sees it: each alias is a copy, and each
// merge key has become fields. So a change in one place is seen nowhere else,
// and nothing can hide behind an anchor.
type node struct {
	// As in [yaml.Node].
	Kind                                  yaml.Kind
	Style                                 yaml.Style
	Tag, Value, Anchor                    string
	HeadComment, LineComment, FootComment string
	Line                                  int

	items  []*node
	fields []field

	// How the file spelled it, for render to restore where that still means the same.
	copyOf string // the anchor that an alias named
	merge  *mergeKey
	spaced bool // a blank line came before it
}

type field struct {
	key, value *node
	inherited  bool // through a merge key
}

// A mergeKey is a mapping's "<<".
type mergeKey struct {
	key, value *node
	before     string // the key that came next, if any
}

func newText(text string) *node {
	n := &node{}
	n.setText(text)
	return n
}

func newCollection(kind yaml.Kind) *node { return &node{Kind: kind} }

func (n *node) isMap() bool    { return n != nil && n.Kind == yaml.MappingNode }
func (n *node) isList() bool   { return n != nil && n.Kind == yaml.SequenceNode }
func (n *node) isScalar() bool { return n != nil && n.Kind == yaml.ScalarNode }
func (n *node) isString() bool { return n.isScalar() && n.Tag == "!!str" }
func (n *node) isNull() bool   { return n == nil || n.isScalar() && n.Tag == "!!null" }

// isOff reports whether a value switches nothing on.
func (n *node) isOff() bool {
	return n.isNull() || n.Tag == "!!bool" && strings.EqualFold(n.Value, "false")
}

// text returns a scalar's value, and "" for anything else.
func (n *node) text() string {
	if !n.isScalar() || n.isNull() {
		return ""
	}
	return n.Value
}

func (n *node) setText(text string) {
	n.Kind, n.Tag, n.Value = yaml.ScalarNode, "!!str", text
	n.Style &^= yaml.TaggedStyle
	if n.isBare() && mayBeTyped(text) {
		n.Style = yaml.DoubleQuotedStyle
	}
}

// get returns the value of a key, or nil.
func (n *node) get(key string) *node {
	if n != nil {
		for _, f := range n.fields {
			if f.key.Value == key {
				return f.value
			}
		}
	}
	return nil
}

func (n *node) add(key string, value *node) {
	n.fields = append(n.fields, field{key: newText(key), value: value})
}

// children returns a list's items or a mapping's values.
func (n *node) children() []*node {
	children := slices.Clip(n.items)
	for _, f := range n.fields {
		children = append(children, f.value)
	}
	return children
}

// keep removes the children that stays rejects. A list's items come with the name "".
func (n *node) keep(stays func(name string, child *node) bool) {
	n.items = slices.DeleteFunc(n.items, func(item *node) bool { return !stays("", item) })
	n.fields = slices.DeleteFunc(n.fields, func(f field) bool { return !stays(f.key.Value, f.value) })
}

// holds reports whether one of the keys occurs in n, at any depth.
func (n *node) holds(keys string) bool {
	return slices.ContainsFunc(n.fields, func(f field) bool { return among(keys, canonical(f.key.Value)) }) ||
		slices.ContainsFunc(n.children(), func(child *node) bool { return child.holds(keys) })
}

// canonical folds the spellings of a key that a lenient loader might accept.
func canonical(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
}

func (n *node) byKey() map[string]*node {
	values := map[string]*node{}
	if n != nil {
		for _, f := range n.fields {
			values[f.key.Value] = f.value
		}
	}
	return values
}

// A meaning is what every loader agrees that two equal scalars share.
type meaning struct {
	tag, text string
	// mayBeTyped tells 12:30 from "12:30".
	mayBeTyped bool
}

func (n *node) meaning() meaning {
	isImplicitText := n.isString() && n.isBare() && n.Style&yaml.TaggedStyle == 0
	return meaning{n.Tag, n.text(), isImplicitText && mayBeTyped(n.Value)}
}

// equal reports whether a loader would get the same value from both.
func (n *node) equal(other *node) bool {
	if other == nil || n.Kind != other.Kind || len(n.fields) != len(other.fields) {
		return false
	}
	if n.isScalar() {
		return n.meaning() == other.meaning()
	}
	values := map[meaning]*node{}
	for _, f := range other.fields {
		values[f.key.meaning()] = f.value
	}
	return slices.EqualFunc(n.items, other.items, (*node).equal) &&
		!slices.ContainsFunc(n.fields, func(f field) bool { return !f.value.equal(values[f.key.meaning()]) })
}

// digest is the same for nodes that are equal, and for no others.
func (n *node) digest() [sha256.Size]byte {
	hash := sha256.New()
	n.writeMeaning(hash)
	return [sha256.Size]byte(hash.Sum(nil))
}

func (n *node) writeMeaning(to io.Writer) {
	if n.isScalar() {
		m := n.meaning()
		fmt.Fprintf(to, "%s %t %q;", m.tag, m.mayBeTyped, m.text)
		return
	}
	fmt.Fprintf(to, "%d %d %d;", n.Kind, len(n.items), len(n.fields))
	for _, item := range n.items {
		item.writeMeaning(to)
	}
	byText := func(a, b field) int { return strings.Compare(a.key.text(), b.key.text()) }
	for _, f := range slices.SortedStableFunc(slices.Values(n.fields), byText) {
		f.key.writeMeaning(to)
		f.value.writeMeaning(to)
	}
}

// describe names a node's type in an error.
func (n *node) describe() string {
	switch {
	case n.isMap():
		return "a mapping"
	case n.isList():
		return "a list"
	case n.isNull():
		return "nothing"
	}
	return "the value " + quote(n.Value)
}
