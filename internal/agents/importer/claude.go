package importer

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/policy"
)

// claude reads one settings.json. Deny beats ask beats allow, however specific, so all ranks are equal.
type claude struct {
	*draft
	base string // what "/path" starts from in a rule
}

func readClaude(d *draft, files []file) error {
	for _, f := range files {
		root, err := f.json()
		if err != nil {
			return err
		}
		c := claude{d, project}
		if dir := harnessfiles.Claude.Dir(d.place); filepath.Dir(f.path) == filepath.Clean(dir) {
			c.base = dir
		}
		c.permissions(root.get("permissions"))
		c.sandbox(root.get("sandbox"))
		if *root.err != nil {
			return *root.err
		}
	}
	return nil
}

func (c claude) permissions(n node) {
	mode := n.get("defaultMode")
	neverAsks := mode.text() == "dontAsk"
	if neverAsks {
		e := c.setting(mode)
		e.rank, c.deniesOutside = -1, true
		c.everyCommand(e)
	} else if mode.exists() && mode.text() != "default" {
		c.setting(mode).remark("a policy has no modes")
	}
	for _, decision := range []policy.Decision{policy.Deny, policy.Ask, policy.Allow} {
		for _, item := range n.get(decision.String()).items() {
			e := c.entry(item.where(), decision.String()+" "+item.text(), decision)
			if neverAsks && decision == policy.Ask {
				e.decision = policy.Deny
			}
			c.rule(e, item)
		}
	}
	for _, dir := range n.get("additionalDirectories").items() {
		c.path(c.item(dir, policy.Allow), anchor(dir.text()), true)
	}
	c.skipOthers(n, "defaultMode", "deny", "ask", "allow", "additionalDirectories")
}

// item is for a member of a list of strings.
func (d *draft) item(n node, decision policy.Decision) *entry {
	return d.entry(n.where(), n.name+" "+n.text(), decision)
}

// toolRule takes "Tool" or "Tool(specifier)" apart.
func toolRule(e *entry, n node) (tool, specifier string, ok bool) {
	tool, rest, specific := strings.Cut(strings.TrimSpace(n.text()), "(")
	specifier, closed := strings.CutSuffix(rest, ")")
	switch {
	case tool != "" && !strings.Contains(tool, " ") && (!specific || closed && strings.TrimSpace(specifier) != ""):
		return tool, strings.TrimSpace(specifier), true
	case e.grants():
		e.remark("it is neither Tool nor Tool(specifier)")
	default:
		n.fail("has " + quote(n.text()) + ", which is neither Tool nor Tool(specifier)")
	}
	return "", "", false
}

func (c claude) rule(e *entry, n node) {
	tool, specifier, ok := toolRule(e, n)
	if !ok {
		return
	}
	switch tool {
	case "*":
		c.everyTool(e)
	case "Bash":
		c.bash(e, specifier)
	case "Read":
		e.coversShell = true
		c.file(e, specifier, false)
	case "Edit":
		e.coversShell = true
		c.file(e, specifier, true)
	case "Write", "MultiEdit", "NotebookEdit":
		if e.grants() {
			e.remark("Claude Code takes paths only from Edit rules")
		} else {
			c.file(e, specifier, true)
		}
	case "WebFetch":
		c.webFetch(e, specifier)
	default:
		e.remark(otherTool)
	}
}

func (d *draft) everyTool(e *entry) {
	d.everyCommand(e)
	if !e.grants() {
		d.everyPath(e, true)
		d.everyPath(e, false)
		d.host(e, "*")
	}
}

func (c claude) bash(e *entry, specifier string) {
	parameter, _, _ := strings.Cut(specifier, ":")
	if slices.Contains([]string{"run_in_background", "dangerouslyDisableSandbox"}, parameter) {
		e.remark("it is about a parameter of the tool, and no command")
		return
	}
	if prefix, ok := strings.CutSuffix(specifier, ":*"); ok {
		specifier = prefix + " *"
	}
	if specifier == "" {
		specifier = "*"
	}
	c.command(e, globPattern(specifier, c.place.Home))
}

