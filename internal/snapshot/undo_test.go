package snapshot

import (
	"cmp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func undoOf(number int) RewindRequest { return RewindRequest{To: number, Alone: true} }

const (
	editTop    = "sed -i s/^2/bad/ f"
	editBottom = "sed -i s/^8/good/ f"
)

// Each undo must leave what the later script alone would have made, unless it says otherwise in want.
var undos = map[string]struct{ setup, call, later, want, conflict string }{
	"other lines":               {call: editTop, later: editBottom},
	"same line":                 {call: editTop + "; touch g", later: "sed -i s/bad/worse/ f", conflict: "f"},
	"next line":                 {call: editTop, later: "sed -i s/^3/good/ f", conflict: "f"},
	"already mended":            {call: editTop, later: "sed -i s/bad/2/ f; " + editBottom},
	"CRLF":                      {setup: `sed -i 's/$/\r/' f`, call: editTop, later: editBottom},
	"no final newline":          {setup: "printf end >>f", call: editTop, later: "printf more >>f"},
	"not UTF-8":                 {setup: `printf '\xe9\n' >>f`, call: editTop, later: editBottom},
	"binary":                    {setup: `printf '\0' >>f`, call: editTop, later: editBottom, conflict: "f"},
	"binary with new mode":      {setup: `printf '\0' >>f`, call: editTop, later: "chmod +x f"},
	"mode":                      {call: "chmod +x f", later: editBottom + "; chmod o-r f"},
	"edit and mode":             {call: editTop + "; chmod +x f", later: editBottom},
	"link":                      {setup: "ln -s a l", call: "ln -sfn b l", later: editBottom},
	"link moved on":             {setup: "ln -s a l", call: "ln -sfn b l", later: "ln -sfn c l", conflict: "l"},
	"file became a link":        {call: editTop, later: "mv f g; ln -s g f", conflict: "f"},
	"deleted since":             {call: editTop, later: "rm f", conflict: "f"},
	"new and deleted since":     {call: "touch g; " + editTop, later: "rm -f g"},
	"new and edited since":      {call: "echo 1 >g", later: "echo 2 >>g", conflict: "g"},
	"made again":                {call: "rm f", later: "echo other >f", conflict: "f"},
	"made again the same":       {call: "rm f", later: "seq 9 >f"},
	"moved since":               {call: editTop, later: "mkdir d; mv f d/g"},
	"copied and deleted since":  {call: editTop, later: "cp -p f g; cp -p f h; rm f", conflict: "f"},
	"moved to an ignored place": {setup: "echo g >.gitignore", call: editTop, later: "cp -p f g; cp -p f h; rm f", want: "cp f h; " + editTop + "; mv f g"},
	"moved, then edited":        {call: "mkdir d; mv f d/g", later: "echo 10 >>d/g", want: "echo 10 >>f"},
	"moved and made again":      {call: "mv f g", later: "echo 10 >>g; echo new >f", conflict: "f g"},
	"folder gained files":       {call: "mkdir -p d/e d/x; touch d/e/a", later: "mkdir -p d/e; touch d/e/b"},
	"folder made again":         {setup: "mkdir d; touch d/a", call: "rm -r d", later: "mkdir -p d; chmod 700 d; touch d/b"},
	"folder gone since":         {setup: "mkdir d; touch d/a d/b", call: "rm d/a", later: "rm -r d", want: "rm d/b"},
	"folder for a file":         {call: "rm f; mkdir f", later: "touch f/mine", conflict: "f"},
	"database": {
		setup: `printf 'SQLite format 3\0' >db; touch db-wal`, call: "echo 1 >>db; " + editTop, later: "echo 2 >>db-wal", conflict: "db",
	},
}

func TestUndoMergesOrChangesNothing(t *testing.T) {
	fixture.Need(t, "git")
	for name, u := range undos {
		for _, isAgents := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				l := newLab(t, "seq 9 >f\n"+u.setup)
				c := l.checkpoints(0)
				c.call(u.call)
				if isAgents {
					c.call(u.later)
				} else {
					l.sh(u.later)
				}
				before := listing(t, l.root)
				planned := c.rewind(RewindRequest{To: 1, Alone: true, DryRun: true}, strings.Fields(u.conflict)...)
				l.expect(l.root, before)
				done := c.rewind(undoOf(1), strings.Fields(u.conflict)...)
				if done.Conflict != (u.conflict != "") || len(done.Changes) != len(planned.Changes) {
					t.Fatalf("planned %+v, did %+v", planned, done)
				}
				if !done.Conflict {
					want := listing(t, newLab(t, "seq 9 >f\n"+u.setup+"\n"+cmp.Or(u.want, u.later)).root)
					l.expect(l.root, want)
					c.rewind(undoOf(1))
					l.expect(l.root, want)
				}
				if done.Number != 0 {
					c.rewind(undoOf(done.Number))
				}
				l.expect(l.root, before)
			})
		}
	}
}

