package harness

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/policy"
)

// A claudeReader reads one settings.json. Deny beats ask beats allow, however specific, so all ranks are equal.
type claudeReader struct {
	*importer.Draft
	base string // what "/path" starts from in a rule
}

func readClaude(d *importer.Draft, files []importer.File) error {
	for _, f := range files {
		root, err := f.JSON()
		if err != nil {
			return err
		}
		r := claudeReader{d, importer.Project}
		if dir := harnessfiles.Claude.Dir(d.Place); filepath.Dir(f.Path) == filepath.Clean(dir) {
			r.base = dir
		}
		r.permissions(root.Get("permissions"))
		r.sandbox(root.Get("sandbox"))
		if err := root.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r claudeReader) permissions(n importer.Node) {
	mode := n.Get("defaultMode")
	neverAsks := mode.Text() == "dontAsk"
	if neverAsks {
		e := r.Setting(mode)
		e.Rank, r.DeniesOutside = -1, true
		r.EveryCommand(e)
	} else if mode.Exists() && mode.Text() != "default" {
		r.Setting(mode).Remark("a policy has no modes")
	}
	for _, decision := range []policy.Decision{policy.Deny, policy.Ask, policy.Allow} {
		for _, item := range n.Get(decision.String()).Items() {
			e := r.Entry(item.Where(), decision.String()+" "+item.Text(), decision)
			if neverAsks && decision == policy.Ask {
				e.Decision = policy.Deny
			}
			r.rule(e, item)
		}
	}
	for _, dir := range n.Get("additionalDirectories").Items() {
		r.Path(r.Item(dir, policy.Allow), importer.Anchor(dir.Text()), true)
	}
	r.SkipOthers(n, "defaultMode", "deny", "ask", "allow", "additionalDirectories")
}

// toolRule takes "Tool" or "Tool(specifier)" apart.
func toolRule(e *importer.Entry, n importer.Node) (tool, specifier string, ok bool) {
	tool, rest, specific := strings.Cut(strings.TrimSpace(n.Text()), "(")
	specifier, closed := strings.CutSuffix(rest, ")")
	switch {
	case tool != "" && !strings.Contains(tool, " ") && (!specific || closed && strings.TrimSpace(specifier) != ""):
		return tool, strings.TrimSpace(specifier), true
	case e.Grants():
		e.Remark("it is neither Tool nor Tool(specifier)")
	default:
		n.Fail("has " + strconv.Quote(n.Text()) + ", which is neither Tool nor Tool(specifier)")
	}
	return "", "", false
}

func (r claudeReader) rule(e *importer.Entry, n importer.Node) {
	tool, specifier, ok := toolRule(e, n)
	if !ok {
		return
	}
	switch tool {
	case "*":
		r.everyTool(e)
	case "Bash":
		r.bash(e, specifier)
	case "Read":
		e.CoversShell = true
		r.file(e, specifier, false)
	case "Edit":
		e.CoversShell = true
		r.file(e, specifier, true)
	case "Write", "MultiEdit", "NotebookEdit":
		if e.Grants() {
			e.Remark("Claude Code takes paths only from Edit rules")
		} else {
			r.file(e, specifier, true)
		}
	case "WebFetch":
		r.webFetch(e, specifier)
	default:
		e.Remark(importer.OtherTool)
	}
}

func (r claudeReader) everyTool(e *importer.Entry) {
	r.EveryCommand(e)
	if !e.Grants() {
		r.EveryPath(e, true)
		r.EveryPath(e, false)
		r.Host(e, "*")
	}
}

func (r claudeReader) bash(e *importer.Entry, specifier string) {
	parameter, _, _ := strings.Cut(specifier, ":")
	if slices.Contains([]string{"run_in_background", "dangerouslyDisableSandbox"}, parameter) {
		e.Remark("it is about a parameter of the tool, and no command")
		return
	}
	if prefix, ok := strings.CutSuffix(specifier, ":*"); ok {
		specifier = prefix + " *"
	}
	if specifier == "" {
		specifier = "*"
	}
	r.Command(e, importer.GlobPattern(specifier, r.Place.Home))
}

// file reads a pattern in gitignore's notation.
func (r claudeReader) file(e *importer.Entry, specifier string, writes bool) {
	anyDepth := !strings.Contains(strings.TrimSuffix(strings.TrimSuffix(specifier, "/**"), "/"), "/")
	isDots := specifier == "." || strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "..")
	switch {
	case specifier == "", specifier == "*", specifier == "**":
		r.EveryPath(e, writes)
	case strings.HasPrefix(specifier, "!"):
		e.Remark("an exception here would lift the other denials too")
	case strings.HasPrefix(specifier, "//"):
		r.Path(e, importer.Anchor(specifier), writes)
	case strings.HasPrefix(specifier, "/"):
		r.Path(e, importer.Join(r.base, specifier), writes)
	case anyDepth && !isDots && !e.Grants() && !strings.HasPrefix(specifier, "~"):
		r.Path(e, importer.Join(importer.Project+"/**", specifier), writes)
	default:
		r.Path(e, importer.Anchor(specifier), writes)
	}
}

