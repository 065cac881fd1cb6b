package gate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// scalarTags are harmless. Any other tag has a loader build an object, which may run code.
const scalarTags = "!!str !!int !!float !!bool !!null !!timestamp"

// A Document is an agent, workflow or job file.
type Document struct {
	root       *node
	head, foot string // comments
}

var errEmpty = errors.New("it holds no YAML")

// parseAnswer is parse for a model's answer, which may come in a code fence.
func parseAnswer(content []byte) (*Document, error) {
	text, err := decodeText(content)
	if err != nil {
		return nil, err
	}
	doc, err := parse(text)
	if err == nil {
		return doc, nil
	}
	switch inside, fenceErr := unfence(text); {
	case fenceErr != nil:
		return nil, fenceErr
	case inside != "":
		return parse(inside)
	}
	return nil, err
}

// parse reads one mapping, and refuses what two loaders could read differently.
func parse(text string) (*Document, error) {
	if err := checkCost(text); err != nil {
		return nil, err
	}
	source, err := onlyDocument(text)
	if err != nil {
		return nil, err
	}
	if err := readFinalColons(source); err != nil {
		return nil, err
	}
	e := expander{lineStarts: lineStarts(text)}
	root, err := e.expand(source.Content[0], 0, false)
	if err != nil {
		return nil, err
	}
	if !root.isMap() {
		return nil, wrongType(root, "the file", "a mapping with keys such as roles, agents or steps")
	}
	return &Document{root, source.HeadComment, source.FootComment}, nil
}

func onlyDocument(text string) (only *yaml.Node, err error) {
	// The library knows only the older directive, and reads both versions alike.
	if before, after, found := strings.Cut(text, "%YAML 1.2"); found && strings.TrimSpace(before) == comments(before) {
		text = before + "%YAML 1.1" + after
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var source yaml.Node
		switch err := decoder.Decode(&source); {
		case errors.Is(err, io.EOF) && only == nil:
			return nil, errEmpty
		case errors.Is(err, io.EOF):
			return only, nil
		case err != nil:
			return nil, fmt.Errorf("not valid YAML: %s (note that a tab or a no-break space is not a space)", strings.TrimPrefix(err.Error(), "yaml: "))
		case source.Content[0].Tag == "!!null" && source.Content[0].Value == "": // a stray "---"
		case only != nil:
			return nil, fmt.Errorf("line %d: a second YAML document begins; expected one", source.Line)
		default:
			only = &source
		}
	}
}

func wrongType(n *node, what, want string) error {
	return fmt.Errorf("line %d: %s must be %s, not %s", n.Line, what, want, n.describe())
}

// An expander turns the library's nodes into ours, within the limits.
type expander struct {
	lineStarts                  []byte
	values, copies, copiedBytes int
	lastLine                    int
}

// lineStarts returns the first character of each line after its indentation, and a space for a blank line.
func lineStarts(text string) (starts []byte) {
	for line := range strings.SplitSeq(text, "\n") {
		starts = append(starts, cmp.Or(strings.TrimSpace(line), " ")[0])
	}
	return starts
}

