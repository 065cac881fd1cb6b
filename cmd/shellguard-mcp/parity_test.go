package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/policy"
)

// summary is a verdict's decision and codes, which every entry point shows.
func summary(v policy.Verdict) string {
	text := v.Decision.String()
	for _, f := range v.Findings {
		text += " " + string(f.Code)
	}
	return text
}

func (c client) output(stdin string, args ...string) []byte {
	cmd := command(c.root, "shellguard", args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, _ := cmd.Output() // a refusal has a status of its own
	return output
}

func (c client) printedVerdict(stdin string, args ...string) string {
	var v policy.Verdict
	fixture.Must(c.t, json.Unmarshal(c.output(stdin, args...), &v))
	return summary(v)
}

func (c client) hookVerdict(text string, flags ...string) string {
	payload, err := json.Marshal(arguments{"tool_name": "Bash", "tool_input": arguments{"command": text}})
	fixture.Must(c.t, err)
	var answer struct {
		HookSpecificOutput struct{ PermissionDecision, PermissionDecisionReason string }
	}
	fixture.Must(c.t, json.Unmarshal(c.output(string(payload), append([]string{"hook", "copilot", "--approve"}, flags...)...), &answer))
	verdict := answer.HookSpecificOutput.PermissionDecision
	for _, code := range regexp.MustCompile(`(?m)\[([a-z-]+)\]$`).FindAllStringSubmatch(answer.HookSpecificOutput.PermissionDecisionReason, -1) {
		verdict += " " + code[1]
	}
	return verdict
}

func TestEveryEntryPointGivesOneVerdict(t *testing.T) {
	const unknown = `cat "$(cat list)"`
	for mode, ofUnknown := range map[string]string{"off": "ask unresolved-path", "required": "allow"} {
		t.Run(mode, func(t *testing.T) {
			if mode == "required" {
				fixture.NeedConfinement(t)
			}
			c := connect(t, "[tools.shell]\npreset = 'coding'\nallowed_paths = ['.']\nread_only_paths = ['docs']\n"+
				"denied_paths = ['.env.test']\n[confine]\nmode = '"+mode+"'")
			fixture.Write(t, c.root+"/ws/list", "notes.txt")
			if got := c.output("", "doctor", "--verbose"); mode == "required" && !strings.Contains(string(got), "on   modes and times") {
				fixture.Lacking(t, "this system cannot hold a call:\n"+string(got))
			}
			for text, want := range map[string]string{
				"cat notes.txt":      "allow",
				unknown:              ofUnknown,
				"cat .env.test":      "deny path-denied",
				"cat /var/x":         "deny path-outside",
				"touch docs/x":       "deny path-read-only",
				"git push":           "ask rule",
				"forbidden; sudo ls": "deny command-not-allowed rule",
				"shellguard trust":   "deny self-call",
				"echo 'a":            "deny syntax-error",
			} {
				line := fmt.Sprintf("{\"command\": %q}\n", text)
				got := map[string]string{
					"check --confine":         c.printedVerdict("", "check", "--json", "--confine", mode, text),
					"check --confine --batch": c.printedVerdict(line, "check", "--batch", "--confine", mode),
					"run":                     c.printedVerdict("", "run", "--json", text),
					"hook --wrap":             c.hookVerdict(text, "--wrap"),
					"MCP's check":             summary(c.call("check", arguments{"command": text}).Verdict),
					"MCP's shell":             summary(c.call("shell", arguments{"command": text}).Verdict),
				}
				if mode == "off" || text != unknown {
					got["check"], got["hook"] = c.printedVerdict("", "check", "--json", text), c.hookVerdict(text)
				} else if plain := c.printedVerdict("", "check", "--json", text); plain != "ask unresolved-path" || c.hookVerdict(text) != plain {
					t.Errorf("a plain check or hook counted on confinement: %s", plain)
				}
				for entry, verdict := range got {
					if verdict != want {
						t.Errorf("%s, %q: got %q, want %q", entry, text, verdict, want)
					}
				}
			}
		})
	}
}
