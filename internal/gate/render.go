package gate

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Bytes returns the document as YAML. The text is always written afresh, so
// that no oddity of the input reaches another parser, and it is read back, so
// that it surely says what was gated.
func (d *Document) Bytes() ([]byte, error) {
	text, err := d.settle(false)
	if err != nil {
		text, err = d.settle(true)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the result: %w", err)
	}
	return []byte(text), nil
}

// settle renders until the text stops changing. The library may attach a
// comment elsewhere on a second reading, and gating twice must change nothing.
func (d *Document) settle(plain bool) (string, error) {
	const maxRounds = 6
	previous, current := "", d
	for range maxRounds {
		text, err := current.render(plain)
		switch {
		case err != nil || text == previous:
			return text, err
		case len(text) > maxBytes:
			return "", errors.New("it would be larger than the limit of 4 MiB")
		}
		if current, err = parse(text); err != nil {
			return "", err
		}
		if !current.root.equal(d.root) {
			return "", errors.New("it does not read back as it was written")
		}
		previous = text
	}
	return previous, nil
}

// uniqueName returns a name that no input holds.
func uniqueName() string { return "shellguard_" + strconv.FormatUint(rand.Uint64(), 36) }

func (d *Document) render(plain bool) (string, error) {
	r := renderer{plain: plain, anchors: map[string]*node{}, blankLine: "#" + uniqueName()}
	var text, spaced strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	document := yaml.Node{Kind: yaml.DocumentNode, HeadComment: d.head, FootComment: d.foot, Content: []*yaml.Node{r.build(d.root, false)}}
	if err := errors.Join(encoder.Encode(&document), encoder.Close()); err != nil {
		return "", err
	}
	previous := "\n"
	for line := range strings.Lines(text.String()) {
		marker := strings.TrimSpace(line) == r.blankLine
		if marker {
			line = "\n"
		}
		if !marker || previous != "\n" {
			spaced.WriteString(strings.ReplaceAll(line, r.blankLine, ""))
		}
		previous = line
	}
	return spaced.String(), nil
}

// A renderer turns our nodes back into the library's.
type renderer struct {
	// plain keeps to the styles that the library writes without fault: block
	// collections, quoted strings, and comments on lines of their own.
	plain     bool
	anchors   map[string]*node // those written so far
	blankLine string           // a comment that stands for one, as the library keeps none
}

func (r *renderer) build(n *node, inFlow bool) *yaml.Node {
	out := n.Node
	if n.copyOf != "" && n.equal(r.anchors[n.copyOf]) {
		out.Kind, out.Value, out.Tag, out.Style = yaml.AliasNode, n.copyOf, "", 0
		return &out
	}
	if r.anchors[n.Anchor] != nil { // PyYAML refuses an anchor that is defined twice
		out.Anchor = ""
	}
	switch {
	case n.isNull() && inFlow:
		out.Value = "null"
	case n.isScalar() && r.plain && (strings.Contains(n.Value, "\n") || n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0):
		out.Style = yaml.DoubleQuotedStyle
	case n.Style&yaml.FoldedStyle != 0: // the library adds lines to a folded string
		out.Style = yaml.LiteralStyle
	case n.isScalar():
	case len(n.items)+len(n.fields) == 0:
		out.Style = yaml.FlowStyle
	case r.plain:
		out.Style = 0
	}
	if out.Anchor != "" {
		r.anchors[n.Anchor] = n
	}
	inFlow = inFlow || out.Style&yaml.FlowStyle != 0
	for i, item := range n.items {
		built := r.build(item, inFlow)
		r.placeComments(built, built, item.spaced && i > 0 && !inFlow)
		out.Content = append(out.Content, built)
	}
	for i, f := range r.fields(n) {
		key, value := f.key.Node, r.build(f.value, inFlow)
		if key.Anchor = ""; key.Value == "<<" {
			key.Tag, key.Style = "", 0
		}
		r.placeComments(&key, value, f.key.spaced && i > 0 && !inFlow)
		out.Content = append(out.Content, &key, value)
	}
	return &out
}

// fields returns a mapping's fields, with its merge key in place of those it
// would bring, provided that it would bring none that the mapping has lost.
func (r *renderer) fields(n *node) []field {
	if n.merge == nil {
		return n.fields
	}
	own, brought := n.byKey(), map[string]*node{}
	var aliases []*node
	for _, source := range slices.Backward(n.merge.sources()) {
		anchored := r.anchors[source.copyOf]
		if !anchored.isMap() || anchored == n {
			return n.fields
		}
		for _, f := range anchored.fields {
			if brought[f.key.Value] = f.value; own[f.key.Value] == nil {
				return n.fields
			}
		}
		aliases = append(aliases, &node{Node: yaml.Node{Kind: yaml.MappingNode}, fields: anchored.fields, copyOf: source.copyOf})
	}
	slices.Reverse(aliases)
	merged := &node{Node: yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}, items: aliases}
	if n.merge.value.isMap() {
		merged = aliases[0]
	}
	merged.LineComment = n.merge.value.LineComment
	fields := slices.DeleteFunc(slices.Clone(n.fields), func(f field) bool { return f.inherited && f.value.equal(brought[f.key.Value]) })
	at := slices.IndexFunc(fields, func(f field) bool { return f.key.Value == n.merge.before })
	if at < 0 {
		at = len(fields)
	}
	return slices.Insert(fields, at, field{key: n.merge.key, value: merged})
}

// placeComments moves an entry's comments to where the library can write them.
// A list's item is both key and value.
func (r *renderer) placeComments(key, value *yaml.Node, spaced bool) {
	comment := key.LineComment
	if key != value {
		comment = strings.TrimSpace(comment + " " + value.LineComment)
	}
	key.LineComment, value.LineComment = "", ""
	switch block := len(value.Content) > 0 && value.Style&yaml.FlowStyle == 0; {
	case comment == "":
	case r.plain || block && (key == value || value.Anchor != ""):
		key.HeadComment = strings.TrimSpace(key.HeadComment + "\n" + comment)
	case block:
		key.LineComment = comment
	default:
		value.LineComment = comment
	}
	if spaced && !r.plain {
		key.HeadComment = strings.TrimSpace(r.blankLine + "\n" + key.HeadComment)
	}
}
