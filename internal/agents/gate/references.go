package gate

// A referenceKind says what a name may stand for.
type referenceKind int

const (
	toAgent referenceKind = 1 << iota
	toTask                // or a step
)

// editReferences offers edit each scalar beneath n that names an agent, a task
// or a step, and removes those that it rejects.
func editReferences(n *node, edit func(name *node, kind referenceKind) bool) {
	// within is for what may be a name, a list of them, or a mapping with more keys.
	var within func(n *node, kind referenceKind) bool
	within = func(n *node, kind referenceKind) bool {
		switch {
		case n.isScalar():
			return n.isNull() || edit(n, kind)
		case n.isList():
			n.keep(func(_ string, item *node) bool { return within(item, kind) })
		default:
			editReferences(n, edit)
		}
		return true
	}
	n.keep(func(key string, value *node) bool {
		switch key = canonical(key); {
		case among(dataKeys, key):
		case among(branchKeys, key) && value.isMap():
			value.keep(func(_ string, target *node) bool { return within(target, toAgent|toTask) })
		case among(agentKeys+" tasks", key) && value.isMap():
			for _, member := range value.children() {
				editReferences(member, edit)
			}
		case among(stepKeys, key), among(branchKeys, key), key == "feedback_to":
			return within(value, toAgent|toTask)
		case among(agentReferenceKeys, key):
			return within(value, toAgent)
		case among(taskReferenceKeys, key):
			return within(value, toTask)
		default:
			editReferences(value, edit)
		}
		return true
	})
}

// collectNames adds the name of each step, task and agent that n defines.
func collectNames(n *node, names map[string]bool) {
	if name := n.get("name").text(); name != "" {
		names[name] = true
	}
	for _, f := range n.fields {
		if among(agentKeys+" tasks", f.key.Value) {
			for name := range f.value.byKey() {
				names[name] = true
			}
		}
		if !among(dataKeys, f.key.Value) {
			collectNames(f.value, names)
		}
	}
	for _, item := range n.items {
		collectNames(item, names)
	}
}

// pruneReferences removes what names a dropped step, unless the name has another bearer.
func (g *gate) pruneReferences() {
	living := map[string]bool{}
	for _, f := range g.root.fields {
		if f.key.Value != "name" { // the file's own name is no target
			collectNames(&node{fields: []field{f}}, living)
		}
	}
	editReferences(g.root, func(name *node, kind referenceKind) bool {
		dangles := kind&toTask != 0 && g.dropped[name.Value] && !living[name.Value]
		if dangles {
			g.log(Warning, name, "Dropped a reference to step %s, which was dropped.", quote(name.Value))
		}
		return !dangles
	})
}
