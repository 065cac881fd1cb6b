package gitlayout

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// repositories has git make one of each kind, and returns the directory that holds them.
func repositories(t *testing.T) string {
	fixture.Need(t, "git")
	root := fixture.Dir(t)
	fixture.Bash(t, root, `git init -q lib; git -C lib commit -q --allow-empty -m first
		git init -q app; cd app; mkdir -p src empty/.git; touch src/a; git add .; git commit -qm first
		git -c protocol.file.allow=always submodule -q add ../lib vendor/lib
		git worktree add -q ../linked; cd ..
		git init -q --separate-git-dir store apart
		git clone -q --bare lib bare.git; git -C bare.git worktree add -q ../of-bare`)
	return root
}

func TestFindAgreesWithGit(t *testing.T) {
	root := repositories(t)
	for _, dir := range []string{"app", "app/src", "app/empty", "app/vendor/lib", "linked/src", "apart", "of-bare"} {
		lines := strings.Fields(fixture.Bash(t, root+"/"+dir, "git rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir"))
		want := Repository{Top: lines[0], GitDir: lines[1], CommonDir: lines[2]}
		if got, _ := Find(root + "/" + dir); got != want {
			t.Errorf("%s: got %+v, want %+v", dir, got, want)
		}
	}
}

func TestAPointerCountsOnlyIfTheOtherEndPointsBack(t *testing.T) {
	root := repositories(t)
	for _, target := range []string{"app/.git", "app/.git/worktrees/linked", "app/.git/modules/vendor/lib", "bare.git", "nowhere"} {
		fixture.Write(t, root+"/forged/.git", "gitdir: "+root+"/"+target+"\n")
		if got, _ := At(root + "/forged"); got != (Repository{Top: root + "/forged"}) {
			t.Errorf("a pointer to %s gave %+v", target, got)
		}
	}
	fixture.Write(t, root+"/app/.git/worktrees/forged/gitdir", root+"/lib/.git\n")
	linked, _ := At(root + "/linked")
	if diff := cmp.Diff([]string{root + "/linked", root + "/app"}, linked.Worktrees()); diff != "" {
		t.Error(diff)
	}
}

func TestInMainWorktree(t *testing.T) {
	root := repositories(t)
	for file, want := range map[string]string{"linked/src/a": "app/src/a", "app/src/a": "app/src/a", "of-bare/a": "bare.git/a", "a": "a"} {
		if got := InMainWorktree(root + "/" + file); got != root+"/"+want {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
}

func TestConfigFilesIncludeSubmodules(t *testing.T) {
	root := repositories(t)
	app, _ := At(root + "/app")
	if files := app.ConfigFiles(); !slices.Contains(files, root+"/app/.git/modules/vendor/lib/config") {
		t.Error(files)
	}
}

func TestIndexTellsTrackedFolders(t *testing.T) {
	root := repositories(t)
	if index := ReadIndex(root + "/linked"); !index.MayTrackBeneath("src") || index.MayTrackBeneath("build") {
		t.Error("the index was misread")
	}
	fixture.Bash(t, root+"/app", "git update-index --index-version 4")
	if !ReadIndex(root + "/app").MayTrackBeneath("src") {
		t.Error("a tracked folder was missed among abbreviated names")
	}
}

func TestTrackerTellsEachFileInEachRepository(t *testing.T) {
	root := repositories(t)
	fixture.Bash(t, root+"/app", "echo one >src/ab; echo two >src/b; git add src; echo more >>src/b; touch a src/abc ../linked/src/ab")
	var tracker Tracker
	for file, want := range map[string][2]bool{
		"app/src/a": {true, true}, "app/src/ab": {true, true}, "app/src/b": {true, false}, "linked/src/a": {true, true},
		"app/a": {}, "app/src/abc": {}, "app/src": {}, "linked/src/ab": {}, "outside": {},
	} {
		if isTracked, isUnchanged := tracker.State(root + "/" + file); [2]bool{isTracked, isUnchanged} != want {
			t.Errorf("%s: tracked %t, unchanged %t", file, isTracked, isUnchanged)
		}
	}
}

func TestParseConfigAgreesWithGit(t *testing.T) {
	fixture.Need(t, "git")
	const text = "\uFEFF[Core]\r\n\tHooksPath = \"a b\" # c\r\n[remote \"Up.stream\"] url = x\\\n y ; z\n[branch.main]\nremote=\"a;\\\"b\"\n"
	dir := fixture.Dir(t)
	fixture.Write(t, dir+"/config", text)
	var got strings.Builder
	for _, s := range ParseConfig(text) {
		if s.Subsection != "" {
			s.Key = strings.Replace(s.Key, ".", "."+s.Subsection+".", 1)
		}
		got.WriteString(s.Key + "=" + s.Value + "\n")
	}
	if diff := cmp.Diff(fixture.Bash(t, dir, "git config --file config --list"), got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestRunsCode(t *testing.T) {
	for text, want := range map[string]bool{
		"[core] hooksPath = x":              true,
		"[core] autocrlf = true":            false,
		"[core] fsmonitor = ./x":            true,
		"[core] fsmonitor = true":           false,
		"[alias] st = !x":                   true,
		"[alias] st = rebase -x make":       true,
		"[alias] st = status":               false,
		"[include] path = x":                true,
		`[filter "lfs"] clean = x`:          true,
		`[remote "a"] url = ext::sh`:        true,
		`[remote "a"] url = https://a/b`:    false,
		`[submodule "a"] update = !x`:       true,
		`[submodule "a"] update = rebase`:   false,
		`[url "ext::sh"] insteadOf = a`:     true,
		`[url "https://a/"] insteadOf = a:`: false,
	} {
		if got := ParseConfig(text)[0].RunsCode(); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
