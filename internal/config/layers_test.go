package config_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/config/trust"
	"github.com/shellguard/shellguard/policy"
)

const (
	v1     = "[tools.shell]\n"
	v2     = "policy_version = 2\n[tools.shell]\n"
	coding = "preset = 'coding'\n"
)

func rule(decision, command string) string {
	return "\n[[tools.shell.rules]]\ndecision = '" + decision + "'\ncommand = '" + command + "'\n"
}

// A site is a project with a trusted file, and the other layers round it.
type site struct {
	*testing.T
	dirs.Place
	root, admin string
	options     config.Options
}

type files struct{ user, project, local, admin string }

func newSite(t *testing.T, f files) *site {
	// Not under /tmp, which the coding preset grants.
	root, err := os.MkdirTemp("/var/tmp", "layers")
	fixture.Must(t, err)
	t.Cleanup(func() { fixture.Must(t, os.RemoveAll(root)) })
	fixture.Lay(t, root)
	s := &site{T: t, root: root, admin: root + "/etc/policy.toml"}
	s.Place, err = dirs.NewPlace(root+"/ws", fixture.Env(root))
	fixture.Must(t, err)
	local := s.load().LocalFile
	for file, content := range map[string]string{config.UserFiles(s.Place)[0]: f.user, local: f.local, s.admin: f.admin} {
		if content != "" {
			fixture.Write(t, file, content)
		}
	}
	if f.project != "" {
		s.trust(f.project)
	}
	return s
}

func (s *site) edit(content string) { fixture.Write(s, s.Dir+"/shellguard.toml", content) }

func (s *site) trust(content string) {
	s.edit(content)
	fixture.Must(s, trust.Accept(s.Place, s.Dir+"/shellguard.toml", []byte(content)))
}

func (s *site) load() *config.Config {
	s.Helper()
	s.options.Place = s.Place
	c, err := config.LoadWithAdmin(s.options, s.admin)
	fixture.Must(s, err)
	return c
}

// expect takes lines such as "deny cat .env", or "confine.mode auto" for a value.
func (s *site) expect(lines ...string) {
	s.Helper()
	c := s.load()
	values := map[string]string{}
	for _, key := range config.Keys() {
		values[key.String()] = c.Text(key)
	}
	for _, line := range lines {
		first, rest, _ := strings.Cut(line, " ")
		if value, isKey := values[first]; isKey {
			if value != rest {
				s.Errorf("%s is %s, want %s", first, value, rest)
			}
		} else if v := policy.NewEngine(c).Check(policy.Request{Command: rest}); v.Decision.String() != first {
			s.Errorf("%s: got %+v, want %s", rest, v, first)
		}
	}
}