// file reads a pattern in gitignore's notation.
func (c claude) file(e *entry, specifier string, writes bool) {
	anyDepth := !strings.Contains(strings.TrimSuffix(strings.TrimSuffix(specifier, "/**"), "/"), "/")
	isDots := specifier == "." || strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "..")
	switch {
	case specifier == "", specifier == "*", specifier == "**":
		c.everyPath(e, writes)
	case strings.HasPrefix(specifier, "!"):
		e.remark("an exception here would lift the other denials too")
	case strings.HasPrefix(specifier, "//"):
		c.path(e, anchor(specifier), writes)
	case strings.HasPrefix(specifier, "/"):
		c.path(e, join(c.base, specifier), writes)
	case anyDepth && !isDots && !e.grants() && !strings.HasPrefix(specifier, "~"):
		c.path(e, join(project+"/**", specifier), writes)
	default:
		c.path(e, anchor(specifier), writes)
	}
}

func (c claude) webFetch(e *entry, specifier string) {
	host, isDomain := strings.CutPrefix(specifier, "domain:")
	switch {
	case specifier == "":
		c.host(e, "*")
	case isDomain:
		c.host(e, host)
	default:
		e.remark("it names no domain")
	}
}

func (c claude) sandbox(n node) {
	if enabled := n.get("enabled"); enabled.isTrue() {
		c.setting(enabled).used, c.confines = true, true
		c.limitHosts()
	}
	network, credentials := n.get("network"), n.get("credentials")
	for _, host := range network.get("allowedDomains").items() {
		c.host(c.item(host, policy.Allow), host.text())
	}
	for _, host := range network.get("deniedDomains").items() {
		c.host(c.item(host, policy.Deny), host.text())
	}
	for _, variable := range credentials.get("envVars").items() {
		e := c.item(variable.get("name"), policy.Deny)
		c.hide(e, variable.get("name").text())
		if variable.get("mode").text() == "mask" {
			e.remark("it is hidden, and no stand-in is given")
		}
	}
	for _, secret := range credentials.get("files").items() {
		c.path(c.item(secret.get("path"), policy.Deny), c.sandboxPath(secret.get("path")), false)
	}
	c.filesystem(n.get("filesystem"))
	c.skipOthers(network, "allowedDomains", "deniedDomains")
	c.skipOthers(credentials, "envVars", "files")
	c.skipOthers(n, "enabled", "network", "credentials", "filesystem")
}

// sandboxPath differs from a rule's path: here "/p" is absolute.
func (c claude) sandboxPath(n node) string {
	name := n.text()
	if name == "" {
		n.fail("has an empty path")
	}
	if full := anchor(name); !strings.HasPrefix(full, project) {
		return full
	}
	return join(c.base, name)
}

func (c claude) filesystem(n node) {
	var open []string
	for _, key := range []string{"allowRead", "allowWrite"} {
		for _, item := range n.get(key).items() {
			open = append(open, c.sandboxPath(item))
			c.path(c.item(item, policy.Allow), c.sandboxPath(item), key == "allowWrite")
		}
	}
	for _, item := range n.get("denyWrite").items() {
		c.path(c.item(item, policy.Deny), c.sandboxPath(item), true)
	}
	for _, item := range n.get("denyRead").items() {
		e, closed := c.item(item, policy.Deny), c.sandboxPath(item)
		// A denied path beats every root, so denying "~" would close the project too.
		if c.within("~", closed) && len(open) > 0 {
			e.used, c.deniesOutside = true, true
			e.remark("every path outside the roots is denied in its place")
			continue
		}
		c.path(e, closed, false)
	}
	c.skipOthers(n, "allowRead", "allowWrite", "denyRead", "denyWrite")
}
