package gitlayout

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestIgnoresAllAgreesWithGit(t *testing.T) {
	fixture.Need(t, "git")
	setups := []string{
		"echo build >web/.gitignore", "echo /build >web/.gitignore", "echo web/build >web/.gitignore",
		"echo build >.gitignore; echo '!build' >web/.gitignore",
		"echo '!build' >.gitignore; echo build >.git/info/exclude",
		"echo '*' >web/build/.gitignore", `printf '*\n!.gitignore' >web/build/.gitignore`,
		"echo web >.gitignore; echo '!*' >web/build/.gitignore",
		"echo build >.git/info/exclude",
		"echo build >rules; ln -s rules .gitignore",
		"mkdir -p ~/.config/git; echo build >~/.config/git/ignore",
		"mkdir -p ~/.config/git; echo build >~/.config/git/ignore; git config core.excludesFile none",
		"echo build >~/real; ln -s real ~/rules; git config --global core.excludesFile '~/rules'",
		"echo build >~/rules; git config -f ~/more core.excludesFile '~/rules'; git config --global include.path more",
		"echo BUILD >.gitignore; git config core.ignoreCase true",
	}
	for rules := range strings.SplitSeq(`|build|build/|/build|/web/build/|**/build|**/build/**|web/**|web/**/|web/*|*/build|build/*|web/build/*|`+
		`web/build/*/|web/build/*\n!a.o|web/build/**\n!a.o|web/build/**\n!b.o|build\n!a.o|build\n!build|!build\nbuild|*.o|*.o\nsub|*|*\n!*/|`+
		`[Bb]uild*/|[!a]uild|[^b]uild|b?ild|bu**|web**build|{build,dist}|BUILD|# build|build  |build\\ | build|build\r\n|\\build|build[|./web/build|`+
		`build\n![[:lower:]]uild|/|!|**`, "|") {
		setups = append(setups, "printf '"+rules+"' >.gitignore")
	}
	for _, setup := range setups {
		home := fixture.Dir(t)
		shell := exec.Command("bash", "-ec", `git init -q --template= app; cd app; mkdir -p .git/info web/build/sub; touch web/build/{a.o,sub/b.o}
			`+setup+`
			find web/build -mindepth 1 | git check-ignore --stdin | cmp -s - <(find web/build -mindepth 1) && echo all || true`)
		shell.Dir, shell.Env = home, []string{"PATH=/usr/bin:/bin", "HOME=" + home}
		output, err := shell.Output()
		fixture.Must(t, err)
		repository, _ := At(home + "/app")
		excludes := repository.Excludes(func(name string) string { return map[string]string{"HOME": home}[name] })
		if got := excludes.IgnoresAll(home + "/app/web/build"); got != (len(output) > 0) {
			t.Errorf("%s: got %v, and git says otherwise", setup, got)
		}
	}
}
