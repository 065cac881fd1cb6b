package snapshot

import (
	"slices"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const (
	nodeProject = "git init -q; echo node_modules >.gitignore; touch package.json; mkdir -p node_modules/{a,b}; echo 0 | tee node_modules/{a,b}/f\n"
	virtualEnv  = "git init -q; mkdir -p .venv/lib/python3/site-packages/a; touch .venv/pyvenv.cfg; echo '*' >.venv/.gitignore\n"
)

// leavesOut reports whether a call that may write anywhere leaves out all of a folder.
func (p project) leavesOut(folder string) bool {
	defer func() { fixture.Must(p.l.T, p.Abandon("look")) }()
	return slices.Contains(p.start("look").Gaps, Gap{Name(p.root + "/" + folder), Ignored})
}

func TestWhichFoldersAreLeftOut(t *testing.T) {
	fixture.Need(t, "git")
	const build = "git init -q; mkdir build; touch build/results.csv; "
	for _, test := range []struct {
		setup, folder string
		want          bool
	}{
		{nodeProject, "node_modules", true},
		{nodeProject + "rm -r .git .gitignore", "node_modules", true},
		{nodeProject + "rm package.json", "node_modules", false},
		{nodeProject + "rm .gitignore", "node_modules", false},
		{nodeProject + "git add -f node_modules/a", "node_modules", false},
		{nodeProject + "git init -q node_modules", "node_modules", false},
		{nodeProject + "git init -q --bare node_modules/a/deep/r", "node_modules", false},
		{virtualEnv, ".venv", true},
		{virtualEnv + "rm .venv/pyvenv.cfg", ".venv", false},
		{build + "echo build >.gitignore", "build", false},
		{build + "echo 'build/*' >.gitignore; touch build/CACHEDIR.TAG", "build", true},
		{build + "echo build >.gitignore; touch build/CMakeCache.txt", "build", false},
		{"git init -q; echo build >.gitignore; mkdir -p build/CMakeFiles; touch build/CMakeCache.txt build/CMakeFiles/a.o", "build/CMakeFiles", true},
		{build + `printf 'build/*\n!*.csv' >.gitignore; touch build/CACHEDIR.TAG`, "build", false},
		{"git init -q; mkdir __pycache__; touch __pycache__/a.pyc", "__pycache__", true},
		{"git init -q; mkdir __pycache__; touch __pycache__/{a.pyc,notes}", "__pycache__", false},
	} {
		l := newLab(t, test.setup)
		if got := l.checkpoints(0).leavesOut(test.folder); got != test.want {
			t.Errorf("%s: left out: %v", test.setup, got)
		}
		if got := CanBeRebuilt(l.root, l.root+"/"+test.folder, func(string) string { return "" }); got != test.want {
			t.Errorf("%s: can be rebuilt: %v", test.setup, got)
		}
	}
}

func TestRepositoryInAToolsFolderComesBack(t *testing.T) {
	fixture.Need(t, "git")
	const clone = ".venv/lib/python3/site-packages/a/src"
	for _, call := range []PlannedCall{{Opaque: true, Thorough: true}, {Writes: []string{"/.venv"}}, {Writes: []string{"/.venv/lib"}}} {
		l := newLab(t, virtualEnv+age[1:])
		c := l.checkpoints(0)
		c.call("")
		l.sh("git init -q " + clone + "; echo fix >" + clone + "/f") // too deep to change the stamp
		want := listing(t, l.root+"/"+clone)
		if call.ID = "rm"; !call.Opaque {
			call.Writes[0] = l.root + call.Writes[0]
		}
		_, err := c.Begin(call)
		fixture.Must(t, err)
		l.sh("rm -r .venv/lib")
		c.finish("rm")
		c.rewind(RewindRequest{})
		l.expect(l.root+"/"+clone, want)
	}
}

func TestWhatWasLeftOutIsNotTakenForNew(t *testing.T) {
	fixture.Need(t, "git")
	for _, script := range []string{"git init -q node_modules/b", "rm package.json", "rm -r node_modules/a/.git"} {
		l := newLab(t, nodeProject+"git init -q node_modules/a")
		c := l.checkpoints(0)
		c.call("touch new; " + script)
		c.rewind(RewindRequest{})
		l.sh("test -e node_modules/b/f -a -e node_modules/a/f -a -e node_modules/a/.git/HEAD")
	}
}

func TestAFolderIsNotLeftOutBecauseACallSaysSo(t *testing.T) {
	fixture.Need(t, "git")
	for setup, script := range map[string]string{
		"echo build >.gitignore":   "touch build/CACHEDIR.TAG",
		"touch build/CACHEDIR.TAG": "echo build >.git/info/exclude",
	} {
		l := newLab(t, "git init -q; mkdir build; echo only >build/results; "+setup)
		c := l.checkpoints(0)
		c.call(script)
		c.call("rm -r build", "build")
		c.rewind(RewindRequest{})
		l.sh("grep only build/results")

		folder := nameOf(l.root + "/build")
		fixture.Must(t, writeJSON(c.dir+"/"+folderNotePrefix+keyOf(string(folder)), folderNote{Path: folder, Refused: time.Now().Add(-probation)}))
		if !c.leavesOut("build") {
			t.Errorf("%s: still saved a day later", script)
		}
	}
}

func TestIsEvidence(t *testing.T) {
	l := newLab(t, "touch package.json .gitignore")
	for path, want := range map[string]bool{
		".gitignore": true, ".git/info/exclude": true, "build/CACHEDIR.TAG": true, "web/package.json": true,
		"package.json": false, "exclude": false, "build/notes": false,
	} {
		if IsEvidence(l.root+"/"+path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestInstallsAreOnRecord(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, virtualEnv)
	c := l.checkpoints(0)
	const packages = ".venv/lib/python3/site-packages"
	for _, test := range [][2]string{
		{"touch package.json; mkdir -p node_modules/@s/a", "node_modules"}, // with no ignore rule
		{"mkdir node_modules/@s/b", "node_modules"},
		{"mkdir " + packages + "/b", ".venv"},
		{"mkdir node_modules/.cache " + packages + "/{,a/}__pycache__", ""},
		{"mkdir .cache; touch .cache/CACHEDIR.TAG", ""},
	} {
		record := c.call(test[0])
		if test[1] == "" && record != nil || test[1] != "" && (record == nil || !slices.Equal(record.Lost, []Name{Name(test[1])})) {
			t.Errorf("%s: %+v", test[0], record)
		}
	}
	if !c.leavesOut("node_modules") {
		t.Error("what a call installed is saved")
	}
	if result := c.rewind(RewindRequest{}); !result.OnlyLost() {
		t.Errorf("%+v", result)
	}
}

func TestANamedFileInAToolsFolderIsSaved(t *testing.T) {
	fixture.Need(t, "git")
	for _, opaque := range []bool{false, true} {
		l := newLab(t, nodeProject)
		c, in := l.checkpoints(0), l.root+"/node_modules/"
		_, err := c.Begin(PlannedCall{ID: "edit", Opaque: opaque, Writes: []string{in + "a/f", in + "a/new", in + "b"}})
		fixture.Must(t, err)
		l.sh("cd node_modules; echo 1 | tee a/f a/new; rm -r b")
		if record := c.finish("edit"); !slices.Equal(record.Lost, []Name{"node_modules/b"}) {
			t.Errorf("%+v", record)
		}
		c.rewind(RewindRequest{})
		l.sh("cd node_modules; grep 0 a/f; test ! -e a/new -a ! -e b")
	}
}
