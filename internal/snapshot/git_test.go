package snapshot

import (
	"crypto/sha1" //nolint:gosec // git's own checksum
	"os"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const (
	repository = `git config user.name n; git config user.email n@example.com; git config maintenance.auto false
		mkdir d; echo 1 >e.py; echo 2 >s.py; echo 3 >d/$(printf %0200d 0); echo 4 >d/z; git add -A; git commit -qm first`
	refresh = `cp .git/index ../index; touch -d "2001-01-01 +$RANDOM seconds" e.py s.py; git status; if cmp -s .git/index ../index; then exit 1; fi`
)

func TestOnlyARefreshedIndexIsExcused(t *testing.T) {
	fixture.Need(t, "git")
	for name, setup := range map[string]string{
		"version 2": "git init -q\n" + repository,
		"version 3": "git init -q\n" + repository + "; git update-index --skip-worktree d/z",
		"version 4": "git init -q\n" + repository + "; git update-index --index-version 4",
		"sha256":    "git init -q --object-format=sha256\n" + repository,
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, setup)
			if run := l.guard(Rules{Mode: Strict}, refresh); len(run.Changes) > 0 {
				t.Errorf("a refresh: %v", run.Changes)
			}
			for _, script := range []string{
				"echo junk >.git/index", "git rm --cached e.py", "echo bad >e.py; git add -A",
				"git update-index --chmod=+x e.py", "git update-index --assume-unchanged e.py",
			} {
				if l.guard(Rules{Mode: Restricted, Allow: []string{"s.py"}}, script).Reverted == 0 {
					t.Errorf("%s was excused", script)
				}
				l.sh(`git diff --cached --quiet`)
			}
		})
	}
}

func TestTruncatedIndexIsUnreadable(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q\n"+repository+"; git update-index --index-version 4")
	data, err := os.ReadFile(l.root + "/.git/index")
	fixture.Must(t, err)
	for end := range 300 { // the entries reach further
		if _, ok := digestIndex(append(data[:end:end], make([]byte, sha1.Size)...)); ok {
			t.Errorf("%d bytes were taken for an index", end)
		}
	}
}

func TestUndoInARepository(t *testing.T) {
	fixture.Need(t, "git")
	const clean = `test -z "$(git status --porcelain)"; test $(git rev-list --count HEAD) = 1; git fsck`
	for _, c := range []struct {
		name, program, since, check string
		refused                     bool
	}{
		{"staged", "echo new >s.py; git add -A", refresh, clean, false},
		{"committed", "echo new >s.py; git commit -qam second", refresh, clean, false},
		{"more staged since", "echo new >s.py; git add -A", "echo mine >e.py; git add e.py", "git show :e.py | grep mine", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := newLab(t, "git init -q\n"+repository)
			l.guard(Rules{Mode: Open}, c.program)
			l.guard(Rules{Mode: Strict}, refresh)
			l.sh(c.since)
			undo, err := l.Undo(l.root, 0, RewindRequest{})
			if fixture.Must(t, err); len(undo.Left) > 0 != c.refused {
				t.Errorf("refused %v", undo.Left)
			}
			l.sh(c.check)
		})
	}
}
