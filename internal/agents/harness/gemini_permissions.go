package harness

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/policy"
)

type geminiReader struct{ *importer.Draft }

// readGemini reads policy files and settings.json. A rule's priority is its rank.
func readGemini(d *importer.Draft, files []importer.File) error {
	r := geminiReader{d}
	for _, f := range files {
		isJSON := strings.Contains(strings.ToLower(filepath.Base(f.Name)), ".json")
		parse := f.TOML
		if isJSON {
			parse = f.JSON
		}
		root, err := parse()
		if err != nil {
			return fmt.Errorf("%w (a file is read as JSON if it has .json in its name, and else as TOML)", err)
		}
		if isJSON {
			r.settings(root)
		}
		for _, rule := range root.Get("rule").Items() {
			geminiRule{r, rule, f.FoundInProject}.read()
		}
		if err := root.Err(); err != nil {
			return err
		}
	}
	return nil
}

func geminiDecision(n importer.Node) policy.Decision {
	i := slices.Index([]string{"deny", "ask_user", "allow"}, n.Text())
	if i < 0 {
		n.Fail(`must be "allow", "ask_user" or "deny"`)
	}
	return policy.Decision(max(i, 0))
}

// A geminiRule is one [[rule]].
type geminiRule struct {
	geminiReader
	importer.Node
	inProject bool
}

func (r geminiRule) read() {
	tools := r.Get("toolName").OneOrMore()
	prefixes := r.Get("commandPrefix").OneOrMore()
	switch {
	case r.Get("mcpName").Exists():
		r.newEntry(r.Get("mcpName").Text()).Remark(importer.OtherTool)
		return
	case len(tools) > 0:
	case r.Get("commandPrefix").Exists(), r.Get("commandRegex").Exists():
		tools = []string{"run_shell_command"}
	default:
		tools = []string{"*"}
	}
	for _, tool := range tools {
		coversShell := isGeminiShell(tool) || tool == "*"
		if !coversShell || !r.Get("commandPrefix").Exists() {
			r.tool(tool)
			continue
		}
		for _, prefix := range prefixes {
			if e := r.newEntry(prefix); r.holdsAlways(e) {
				r.Command(e, importer.PrefixPattern(prefix, r.Place.Home))
			}
		}
	}
}

func isGeminiShell(tool string) bool { return tool == "run_shell_command" || tool == "ShellTool" }

func (r geminiRule) newEntry(subject string) *importer.Entry {
	decision := geminiDecision(r.Get("decision"))
	e := r.Entry(r.Where(), decision.String()+" "+subject, decision)
	e.Rank = int(r.Get("priority").Number())
	e.Reason = cmp.Or(r.Get("denyMessage").Text(), r.Get("deny_message").Text())
	return e
}

// holdsAlways reports whether a rule may be imported. A restriction always may.
func (r geminiRule) holdsAlways(e *importer.Entry) bool {
	conditions := r.Others(
		"toolName", "commandPrefix", "commandRegex", "argsPattern", "filePathRegex",
		"decision", "priority", "denyMessage", "deny_message", "allowRedirection", "allow_redirection", "name",
	)
	hasTwoTests := r.Get("commandPrefix").Exists() && r.expression() != ""
	switch {
	case e.Grants() && r.inProject:
		e.Remark("Gemini CLI does not load a project's policies; name the file to import its grants")
	case e.Grants() && len(conditions) > 0:
		e.Remark("%s (%s)", importer.Conditional, conditions[0].Name)
	case e.Grants() && hasTwoTests:
		e.Remark("it has both a prefix and an expression")
	case len(conditions) > 0:
		e.Remark("it now holds whatever %s says", conditions[0].Name)
		return true
	default:
		return true
	}
	return false
}

func (r geminiRule) expression() string {
	return cmp.Or(r.Get("commandRegex").Text(), r.Get("argsPattern").Text(), r.Get("filePathRegex").Text())
}

func (r geminiRule) tool(tool string) {
	expression := r.expression()
	e := r.newEntry(strings.TrimSpace(tool + " " + expression))
	if !r.holdsAlways(e) {
		return
	}
	isFileTool, writes := geminiFileTool(tool)
	switch {
	case expression == "" && !r.Get("commandPrefix").Exists():
		r.wholeTool(e, tool)
	case expression == "":
		e.Remark("only the shell tool has a command")
	case isGeminiShell(tool), tool == "*":
		r.commandExpression(e)
	case isFileTool && e.Grants():
		e.Remark("a root is a file or a whole folder, not a pattern")
	case isFileTool:
		r.pathExpression(e, writes)
	default:
		e.Remark(importer.OtherTool)
	}
}