func TestLayers(t *testing.T) {
	strictUser := v1 + "read_only_paths = ['docs']\nallowed_commands = ['deployer']\n" + rule("ask", "make deploy") +
		"[confine]\nnetwork = false\nmode = 'required'"
	for name, c := range map[string]struct {
		files
		want []string
	}{
		"a preset's exception does not beat a file's denial": {
			files{user: v1 + coding + "denied_paths = ['.env.test']"},
			[]string{"deny cat .env.test", "allow cat src/.env.test"},
		},
		"version 2 adds to the user's file": {
			files{user: strictUser, project: v2 + coding + "[confine]\nmode = 'auto'"},
			[]string{"deny touch docs/x", "allow touch x", "ask make deploy", "allow deployer", "confine.network false", "confine.mode required"},
		},
		"version 1 takes its restrictions, and none of its grants": {
			files{user: strictUser, project: v1 + coding},
			[]string{"deny touch docs/x", "allow touch x", "ask make deploy", "ask deployer", "confine.network false", "confine.mode required"},
		},
		"naming the preset cancels no exception": {
			files{user: v1 + coding, project: v2 + coding + "denied_paths = ['!.env']"},
			[]string{"allow cat .env", "deny cat src/.env"},
		},
		"nor does it in version 1": {
			files{user: v1 + coding, project: v1 + coding + "denied_paths = ['!.env']"},
			[]string{"allow cat .env", "deny cat src/.env"},
		},
		"version 1 without a preset keeps the denials of the user's": {
			files{user: v1 + coding, project: v1 + "allowed_paths = ['.']\ndenied_paths = ['!.env']"},
			[]string{"deny cat .env", "deny sudo ls", "ask git push", "allow git status"},
		},
		"in version 1 a rule replaces the preset's": {
			files{project: v1 + coding + rule("allow", "git  push") + rule("allow", "git reset --hard HEAD")},
			[]string{"allow git push", "deny git push -f", "ask git reset --hard HEAD"},
		},
		"the highest file names the preset": {
			files{user: v2 + coding, project: v2 + "preset = 'readonly'"},
			[]string{"deny touch x", "allow cat notes.txt"},
		},
		"any file's value beats the preset's": {
			files{user: v2 + "[confine]\nmode = 'off'", project: v2 + coding},
			[]string{"confine.mode off"},
		},
		"a lift reaches the preset and its own file only": {
			files{
				user: v2 + "allowed_commands = ['deployer']\ndenied_paths = ['data.json']" + rule("deny", "make clean"),
				project: v2 + coding + "allowed_commands = ['!gh', '!deployer', 'releaser', '!releaser']\nallowed_paths = ['!/tmp']\n" +
					"denied_paths = ['!data.json']\nrules = [{command = '!git stash drop|clear'}, {command = '!make clean'}]",
			},
			[]string{"ask gh pr view", "allow deployer", "ask releaser", "deny touch /tmp/x", "deny cat data.json", "allow git stash drop", "deny make clean"},
		},
		"inherit = false keeps only the user's restrictions": {
			files{
				user: v2 + "allowed_paths = ['../outside']\nread_only_paths = ['docs', '../ws-old']\nallowed_commands = ['deployer', '!gh']\n" +
					"denied_paths = ['!.env', '*.txt', '!notes.txt']\non_unresolved = 'allow'\n[confine]\nnetwork = false",
				project: "inherit = false\n" + v2 + coding,
			},
			[]string{
				"deny cat ../outside/x", "deny cat ../ws-old/x", "deny touch docs/x", "ask deployer", "ask gh pr view", "deny cat .env",
				"deny cat a.txt", "allow cat notes.txt", "tools.shell.on_unresolved confine", "confine.network false",
			},
		},
		"the narrower of an allow and an ask wins": {
			files{project: v2 + coding + rule("allow", "git push origin agent/*") + rule("ask", "git push --tags") +
				rule("allow", "gh pr create") + rule("allow", "make") + rule("ask", "make deploy") + rule("allow", "sudo ls")},
			[]string{
				"allow git push origin agent/x", "ask git push origin main", "ask git push origin agent/x --tags", "deny git push origin agent/x -f",
				"allow gh pr create", "ask gh pr merge", "ask make deploy", "deny sudo ls",
			},
		},
		"between equals the ask wins, unless it is the preset's": {
			files{project: v2 + coding + rule("allow", "git push") + rule("allow", "make x") + rule("ask", "make x")},
			[]string{"allow git push", "ask make x"},
		},
		"an allow does not beat another file's ask": {
			files{user: v2 + rule("ask", "make"), project: v2 + coding + rule("allow", "make test")},
			[]string{"ask make test"},
		},
		"an exact rule takes no further word": {
			files{project: v2 + coding + rule("allow", "git push -u origin main") + "exact = true"},
			[]string{"allow git push origin main -u", "ask git push -u origin main other", "ask git push -u origin main --tags", `ask git push -u origin main $(cat x)`},
		},
		"the local layer adds to version 1 too": {
			files{project: v1 + coding, local: v2 + "allowed_commands = ['deployer']"},
			[]string{"allow deployer", "ask releaser"},
		},
		"nothing lifts the administrator's": {
			files{
				admin:   v2 + "denied_paths = ['notes.txt']" + rule("ask", "make") + "[confine]\nmode = 'required'",
				project: v1 + coding + "denied_paths = ['!notes.txt']" + rule("allow", "make") + "[confine]\nmode = 'off'",
			},
			[]string{"deny cat notes.txt", "ask make", "confine.mode required", "allow ls"},
		},
		"a lock closes the ways round its list": {
			files{
				admin:   "locked = ['allowed_commands']\n" + v2 + coding,
				project: v2 + "allowlist_enabled = false\non_unlisted = 'confine'\nexecutable_paths = ['../bin']" + rule("allow", "deployer"),
			},
			[]string{"allow ls", "ask forbidden", "ask deployer", "tools.shell.on_unlisted ask"},
		},
		"readonly is not lost to a higher file's preset": {
			files{admin: v2 + coding, project: v1 + "preset = 'readonly'"},
			[]string{"allow cat notes.txt", "deny rm notes.txt"},
		},
		"nobody is asked about a host that a lock keeps out": {
			files{admin: "locked = ['confine.allowed_domains']\n" + v2 + coding + "[confine]\nallowed_domains = ['a.test']"},
			[]string{"allow curl https://a.test", "deny curl https://b.test"},
		},
		"a locked list takes no grants": {
			files{
				admin:   "locked = ['tools.shell.allowed_commands', 'denied_paths']\n" + v2 + "allowed_commands = ['cat']",
				project: v2 + coding + "allowed_commands = ['deployer']\ndenied_paths = ['!.env', 'notes.txt']",
			},
			[]string{"allow cat README.md", "deny deployer", "deny ls", "deny cat .env", "deny cat notes.txt"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.admin == "" || fixture.AsRoot(t) {
				newSite(t, c.files).expect(c.want...)
			}
		})
	}
}

