package config_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

const sandboxed = "preset = 'sandboxed'\n"

const wideGrants = "allowed_paths = ['.', 'docs/deep']\nexpand_paths = false\n[confine]\nnamespaces = false\nallowed_domains = ['*']\n" +
	"[checkpoints]\nignore = ['*']\nmax_size = '1KiB'\n[audit]\nenabled = false"

// waysOnTop has each way to lay a policy over the user's.
var waysOnTop = map[string]func(*site){
	"nothing":                 func(*site) {},
	"--preset coding":         func(s *site) { s.options.Preset = "coding" },
	"--preset sandboxed":      func(s *site) { s.options.Preset = "sandboxed" },
	"version 1 with a preset": func(s *site) { s.trust(v1 + coding) },
	"version 1 with its roots": func(s *site) {
		s.trust(v1 + "allowed_paths = ['.']\n[confine]\nmode = 'off'\n[checkpoints]\nenabled = false")
	},
	"version 1 with a rule": func(s *site) { s.trust(rule("ask", "make clean") + "unless = 'checkpoint'") },
	"version 1 with the same rules": func(s *site) {
		s.trust(v1 + sandboxed + rule("allow", "git commit") + rule("allow", "sudo|su|doas|pkexec"))
	},
	"wide grants, version 1": func(s *site) { s.trust(v1 + wideGrants) },
	"wide grants":            func(s *site) { s.trust(v2 + wideGrants) },
	"a team's coding":        func(s *site) { s.trust(v2 + coding + rule("allow", "git commit -m")) },
	"inherit = false":        func(s *site) { s.trust("inherit = false\n" + v2 + coding) },
	"a file that lets go": func(s *site) {
		s.trust("report_only = true\n" + v2 + "[confine]\nmode = 'off'\n[checkpoints]\nenabled = false")
	},
	"a local coding":        func(s *site) { fixture.Write(s, s.load().LocalFile, v2+coding) },
	"a profile":             func(s *site) { s.profile(`{"allowed_paths": ["."], "allowlist_enabled": false}`) },
	"a profile's workspace": func(s *site) { s.profile(`{"workspace": ""}`) },
}

func (s *site) profile(shell string) {
	s.options.File = s.Dir + "/agent.json"
	fixture.Write(s, s.options.File, `{"llm": {}, "tools": {"shell": `+shell+`}}`)
}

func TestTheUsersRestrictionsAlwaysHold(t *testing.T) {
	const user = v2 + sandboxed + "read_only_paths = ['docs']\nprivate_paths = ['data.json']\n" +
		"rules = [{command = 'git commit', decision = 'ask'}]\n[confine]\ndenied_domains = ['gitlab.com']"
	for name, layOnTop := range waysOnTop {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, files{user: user})
			layOnTop(s)
			s.expect(
				"ask git commit -m x", "allow git status",
				"deny touch docs/x", "allow touch x",
				"deny cat data.json", "deny cat .env", "allow cat notes.txt",
				"deny sudo ls", "allow ls",
				"deny touch docs/deep/x", "deny cat $HOME/.ssh/id_test",
				"ask curl https://example.com", "deny curl https://gitlab.com",
				"checkpoints.enabled true", "checkpoints.max_size 2GiB", "report_only false", "audit.enabled true",
				"confine.mode auto", "confine.namespaces true",
			)
			if name != "inherit = false" && name != "wide grants, version 1" {
				s.expect("allow curl https://github.com")
			}
			if ignored := s.load().Texts(config.CheckpointsIgnore); ignored != nil {
				t.Errorf("checkpoints leave out %q", ignored)
			}
			if len(s.load().List(config.HiddenVariables)) == 0 {
				t.Error("no variable is hidden")
			}
		})
	}
}

func TestAReadonlyUserStaysReadonly(t *testing.T) {
	for name, layOnTop := range waysOnTop {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, files{user: v2 + "preset = 'readonly'"})
			layOnTop(s)
			s.expect("deny touch x", "deny touch docs/deep/x", "deny curl https://github.com", "allow cat notes.txt")
		})
	}
}

