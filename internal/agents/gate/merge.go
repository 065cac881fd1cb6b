package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// errJobMerge also keeps a workflow's `action`, gated as prompt text, out of a file where it would load code.
var errJobMerge = errors.New("job and hybrid files cannot be merged; write to another file")

// A merger adds a gated file to the user's, which is not gated and loses nothing.
type merger struct {
	old, added *node
	events     []Event
}

// mergeable fails if a section of d has a type that nothing can be added to.
func (d *Document) mergeable() error {
	for _, key := range strings.Fields(agentKeys + " tasks steps") {
		switch section := d.root.get(key); {
		case key == "steps" && !section.isNull() && !section.isList():
			return wrongType(section, key, "a list")
		case section.isScalar() && !section.isNull():
			return wrongType(section, key, "a mapping or a list")
		}
	}
	return nil
}

func (d *Document) merge(added *Document) ([]Event, error) {
	if d.isJob() || added.isJob() {
		return nil, errJobMerge
	}
	if err := added.mergeable(); err != nil {
		return nil, err
	}
	m := merger{old: d.root, added: added.root}
	forgetAnchors(m.added)
	m.renameClashes()
	// A loader reads one place for steps, and one for agents: the user's.
	steps := stepsOf(m.old)
	var agents *node
	for _, key := range strings.Fields(agentKeys) {
		if section := m.old.get(key); !section.isNull() && (agents == nil || len(agents.children()) == 0) {
			agents = section
		}
	}
	newSteps := stepsOf(m.added)
	if steps != nil && newSteps != nil {
		steps.items = append(steps.items, newSteps.items...)
		for _, holder := range []*node{m.added, m.added.get("workflow")} {
			if holder != nil {
				holder.keep(func(_ string, value *node) bool { return value != newSteps })
			}
		}
	}
	own := m.old.byKey()
	for _, f := range m.added.fields {
		existing := own[f.key.Value]
		if existing.isNull() && among(agentKeys, f.key.Value) {
			existing = cmp.Or(agents, existing)
		}
		m.field(f, existing)
	}
	if m.old.get("roles") != nil {
		m.fillIn("framework", newText("praisonai"))
		m.fillIn("dependencies", newCollection(yaml.SequenceNode))
	}
	return m.events, nil
}

// forgetAnchors keeps a new anchor from taking the name of one of the user's.
func forgetAnchors(n *node) {
	n.Anchor, n.copyOf, n.merge = "", "", nil
	for _, child := range n.children() {
		forgetAnchors(child)
	}
}

func stepsOf(root *node) *node {
	for _, steps := range []*node{root.get("steps"), root.get("workflow").get("steps")} {
		if steps.isList() {
			return steps
		}
	}
	return nil
}

func (m *merger) log(format string, args ...any) {
	m.events = append(m.events, Event{Level: Info, Message: "merge: " + fmt.Sprintf(format, args...)})
}

func (m *merger) fillIn(key string, value *node) {
	if m.old.get(key) == nil {
		m.old.add(key, value)
	}
}

// field adds one top-level field to what the user has under its key.
func (m *merger) field(f field, existing *node) {
	switch key := f.key.Value; {
	case existing == nil:
		m.old.fields = append(m.old.fields, field{key: f.key, value: f.value})
	case f.value.isNull():
	case existing.isNull():
		f.value.LineComment = existing.LineComment
		*existing = *f.value
	case among(agentKeys+" tasks", key):
		appendEntries(existing, f.value)
	case existing.equal(f.value):
	case among("topic description", key) && existing.isScalar() && f.value.isScalar():
		if old := strings.TrimSpace(existing.Value); !strings.Contains(" + "+old+" + ", " + "+strings.TrimSpace(f.value.Value)+" + ") {
			existing.setText(old + " + " + f.value.Value)
		}
	case among("variables vars", key) && existing.isMap() && f.value.isMap():
		own := existing.byKey()
		for _, variable := range f.value.fields {
			if name := variable.key.Value; own[name] == nil {
				existing.fields = append(existing.fields, field{key: variable.key, value: variable.value})
			} else if !variable.value.equal(own[name]) {
				m.log("kept the existing value of the variable %s", quote(name))
			}
		}
	case key == "dependencies" && existing.isList() && f.value.isList():
		existing.items = append(existing.items, f.value.items...)
	default:
		m.log("kept the existing value of %s", quote(key))
	}
}

// appendEntries adds agents or tasks to a section, in the section's own form.
func appendEntries(section, entries *node) {
	if len(section.children()) == 0 { // `roles: {}` grows into a block
		section.Style = 0
	}
	for _, f := range entries.fields {
		if section.isMap() {
			section.fields = append(section.fields, field{key: f.key, value: f.value})
			continue
		}
		entry := newCollection(yaml.MappingNode)
		entry.HeadComment = f.key.HeadComment
		// The name is spelled as the key was, since references use that.
		entry.add("name", &node{Kind: yaml.ScalarNode, Style: f.key.Style, Tag: f.key.Tag, Value: f.key.Value})
		entry.fields = append(entry.fields, slices.DeleteFunc(f.value.fields, func(f field) bool { return f.key.Value == "name" })...)
		section.items = append(section.items, entry)
	}
	names := newNamer(section)
	for _, item := range entries.items {
		if section.isList() {
			section.items = append(section.items, item)
			continue
		}
		section.add(names.free(cmp.Or(nameOf(item), "entry")), item)
	}
}
