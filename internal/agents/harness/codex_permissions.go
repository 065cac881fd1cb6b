package harness

import (
	"fmt"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/policy"
)

type codexReader struct{ *importer.Draft }

// readCodex reads rules files, config.toml and requirements.toml. The strictest match wins, so all ranks are equal.
func readCodex(d *importer.Draft, files []importer.File) error {
	r := codexReader{d}
	for _, f := range files {
		parse, read := f.Starlark, r.calls
		if strings.HasSuffix(strings.ToLower(f.Name), ".toml") {
			parse, read = f.TOML, r.config
		}
		root, err := parse()
		if err != nil {
			return err
		}
		read(root)
		if err := root.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r codexReader) calls(root importer.Node) {
	for _, call := range root.Items() {
		switch call.Name {
		case "prefix_rule":
			r.prefixRule(call)
		case "network_rule":
			r.networkRule(call)
		case "host_executable":
			r.Setting(call).Remark("a rule knows a program by its name alone")
		default:
			call.Fail("is no function of Codex's rules")
		}
	}
}

func codexDecision(n importer.Node) policy.Decision {
	switch n.Text() {
	case "prompt":
		return policy.Ask
	case "forbidden", "deny":
		return policy.Deny
	case "allow":
	default:
		if n.Exists() {
			n.Fail(`must be "allow", "prompt" or "forbidden"`)
		}
	}
	return policy.Allow
}

// maxSpellings bounds the commands that one pattern with alternatives stands for.
const maxSpellings = 1000

func (r codexReader) prefixRule(n importer.Node) {
	// A misspelt "decision" would otherwise allow.
	for _, unknown := range n.Others("pattern", "decision", "justification", "match", "not_match") {
		unknown.Fail("is not known")
	}
	var shown []string
	spellings := []string{""}
	for _, position := range n.Get("pattern").Items() {
		tokens := alternatives(position)
		if len(tokens) == 0 || len(tokens)*len(spellings) > maxSpellings {
			position.Fail("has no alternatives, or too many")
			return
		}
		shown = append(shown, strings.Join(tokens, "|"))
		for i, token := range tokens {
			tokens[i] = importer.LiteralWord(token) + " "
		}
		spellings = product(spellings, tokens)
	}
	if len(shown) == 0 {
		n.Fail("needs a pattern")
		return
	}
	decision := codexDecision(n.Get("decision"))
	e := r.Entry(n.Where(), decision.String()+" "+strings.Join(shown, " "), decision)
	e.Reason = n.Get("justification").Text()
	for _, spelling := range spellings {
		r.Command(e, importer.PrefixPattern(spelling, r.Place.Home))
	}
}

// alternatives reads one position of a pattern, which requirements.toml writes as a table.
func alternatives(n importer.Node) []string {
	if n.IsTable() {
		return append(n.Get("token").OneOrMore(), n.Get("any_of").OneOrMore()...)
	}
	return n.OneOrMore()
}

func (r codexReader) networkRule(n importer.Node) {
	host := n.Get("host").Text()
	decision := codexDecision(n.Get("decision"))
	e := r.Entry(n.Where(), decision.String()+" "+host, decision)
	switch {
	case !e.Grants():
		r.Host(e, host)
	case n.Get("protocol").Text() == "https":
		r.Host(e, host+":443")
	default:
		e.Remark("a policy cannot hold a host to this protocol")
	}
}

func (r codexReader) config(root importer.Node) {
	for _, rule := range root.Get("rules", "prefix_rules").Items() {
		if !rule.Get("decision").Exists() {
			rule.Fail("needs a decision")
		}
		r.prefixRule(rule)
	}
	mode, workspace := root.Get("sandbox_mode"), root.Get("sandbox_workspace_write")
	switch mode.Text() {
	case "":
	case "read-only", "workspace-write":
		r.Setting(mode).Used, r.Confines = true, true
		r.ReadOnly = r.ReadOnly || mode.Text() == "read-only"
		if mode.Text() == "read-only" || !workspace.Get("network_access").IsTrue() {
			r.LimitHosts()
		}
	default:
		r.Setting(mode).Remark(importer.Blanket)
	}
	for _, dir := range workspace.Get("writable_roots").Items() {
		r.Path(r.Item(dir, policy.Allow), importer.Anchor(dir.Text()), true)
	}
	if network := workspace.Get("network_access"); network.IsFalse() {
		r.Host(r.Entry(network.Where(), network.Key, policy.Ask), "*")
	}
	r.SkipOthers(workspace, "writable_roots", "network_access")
	for _, profile := range root.Get("permissions").Members() {
		r.Untranslatable = fmt.Errorf("%s: [%s] is a permissions profile, which shellguard cannot import; keep Codex's own sandbox on, "+
			"or put its paths and hosts in the policy and take it out", profile.Where(), profile.Key)
	}
	for _, name := range []string{"approval_policy", "profiles", "default_permissions"} {
		if n := root.Get(name); n.Exists() {
			r.Setting(n).Remark("it is not imported; keep it in the harness's own settings")
		}
	}
	r.environment(root.Get("shell_environment_policy"))
}

func (r codexReader) environment(n importer.Node) {
	for _, variable := range n.Get("exclude").Items() {
		r.Hide(r.Item(variable, policy.Deny), strings.ReplaceAll(variable.Text(), "?", "*"))
	}
	if defaults := n.Get("ignore_default_excludes"); defaults.IsFalse() {
		e := r.Setting(defaults)
		for _, variable := range []string{"*KEY*", "*SECRET*", "*TOKEN*"} {
			r.Hide(e, variable)
		}
	}
	for _, other := range n.Others("exclude", "ignore_default_excludes") {
		r.Setting(other).Remark("only variables to hide are imported; keep this in the harness's own settings")
	}
}