func geminiFileTool(tool string) (isFileTool, writes bool) {
	writes = tool == "write_file" || tool == "replace"
	return writes || tool == "read_file" || tool == "read_many_files", writes
}

// wholeTool applies an entry about every use of a tool.
func (r geminiReader) wholeTool(e *importer.Entry, tool string) {
	isFileTool, writes := geminiFileTool(tool)
	switch {
	case tool == "*": // a fallback, beneath the rules for single tools
		r.EveryCommand(e)
		r.FileFallback(e)
		if !e.Grants() {
			r.Host(e, "*")
		}
	case isGeminiShell(tool):
		r.EveryCommand(e)
	case isFileTool:
		r.EveryPath(e, writes)
	case tool == "web_fetch":
		r.Host(e, "*")
	default:
		e.Remark(importer.OtherTool)
	}
}

const commandKey = `"command":"`

// commandExpression reads an expression that Gemini CLI matches against the arguments as JSON.
func (r geminiRule) commandExpression(e *importer.Entry) {
	expression := r.expression()
	hasAnchor := strings.ContainsAny(expression, "^$") // in JSON it never matches, but its meaning is plain
	if r.Get("commandRegex").Exists() {
		expression = commandKey + strings.TrimPrefix(expression, "^")
	}
	globs, exact, err := globsOf(expression)
	switch {
	case e.Grants() && (!exact || hasAnchor || r.Get("filePathRegex").Exists()):
		e.Remark("no rule matches what this expression does and no more")
		return
	case err != nil:
		r.Fail("has an expression that cannot be imported: " + err.Error())
	case !exact:
		e.Remark("widened, as rules have no regular expressions")
	}
	for _, glob := range globs {
		r.Command(e, importer.GlobPattern(valueIn(glob, commandKey), r.Place.Home))
	}
}

func (r geminiRule) pathExpression(e *importer.Entry, writes bool) {
	globs, exact, err := globsOf(r.expression())
	if err != nil {
		r.Fail("has an expression that cannot be imported: " + err.Error())
	}
	if !exact {
		e.Remark("widened, as paths have no regular expressions")
	}
	for _, glob := range globs {
		glob = valueIn(glob, `path":"`)
		if rest, ok := strings.CutPrefix(glob, "~*"); ok { // anyone's home
			glob = "*" + rest
		}
		r.Path(e, importer.TextGlob(glob, false), writes)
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

// settings ranks its grants below every policy file's rules, and its denials above.
func (r geminiReader) settings(root importer.Node) {
	tools := root.Get("tools")
	for _, item := range slices.Concat(tools.Get("exclude").Items(), root.Get("excludeTools").Items()) {
		r.listed(item, policy.Deny, math.MaxInt)
	}
	for _, item := range slices.Concat(tools.Get("allowed").Items(), root.Get("allowedTools").Items()) {
		r.listed(item, policy.Allow, -1)
	}
	r.core(tools.Get("core"))
	r.core(root.Get("coreTools"))
	for _, dir := range root.Get("context", "includeDirectories").Items() {
		r.Path(r.Item(dir, policy.Allow), importer.Anchor(dir.Text()), true)
	}
	for _, variable := range root.Get("security", "environmentVariableRedaction", "blocked").Items() {
		r.Hide(r.Item(variable, policy.Deny), variable.Text())
	}
}

// listed reads "tool" or "run_shell_command(prefix)".
func (r geminiReader) listed(n importer.Node, decision policy.Decision, rank int) {
	e := r.Item(n, decision)
	e.Rank = rank
	switch tool, prefix, ok := toolRule(e, n); {
	case !ok:
	case prefix == "":
		r.wholeTool(e, tool)
	case isGeminiShell(tool):
		r.Command(e, importer.PrefixPattern(prefix, r.Place.Home))
	default:
		e.Remark(importer.OtherTool)
	}
}

// core reads the list of the only tools that exist. It allows nothing by itself.
func (r geminiReader) core(n importer.Node) {
	if len(n.Items()) == 0 || slices.ContainsFunc(n.OneOrMore(), isGeminiShell) {
		return
	}
	const aboveEveryPriority = 1000
	e := r.Setting(n)
	e.Rank = aboveEveryPriority
	r.EveryCommand(e)
	for _, item := range n.Items() {
		if tool, _, _ := strings.Cut(item.Text(), "("); isGeminiShell(tool) {
			r.listed(item, policy.Ask, aboveEveryPriority+1)
		}
	}
}