func (e *expander) expand(source *yaml.Node, depth int, copying bool) (*node, error) {
	if err := e.admit(source, depth, copying); err != nil {
		return nil, fmt.Errorf("line %d: %w", source.Line, err)
	}
	n := &node{Kind: source.Kind, Style: source.Style, Tag: source.Tag, Value: source.Value, Line: source.Line}
	if !copying {
		n.Anchor = source.Anchor
		n.HeadComment, n.LineComment, n.FootComment = source.HeadComment, source.LineComment, source.FootComment
	}
	switch source.Kind {
	case yaml.AliasNode:
		copied, err := e.expand(source.Alias, depth, true)
		if err == nil {
			copied.copyOf, copied.Line = source.Value, source.Line
			copied.HeadComment, copied.LineComment, copied.FootComment = n.HeadComment, n.LineComment, n.FootComment
		}
		return copied, err
	case yaml.MappingNode:
		return n, e.fill(n, source.Content, depth, copying)
	}
	for _, member := range source.Content {
		item, err := e.expandEntry(member, depth, copying)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	return n, nil
}

func (e *expander) admit(source *yaml.Node, depth int, copying bool) error {
	if e.values++; copying {
		e.copies, e.copiedBytes = e.copies+1, e.copiedBytes+len(source.Value)
	}
	switch {
	case e.copies > maxCopies || e.copiedBytes > maxBytes:
		return fmt.Errorf("aliases expand past the limit of %d values or 4 MiB", maxCopies)
	case e.values > maxValues:
		return fmt.Errorf("the file has more than the limit of %d values", maxValues)
	case depth > maxDepth && copying:
		return fmt.Errorf("an alias contains itself, or nests past the limit of %d levels", maxDepth)
	case depth > maxDepth:
		return fmt.Errorf("the file nests past the limit of %d levels", maxDepth)
	case source.Style&yaml.TaggedStyle == 0,
		source.Kind == yaml.ScalarNode && (among(scalarTags, source.Tag) || source.Tag == "!!merge" && source.Value == "<<"),
		source.Kind == yaml.MappingNode && source.Tag == "!!map",
		source.Kind == yaml.SequenceNode && source.Tag == "!!seq":
		return nil
	}
	return fmt.Errorf("the tag %s is refused, as a loader may run code to build it; use plain YAML", source.Tag)
}

// expandEntry expands a key or an item, and notes a blank line above it and its comment.
func (e *expander) expandEntry(source *yaml.Node, depth int, copying bool) (*node, error) {
	spaced := false
	if !copying && source.Line > e.lastLine {
		above := min(source.Line-2, len(e.lineStarts)-1)
		for source.HeadComment != "" && above >= e.lastLine && e.lineStarts[above] == '#' {
			above--
		}
		spaced = e.lastLine > 0 && above >= e.lastLine && e.lineStarts[above] == ' '
		e.lastLine = source.Line
	}
	n, err := e.expand(source, depth+1, copying)
	if err == nil {
		n.spaced = spaced
	}
	return n, err
}

func (e *expander) fill(n *node, pairs []*yaml.Node, depth int, copying bool) error {
	lineOf, mergeAt := map[string]int{}, 0
	for pair := range slices.Chunk(pairs, 2) {
		key, err := e.expandEntry(pair[0], depth, copying)
		if err != nil {
			return err
		}
		if !key.isScalar() {
			return wrongType(key, "a key", "text (put quotes round a {{template}})")
		}
		if first, twice := lineOf[key.Value]; twice {
			return fmt.Errorf("line %d: duplicate key %s, first on line %d", key.Line, quote(key.Value), first)
		}
		lineOf[key.Value] = key.Line
		value, err := e.expand(pair[1], depth+1, copying)
		switch {
		case err != nil:
			return err
		case key.Value != "<<":
			n.fields = append(n.fields, field{key: key, value: value})
		case key.Tag != "!!merge":
			return fmt.Errorf(`line %d: loaders disagree on whether a quoted "<<" is a merge key; write it bare`, key.Line)
		default:
			n.merge, mergeAt = &mergeKey{key: key, value: value}, len(n.fields)
		}
	}
	if n.merge == nil {
		return nil
	}
	return inherit(n, mergeAt, lineOf)
}

// inherit gives n the fields of its merge key that it lacks. An earlier source beats a later.
func inherit(n *node, at int, present map[string]int) error {
	var inherited []field
	for _, source := range n.merge.sources() {
		if !source.isMap() {
			return wrongType(source, "what << merges", "a mapping")
		}
		for _, f := range source.fields {
			if _, overridden := present[f.key.Value]; !overridden {
				present[f.key.Value] = f.key.Line
				inherited = append(inherited, field{f.key, f.value, true})
			}
		}
	}
	if at < len(n.fields) {
		n.merge.before = n.fields[at].key.Value
	}
	n.fields = slices.Insert(n.fields, at, inherited...)
	return nil
}

func (m *mergeKey) sources() []*node {
	if m.value.isList() {
		return m.value.items
	}
	return []*node{m.value}
}
