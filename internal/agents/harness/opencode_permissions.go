package harness

import (
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/policy"
)

type openCodeReader struct {
	*importer.Draft
	rules int // read so far
}

// readOpenCode reads opencode.json. The last match wins, so an entry's rank is its place.
func readOpenCode(d *importer.Draft, files []importer.File) error {
	r := &openCodeReader{Draft: d}
	var roots []importer.Node
	var permission importer.Node
	for _, f := range files {
		root, err := f.JSON()
		if err != nil {
			return err
		}
		roots = append(roots, root)
		permission = importer.Overlay(permission, root.Get("permission"))
	}
	r.permission(permission, true)
	for _, root := range roots {
		for _, tool := range root.Get("tools").Members() {
			if tool.IsFalse() {
				r.rule(tool.Where(), policy.Deny, tool.Name, "*", true)
			}
		}
		for _, agent := range root.Get("agent").Members() {
			own := agent.Get("permission")
			if agent.Name == "build" { // the one that a session starts with
				r.permission(own, false)
			} else if own.Exists() {
				r.Setting(own).Remark(importer.Conditional)
			}
		}
		if err := root.Err(); err != nil {
			return err
		}
	}
	return nil
}

// byPattern returns a table's members, and a lone word as the value of "*".
func byPattern(n importer.Node) []importer.Node {
	switch {
	case n.IsText():
		n.Name = "*"
		return []importer.Node{n}
	case n.Exists() && !n.IsTable():
		n.Fail(`must be "allow", "ask", "deny" or a table of those`)
	}
	return n.Members()
}

func (r *openCodeReader) permission(n importer.Node, mayGrant bool) {
	for _, tool := range byPattern(n) {
		for _, rule := range byPattern(tool) {
			var decision policy.Decision
			if decision.UnmarshalText([]byte(rule.Text())) != nil {
				rule.Fail(`must be "allow", "ask" or "deny"`)
			}
			r.rule(rule.Where(), decision, tool.Name, rule.Name, mayGrant)
		}
	}
}

func (r *openCodeReader) rule(where string, decision policy.Decision, tool, text string, mayGrant bool) {
	e := r.Entry(where, decision.String()+" "+tool+" "+strconv.Quote(text), decision)
	r.rules++
	e.Rank = r.rules
	switch hasVariable := strings.Contains(text, "{env:") || strings.Contains(text, "{file:"); {
	case e.Grants() && !mayGrant:
		e.Remark(importer.Conditional)
		return
	case e.Grants() && (hasVariable || strings.Contains(text, "?")):
		e.Remark("a policy has no variables, and no wildcard for one character")
		return
	case hasVariable:
		before, _, _ := strings.Cut(text, "{")
		text = before + "*"
		e.Remark("widened to %s, as a policy has no variables", text)
	}
	known := false
	for _, name := range []string{"bash", "read", "edit", "write", "external_directory", "webfetch"} {
		// A wildcard is a fallback, and the file tools have rules of their own to follow it.
		isFileTool := name == "read" || name == "edit" || name == "write"
		if name == tool || importer.MatchesWildcard(tool, name) && !isFileTool {
			known = true
			r.tool(e, name, text)
		}
	}
	switch {
	case !known:
		e.Remark(importer.OtherTool)
	case importer.MatchesWildcard(tool, "edit") && strings.Contains(tool, "*"):
		r.FileFallback(e)
	}
}

func (r *openCodeReader) tool(e *importer.Entry, tool, text string) {
	isEverything := strings.Trim(text, "*") == ""
	switch {
	case tool == "bash":
		r.Command(e, importer.GlobPattern(strings.ReplaceAll(text, "?", "*"), r.Place.Home))
	case tool == "webfetch" && (isEverything || !e.Grants()):
		r.Host(e, "*")
	case tool == "webfetch":
		e.Remark("allowed_domains takes hosts, not patterns of URLs")
	case tool == "external_directory":
		r.externalDirectory(e, text)
	case isEverything:
		r.EveryPath(e, tool != "read")
	default:
		r.file(e, text, tool != "read")
	}
}

// file grants nothing outside the project, where external_directory has to agree.
func (r *openCodeReader) file(e *importer.Entry, text string, writes bool) {
	glob := importer.TextGlob(text, e.Grants())
	isOutside := !strings.HasPrefix(glob, "**/") && !importer.IsSpelledWithin(glob, importer.Project)
	if e.Grants() && isOutside {
		e.Remark("only external_directory opens a folder outside the project")
		return
	}
	r.Path(e, glob, writes)
}

func (r *openCodeReader) externalDirectory(e *importer.Entry, text string) {
	// It says nothing of the project, which a denial of "~/*" would close too.
	holdsProject := r.Within(importer.Project, strings.TrimSuffix(importer.TextGlob(text, true), "/**"))
	isEverything := strings.Trim(text, "*") == "" || holdsProject && !e.Grants()
	switch {
	case isEverything && e.Grants():
		e.Remark(importer.Blanket)
	case isEverything:
		e.Used = true
		r.DeniesOutside = r.DeniesOutside || e.Decision == policy.Deny
		r.WithdrawRoots(e)
		if holdsProject {
			e.Remark("widened to every path outside the roots")
		}
	case e.Grants() && !strings.HasSuffix(text, "*"):
		e.Remark("a root includes all beneath it, and this pattern does not")
	default:
		r.Path(e, importer.TextGlob(text, e.Grants()), e.Grants())
	}
}
