package importer

import (
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

const header = `# Written by "shellguard import %s".
# It names no preset, since a preset would grant more than the source did.
policy_version = %d

[tools.shell]
allowlist_enabled = true
on_unlisted = %[3]q
on_unresolved = %[3]q
on_outside = %[4]q
allow_env_prefix = false # a grant of "make" is none of "CC=other make"
`

func (d *Draft) render(harness string) []byte {
	var out strings.Builder
	fmt.Fprintf(&out, header, harness, config.FormatVersion, denyOrAsk(d.deniesUnlisted), denyOrAsk(d.DeniesOutside))
	out.WriteString(d.renderLists(
		config.AllowedPaths, config.ReadOnlyPaths, config.ProtectedPaths, config.DeniedPaths,
		config.ExecutablePaths, config.AllowedCommands,
	))
	for _, r := range d.rules {
		out.WriteString("\n" + r.toml())
	}
	confine := d.renderLists(config.AllowedDomains, config.DeniedDomains)
	if d.Confines || confine != "" {
		out.WriteString("\n[confine]\nmode = \"auto\"\n" + confine)
	}
	if hidden := d.renderLists(config.HiddenVariables); hidden != "" {
		out.WriteString("\n[environment]\n" + hidden)
	}
	return []byte(out.String())
}

func denyOrAsk(denies bool) policy.Decision {
	if denies {
		return policy.Deny
	}
	return policy.Ask
}

func (d *Draft) renderLists(keys ...config.Key) string {
	var out strings.Builder
	for _, key := range keys {
		members, present := d.lists[key]
		if !present {
			continue
		}
		quoted := make([]string, len(members))
		for i, member := range members {
			quoted[i] = quote(member)
		}
		body := strings.Join(quoted, ", ")
		if len(body) > 80 {
			body = "\n  " + strings.Join(quoted, ",\n  ") + ",\n"
		}
		name := key.String()
		fmt.Fprintf(&out, "%s = [%s]\n", name[strings.LastIndexByte(name, '.')+1:], body)
	}
	return out.String()
}

func (r rule) toml() string {
	text := fmt.Sprintf("[[tools.shell.rules]]\ncommand = %s\ndecision = %q\n", quote(r.String()), r.decision)
	if r.exact {
		text += "exact = true\n"
	}
	if r.reason != "" {
		text += "reason = " + quote(r.reason) + "\n"
	}
	return text
}

func quote(text string) string {
	quoted, _ := toml.Marshal(text) // any string can be written
	return string(quoted)
}