func TestVersion1GainsNoGrant(t *testing.T) {
	const user = v2 + sandboxed + "allowed_paths = ['../outside']\nallowed_commands = ['deployer']\n" +
		"rules = [{command = 'git push', decision = 'allow'}]\n[confine]\nallowed_domains = ['mine.test']"
	for project, want := range map[string][]string{
		coding: {"deny cat ../outside/x", "ask deployer", "ask git push", "tools.shell.on_unlisted ask"},
		sandboxed + "[confine]\nallowed_domains = ['theirs.test']":                   {"ask curl https://mine.test", "allow curl https://theirs.test", "ask git push"},
		"allowed_paths = ['src']":                                                    {"deny cat notes.txt"},
		"allowed_commands = ['ls']":                                                  {"deny touch x"},
		sandboxed + rule("allow", "gh pr create"):                                    {"ask gh pr create"},
		"allowed_paths = []":                                                         {"deny ls"},
		"read_only_paths = ['.']":                                                    {"allow cat notes.txt", "deny touch x", "deny touch ../outside/x"},
		"allowlist_enabled = true\nallowed_commands = ['ls']":                        {"deny ls"},
		"allowed_paths = ['.']\nallowlist_enabled = true\nallowed_commands = ['ls']": {"allow ls", "deny cat notes.txt", "deny deployer"},
		// A file with no grants of its own adds to the user's, and lifts nothing of theirs.
		"private_paths = ['!.env']" + rule("allow", "gh pr create"): {"allow deployer", "allow cat ../outside/x", "deny cat .env", "ask gh pr create"},
	} {
		t.Run(project, func(t *testing.T) { newSite(t, files{user: user, project: v1 + project}).expect(want...) })
	}
}

func TestWhatTheUserHasLoosenedStaysLoose(t *testing.T) {
	const off = "[checkpoints]\nenabled = false"
	newSite(t, files{user: v2 + sandboxed + off, project: v2 + coding}).expect("checkpoints.enabled false")
	newSite(t, files{user: v2 + sandboxed, project: v2 + coding, local: v2 + off}).expect("checkpoints.enabled false")
	newSite(t, files{user: v2 + coding + "denied_paths = ['!.env']", project: v1 + "allowed_paths = ['.']"}).expect("allow cat .env", "deny cat src/.env")
	newSite(t, files{project: "report_only = true\n" + v2 + sandboxed + off}).expect("checkpoints.enabled false", "report_only true")
}

func TestAProjectKeepsItsOrdinaryGrants(t *testing.T) {
	user := v2 + sandboxed + "read_only_paths = ['..']"
	project := v2 + "allowed_paths = ['../ws-old']\n[confine]\nallowed_domains = ['*.theirs.test']"
	newSite(t, files{user: user, project: project}).expect("allow touch ../ws-old/x", "deny touch ../outside/x", "allow curl https://a.theirs.test")
	newSite(t, files{project: v2 + sandboxed + wideGrants}).expect("confine.namespaces false", "allow curl https://example.com")
}

func TestInheritFalseTakesNoPrograms(t *testing.T) {
	project := "inherit = false\n" + v2 + "allowed_paths = ['.']\nallowed_commands = ['ls']"
	newSite(t, files{user: v2 + coding + "allowed_commands = ['frob']", project: project}).expect("allow ls", "deny frob", "deny rm x")
}

func TestAProjectCannotWidenTheUsersWorkspace(t *testing.T) {
	user := v2 + coding + "[workspace]\nmode = 'restricted'\nallow = ['b']"
	c := newSite(t, files{user: user, project: v2 + "[workspace]\nroot = 'docs'\nallow = ['**']\nignore = ['a']\ndeny = ['c']"}).load()
	got := fmt.Sprint(c.Text(config.WorkspaceRoot), c.Texts(config.WorkspaceAllow), c.Texts(config.WorkspaceIgnore), c.Texts(config.WorkspaceDeny))
	if got != "[b] [] [c]" {
		t.Error(got)
	}
}

func TestAProjectsProgramGetsNothingThatTheUserHides(t *testing.T) {
	s := newSite(t, files{
		user:    v2 + coding + "[environment]\nhidden = ['MINE']",
		project: v2 + "[[credentials]]\nprogram = 'python3'\nenv = ['MINE', 'THEIRS']",
	})
	s.Env = append(s.Env, "MINE=dummy", "THEIRS=dummy")
	if got := policy.NewEngine(s.load()).Permissions().Credentials[0].Env; !slices.Equal(got, []string{"THEIRS=dummy"}) {
		t.Error(got)
	}
}

func TestATeamsExceptionReachesBothPresets(t *testing.T) {
	s := newSite(t, files{user: v2 + sandboxed, project: v2 + coding + rule("allow", "git push origin agent/*")})
	s.expect("allow git push origin agent/x", "ask git push origin main")
	if c := s.load(); len(c.List(config.Credentials)) == 0 {
		t.Error("git has lost its logins")
	}
}

func TestAProfilesWorkspaceIsItsRoot(t *testing.T) {
	s := newSite(t, files{})
	s.profile(`{"workspace": "` + s.Dir + `"}`)
	s.expect("allow touch x", "deny cat ../outside/secret.txt")
}