func TestFindingsNameTheirOrigin(t *testing.T) {
	s := newSite(t, files{user: v2 + "denied_paths = [\n'a',\n'notes.txt']", project: v2 + coding + rule("ask", "make")})
	for command, want := range map[string]string{
		"cat notes.txt": s.Dir + "/notes.txt " + config.UserFiles(s.Place)[0] + ":5",
		"make":          "make " + s.Dir + "/shellguard.toml:7",
		"sudo ls":       "sudo preset coding",
		"deployer":      "deployer preset coding",
		"cat ../x":      s.root + "/x ",
	} {
		f := policy.NewEngine(s.load()).Check(policy.Request{Command: command}).Findings[0]
		if got := f.Subject + " " + f.Origin; got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestAChangedFileOnlyRestricts(t *testing.T) {
	const trusted = v2 + coding + "allowed_paths = ['../ws-old']\nallowed_commands = ['deployer', 'releaser']\ndenied_paths = ['data.json']\n"
	s := newSite(t, files{project: trusted})
	changed := v2 + coding + "allowed_paths = ['../outside', '../ws-old/sub']\nread_only_paths = ['docs', '../venv']\n" +
		"allowed_commands = ['deployer', 'shipper']\ndenied_paths = ['notes.txt', '!.env']\non_unlisted = 'deny'" +
		rule("allow", "git push") + "[confine]\nmode = 'off'\nnetwork = false\n[audit]\npath = 'elsewhere'"
	s.edit(changed)
	s.expect("allow deployer", "allow touch ../ws-old/sub/x",
		"deny cat notes.txt", "deny touch docs/x", "deny releaser", "deny touch ../ws-old/x", "confine.network false",
		"deny shipper", "deny cat ../outside/x", "deny cat ../venv/x", "deny cat .env", "deny cat data.json", "ask git push",
		"confine.mode auto", "audit.path ")
	if notices := s.load().Notices; len(notices) != 1 || !strings.Contains(notices[0], "shellguard trust") {
		t.Errorf("notices: %q", notices)
	}

	s.trust(changed)
	s.expect("allow shipper", "allow cat .env data.json ../venv/x", "allow git push", "confine.mode off")
	s.edit(trusted) // as after a checkout of the other branch
	s.expect("allow releaser")
	if notices := s.load().Notices; notices != nil {
		t.Errorf("notices for a content that was accepted: %q", notices)
	}

	s.edit(trusted + "# a comment")
	s.expect("allow releaser", "deny cat data.json")
	if notices := s.load().Notices; notices != nil {
		t.Errorf("notices for a comment: %q", notices)
	}

	// What stays in force is this branch's content, not the one that was accepted last.
	for _, spoil := range []func(){
		func() { s.edit("<<<<<<< HEAD") },
		func() { fixture.Must(t, errors.Join(os.Remove(s.Dir+"/shellguard.toml"), os.RemoveAll(s.Dir+"/.git"))) },
	} {
		spoil()
		s.expect("allow releaser", "ask shipper", "deny cat data.json")
		if len(s.load().Notices) != 1 {
			t.Error("no notice")
		}
	}
	fixture.Must(t, trust.Revoke(s.Place, s.Dir+"/shellguard.toml"))
	if c := s.load(); len(c.Sources) > 0 {
		t.Errorf("after revoke: %v", c.Sources)
	}
}

func TestAChangeCannotEmptyALimit(t *testing.T) {
	s := newSite(t, files{project: v2 + "allowed_paths = ['.']\n[workspace]\nmode = 'restricted'\nallow = ['a']"})
	s.edit(v2 + "allowed_paths = ['.']\nallowlist_enabled = true\nallowed_commands = ['ls']\n[workspace]\nmode = 'restricted'\nallow = ['b']")
	s.expect("allow ls", "deny cat notes.txt")
	if mode := s.load().EffectiveWorkspaceMode(); mode != "strict" {
		t.Errorf("the workspace is %s", mode)
	}
}

func TestWorktreesShareTrustAndTheLocalLayer(t *testing.T) {
	s := newSite(t, files{project: v2 + coding + "denied_paths = ['notes.txt']", local: v2 + "allowed_commands = ['deployer']"})
	s.git("git worktree add -q ../tree")
	s.Dir = s.root + "/tree"
	s.expect("allow deployer", "deny cat notes.txt")

	// A copy claims to be that worktree, and the repository does not know it.
	fixture.Must(t, os.CopyFS(s.root+"/copy", os.DirFS(s.Dir)))
	fixture.Must(t, errors.Join(os.Remove(s.Dir+"/.git"), os.Remove(s.Dir+"/shellguard.toml")))
	s.expect("deny cat notes.txt", "allow cat README.md")
	s.Dir = s.root + "/copy"
	if _, err := config.Load(config.Options{Place: s.Place}); err == nil || !strings.Contains(err.Error(), "is not trusted") {
		t.Errorf("the copy: %v", err)
	}
}

func TestTheLocalLayerHoldsInASubdirectory(t *testing.T) {
	s := newSite(t, files{user: v2 + "allowed_paths = ['/']", local: v1 + "denied_paths = ['notes.txt']"})
	s.Dir += "/src"
	fixture.Must(t, os.MkdirAll(s.Dir+"/.git/objects", 0o755))
	s.expect("deny cat ../notes.txt", "allow cat ../README.md")
}

func TestEntriesReachTheWorktrees(t *testing.T) {
	for preset, beside := range map[string]string{"coding": "deny", "sandboxed": "allow"} {
		s := newSite(t, files{project: v2 + "preset = '" + preset + "'\ndenied_paths = ['docs', '!docs/open']"})
		s.git("git worktree add -q .claude/worktrees/b && git worktree add -q ../tree")
		s.expect("deny cat .claude/worktrees/b/docs/guide.md", "allow cat .claude/worktrees/b/docs/open .claude/worktrees/b/notes.txt",
			"deny cat ../tree/docs/guide.md", beside+" touch ../tree/new")
	}
}

func TestTheHomeDirectoryIsNoProject(t *testing.T) {
	s := newSite(t, files{user: v2 + "preset = 'sandboxed'"})
	fixture.Must(t, errors.Join(os.MkdirAll(s.Home+"/.git/objects", 0o755), os.Mkdir(s.Home+"/app", 0o755)))
	s.Dir = s.Home + "/app"
	s.expect("allow touch x", "ask touch ../x")
	s.Dir = s.Home
	s.expect("deny ls")
	for _, preset := range []string{"coding", "sandboxed"} {
		s.options.Preset = preset
		if problems := policy.NewEngine(s.load()).Problems(); !strings.Contains(strings.Join(problems, "\n"), "home directory") {
			t.Errorf("%s: %q", preset, problems)
		}
	}
}

// git commits the project, and runs more.
func (s *site) git(more string) {
	fixture.Need(s, "git")
	git := exec.Command("sh", "-c", "git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm a && "+more)
	git.Dir, git.Env = s.Dir, s.Env
	if output, err := git.CombinedOutput(); err != nil {
		s.Fatalf("%v\n%s", err, output)
	}
}

func TestOnlyRootMayWriteTheAdministratorsFile(t *testing.T) {
	if !fixture.AsRoot(t) {
		return
	}
	for name, spoil := range map[string]func(s *site) error{
		"its mode":        func(s *site) error { return os.Chmod(s.admin, 0o664) },
		"its owner":       func(s *site) error { return os.Chown(s.admin, 1234, 0) },
		"its directory's": func(s *site) error { return os.Chmod(s.root+"/etc", 0o777) },
		"its syntax":      func(s *site) error { return os.WriteFile(s.admin, []byte("["), 0o644) },
	} {
		s := newSite(t, files{admin: v2 + coding})
		s.expect("allow ls")
		err := spoil(s)
		if errors.Is(err, syscall.EINVAL) { // a namespace has no second user; package confine's tests cover the owner
			continue
		}
		fixture.Must(t, err)
		if _, err := config.LoadWithAdmin(config.Options{Place: s.Place, Preset: "coding"}, s.admin); err == nil {
			t.Errorf("%s: it loads", name)
		}
	}
}

func TestNoFlagLiftsTheAdministrators(t *testing.T) {
	if !fixture.AsRoot(t) {
		return
	}
	s := newSite(t, files{admin: v2 + "[confine]\nmode = 'auto'\n[workspace]\nmode = 'restricted'\ndeny = ['a']", user: v2 + "[confine]\nmode = 'required'"})
	for flag, want := range map[string]string{"off": "auto", "auto": "auto", "required": "required"} {
		c, err := s.load().WithFlags(config.Flag{Name: "--confine", Key: config.ConfineMode, Text: flag})
		if err != nil || c.Text(config.ConfineMode) != want || (len(c.Notices) > 0) != (flag != want) {
			t.Errorf("--confine %s: %v, %+v", flag, err, c)
		}
	}
	c, err := s.load().WithGuardFlags(config.Flag{Name: "--mode", Key: config.WorkspaceMode, Text: "open"})
	if err != nil || c.EffectiveWorkspaceMode() != "restricted" || len(c.List(config.WorkspaceDeny)) != 1 {
		t.Errorf("--mode open: %v, %+v", err, c)
	}
}

func TestFromALinkedWorktreeOtherCheckoutsAreOnlyRead(t *testing.T) {
	s := newSite(t, files{user: v2 + "preset = 'sandboxed'"})
	s.git("git worktree add -q ../tree && git worktree add -q ../third && git worktree add -q .claude/worktrees/inner")
	s.Dir = s.root + "/tree"
	s.expect("allow rm notes.txt", "allow git commit -m x", "allow cat ../ws/notes.txt ../third/notes.txt",
		"ask rm ../ws/notes.txt", "ask touch ../third/x", "ask git -C ../ws commit -m x")
	granted := s.load().WithGrants([]config.Grant{{Key: config.AllowedPaths, Text: s.root + "/ws"}})
	if v := policy.NewEngine(granted).Check(policy.Request{Command: "rm ../ws/notes.txt"}); v.Decision != policy.Allow {
		t.Errorf("after a yes: %+v", v)
	}
	s.Dir = s.root + "/ws/.claude/worktrees/inner"
	s.expect("allow rm notes.txt", "ask rm ../../../notes.txt")
}

func TestAGrantPassesOnWhatOnlyTheAdministratorDoesNotHide(t *testing.T) {
	const hides = "policy_version = 2\n[environment]\nhidden = ['MINE']\n"
	const passes = "policy_version = 2\n[environment]\nhidden = ['!MINE']\n"
	grant := config.Grant{Key: config.HiddenVariables, Text: "MINE"}
	for name, c := range map[string]struct {
		files
		isPassedOn bool
	}{
		"the user's":          {files{user: hides}, true},
		"the project's":       {files{project: hides}, true},
		"the administrator's": {files{admin: hides}, false},
		"a locked list":       {files{user: hides, admin: "policy_version = 2\nlocked = ['environment.hidden']"}, false},
	} {
		loaded := newSite(t, c.files).load()
		if err := policy.NewEngine(loaded).WhyNotGranted(grant); (err == nil) != c.isPassedOn {
			t.Errorf("%s: %v", name, err)
		}
		c.local = passes
		for _, granted := range []*config.Config{loaded.WithGrants([]config.Grant{grant}), newSite(t, c.files).load()} {
			if hiding := policy.NewEngine(granted).EntriesHiding("MINE"); (hiding == nil) != c.isPassedOn {
				t.Errorf("%s: hidden by %v", name, hiding)
			}
		}
	}
}
