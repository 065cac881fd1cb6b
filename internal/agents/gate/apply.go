package gate

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/policy"
)

// Options say what a file is held to.
type Options struct {
	Scope Scope
	// Policy, if there is one, judges the commands that were earned, and the paths.
	Policy *policy.Engine
	// Dir is where the file will be run from: absolute, and free of links.
	Dir string
	// Contain holds the file's paths inside Dir even where Policy would allow more.
	Contain bool
	// Type is what a model was asked for, if one was.
	Type string
}

// Apply returns content without what its task did not earn, and an event for
// each thing dropped. An error means that the file is refused whole.
func Apply(content []byte, o Options) (*Document, []Event, error) {
	doc, err := parseAnswer(content)
	if err != nil {
		return nil, nil, err
	}
	events, err := doc.narrow(o)
	if err == nil {
		err = doc.checkShape(o.Type)
	}
	if err != nil {
		return nil, nil, err
	}
	return doc, events, nil
}

// checkShape refuses what only happens to be YAML, such as a model's "Sorry: I cannot".
func (d *Document) checkShape(fileType string) error {
	has := func(keys string) bool {
		isSection := func(f field) bool {
			return among(keys, canonical(f.key.Value)) && (f.value.isMap() || f.value.isList())
		}
		workflow := d.root.get("workflow")
		return slices.ContainsFunc(d.root.fields, isSection) || workflow.isMap() && slices.ContainsFunc(workflow.fields, isSection)
	}
	switch {
	case !has(agentKeys+" agent tasks steps") && !d.root.get("workflow").isList():
		return errors.New("it has no roles, agents or steps")
	case fileType == "job" && !d.root.get("steps").isList():
		return errors.New("it has no steps, which a job needs")
	}
	return nil
}

// narrow drops what the task did not earn.
func (d *Document) narrow(o Options) ([]Event, error) {
	root := d.root
	if fileType := root.get("type"); !fileType.isNull() && !fileType.isScalar() {
		return nil, wrongType(fileType, "type", "text")
	}
	g := gate{Options: o, root: root, job: d.isJob() || o.Type == "job", actions: root.get("actions").byKey(), dropped: map[string]bool{}}
	first := slices.Clone(root.fields[:min(1, len(root.fields))])
	if g.file(); g.err != nil {
		return nil, g.err
	}
	g.pruneReferences()
	if len(first) == 1 && root.get(first[0].key.Value) == nil { // its comment heads the file
		d.head = strings.TrimSpace(d.head + "\n\n" + first[0].key.HeadComment)
	}
	slices.SortStableFunc(g.events, func(a, b Event) int { return a.Line - b.Line })
	return g.events, nil
}

// isJob reports whether the file's steps are run as a job's, where `action` loads code.
func (d *Document) isJob() bool { return among("job hybrid", canonical(d.root.get("type").text())) }

// A gate is one call of Apply.
type gate struct {
	Options
	root *node
	job  bool
	// The file's own actions by name, and the outlines of those that stayed.
	actions, liveActions map[string]*node

	template *regexp.Regexp // compiled when first needed
	checked  int            // bytes of commands put to the policy

	events  []Event
	dropped map[string]bool // the names of steps
	drops   int             // how many steps
	err     error
}

// A site is where a node lies.
type site struct {
	owner    string // for the log: "role", "agent 'writer'"
	step     string // the name of the nearest step that has one
	top      bool   // the root mapping, or its `workflow`
	inSteps  bool
	isAction bool // a member of `actions`
	inPrompt bool // directly beneath one of promptKeys
	anchored bool
	launch   launch
}

func (g *gate) refuse(n *node, what, want string) {
	if g.err == nil {
		g.err = wrongType(n, what, want)
	}
}

// file gates the root: its actions first, as the steps that call one share its fate.
func (g *gate) file() {
	at, actions := site{owner: "file", top: true}, g.root.get("actions")
	_, at.launch = launch{dirs: []string{""}}.enter(g.root)
	if actions != nil {
		g.field("actions", actions, g.root, at)
	}
	g.liveActions = outlines(actions)
	g.root.keep(func(key string, value *node) bool {
		return value == actions || g.field(canonical(key), value, g.root, at)
	})
}

// visit gates n and all beneath it, and reports whether n stays. It goes into
// keys that it does not know as well: a grant counts at any depth.
func (g *gate) visit(n *node, at site) bool {
	at.anchored = at.anchored || n.Anchor != ""
	switch {
	case n.isList():
		at.top, at.inPrompt = false, false
		n.keep(func(_ string, item *node) bool { return g.visit(item, at) })
	case n.isMap() && at.inSteps:
		return g.step(n, at)
	case n.isMap():
		_, at.launch = at.launch.enter(n)
		n.keep(func(key string, value *node) bool { return g.field(canonical(key), value, n, at) })
	}
	return true
}

