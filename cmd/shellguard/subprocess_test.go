package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// Both programs in examples/ tell the model and the user the same of one conversation.
func TestExamplePrograms(t *testing.T) {
	fixture.Need(t, "/usr/bin/git", "/usr/bin/python3")
	fixture.NeedConfinement(t)
	examples, err := filepath.Abs(repository + "examples")
	fixture.Must(t, err)
	built := fixture.Dir(t) + "/agent"
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", built, examples+"/go").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	want := regexp.MustCompile(`(?s)\Ahello\nexit code 0\n` +
		`user: "changed greeting.txt; to take it back: shellguard undo 1"\n` +
		`sudo meets a deny rule.*\nexit code 126\n` +
		`.*the sandbox refused /home/me/notes/x.*\nexit code 7\n` +
		`user: "refused path /home/me/notes/x; to allow it: shellguard allow path /home/me/notes"\n` +
		`status 7\n\z`)
	for name, program := range map[string]string{"go": built, "python": "python3 " + examples + "/python/agent.py"} {
		t.Run(name, func(t *testing.T) {
			got := runExamples(t, []string{
				"git init -q; mkdir ~/notes; echo 'echo > ~/notes/x; exit 7' > script.sh\n",
				program + " 'echo hello | tee greeting.txt' 'sudo ls' 'bash script.sh'; echo status $?\n",
				"mkdir -p ~/.config/shellguard; echo broken > ~/.config/shellguard/policy.toml; " + program + " true; echo status $?\n",
			})
			if !want.MatchString(got[1]) {
				t.Errorf("got:\n%s", got[1])
			}
			if !regexp.MustCompile(`(?s)policy\.toml.*status 1\n\z`).MatchString(got[2]) {
				t.Errorf("with a broken policy, got:\n%s", got[2])
			}
		})
	}
}
