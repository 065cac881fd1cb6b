package importer

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/policy"
)

// readGemini reads policy files and settings.json. A rule's priority is its rank.
func readGemini(d *draft, files []file) error {
	for _, f := range files {
		isJSON := strings.HasPrefix(strings.TrimSpace(f.text), "{") || strings.HasSuffix(f.name, ".json")
		parse := f.toml
		if isJSON {
			parse = f.json
		}
		root, err := parse()
		if err != nil {
			return err
		}
		if isJSON {
			d.geminiSettings(root)
		}
		for _, rule := range root.get("rule").items() {
			d.geminiRule(rule, f.foundInProject)
		}
		if *root.err != nil {
			return *root.err
		}
	}
	return nil
}

func geminiDecision(n node) policy.Decision {
	i := slices.Index([]string{"deny", "ask_user", "allow"}, n.text())
	if i < 0 {
		n.fail(`must be "allow", "ask_user" or "deny"`)
	}
	return policy.Decision(max(i, 0))
}

// A geminiRule is one [[rule]].
type geminiRule struct {
	*draft
	node
	inProject bool
}

func (d *draft) geminiRule(n node, inProject bool) {
	r := geminiRule{d, n, inProject}
	tools := n.get("toolName").oneOrMore()
	prefixes := n.get("commandPrefix").oneOrMore()
	switch {
	case n.get("mcpName").exists():
		r.newEntry(n.get("mcpName").text()).remark(otherTool)
		return
	case len(tools) > 0:
	case n.get("commandPrefix").exists(), n.get("commandRegex").exists():
		tools = []string{"run_shell_command"}
	default:
		tools = []string{"*"}
	}
	for _, tool := range tools {
		coversShell := isGeminiShell(tool) || tool == "*"
		if !coversShell || !n.get("commandPrefix").exists() {
			r.tool(tool)
			continue
		}
		for _, prefix := range prefixes {
			if e := r.newEntry(prefix); r.holdsAlways(e) {
				d.command(e, prefixPattern(prefix, d.place.Home))
			}
		}
	}
}

func isGeminiShell(tool string) bool { return tool == "run_shell_command" || tool == "ShellTool" }

func (r geminiRule) newEntry(subject string) *entry {
	decision := geminiDecision(r.get("decision"))
	e := r.entry(r.where(), decision.String()+" "+subject, decision)
	e.rank = int(r.get("priority").number())
	e.reason = cmp.Or(r.get("denyMessage").text(), r.get("deny_message").text())
	return e
}

// holdsAlways reports whether a rule may be imported. A restriction always may.
func (r geminiRule) holdsAlways(e *entry) bool {
	conditions := r.others(
		"toolName", "commandPrefix", "commandRegex", "argsPattern", "filePathRegex",
		"decision", "priority", "denyMessage", "deny_message", "allowRedirection", "allow_redirection", "name",
	)
	hasTwoTests := r.get("commandPrefix").exists() && r.expression() != ""
	switch {
	case e.grants() && r.inProject:
		e.remark("Gemini CLI does not load a project's policies; name the file to import its grants")
	case e.grants() && len(conditions) > 0:
		e.remark("%s (%s)", conditional, conditions[0].name)
	case e.grants() && hasTwoTests:
		e.remark("it has both a prefix and an expression")
	case len(conditions) > 0:
		e.remark("it now holds whatever %s says", conditions[0].name)
		return true
	default:
		return true
	}
	return false
}

func (r geminiRule) expression() string {
	return cmp.Or(r.get("commandRegex").text(), r.get("argsPattern").text(), r.get("filePathRegex").text())
}

func (r geminiRule) tool(tool string) {
	expression := r.expression()
	e := r.newEntry(strings.TrimSpace(tool + " " + expression))
	if !r.holdsAlways(e) {
		return
	}
	isFileTool, writes := geminiFileTool(tool)
	switch {
	case expression == "" && !r.get("commandPrefix").exists():
		r.geminiTool(e, tool)
	case expression == "":
		e.remark("only the shell tool has a command")
	case isGeminiShell(tool), tool == "*":
		r.commandExpression(e)
	case isFileTool && e.grants():
		e.remark("a root is a file or a whole folder, not a pattern")
	case isFileTool:
		r.pathExpression(e, writes)
	default:
		e.remark(otherTool)
	}
}

func geminiFileTool(tool string) (isFileTool, writes bool) {
	writes = tool == "write_file" || tool == "replace"
	return writes || tool == "read_file" || tool == "read_many_files", writes
}