func TestUndoFollowsAFileThatLaterCallsMoved(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "seq 9 >f")
	c := l.checkpoints(0)
	for _, script := range []string{editTop, editBottom, "mv f g", "mkdir d; mv g d", "echo 10 >>d/g"} {
		c.call(script)
	}
	c.rewind(undoOf(1))
	l.sh(`test ! -e f -a "$(xargs <d/g)" = '1 2 3 4 5 6 7 good 9 10'`)
}

func TestUndoStepsBack(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "seq 9 >f")
	c := l.checkpoints(0)
	c.call(editTop)
	c.call(editBottom)
	l.sh("sed -i s/5/mine/ f")
	c.rewind(undoOf(Last))
	l.sh("grep bad f; ! grep good f")
	second := c.rewind(undoOf(Last))
	l.sh(`test "$(xargs <f)" = '1 2 3 4 mine 6 7 8 9'`)
	if _, err := c.Rewind(undoOf(Last)); err == nil {
		t.Error("a call was left to undo")
	}
	l.sh("echo 10 >>f")
	c.rewind(undoOf(second.Number))
	l.sh("grep bad f")
	c.rewind(undoOf(Last))
	l.sh(`test "$(xargs <f)" = '1 2 3 4 mine 6 7 8 9 10'`)
}

func TestForcedUndoOverwritesOnlyWhatConflicts(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "seq 9 | tee f g")
	c := l.checkpoints(0)
	c.call(editTop + " g")
	l.sh(editBottom + "; sed -i s/bad/mine/ g")
	done := c.rewind(RewindRequest{To: 1, Alone: true, Force: true})
	l.sh("grep good f; seq 9 | cmp g; ! grep bad f")
	c.rewind(undoOf(done.Number))
	l.sh("grep mine g")
}

func TestUndoLeavesWhatIsUncertain(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "seq 9 >f; touch gone")
	c := l.checkpoints(0)
	c.amend(editTop+"; rm gone", allUncertain)
	l.sh(editBottom)
	c.rewind(undoOf(1), "f")
	l.sh("test -e gone; grep bad f")
	c.rewind(RewindRequest{To: 1, Alone: true, Paths: []string{l.root + "/f"}})
	l.sh("grep good f; ! grep bad f")
}

func TestUndoOfACallThatUsedGit(t *testing.T) {
	fixture.Need(t, "git")
	const (
		commitTop    = editTop + "; git commit -qam top"
		commitBottom = editBottom + "; git commit -qam bottom"
	)
	// want is the subjects of the commits, and the status.
	for name, u := range map[string]struct{ setup, call, later, want, check string }{
		"commit":                  {call: commitTop, later: "git gc -q", want: "f"},
		"commit, then an edit":    {call: commitTop, later: editBottom, want: "f _M f", check: "grep good f"},
		"commit, then staging":    {call: commitTop, later: "touch g; git add g", want: "f A_ g"},
		"commit, then a commit":   {call: commitTop, later: commitBottom, want: "bottom top f _M f", check: "grep good f"},
		"commit on a new branch":  {call: "git switch -qc b; " + commitTop, later: commitBottom, want: "bottom top f _M f"},
		"only a commit":           {setup: editTop, call: "git commit -qam top", want: "f _M f", check: "grep bad f"},
		"only a commit, built on": {setup: editTop, call: "git commit -qam top", later: commitBottom},
		"edit, then a commit":     {call: editTop, later: commitBottom, want: "bottom f _M f"},
		"staging":                 {setup: "touch g h", call: "git add g", later: "git add h", want: "f A_ h ??_g"},
		"staged again":            {setup: "touch g", call: "git add g", later: "echo 1 >g; git add g"},
		"removal, then a commit":  {call: "git rm -q f", later: "git commit -qm gone", want: "gone f A_ f"},
		"reset, then a commit":    {setup: "sed -i s/^5/mine/ f", call: "git reset -q --hard", later: commitBottom, want: "bottom f _M f", check: "grep mine f"},
		"stash, then a commit":    {setup: "sed -i s/^5/mine/ f", call: "git stash -q", later: commitBottom, want: "bottom f _M f", check: "grep mine f; ! git stash show"},
		"checkout":                {setup: "git switch -qc b; " + commitTop + "; git switch -q -", call: "git switch -q b", want: "f"},
		"checkout, built on":      {setup: "git switch -qc b; " + commitTop + "; git switch -q -", call: "git switch -q b", later: commitBottom},
		"deleted branch":          {setup: "git branch b; git branch -q -u b; git config branch.b.x 1", call: "git branch -qD b", later: commitBottom, want: "bottom f", check: "git rev-parse b"},
		"new repository, in use":  {call: "git init -q n; touch n/a", later: "cd n; git add a"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, "git init -q; git config user.name me; git config user.email me@example.test; seq 9 >f; git add f; git commit -qm f\n"+u.setup)
			c := l.checkpoints(0)
			c.call(u.call)
			l.sh(u.later)
			const state = "git log --format=%s; git status -s"
			l.sh("(" + state + "; git ls-files -s; cat f) >../before || true")
			before := listing(t, l.root)
			done, err := c.Rewind(undoOf(1))
			if fixture.Must(t, err); done.Conflict != (u.want == "") || !done.Conflict && len(done.Left) > 0 {
				t.Fatalf("%+v", done)
			}
			if done.Conflict {
				l.expect(l.root, before)
				return
			}
			l.sh(`got=$( (` + state + `) | sed 's/^ /_/; s/^A /A_/; s/^?? /??_/' | xargs); echo "$got"; test "$got" = '` + u.want + `'; git fsck; ` + cmp.Or(u.check, "! grep bad f"))
			c.rewind(undoOf(done.Number))
			l.sh("(" + state + "; git ls-files -s; cat f 2>/dev/null) | diff ../before -; git fsck")
		})
	}
}

