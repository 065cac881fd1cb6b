package snapshot

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestWhatStays(t *testing.T) {
	const setup = `mkdir -p data node_modules/p .git/objects .git/hooks; echo 1 >data/d; echo 2 >node_modules/p/n; echo 3 >f; echo 4 >.env
		echo h >.git/HEAD; echo i >.git/index; echo out >../outside; mkfifo pipe; echo 5 >$'odd\xff\n'; seq 200000 >large`
	strict := Rules{Mode: Strict, Ignore: DefaultIgnore}
	for _, c := range []struct {
		name            string
		rules           Rules
		stays, reverted string
	}{
		{"untouched and ignored files are never deleted", strict, "touch node_modules/new", "touch data/new"},
		{"open mode keeps new files", Rules{Mode: Open}, "touch new; rm f", ""},
		{"dotfiles, modes and empty directories", strict, "touch f", "echo x >.env; chmod 700 f data; mkdir empty; touch .git/hooks/x"},
		{"links are not written through", strict, "", "ln -sf ../outside f; rm -r data; ln -s .. data; rm .env; ln ../outside .env"},
		{"same size and mtime", strict, "", "touch -r f node_modules/p/n; echo 9 >f; touch -r node_modules/p/n f"},
		{"git's routine", strict, "mkdir .git/objects/ab; touch .git/objects/ab/cd", "echo j >.git/index; echo x >.git/HEAD; mkdir .git/objects/info; touch .git/objects/info/alternates"},
		{"deny beats ignore", Rules{Mode: Restricted, Deny: []string{"node_modules/p"}, Ignore: DefaultIgnore}, "touch node_modules/q", "rm -r node_modules/p"},
		{"closed directories", strict, "", "echo x >data/d; chmod 0 data/d data ."},
		{"the root deleted", Rules{Mode: Strict}, "", "cd ..; rm -r root"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expected, l := newLab(t, setup+"\n"+c.stays), newLab(t, setup)
			if run := l.guard(c.rules, c.stays+"\n"+c.reverted); (run.Reverted > 0) != (c.reverted != "") {
				t.Errorf("%d reverted", run.Reverted)
			}
			l.expect(l.dir+"/parent", listing(t, expected.dir+"/parent"))
		})
	}
}

func TestSiblingsShareTheParentLock(t *testing.T) {
	l := newLab(t, "chmod 755 ..; mkdir ../other")
	sibling, rules := l, Rules{Mode: Open, LockParent: true}
	sibling.root = l.dir + "/parent/other"
	mode := func() string { return listing(t, l.dir+"/parent")["."] }
	_, err := l.try(rules, func() {
		sibling.guard(rules, "")
		if fixture.Must(t, l.Create(l.dir+"/parent/third", sibling.root)); mode() != "dr-xr-xr-x " {
			t.Errorf("the parent is %s while a guard holds it", mode())
		}
	})
	if err != nil || mode() != "drwxr-xr-x " {
		t.Errorf("the parent ends as %s: %v", mode(), err)
	}
}

func TestGuardsOnOneRootTakeTurns(t *testing.T) {
	l := newLab(t, "")
	var inside atomic.Int32
	var guards sync.WaitGroup
	for range 4 {
		guards.Go(func() {
			if _, err := l.try(Rules{Mode: Strict}, func() {
				if inside.Add(1) > 1 {
					t.Error("two programs ran at once")
				}
				time.Sleep(30 * time.Millisecond)
				inside.Add(-1)
			}); err != nil {
				t.Error(err)
			}
		})
	}
	guards.Wait()
}

func TestDamagedCopyIsNotRestored(t *testing.T) {
	l := newLab(t, "echo 1 >f")
	run, err := l.try(Rules{Mode: Strict}, func() {
		l.sh(`echo 2 >f; for o in ../../state/workspace/v1/objects.2/*/*; do rm -f $o; echo 3 >$o; done`)
	})
	if fixture.Must(t, err); run.ExitCode() != statusFailed || !strings.Contains(run.Errors[0], "damaged") {
		t.Fatalf("%+v", run)
	}
	_, err = l.Recover(l.root, true)
	fixture.Must(t, err)
	l.guard(Rules{Mode: Strict}, "grep -q 2 f")
}

func TestNewNameInADirectoryWithItsOldMtime(t *testing.T) {
	l := newLab(t, "mkdir a b; touch a/f b/f ../time; touch -r ../time a b; sleep 0.1")
	want := listing(t, l.root)
	run := l.guard(Rules{Mode: Strict}, "touch a/new; touch -r ../time a; echo x >b/f; sleep 0.1")
	if l.expect(l.root, want); run.Reverted != 2 {
		t.Errorf("%v", run.Changes)
	}
}
