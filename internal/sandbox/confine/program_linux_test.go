package confine

import (
	"os"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/config/trust"
)

func TestProgramStaysInItsRoot(t *testing.T) {
	s := newSite(t, accounts()[0])
	s.needNamespaces()
	s.write("home/.local/state/shellguard/store/object", "saved\n", "home/agent/state", "", "home/notes", "")
	s.env = append(s.env, "PATH="+fixture.Bin+":"+systemPath)

	sandbox, err := ForProgram(s.load(config.Options{}).in("required"), s.ws)
	fixture.Must(t, err)
	s.expect(s.within(sandbox, "echo >new && mktemp"), 0)
	for _, command := range []string{"cat ../ws-old/old.txt", "echo >../new", "cat ~/.local/state/shellguard/store/object", "echo >~/agent/state", "ls /tmp"} {
		s.expect(s.within(sandbox, command+" || exit 1"), 1)
	}

	const project = "[tools.shell]\npreset = \"coding\"\n[confine]\nwritable = [\"~/agent\", \"~/.local\"]\nreadable = [\"~/notes\"]\n"
	s.write("ws/shellguard.toml", project)
	place := s.load(config.Options{Preset: "coding"}).Place
	fixture.Must(t, trust.Accept(place, s.ws+"/shellguard.toml", []byte(project)))
	sandbox, err = ForProgram(s.load(config.Options{}).in("required"), s.ws)
	fixture.Must(t, err)
	s.expect(s.within(sandbox, "echo >~/agent/state && cat ~/notes && shellguard check ls && shellguard run --json 'cat notes.txt'"), 0, `"confined":true`)
	for _, command := range []string{"cat ~/.local/state/shellguard/store/object", "touch ~/.local/state/shellguard/trust/new", "mv ~/.local/state ~/.local/old", "echo >shellguard.toml", "echo >~/notes"} {
		s.expect(s.within(sandbox, command), 1)
	}

	s.usePolicy(project + "namespaces = false")
	if _, err := ForProgram(s.load(config.Options{File: s.policy[1]}).in("required"), s.ws); err == nil || !strings.Contains(err.Error(), "snapshots") {
		t.Errorf("with the snapshots writable and no namespace: %v", err)
	}
}

func TestHooksBeneathAProgramLogOnlyIfPermitted(t *testing.T) {
	s := newSite(t, accounts()[0])
	s.needNamespaces()
	const log = "/.local/state/shellguard/audit.jsonl"
	s.env = append(s.env, "PATH="+fixture.Bin+":"+systemPath, "SHELLGUARD_POLICY="+s.root+"/conf/policy.toml")
	for writable, logged := range map[string]bool{"~/.local": false, "~" + log: true} {
		s.write("home"+log, "")
		s.usePolicy("[tools.shell]\npreset = \"coding\"\n[confine]\nwritable = [\"" + writable + "\"]")
		fixture.Must(t, os.Chmod(s.root+"/home"+log, 0o600))
		sandbox, err := ForProgram(s.load(config.Options{}).in("required"), s.ws)
		fixture.Must(t, err)
		s.expect(s.within(sandbox, "shellguard run true"), 0)
		if text, _ := os.ReadFile(s.root + "/home" + log); len(text) > 0 != logged {
			t.Errorf("writable %s: the log holds %q", writable, text)
		}
	}
}
