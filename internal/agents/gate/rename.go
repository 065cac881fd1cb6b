package gate

import (
	"fmt"
	"slices"
	"strings"
)

// identifiers returns the nodes that name the entries of some sections.
func identifiers(sections ...*node) (ids []*node) {
	for _, section := range sections {
		if section == nil {
			continue
		}
		for _, f := range section.fields {
			ids = append(ids, f.key)
		}
		for _, item := range section.items {
			if id := nameNode(item); id.isScalar() {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func namesOf(sections ...*node) map[string]bool {
	names := map[string]bool{}
	for _, id := range identifiers(sections...) {
		names[id.Value] = true
	}
	return names
}

// A namer hands out ID_auto_1, ID_auto_2 and so on, passing over those that are taken.
type namer struct {
	taken map[string]bool
	last  map[string]int
}

func newNamer(sections ...*node) namer { return namer{namesOf(sections...), map[string]int{}} }

// free returns name itself if no one has it.
func (n namer) free(name string) string {
	free := name
	for n.taken[free] {
		n.last[name]++
		free = fmt.Sprintf("%s_auto_%d", name, n.last[name])
	}
	n.taken[free] = true
	return free
}

// renameClashes renames the new agents and tasks whose names are taken, and what refers to them.
func (m *merger) renameClashes() {
	tasks := namesOf(m.added.get("tasks"), stepsOf(m.added))
	for _, key := range strings.Fields(agentKeys) {
		if agents := m.added.get(key); agents != nil {
			for _, agent := range agents.children() {
				for name := range namesOf(agent.get("tasks")) {
					tasks[name] = true
				}
			}
		}
	}
	agentNames, taskNames := m.rename("agent", agentKeys), m.rename("task", "tasks")
	editReferences(m.added, func(name *node, kind referenceKind) bool {
		// Where a task is expected, an agent's name stands for its work.
		if renamed := agentNames[name.Value]; renamed != "" && (kind&toAgent != 0 || !tasks[name.Value]) {
			name.setText(renamed)
		} else if renamed := taskNames[name.Value]; renamed != "" && kind&toTask != 0 {
			name.setText(renamed)
		}
		return true
	})
}

func (m *merger) rename(noun, keys string) (renamed map[string]string) {
	var old, added []*node
	for key := range strings.FieldsSeq(keys) {
		old, added = append(old, m.old.get(key)), append(added, m.added.get(key))
	}
	users, names := namesOf(old...), newNamer(slices.Concat(old, added)...)
	renamed, seen := map[string]string{}, map[string]bool{}
	for _, id := range identifiers(added...) {
		name := id.Value
		if users[name] || seen[name] {
			free := names.free(name)
			m.log("renamed new %s %s to %s to avoid collision with existing entry", noun, quote(name), quote(free))
			if !seen[name] {
				renamed[name] = free
			}
			id.setText(free)
		}
		seen[name] = true
	}
	return renamed
}
