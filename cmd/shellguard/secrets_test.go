package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// maskedProject returns an empty repository, and what runs a command there under the sandboxed preset.
func maskedProject(t *testing.T, env ...string) (dir string, run func(command string) string) {
	fixture.Need(t, "/usr/bin/git")
	root := fixture.Dir(t)
	fixture.Bash(t, root, "mkdir home; git init -q ws")
	return root + "/ws", func(command string) string {
		t.Helper()
		call := exec.Command(fixture.Bin+"/shellguard", "run", "--preset", "sandboxed", "--confine", "off", command)
		call.Dir, call.Env = root+"/ws", append(fixture.Env(root), env...)
		output, err := call.CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v\n%s", command, err, output)
		}
		return string(output)
	}
}

func TestFrameworksShowNoSecretAndTheSameSource(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/frameworks.txt")
	fixture.Must(t, err)
	frameworks := map[string][]txtar.File{}
	for _, file := range archive.Files {
		framework, name, _ := strings.Cut(file.Name, "/")
		frameworks[framework] = append(frameworks[framework], txtar.File{Name: name, Data: file.Data})
	}
	marked, unmark := regexp.MustCompile(`«(.*?)»`), strings.NewReplacer("«", "", "»", "")
	for framework, files := range frameworks {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			dir, run := maskedProject(t)
			for _, file := range files {
				name, isTracked := strings.CutPrefix(file.Name, "+")
				if fixture.Write(t, dir+"/"+name, unmark.Replace(string(file.Data))); isTracked {
					fixture.Bash(t, dir, "git add "+name)
				}
			}
			everything := run("grep -r '' --exclude-dir=.git .")
			for _, file := range files {
				shown, secrets := run("cat "+strings.TrimPrefix(file.Name, "+")), marked.FindAllStringSubmatch(string(file.Data), -1)
				if secrets == nil && shown != string(file.Data) {
					t.Errorf("%s is changed:\n%s", file.Name, shown)
				}
				for _, secret := range secrets {
					if start, end := secret[1][:6], secret[1][len(secret[1])-6:]; strings.Contains(shown+everything, start) || strings.Contains(shown+everything, end) {
						t.Errorf("%s shows %s:\n%s", file.Name, secret[1], shown)
					}
				}
			}
		})
	}
}

func TestSecretsAreFoundWhereverTheyAre(t *testing.T) {
	dir, run := maskedProject(t, "DATABASE_URL=postgres://app:fig-8-Meadow@db.test/app")
	for i := range 300 {
		fixture.Must(t, os.MkdirAll(fmt.Sprintf("%s/wide/%03d", dir, i), 0o755))
	}
	fixture.Bash(t, dir, `mkdir -p wide/299/vendor/a/b/c ../home/.config/pip; echo A=plum-7-Orchard >wide/299/vendor/a/b/c/.env
		printf '[global]\nindex-url = https://me:sloe-9-Hedge@index.test/\n' | tee ../home/.config/pip/pip.conf >pip.txt
		git remote add origin https://me:yew-4-Grove@forge.test/a; echo 'postgres://user:example-1@localhost' >README`)
	for command, want := range map[string]string{
		"grep -rh ^A= wide":         "A=[hidden: A]\n",
		"env | grep _URL=p":         "DATABASE_URL=postgres://app:[hidden: DATABASE_URL]@db.test/app\n",
		"tail -1 pip.txt":           "index-url = https://me:[hidden: index-url]@index.test/\n",
		"git remote get-url origin": "https://me:[hidden: url]@forge.test/a\n",
		"cat README":                "postgres://user:example-1@localhost\n",
		"echo before; sleep .1; mkdir -p new/a; echo B=Ash-$((6*7))-Copse >new/a/.env; grep -rh ^B= new": "before\nB=[hidden: B]\n",
	} {
		if got := run(command); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

// A word that is a password stays masked until git tracks a file that has it.
func TestOnlyTheProjectsOwnWordsAreSpared(t *testing.T) {
	dir, run := maskedProject(t)
	fixture.Bash(t, dir, `printf 'DB_PASSWORD=sunshine\nTHEME=solarized\nSKIN=marbled\n' >.env; echo out >.gitignore
		echo sunshine solarized >notes; echo marbled >out; echo SKIN=marbled >dump; mkdir solarized`)
	if got, want := run("cat notes out; ls -d sol*"), "[hidden: DB_PASSWORD] solarized\n[hidden: SKIN]\nsolarized\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	fixture.Bash(t, dir, "git add notes")
	if got := run("cat notes"); got != "sunshine solarized\n" {
		t.Errorf("got %q", got)
	}
}

func TestAPipeIsLeftUnopened(t *testing.T) {
	dir, run := maskedProject(t)
	fixture.Bash(t, dir, "mkfifo .env")
	server := exec.Command("sh", "-c", "exec 3>.env; touch opened")
	server.Dir = dir
	fixture.Must(t, server.Start())
	run("echo x >file; sleep .2; ls")
	fixture.Bash(t, dir, "test ! -e opened; cat .env")
	fixture.Must(t, server.Wait())
}

func TestWithNoSandboxGitMayNotAddAPrivateFile(t *testing.T) {
	dir, run := maskedProject(t)
	fixture.Bash(t, dir, "mkdir api src; echo A=plum-7-Orchard | tee api/.env .env.local; echo .env.local >.gitignore; touch src/a")
	for _, command := range []string{"git add -A", "cd api && /usr/bin/git add .", "git add -f src ."} {
		check := exec.Command(fixture.Bin+"/shellguard", "run", "--preset", "sandboxed", "--confine", "off", command)
		check.Dir, check.Env = dir, fixture.Env(dir+"/..")
		if output, err := check.CombinedOutput(); err == nil || !strings.Contains(string(output), "git would add") {
			t.Errorf("%s: %s", command, output)
		}
	}
	run("git add src && echo .env >>.gitignore")
	run("git add -A")
}
