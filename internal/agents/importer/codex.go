package importer

import (
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// readCodex reads rules files, config.toml and requirements.toml. The strictest match wins, so all ranks are equal.
func readCodex(d *draft, files []file) error {
	for _, f := range files {
		parse, read := f.starlark, d.codexCalls
		if strings.HasSuffix(strings.ToLower(f.name), ".toml") {
			parse, read = f.toml, d.codexConfig
		}
		root, err := parse()
		if err != nil {
			return err
		}
		read(root)
		if *root.err != nil {
			return *root.err
		}
	}
	return nil
}

func (d *draft) codexCalls(root node) {
	for _, call := range root.items() {
		switch call.name {
		case "prefix_rule":
			d.prefixRule(call)
		case "network_rule":
			d.networkRule(call)
		case "host_executable":
			d.setting(call).remark("a rule knows a program by its name alone")
		default:
			call.fail("is no function of Codex's rules")
		}
	}
}

func codexDecision(n node) policy.Decision {
	switch n.text() {
	case "prompt":
		return policy.Ask
	case "forbidden", "deny":
		return policy.Deny
	case "allow":
	default:
		if n.exists() {
			n.fail(`must be "allow", "prompt" or "forbidden"`)
		}
	}
	return policy.Allow
}

// maxSpellings bounds the commands that one pattern with alternatives stands for.
const maxSpellings = 1000

func (d *draft) prefixRule(n node) {
	// A misspelt "decision" would otherwise allow.
	for _, unknown := range n.others("pattern", "decision", "justification", "match", "not_match") {
		unknown.fail("is not known")
	}
	var shown []string
	spellings := []string{""}
	for _, position := range n.get("pattern").items() {
		tokens := alternatives(position)
		if len(tokens) == 0 || len(tokens)*len(spellings) > maxSpellings {
			position.fail("has no alternatives, or too many")
			return
		}
		shown = append(shown, strings.Join(tokens, "|"))
		for i, token := range tokens {
			// Codex's tokens are literal.
			if !isWritable(token) || strings.HasPrefix(token, "~") {
				tokens[i] = unwritable
			}
			tokens[i] += " "
		}
		spellings = product(spellings, tokens)
	}
	if len(shown) == 0 {
		n.fail("needs a pattern")
		return
	}
	decision := codexDecision(n.get("decision"))
	e := d.entry(n.where(), decision.String()+" "+strings.Join(shown, " "), decision)
	e.reason = n.get("justification").text()
	for _, spelling := range spellings {
		d.command(e, prefixPattern(spelling, d.place.Home))
	}
}

// alternatives reads one position of a pattern, which requirements.toml writes as a table.
func alternatives(n node) []string {
	if _, ok := n.value.(table); ok {
		return append(n.get("token").oneOrMore(), n.get("any_of").oneOrMore()...)
	}
	return n.oneOrMore()
}

func (d *draft) networkRule(n node) {
	host := n.get("host").text()
	decision := codexDecision(n.get("decision"))
	e := d.entry(n.where(), decision.String()+" "+host, decision)
	switch {
	case !e.grants():
		d.host(e, host)
	case n.get("protocol").text() == "https":
		d.host(e, host+":443")
	default:
		e.remark("a policy cannot hold a host to this protocol")
	}
}

func (d *draft) codexConfig(root node) {
	for _, rule := range root.get("rules", "prefix_rules").items() {
		if !rule.get("decision").exists() {
			rule.fail("needs a decision")
		}
		d.prefixRule(rule)
	}
	mode, workspace := root.get("sandbox_mode"), root.get("sandbox_workspace_write")
	switch mode.text() {
	case "":
	case "read-only", "workspace-write":
		d.setting(mode).used, d.confines = true, true
		d.readOnly = d.readOnly || mode.text() == "read-only"
		if mode.text() == "read-only" || !workspace.get("network_access").isTrue() {
			d.limitHosts()
		}
	default:
		d.setting(mode).remark(blanket)
	}
	for _, dir := range workspace.get("writable_roots").items() {
		d.path(d.item(dir, policy.Allow), anchor(dir.text()), true)
	}
	if network := workspace.get("network_access"); network.isFalse() {
		d.host(d.entry(network.where(), network.key, policy.Ask), "*")
	}
	d.skipOthers(workspace, "writable_roots", "network_access")
	for _, name := range []string{"approval_policy", "profiles", "permissions"} {
		if n := root.get(name); n.exists() {
			d.setting(n).remark("it is not imported; keep it in the harness's own settings")
		}
	}
	d.codexEnvironment(root.get("shell_environment_policy"))
}

func (d *draft) codexEnvironment(n node) {
	for _, variable := range n.get("exclude").items() {
		d.hide(d.item(variable, policy.Deny), strings.ReplaceAll(variable.text(), "?", "*"))
	}
	if defaults := n.get("ignore_default_excludes"); defaults.isFalse() {
		e := d.setting(defaults)
		for _, variable := range []string{"*KEY*", "*SECRET*", "*TOKEN*"} {
			d.add(e, config.HiddenVariables, variable)
		}
	}
	for _, other := range n.others("exclude", "ignore_default_excludes") {
		d.setting(other).remark("only variables to hide are imported; keep this in the harness's own settings")
	}
}
