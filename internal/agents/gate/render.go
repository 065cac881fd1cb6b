package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Bytes returns the document as YAML. The text is always written afresh, so
// that no oddity of the input reaches another parser, and it is read back, so
// that it surely says what was gated.
func (d *Document) Bytes() ([]byte, error) {
	text, err := settle(d)
	if err != nil {
		return nil, fmt.Errorf("cannot write the result: %w", err)
	}
	return []byte(text), nil
}

// settle renders until the text stops changing. The library may attach a
// comment elsewhere on a second reading, and gating twice must change nothing.
// Readings are compared by digest, so that only one is in memory at a time.
func settle(d *Document) (string, error) {
	const maxRounds = 6
	previous, gated := "", d.root.digest()
	for range maxRounds {
		text, err := d.render()
		if err != nil || text == previous {
			return text, err
		}
		if d, err = parse(text); err != nil {
			return "", err
		}
		if d.root.digest() != gated {
			return "", errors.New("it does not read back as it was written")
		}
		previous = text
	}
	return previous, nil
}

func (d *Document) render() (string, error) {
	w := writer{anchors: map[string]*node{}}
	w.comment(d.head, 0)
	w.blankLine()
	w.comment(d.root.HeadComment, 0)
	if w.isBlock(d.root) {
		if properties := w.properties(d.root); properties != "" {
			w.write(properties, "\n")
		}
		w.block(d.root, 0)
	} else {
		w.inline(d.root, false)
		w.endLine(d.root.LineComment)
	}
	w.comment(d.root.FootComment, 0)
	if d.foot != "" {
		w.blankLine()
		w.comment(d.foot, 0)
	}
	if w.isFull() {
		return "", errors.New("it would be larger than the limit of 4 MiB")
	}
	return w.text.String(), nil
}

const (
	indentStep = 2
	// maxPlainKey is how long a key may be before it needs a "? ". Loaders look 1,024 characters ahead for its colon.
	maxPlainKey = 1000
)

// A writer spells our nodes as YAML. The library's own would put quotes round
// 12:30 in a list, drop blank lines, and keep a record of every value in memory.
type writer struct {
	text    strings.Builder
	anchors map[string]*node // those written so far
	// dashes is how many "- " the next line begins with: an item's first key shares its line.
	dashes int
}

func (w *writer) isFull() bool { return w.text.Len() > maxBytes }

func (w *writer) write(parts ...string) {
	for _, part := range parts {
		if !w.isFull() {
			w.text.WriteString(part)
		}
	}
}

// margin is the spaces before a line whose key or dash is at indent.
func (w *writer) margin(indent int) string { return strings.Repeat(" ", indent-w.dashes*indentStep) }

func (w *writer) beginLine(indent int) {
	w.write(w.margin(indent), strings.Repeat("- ", w.dashes))
	w.dashes = 0
}

func (w *writer) endLine(comment string) {
	if comment != "" {
		w.write(" ", EscapeControls(strings.ReplaceAll(comment, "\n", " ")))
	}
	w.write("\n")
}

// blankLine never writes a second in a row, which also keeps one out of a |+ block above.
func (w *writer) blankLine() {
	if w.text.Len() > 0 && !strings.HasSuffix(w.text.String(), "\n\n") {
		w.write("\n")
	}
}

// comment writes one on lines of its own.
func (w *writer) comment(text string, indent int) {
	if text == "" {
		return
	}
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" {
			w.blankLine()
		} else {
			w.write(w.margin(indent), EscapeControls(line), "\n")
		}
	}
}

func (w *writer) isAlias(n *node) bool { return n.copyOf != "" && n.equal(w.anchors[n.copyOf]) }

// isBlock reports whether n is a collection with a line for each entry. One in
// brackets becomes so if it holds a comment.
func (w *writer) isBlock(n *node) bool {
	if len(n.items)+len(n.fields) == 0 || w.isAlias(n) {
		return false
	}
	return n.Style&yaml.FlowStyle == 0 || holdsComment(n)
}

func holdsComment(n *node) bool {
	commented := func(n *node) bool {
		return n.HeadComment != "" || n.LineComment != "" || n.FootComment != "" || holdsComment(n)
	}
	return slices.ContainsFunc(n.items, commented) ||
		slices.ContainsFunc(n.fields, func(f field) bool { return commented(f.key) || commented(f.value) })
}

// properties returns a node's anchor and tag, and notes that the anchor is now in use.
func (w *writer) properties(n *node) string {
	var properties []string
	if n.Anchor != "" && w.anchors[n.Anchor] == nil { // PyYAML refuses an anchor that is defined twice
		w.anchors[n.Anchor] = n
		properties = append(properties, "&"+n.Anchor)
	}
	if n.Style&yaml.TaggedStyle != 0 {
		properties = append(properties, n.Tag)
	}
	return strings.Join(properties, " ")
}