func (r claudeReader) webFetch(e *importer.Entry, specifier string) {
	host, isDomain := strings.CutPrefix(specifier, "domain:")
	switch {
	case specifier == "":
		r.Host(e, "*")
	case isDomain:
		r.Host(e, host)
	default:
		e.Remark("it names no domain")
	}
}

func (r claudeReader) sandbox(n importer.Node) {
	if enabled := n.Get("enabled"); enabled.IsTrue() {
		r.Setting(enabled).Used, r.Confines = true, true
		r.LimitHosts()
	}
	network, credentials := n.Get("network"), n.Get("credentials")
	for _, host := range network.Get("allowedDomains").Items() {
		r.Host(r.Item(host, policy.Allow), host.Text())
	}
	for _, host := range network.Get("deniedDomains").Items() {
		r.Host(r.Item(host, policy.Deny), host.Text())
	}
	for _, variable := range credentials.Get("envVars").Items() {
		e := r.Item(variable.Get("name"), policy.Deny)
		r.Hide(e, variable.Get("name").Text())
		if variable.Get("mode").Text() == "mask" {
			e.Remark("it is hidden, and no stand-in is given")
		}
	}
	for _, secret := range credentials.Get("files").Items() {
		r.Path(r.Item(secret.Get("path"), policy.Deny), r.sandboxPath(secret.Get("path")), false)
	}
	r.filesystem(n.Get("filesystem"))
	r.SkipOthers(network, "allowedDomains", "deniedDomains")
	r.SkipOthers(credentials, "envVars", "files")
	r.SkipOthers(n, "enabled", "network", "credentials", "filesystem")
}

// sandboxPath differs from a rule's path: here "/p" is absolute.
func (r claudeReader) sandboxPath(n importer.Node) string {
	name := n.Text()
	if name == "" {
		n.Fail("has an empty path")
	}
	if full := importer.Anchor(name); !strings.HasPrefix(full, importer.Project) {
		return full
	}
	return importer.Join(r.base, name)
}

func (r claudeReader) filesystem(n importer.Node) {
	var open []string
	for _, key := range []string{"allowRead", "allowWrite"} {
		for _, item := range n.Get(key).Items() {
			open = append(open, r.sandboxPath(item))
			r.Path(r.Item(item, policy.Allow), r.sandboxPath(item), key == "allowWrite")
		}
	}
	for _, item := range n.Get("denyWrite").Items() {
		r.Path(r.Item(item, policy.Deny), r.sandboxPath(item), true)
	}
	for _, item := range n.Get("denyRead").Items() {
		e, closed := r.Item(item, policy.Deny), r.sandboxPath(item)
		// A denied path beats every root, so denying "~" would close the project too.
		if r.Within("~", closed) && len(open) > 0 {
			e.Used, r.DeniesOutside = true, true
			e.Remark("every path outside the roots is denied in its place")
			continue
		}
		r.Path(e, closed, false)
	}
	r.SkipOthers(n, "allowRead", "allowWrite", "denyRead", "denyWrite")
}
