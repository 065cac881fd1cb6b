package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// step gates a mapping that lies among steps, and reports whether it stays.
// A part of a step, such as its loop, takes the step with it when it goes.
func (g *gate) step(n *node, at site) bool {
	if name := n.get("name").text(); name != "" && !at.inPrompt && !at.isAction {
		at.step = name
	}
	name := quote(cmp.Or(at.step, "unnamed"))
	if !at.inPrompt {
		at.owner = "step " + name
	}
	own, inner := at.launch.enter(n)
	at.launch = own
	for _, f := range n.fields {
		key := canonical(f.key.Value)
		if why := g.objectToStep(key, f.value, n, at); why != "" {
			if key == "step_type" {
				key = f.value.text()
			}
			g.log(Warning, f.key, "Dropped `%s` step %s: %s.", key, name, why)
			return g.drop(n)
		}
	}
	at.launch = inner
	before, whole := g.drops, true
	n.keep(func(key string, value *node) bool {
		drops := g.drops
		stays := g.field(canonical(key), value, n, at)
		whole = whole && (stays || g.drops == drops || among(stepKeys, canonical(key)))
		return stays
	})
	switch {
	case !whole:
		return g.drop(n)
	case g.drops > before && !hasWork(n):
		g.log(Warning, n, "Dropped step %s: every step inside it was dropped.", name)
		return g.drop(n)
	}
	return true
}

// drop notes that a step is gone, with those inside it, and returns false.
func (g *gate) drop(step *node) bool {
	g.drops++
	collectNames(step, g.dropped)
	return false
}

// hasWork reports whether anything is left for a step to do. A bare name in a list is an agent to call.
func hasWork(n *node) bool {
	return n.holds(workKeys) || slices.ContainsFunc(n.fields, func(f field) bool {
		key := canonical(f.key.Value)
		return (among(stepKeys, key) || among(branchKeys, key)) && hasText(f.value) || among(controlKeys, key) && hasWork(f.value)
	})
}

func hasText(n *node) bool { return n.isString() || slices.ContainsFunc(n.children(), hasText) }

// objectToStep says why a step must go for one of its fields, or "".
func (g *gate) objectToStep(key string, value, step *node, at site) string {
	switch {
	case among(codeKeys, key):
		return g.objectToCode(key, value, step, at.launch)
	case key == "action" && !at.inPrompt && (g.job || g.actions[value.text()] != nil):
		return g.objectToAction(value, step, at)
	case key == "step_type" && among(codeKeys+" action", canonical(value.text())): // a generator's draft of a step
		if !g.Scope.CodeExecution {
			return noShell
		}
		return g.objectToUnseen()
	case among(includeKeys, key) && !value.isOff(), key == "workflow" && value.isString():
		why := g.objectToUnseen()
		if why == "" {
			g.log(Notice, value, "Kept `%s` in generated %s: review what it grants.", key, at.owner)
		}
		return why
	case among(stepPathKeys, key), among(pathKeys, key) && key != "output_file":
		return g.objectToPath(key, value, at.launch)
	}
	return ""
}

// objectToUnseen is for what may run code that the gate cannot read.
func (g *gate) objectToUnseen() string {
	switch {
	case !g.Scope.CodeExecution:
		return notRequested + ", and the gate cannot see what this would run"
	case g.Policy != nil:
		return "the policy cannot check what this would run"
	}
	return ""
}

// objectToCode judges one of codeKeys. Python is judged as the command that would start it.
func (g *gate) objectToCode(key string, code, step *node, l launch) string {
	if !code.isScalar() {
		g.refuse(code, key, "text")
	}
	switch {
	case !g.Scope.CodeExecution:
		return noShell
	case g.Policy == nil || g.err != nil:
		return ""
	case key == "python":
		return g.objectToCommand("python "+shellquote.Word(code.text())+g.arguments(step), l)
	case key == "script":
		return g.objectToCommand("python -c "+shellquote.Word(code.text()), l)
	}
	return g.objectToCommand(code.text(), l)
}

// outlines returns each action with only the fields that say what it runs,
// so that calling a large one many times costs little.
func outlines(actions *node) map[string]*node {
	found := actions.byKey()
	for name, action := range found {
		found[name] = &node{fields: slices.DeleteFunc(slices.Clone(action.fields), func(f field) bool {
			return !among(codeKeys+" agent args cwd env", f.key.Value)
		})}
	}
	return found
}

// definesAction reports whether a field gives an action something to do. A loader may pass over an empty one.
func definesAction(f field) bool {
	if f.key.Value == "agent" {
		return len(f.value.fields) > 0
	}
	return among(codeKeys, f.key.Value) && f.value.isString() && strings.TrimSpace(f.value.Value) != ""
}

// objectToAction judges a job's `action`. A name that the file does not define
// is looked for as a Python file, even before a built-in action of that name.
func (g *gate) objectToAction(action, step *node, at site) string {
	if !action.isScalar() {
		g.refuse(action, "action", "a name")
	}
	name := action.text()
	definition := g.liveActions[name]
	if definition == nil && g.actions[name] != nil && !at.isAction {
		return "its action " + quote(name) + " was dropped"
	}
	if definition == nil || !slices.ContainsFunc(definition.fields, definesAction) {
		if !g.Scope.CodeExecution {
			return notRequested + ", and the action " + quote(name) + " would be loaded from a Python file"
		}
		return g.objectToCommand("python "+shellquote.Word("actions/"+strings.ReplaceAll(name, "-", "_")+".py"), at.launch)
	}
	// The step's own directory, environment and arguments may apply to the action's code.
	_, both := at.launch.enter(definition)
	for _, f := range definition.fields {
		if key := f.key.Value; among(codeKeys, key) {
			if why := cmp.Or(g.objectToCode(key, f.value, step, both), g.objectToCode(key, f.value, definition, both)); why != "" {
				return why
			}
		}
	}
	return ""
}