func hasProperties(n *node) bool { return n.Anchor != "" || n.Style&yaml.TaggedStyle != 0 }

// block writes a collection with a line for each entry.
func (w *writer) block(n *node, indent int) {
	for i, item := range n.items {
		if item.spaced && i > 0 {
			w.blankLine()
		}
		w.item(item, indent)
	}
	for i, f := range w.fields(n) {
		if f.key.spaced && i > 0 {
			w.blankLine()
		}
		w.field(f, indent)
	}
}

func (w *writer) item(n *node, indent int) {
	w.comment(n.HeadComment, indent)
	comment := n.LineComment
	if w.isBlock(n) {
		w.comment(comment, indent)
		comment = ""
	}
	if w.isBlock(n) && !hasProperties(n) {
		w.dashes++
		w.block(n, indent+indentStep)
	} else {
		w.beginLine(indent)
		w.write("-")
		w.value(n, indent, comment)
	}
	w.comment(n.FootComment, indent)
}

func (w *writer) field(f field, indent int) {
	w.comment(f.key.HeadComment, indent)
	w.comment(f.value.HeadComment, indent)
	comment := strings.TrimSpace(f.key.LineComment + " " + f.value.LineComment)
	if w.isBlock(f.value) && hasProperties(f.value) { // after an anchor, the library would give it to the next key
		w.comment(comment, indent)
		comment = ""
	}
	w.beginLine(indent)
	if key := spellKey(f.key, false); len(key) > maxPlainKey {
		w.write("? ", key, "\n", w.margin(indent), ":")
	} else {
		w.write(key, ":")
	}
	w.value(f.value, indent, comment)
	w.comment(f.value.FootComment, indent)
	w.comment(f.key.FootComment, indent)
}

func spellKey(key *node, inFlow bool) string {
	switch {
	case key.Value == "<<":
		return key.Value
	case key.Style&yaml.TaggedStyle != 0:
		return key.Tag + " " + inlineScalar(key, inFlow)
	}
	return inlineScalar(key, inFlow)
}

// value writes what follows the colon or the dash of an entry at indent.
func (w *writer) value(n *node, indent int, comment string) {
	isBlock, isLiteral := w.isBlock(n), suitsLiteral(n) && !w.isAlias(n)
	if isBlock || isLiteral {
		if properties := w.properties(n); properties != "" {
			w.write(" ", properties)
		}
	}
	isEmpty := n.isNull() && n.Value == "" && !hasProperties(n) && !w.isAlias(n)
	switch {
	case isBlock:
		w.endLine(comment)
		w.block(n, indent+indentStep)
	case isLiteral:
		w.literal(n.Value, indent+indentStep, comment)
	case isEmpty:
		w.endLine(comment)
	default:
		w.write(" ")
		w.inline(n, false)
		w.endLine(comment)
	}
}

func (w *writer) literal(text string, indent int, comment string) {
	w.write(" ", literalHeader(text))
	w.endLine(comment)
	margin := w.margin(indent)
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if line != "" {
			w.write(margin, line)
		}
		w.write("\n")
	}
}

// inline writes any node on one line. inFlow is for the inside of [] or {}.
func (w *writer) inline(n *node, inFlow bool) {
	if w.isAlias(n) {
		w.write("*", n.copyOf)
		return
	}
	if properties := w.properties(n); properties != "" {
		w.write(properties, " ")
	}
	switch {
	case n.isList():
		w.inlineList(n)
	case n.isMap():
		w.inlineMap(n)
	default:
		w.write(inlineScalar(n, inFlow))
	}
}

func (w *writer) inlineList(n *node) {
	w.write("[")
	for i, item := range n.items {
		if i > 0 {
			w.write(", ")
		}
		w.inline(item, true)
	}
	w.write("]")
}

func (w *writer) inlineMap(n *node) {
	w.write("{")
	for i, f := range w.fields(n) {
		if i > 0 {
			w.write(", ")
		}
		key := spellKey(f.key, true)
		if len(key) > maxPlainKey {
			w.write("? ")
		}
		w.write(key, ": ")
		w.inline(f.value, true)
	}
	w.write("}")
}

// fields returns a mapping's fields, with its merge key in place of those it
// would bring, provided that it would bring none that the mapping has lost.
func (w *writer) fields(n *node) []field {
	if n.merge == nil {
		return n.fields
	}
	own, brought := n.byKey(), map[string]*node{}
	var aliases []*node
	for _, source := range slices.Backward(n.merge.sources()) {
		anchored := w.anchors[source.copyOf]
		if !anchored.isMap() || anchored == n {
			return n.fields
		}
		for _, f := range anchored.fields {
			if brought[f.key.Value] = f.value; own[f.key.Value] == nil {
				return n.fields
			}
		}
		aliases = append(aliases, &node{Kind: yaml.MappingNode, fields: anchored.fields, copyOf: source.copyOf})
	}
	slices.Reverse(aliases)
	merged := &node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, items: aliases}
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
