package importer

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/policy"
)

// readOpenCode reads opencode.json. The last match wins, so an entry's rank is its place.
func readOpenCode(d *draft, files []file) error {
	var roots []node
	var permission node
	for _, f := range files {
		root, err := f.json()
		if err != nil {
			return err
		}
		roots = append(roots, root)
		permission = overlay(permission, root.get("permission"))
	}
	d.openCodePermission(permission, true)
	for _, root := range roots {
		for _, tool := range root.get("tools").members() {
			if tool.isFalse() {
				tool.value = "deny"
				d.openCodeRule(tool.name, "*", tool, true)
			}
		}
		for _, agent := range root.get("agent").members() {
			own := agent.get("permission")
			if agent.name == "build" { // the one that a session starts with
				d.openCodePermission(own, false)
			} else if own.exists() {
				d.setting(own).remark(conditional)
			}
		}
		if *root.err != nil {
			return *root.err
		}
	}
	return nil
}

// overlay merges a later file into an earlier one. A key keeps its first place.
func overlay(below, above node) node {
	lower, lowerIsTable := below.value.(table)
	upper, upperIsTable := above.value.(table)
	if !above.exists() {
		return below
	}
	if !lowerIsTable || !upperIsTable {
		return above
	}
	merged := slices.Clone(lower)
	for _, member := range upper {
		if i := merged.index(member.name); i >= 0 {
			merged[i] = overlay(merged[i], member)
		} else {
			merged = append(merged, member)
		}
	}
	above.value = merged
	return above
}

// byPattern returns a table's members, and a lone word as the value of "*".
func byPattern(n node) table {
	if _, isWord := n.value.(string); isWord {
		n.name = "*"
		return table{n}
	}
	return as[table](n, `"allow", "ask", "deny" or a table of those`)
}

func (d *draft) openCodePermission(n node, mayGrant bool) {
	for _, tool := range byPattern(n) {
		for _, rule := range byPattern(tool) {
			d.openCodeRule(tool.name, rule.name, rule, mayGrant)
		}
	}
}

func (d *draft) openCodeRule(tool, text string, n node, mayGrant bool) {
	var decision policy.Decision
	if decision.UnmarshalText([]byte(n.text())) != nil {
		n.fail(`must be "allow", "ask" or "deny"`)
	}
	e := d.entry(n.where(), decision.String()+" "+tool+" "+quote(text), decision)
	e.rank = len(d.entries)
	switch hasVariable := strings.Contains(text, "{env:") || strings.Contains(text, "{file:"); {
	case e.grants() && !mayGrant:
		e.remark(conditional)
		return
	case e.grants() && (hasVariable || strings.Contains(text, "?")):
		e.remark("a policy has no variables, and no wildcard for one character")
		return
	case hasVariable:
		before, _, _ := strings.Cut(text, "{")
		text = before + "*"
		e.remark("widened to %s, as a policy has no variables", text)
	}
	known := false
	for _, name := range []string{"bash", "read", "edit", "write", "external_directory", "webfetch"} {
		// A wildcard is a fallback, and the file tools have rules of their own to follow it.
		isFileTool := name == "read" || name == "edit" || name == "write"
		if name == tool || matchesWildcard(tool, name) && !isFileTool {
			known = true
			d.openCodeTool(e, name, text)
		}
	}
	switch {
	case !known:
		e.remark(otherTool)
	case matchesWildcard(tool, "edit") && isWild(tool):
		d.fileFallback(e)
	}
}

func (d *draft) openCodeTool(e *entry, tool, text string) {
	isEverything := strings.Trim(text, "*") == ""
	switch {
	case tool == "bash":
		d.command(e, globPattern(strings.ReplaceAll(text, "?", "*"), d.place.Home))
	case tool == "webfetch" && (isEverything || !e.grants()):
		d.host(e, "*")
	case tool == "webfetch":
		e.remark("allowed_domains takes hosts, not patterns of URLs")
	case tool == "external_directory":
		d.externalDirectory(e, text)
	case isEverything:
		d.everyPath(e, tool != "read")
	default:
		d.openCodeFile(e, text, tool != "read")
	}
}

// openCodeFile grants nothing outside the project, where external_directory has to agree.
func (d *draft) openCodeFile(e *entry, text string, writes bool) {
	glob := textGlob(text, e.grants())
	isOutside := !strings.HasPrefix(glob, "**/") && !isSpelledWithin(glob, project)
	if e.grants() && isOutside {
		e.remark("only external_directory opens a folder outside the project")
		return
	}
	d.path(e, glob, writes)
}

func (d *draft) externalDirectory(e *entry, text string) {
	// It says nothing of the project, which a denial of "~/*" would close too.
	holdsProject := d.within(project, strings.TrimSuffix(textGlob(text, true), "/**"))
	isEverything := strings.Trim(text, "*") == "" || holdsProject && !e.grants()
	switch {
	case isEverything && e.grants():
		e.remark(blanket)
	case isEverything:
		e.used = true
		d.deniesOutside = d.deniesOutside || e.decision == policy.Deny
		d.withdrawRoots(e)
		if holdsProject {
			e.remark("widened to every path outside the roots")
		}
	case e.grants() && !strings.HasSuffix(text, "*"):
		e.remark("a root includes all beneath it, and this pattern does not")
	default:
		d.path(e, textGlob(text, e.grants()), e.grants())
	}
}

// withdrawRoots drops the folders outside the project that earlier entries opened.
func (d *draft) withdrawRoots(later *entry) {
	d.paths = slices.DeleteFunc(d.paths, func(p pathRule) bool {
		isRoot := p.grants() && p.writes && !isSpelledWithin(p.glob, project)
		if isRoot {
			p.remark("%s wins over it", later.text)
		}
		return isRoot
	})
}