// field gates one field of parent, and reports whether it stays.
func (g *gate) field(key string, value, parent *node, at site) bool {
	if why := g.objectToField(key, value, at); why != "" {
		g.log(Warning, value, "Dropped `%s` from generated %s: %s.", key, at.owner, why)
		return false
	}
	inner := at
	inner.top, inner.isAction, inner.inPrompt = parent == g.root && key == "workflow", false, at.inSteps && among(promptKeys, key)
	if key == "agent" {
		inner.owner = "agent " + quote(cmp.Or(value.get("name").text(), at.step, "unnamed"))
	}
	switch {
	case value.isOff() || among(dataKeys, key):
		return true
	case among(toolKeys, key), key == "approve" && at.top && value.isList():
		g.tools(key, value, at, "tool", g.Scope.judgeTool)
	case key == "toolsets":
		g.tools(key, value, at, "toolset", g.Scope.judgeToolset)
	case among(serverKeys, key):
		return g.servers(key, value, at)
	case among(agentKeys, key), key == "tasks", key == "actions" && at.top:
		g.members(key, value, inner, at.top)
	case among(branchKeys, key) && value.isMap():
		inner.inSteps = true
		value.keep(func(_ string, branch *node) bool { return g.visit(branch, inner) })
	case key == "steps" && !value.isList() && (at.top || value.isMap()):
		g.refuse(value, key, "a list")
	default:
		inner.inSteps = at.inSteps || among(stepKeys, key) || among(branchKeys, key) || among(controlKeys, key) || inner.top && value.isList()
		if !g.visit(value, inner) {
			return false
		}
	}
	if (among(noticeKeys, key) || key == "approve" && at.top || at.top && among(includeKeys, key)) && (value.isScalar() || len(value.children()) > 0) {
		g.log(Notice, value, "Kept `%s` in generated %s: review what it grants.", key, at.owner)
	}
	return true
}

// objectToField says why a field must go for what it is, or "".
func (g *gate) objectToField(key string, value *node, at site) string {
	// Outside a step no loader runs these, but what is anchored is meant for one.
	strayCode := !at.inSteps && (key == "run" || at.anchored && among(codeKeys, key))
	switch {
	case value.isOff():
	case (among(grantKeys, key) || strayCode) && !g.Scope.CodeExecution:
		return notRequested
	case among(includeKeys, key) && at.top:
		return g.objectToUnseen()
	case key == "output_file" || among(pathKeys, key) && !at.inSteps:
		return g.objectToPath(key, value, at.launch)
	}
	return ""
}

// members gates a section whose keys are names: an agent may be called "run" or "variables".
func (g *gate) members(section string, n *node, at site, top bool) {
	if n.isScalar() && top {
		g.refuse(n, section, "a mapping or a list")
	}
	n.keep(func(name string, member *node) bool {
		if !member.isMap() && !member.isNull() && (n.isMap() || top && among(agentKeys, section)) {
			g.refuse(member, "each entry of "+section, "a mapping")
		}
		at, name := at, cmp.Or(name, nameOf(member))
		switch section {
		case "roles":
			at.owner = "role"
		case "agents":
			at.owner = "agent " + quote(name)
		case "actions":
			at.step, at.inSteps, at.isAction = name, true, true
		}
		if section == "tasks" && at.owner == "file" {
			at.owner = "task " + quote(name)
		}
		return g.visit(member, at)
	})
}

// nameOf returns what a list's entry is known by.
func nameOf(entry *node) string { return nameNode(entry).text() }

func nameNode(entry *node) *node {
	return cmp.Or(entry.get("name"), entry.get("id"), entry.get("role"))
}

// tools narrows a list of tools or toolsets to those that the task earned.
func (g *gate) tools(key string, list *node, at site, noun string, judge func(string) (allowed, code bool)) {
	if !list.isList() {
		g.refuse(list, key, "a list of names")
	}
	var unearned, outside []string
	list.keep(func(_ string, entry *node) bool {
		if !entry.isString() && !entry.isNull() {
			g.refuse(entry, "each entry of "+key, "a name")
		}
		name := strings.TrimSpace(entry.text())
		allowed, code := judge(name)
		switch {
		case allowed:
			entry.setText(name)
		case code && !g.Scope.CodeExecution:
			unearned = append(unearned, name)
		default:
			outside = append(outside, name)
		}
		return allowed
	})
	if len(unearned) > 0 {
		g.log(Warning, list, "Dropped %d shell/exec %s(s) from generated %s (%s): %s", len(unearned), noun, at.owner, notRequested, quoteAll(unearned))
	}
	if len(outside) > 0 {
		g.log(Warning, list, "Dropped %d %s(s) outside the task-scoped allow-list from generated %s: %s", len(outside), noun, at.owner, quoteAll(outside))
	}
}
