package snapshot

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// A session is a project that an agent and a user take turns on. Each write has
// content of its own, so a content stands for its bytes.
type session struct {
	project
	count int
	// owed is all the content that a call or a rewind has destroyed.
	owed map[string]bool
	// before has the tree before each record, for as long as only finished calls have followed.
	before map[int]map[string]string
}

func (s *session) id() string {
	s.count++
	return "content " + strconv.Itoa(s.count)
}

func (s *session) tree() map[string]string { return listing(s.l.T, s.root) }

func contents(tree map[string]string) map[string]bool {
	all := map[string]bool{}
	for _, entry := range tree {
		if _, text, _ := strings.Cut(entry, " "); entry[0] == '-' {
			all[text] = true
		}
	}
	return all
}

// noteDestroyed notes what work destroys.
func (s *session) noteDestroyed(work func()) {
	before := contents(s.tree())
	work()
	after := contents(s.tree())
	maps.DeleteFunc(before, func(text string, _ bool) bool { return after[text] })
	maps.Copy(s.owed, before)
}

// drawEdit returns a change, and the paths that it may write.
func (s *session) drawEdit(t *rapid.T) (edit func(), writes []string) {
	name, other := somePath().Draw(t, "path"), somePath().Draw(t, "other")
	kind, text := rapid.IntRange(0, 6).Draw(t, "edit"), s.id()
	full := s.root + "/" + name
	return func() { // one that does not apply to the tree just fails
		_ = os.MkdirAll(path.Dir(full), 0o755)
		switch kind {
		case 0:
			_ = os.RemoveAll(full)
		case 1:
			_ = os.Rename(s.root+"/"+other, full)
		case 2:
			_ = os.Chmod(full, 0o700)
		case 3:
			_ = os.RemoveAll(full)
			fallthrough
		default:
			_ = os.WriteFile(full, []byte(text), 0o644)
		}
	}, []string{name, other}
}

func (s *session) startSome(t *rapid.T) (id string, edit func()) {
	edit, writes := s.drawEdit(t)
	if rapid.Bool().Draw(t, "opaque") {
		writes = nil
	}
	id = s.id()
	if point := s.start(id, writes...); !point.Complete {
		t.Fatalf("%+v", point)
	}
	return id, edit
}

func (s *session) wholeCall(t *rapid.T) {
	before := s.tree()
	id, edit := s.startSome(t)
	s.noteDestroyed(edit)
	if record := s.finish(id); record != nil {
		s.before[record.Number] = before
	}
}

func (s *session) brokenCall(t *rapid.T) {
	clear(s.before)
	id, edit := s.startSome(t)
	switch step := strconv.Itoa(rapid.IntRange(1, 2).Draw(t, "step")); rapid.IntRange(0, 5).Draw(t, "how") {
	case 0:
		s.noteDestroyed(edit)
		s.l.runVictim("finish", step, "KILL", id)
	case 1:
		s.noteDestroyed(edit)
		s.l.runVictim("begin", step, "KILL", s.id())
	case 2, 3: // overlapping
		second, secondEdit := s.startSome(t)
		s.noteDestroyed(func() { edit(); secondEdit() })
		s.finish(rapid.SampledFrom([]string{id, second}).Draw(t, "first to end"))
		s.finish(id)
		s.finish(second)
	default:
		s.noteDestroyed(edit)
	}
	// The user does not overwrite in the same instant.
	if _, _, err := s.Recent(time.Time{}, 0); err != nil {
		t.Fatal(err)
	}
}

func (s *session) userEdit(t *rapid.T) {
	clear(s.before)
	edit, _ := s.drawEdit(t)
	edit()
}

func (s *session) rewindSome(t *rapid.T) {
	records, _, err := s.Recent(time.Time{}, 0)
	if err != nil {
		t.Fatal(err)
	}
	if len(records) == 0 {
		return
	}
	to, before := records[rapid.IntRange(0, len(records)-1).Draw(t, "back")].Number, s.tree()
	if rapid.IntRange(0, 5).Draw(t, "killed") == 5 {
		clear(s.before)
		s.noteDestroyed(func() {
			s.l.runVictim("rewind", strconv.Itoa(rapid.IntRange(1, 8).Draw(t, "step")), "KILL", strconv.Itoa(to))
		})
		if _, _, err := s.Recent(time.Time{}, 0); err != nil {
			t.Fatal(err)
		}
		return
	}
	var result Rewind
	force := rapid.Bool().Draw(t, "force")
	s.noteDestroyed(func() { result, err = s.Rewind(RewindRequest{To: to, Force: force}) })
	if err != nil {
		t.Fatal(err)
	}
	// Beside a call whose end was not seen, a change may be uncertain. The rewind then says so.
	hasDoubts := slices.ContainsFunc(result.Left, func(gap Gap) bool { return gap.Why == Uncertain })
	if want, known := s.before[to]; known && !hasDoubts && !maps.Equal(want, s.tree()) {
		t.Fatalf("before call %d (-want +got)\n%s", to, cmp.Diff(want, s.tree()))
	}
	if result.Number == 0 {
		return
	}
	s.before[result.Number] = before
	if rapid.Bool().Draw(t, "taken back") {
		s.noteDestroyed(func() { _, err = s.Rewind(RewindRequest{To: result.Number}) })
		if difference := cmp.Diff(before, s.tree()); err != nil || difference != "" {
			t.Fatalf("taking the rewind back: %v (-want +got)\n%s", err, difference)
		}
	}
}

// checkNothingIsLost has each destroyed content be the Before of some record, and whole in the store.
func (s *session) checkNothingIsLost(t *rapid.T) {
	records, _, err := s.Recent(time.Time{}, 0)
	if err == nil {
		err = s.store.sweep()
	}
	if err != nil {
		t.Fatal(err)
	}
	reachable := map[Hash]*FileState{}
	for _, record := range records {
		for _, c := range record.Changes {
			if c.Before.is(File) {
				reachable[c.Before.Hash] = c.Before
			}
		}
	}
	for text := range s.owed {
		entry := reachable[sha256.Sum256([]byte(text))]
		if entry == nil {
			t.Fatalf("%q is in no record", text)
		}
		if saved, err := s.store.objects().read(entry); err != nil || string(saved) != text {
			t.Fatalf("%q was lost: %v", text, err)
		}
	}
	for name := range s.tree() {
		if strings.Contains(name, scratchPrefix) {
			t.Fatalf("%s was left", name)
		}
	}
}

func TestNoByteIsLost(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		fixture.Must(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(random *rapid.T) {
		l := labAt(t, t.TempDir())
		if err := os.MkdirAll(l.root, 0o755); err != nil {
			random.Fatal(err)
		}
		s := session{project: l.checkpoints(0), owed: map[string]bool{}, before: map[int]map[string]string{}}
		actions := []func(*rapid.T){s.wholeCall, s.userEdit, s.rewindSome, s.wholeCall, s.brokenCall, s.rewindSome}
		for range 3 {
			s.userEdit(random)
		}
		s.wholeCall(random)
		for i := range 11 {
			actions[rapid.IntRange(0, len(actions)-1).Draw(random, fmt.Sprint("action ", i))](random)
		}
		s.checkNothingIsLost(random)
	})
}
