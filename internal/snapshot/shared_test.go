package snapshot

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const (
	smallStore = 1 << 20
	largeFile  = "head -c 2000000 /dev/urandom >large; chmod 640 large; cp -p large ../original" + age
)

// skipIfCloned skips a test of links where the file system has clones.
func skipIfCloned(t *testing.T, point Checkpoint) {
	if point.Complete {
		t.Skip("this file system has clones")
	}
}

func TestALinkKeepsAFileFromDeletion(t *testing.T) {
	for script, writes := range map[string][]string{
		"rm large":                        {"large"},
		"rm -r $PWD":                      nil,
		"echo new >other; mv other large": nil,
		"mv large moved":                  nil,
		"chmod 600 large":                 nil,
	} {
		t.Run(script, func(t *testing.T) {
			l := newLab(t, largeFile)
			want, c := listing(t, l.root), l.checkpoints(smallStore)
			before, err := os.Stat(l.root + "/large")
			fixture.Must(t, err)
			point := c.start("id", writes...)
			if skipIfCloned(t, point); !slices.Equal(point.Gaps, []Gap{{Name(l.root + "/large"), Linked}}) {
				t.Errorf("%+v", point)
			}
			l.expect(l.root, want)
			l.sh(script)
			c.finish("id")
			rewound := c.rewind(RewindRequest{})
			l.expect(l.root, want)
			if after, err := os.Stat(l.root + "/large"); err != nil || !os.SameFile(before, after) || !after.ModTime().Equal(before.ModTime()) {
				t.Errorf("it was copied or dated anew: %v", err)
			}
			c.rewind(RewindRequest{To: rewound.Number})
			c.rewind(RewindRequest{})
			l.expect(l.root, want)
		})
	}
}

func TestAnOverwrittenLinkIsNotRestored(t *testing.T) {
	const overwrite = "printf written | dd of=large conv=notrunc"
	for _, script := range []string{
		overwrite + " bs=1 seek=70001; rm large",
		overwrite + "; touch -r ../original large; rm large",
		"ln large ../kept; rm large",
	} {
		l := newLab(t, largeFile)
		c := l.checkpoints(smallStore)
		skipIfCloned(t, c.start("id"))
		l.sh(script)
		c.finish("id")
		l.sh("echo later >>../kept")
		if result := c.rewind(RewindRequest{}, "large"); result.Left[0].Why != NotSaved {
			t.Errorf("%s: %+v", script, result)
		}
		l.sh("test ! -e large")
	}
}

func TestAFileThatLivesOnComesBackAsACopy(t *testing.T) {
	l := newLab(t, largeFile)
	c := l.checkpoints(smallStore)
	c.call("mv large ../moved")
	c.rewind(RewindRequest{})
	l.sh("cmp large ../original; echo >large; cmp ../moved ../original")
}

func TestALinkDoesNotKeepWhatIsBeingWritten(t *testing.T) {
	l := newLab(t, largeFile)
	file, err := os.OpenFile(l.root+"/large", os.O_WRONLY, 0)
	fixture.Must(t, err)
	defer file.Close()
	if _, known := hasWriter(int(file.Fd())); !known {
		t.Skip("there is no telling here")
	}
	point := l.checkpoints(smallStore).start("id")
	if skipIfCloned(t, point); point.Why != TooLarge {
		t.Errorf("%+v", point)
	}
}

func TestSmallFilesWinTheLimit(t *testing.T) {
	l := newLab(t, "head -c 400000 /dev/urandom >a"+age)
	c := l.checkpoints(smallStore)
	c.call("")
	// The copy of a makes way, and that is no change.
	if record := c.call("for f in x y z; do head -c 100000 /dev/urandom >$f; done" + age); record.Count != 3 {
		t.Errorf("%v", record.Changes)
	}
	for _, c := range []project{c, lab{t, &Store{StateDir: l.dir + "/new"}, l.dir, l.root}.checkpoints(smallStore)} {
		point := c.start("id")
		if skipIfCloned(t, point); !slices.Equal(point.Gaps, []Gap{{Name(l.root + "/a"), Linked}}) {
			t.Errorf("%+v", point)
		}
	}
	l.sh("rm x y z")
	if record := c.finish("id"); record.Count != 3 {
		t.Errorf("%v", record.Changes)
	}
	if point := c.start("id"); !point.Complete {
		t.Errorf("with room again: %+v", point)
	}
}

func TestALargeFileIsSharedWhenTimeIsUp(t *testing.T) {
	l := newLab(t, largeFile)
	c := l.checkpoints(0)
	s := c.newScanner(c.newObjects(time.Time{}), new(pending))
	s.member = func(at dirEntry, previous *node) *node {
		if at.name == "large" {
			s.objects.deadline.set(time.Now())
		}
		return s.visit(at, previous)
	}
	s.queues = false
	large := s.scan(l.root, nil, nil, nil).child("large")
	if large.Unsaved || !large.Hash.isShared() || !s.objects.holds(large.Hash, large.Size) {
		t.Errorf("%+v", large)
	}
}

func TestALargePackIsKeptWhole(t *testing.T) {
	fixture.Need(t, "git")
	l := newLab(t, "git init -q --template=\n"+largeFile+"\n"+repository+"; git gc -q; rm large"+age)
	c := l.checkpoints(smallStore)
	if point := c.start("id"); !point.Complete {
		t.Errorf("%+v", point)
	}
	l.sh("touch .git/objects/pack/*; rm -rf .git")
	c.finish("id")
	c.rewind(RewindRequest{})
	l.sh("git fsck; git show HEAD:large | cmp - ../original")
}