func TestForcedUndoKeepsLaterCommits(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q\n"+repository)
	c := l.checkpoints(0)
	c.call("git commit -q --allow-empty -m second")
	l.sh("git commit -q --allow-empty -m third")
	done, err := c.Rewind(RewindRequest{To: 1, Alone: true, Force: true})
	if fixture.Must(t, err); len(done.Left) == 0 {
		t.Errorf("%+v", done)
	}
	l.sh("test $(git rev-list --count HEAD) = 3")
}

func TestUndoLeavesABranchThatIsNotCheckedOut(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q -b main\n"+repository)
	c := l.checkpoints(0)
	c.call("echo z >z; git add z; git commit -qm z")
	l.sh("git checkout -qb feature; git commit -q --allow-empty -m more")
	c.rewind(undoOf(1))
	l.sh("test ! -e z -a $(git rev-list --count main) = 2 -a $(git rev-list --count feature) = 3")
}

func TestUndoOfACommitOnABranchThatWasLeftIsAConflict(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q -b main\n"+repository)
	c := l.checkpoints(0)
	c.call("git commit -q --allow-empty -m second")
	l.sh("git checkout -qb feature")
	if done, err := c.Rewind(undoOf(1)); err != nil || !done.Conflict {
		t.Errorf("%+v, %v", done, err)
	}
	l.sh("test $(git rev-list --count main) = 2; git checkout -q main")
	c.rewind(undoOf(1))
	l.sh("test $(git rev-list --count main) = 1")
}

func TestUndoOfAnotherWorktreesCall(t *testing.T) {
	main, linked := twoCheckouts(t, "../side")
	main.call("echo 1 >here")
	theirs := linked.call("echo 1 >new; git add new; git commit -qm more")
	main.rewind(undoOf(Last))
	main.l.sh("test ! -e here -a -e ../side/new; git commit -q --allow-empty -m later")
	main.rewind(undoOf(theirs.Number))
	linked.l.sh(`test -z "$(git status -s)" -a $(git rev-list --count HEAD) = 1`)
	main.l.sh("test $(git rev-list --count HEAD) = 2")
}

func TestUndoOfACallThatWroteInTwoWorktrees(t *testing.T) {
	main, linked := twoCheckouts(t, "../side")
	linked.start("both", "theirs", "../root/ours")
	linked.l.sh("touch theirs ../root/ours")
	both := linked.finish("both")
	main.rewind(undoOf(Last))
	main.l.sh("test ! -e ours -a -e ../side/theirs")
	linked.rewind(undoOf(both.Number))
	linked.l.sh("test ! -e theirs")
}

func TestAKilledUndoIsFinishedOrTakenBack(t *testing.T) {
	fixture.Need(t, "git")
	for _, finishes := range []bool{true, false} {
		for step, killed := 1, true; killed; step++ {
			l := newLab(t, "seq 9 | tee f g")
			c := l.checkpoints(0)
			c.call("touch earlier")
			c.call(editTop + " g; touch new")
			l.sh(editBottom + " g")
			before := listing(t, l.root)
			killed = l.runVictim("undo", strconv.Itoa(step), "KILL", "2")
			records, _, err := c.Recent(time.Time{}, 1)
			fixture.Must(t, err)
			switch newest := records[0]; {
			case !finishes && newest.Rewind != nil:
				c.rewind(undoOf(newest.Number))
				fallthrough
			case !finishes:
				l.expect(l.root, before)
			case newest.Rewind == nil || newest.Unconfirmed:
				c.rewind(undoOf(Last))
				fallthrough
			default:
				l.sh(`cmp f g; test -e earlier -a ! -e new -a "$(xargs <f)" = '1 2 3 4 5 6 7 good 9'`)
			}
		}
	}
}