// geminiTool is for a decision about every use of a tool.
func (d *draft) geminiTool(e *entry, tool string) {
	isFileTool, writes := geminiFileTool(tool)
	switch {
	case tool == "*": // a fallback, beneath the rules for single tools
		d.everyCommand(e)
		d.fileFallback(e)
		if !e.grants() {
			d.host(e, "*")
		}
	case isGeminiShell(tool):
		d.everyCommand(e)
	case isFileTool:
		d.everyPath(e, writes)
	case tool == "web_fetch":
		d.host(e, "*")
	default:
		e.remark(otherTool)
	}
}

const commandKey = `"command":"`

// commandExpression reads an expression that Gemini CLI matches against the arguments as JSON.
func (r geminiRule) commandExpression(e *entry) {
	expression := r.expression()
	hasAnchor := strings.ContainsAny(expression, "^$") // in JSON it never matches, but its meaning is plain
	if r.get("commandRegex").exists() {
		expression = commandKey + strings.TrimPrefix(expression, "^")
	}
	globs, exact, err := globsOf(expression)
	switch {
	case e.grants() && (!exact || hasAnchor || r.get("filePathRegex").exists()):
		e.remark("no rule matches what this expression does and no more")
		return
	case err != nil:
		r.fail("has an expression that cannot be imported: " + err.Error())
	case !exact:
		e.remark("widened, as rules have no regular expressions")
	}
	for _, glob := range globs {
		r.command(e, globPattern(valueIn(glob, commandKey), r.place.Home))
	}
}

func (r geminiRule) pathExpression(e *entry, writes bool) {
	globs, exact, err := globsOf(r.expression())
	if err != nil {
		r.fail("has an expression that cannot be imported: " + err.Error())
	}
	if !exact {
		e.remark("widened, as paths have no regular expressions")
	}
	for _, glob := range globs {
		glob = valueIn(glob, `path":"`)
		if rest, ok := strings.CutPrefix(glob, "~*"); ok { // anyone's home
			glob = "*" + rest
		}
		r.path(e, textGlob(glob, false), writes)
	}
}

// valueIn returns the part of a pattern over JSON that is about one key's string.
func valueIn(glob, key string) string {
	if _, value, ok := strings.Cut(glob, key); ok {
		glob = value
	}
	value, _, _ := strings.Cut(glob, `"`)
	return value
}

// geminiSettings ranks its grants below every policy file's rules, and its denials above.
func (d *draft) geminiSettings(root node) {
	tools := root.get("tools")
	for _, item := range slices.Concat(tools.get("exclude").items(), root.get("excludeTools").items()) {
		d.geminiListed(item, policy.Deny, math.MaxInt)
	}
	for _, item := range slices.Concat(tools.get("allowed").items(), root.get("allowedTools").items()) {
		d.geminiListed(item, policy.Allow, -1)
	}
	d.geminiCore(tools.get("core"))
	d.geminiCore(root.get("coreTools"))
	for _, dir := range root.get("context", "includeDirectories").items() {
		d.path(d.item(dir, policy.Allow), anchor(dir.text()), true)
	}
	for _, variable := range root.get("security", "environmentVariableRedaction", "blocked").items() {
		d.hide(d.item(variable, policy.Deny), variable.text())
	}
}

// geminiListed reads "tool" or "run_shell_command(prefix)".
func (d *draft) geminiListed(n node, decision policy.Decision, rank int) {
	e := d.item(n, decision)
	e.rank = rank
	switch tool, prefix, ok := toolRule(e, n); {
	case !ok:
	case prefix == "":
		d.geminiTool(e, tool)
	case isGeminiShell(tool):
		d.command(e, prefixPattern(prefix, d.place.Home))
	default:
		e.remark(otherTool)
	}
}

// geminiCore reads the list of the only tools that exist. It allows nothing by itself.
func (d *draft) geminiCore(n node) {
	if len(n.items()) == 0 || slices.ContainsFunc(n.oneOrMore(), isGeminiShell) {
		return
	}
	const aboveEveryPriority = 1000
	e := d.setting(n)
	e.rank = aboveEveryPriority
	d.everyCommand(e)
	for _, item := range n.items() {
		if tool, _, _ := strings.Cut(item.text(), "("); isGeminiShell(tool) {
			d.geminiListed(item, policy.Ask, aboveEveryPriority+1)
		}
	}
}
