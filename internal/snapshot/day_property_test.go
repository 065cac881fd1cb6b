package snapshot

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

var days = flag.Int("days", 8, "how many random days TestADayLosesNothing plays")

// A day is an agent and a user at work in a repository with a linked worktree,
// beside another project that fills the store. Each write has content of its own.
type day struct {
	l      lab
	random *rand.Rand
	tops   [2]string
	count  int
	story  []string

	// owed is what a call or a rewind has destroyed, by its hash.
	owed map[Hash]string
	// usersOwn are the files that the user was the last to write.
	usersOwn map[string]bool
	jobs     []openCall
}

type openCall struct {
	project
	id string
}

const (
	dayStoreSize = 3 << 20
	uncopiedSize = 2 << 20 // more than a checkpoint may copy
)

func (d *day) tell(words ...any) {
	d.story = append(d.story, strings.TrimSpace(fmt.Sprintln(words...)))
}

func (d *day) fail(format string, args ...any) {
	d.l.Helper()
	d.l.Fatalf("%s\n%s", strings.Join(d.story, "\n"), fmt.Sprintf(format, args...))
}

func (d *day) must(err error) {
	d.l.Helper()
	if err != nil {
		d.fail("%v", err)
	}
}

func (d *day) text() string {
	d.count++
	return "content " + strconv.Itoa(d.count) + "\n"
}

func (d *day) someTop() string { return d.tops[d.random.IntN(2)] }

func (d *day) someFile(top string) string {
	return top + "/" + []string{"a", "b", "d/c", "d/e"}[d.random.IntN(4)]
}

// open returns the checkpoints as a call at top has them. Only the main worktree may write to the other.
func (d *day) open(top string) project {
	others := []string{d.tops[0] + "/.git"}
	if top == d.tops[0] {
		others = []string{d.tops[1]}
	}
	c, err := d.l.Checkpoints(CheckpointSettings{Root: top, Others: others, MaxSize: dayStoreSize})
	d.must(err)
	return project{c, d.l}
}

func (d *day) files() map[string]Hash {
	all := map[string]Hash{}
	for _, top := range d.tops {
		for _, name := range []string{"a", "b", "d/c", "d/e", "large"} {
			if content, err := os.ReadFile(top + "/" + name); err == nil {
				all[top+"/"+name] = sha256.Sum256(content)
			}
		}
	}
	return all
}

func (d *day) write(file, text string) {
	d.must(errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)))
}

// lookRound has each running job's watch see the files, as it soon would.
func (d *day) lookRound() {
	for _, job := range d.jobs {
		job.look(job.id)
	}
}

// notByUser runs work, and notes what it has destroyed.
func (d *day) notByUser(work func()) {
	before := d.files()
	work()
	after := d.files()
	for file, hash := range before {
		if after[file] != hash {
			d.owed[hash] = file
			delete(d.usersOwn, file)
		}
	}
}

func (d *day) agentChanges(file string) {
	d.notByUser(func() {
		if d.random.IntN(2) == 0 && filepath.Base(file) != "large" {
			d.tell("  writes", file)
			d.write(file, d.text())
		} else {
			d.tell("  removes", file)
			d.must(os.RemoveAll(file))
		}
	})
}

func (d *day) userWrites(file string) {
	d.tell("the user writes", file)
	d.write(file, d.text())
	d.usersOwn[file] = true
	d.lookRound()
}

func (d *day) begin(top string, call PlannedCall) openCall {
	call.ID = strings.TrimSpace(d.text())
	d.tell("call", call.ID, "in", top, "names", call.Writes)
	c := d.open(top)
	c.attend(call)
	return openCall{c, call.ID}
}

func (d *day) end(call openCall) {
	_, err := call.Finish(call.id, time.Time{})
	d.must(err)
	d.lookRound()
}

func (d *day) userEdit() { d.userWrites(d.someFile(d.someTop())) }

func (d *day) namedCall() {
	top := d.someTop()
	file := d.someFile(top)
	call := d.begin(top, PlannedCall{Writes: []string{file}})
	d.agentChanges(file)
	d.end(call)
}

func (d *day) briefScript() {
	top := d.someTop()
	call := d.begin(top, PlannedCall{Opaque: true})
	d.agentChanges(d.someFile(top))
	d.end(call)
}

func (d *day) longScriptBesideTheUser() {
	top := d.someTop()
	call := d.begin(top, PlannedCall{Opaque: true})
	d.userWrites(d.someFile(top))
	call.look(call.id)
	d.agentChanges(d.someFile(top))
	briefCall = 0
	d.end(call)
	briefCall = time.Hour
	if d.random.IntN(2) == 0 {
		d.rewind(top, Last)
	}
}

func (d *day) backgroundJob() {
	if len(d.jobs) == 0 {
		job := d.begin(d.someTop(), PlannedCall{Opaque: true})
		_, err := job.record(job.id, time.Time{}, outlived)
		d.must(err)
		d.jobs = append(d.jobs, job)
		return
	}
	d.tell("the job of", d.jobs[0].id)
	d.agentChanges(d.someFile(d.jobs[0].root))
	d.lookRound()
	if d.random.IntN(2) == 0 {
		d.endJobs()
	}
}

func (d *day) endJobs() {
	jobs := d.jobs
	d.jobs = nil
	for _, job := range jobs {
		d.tell("the job ends")
		d.end(job)
	}
}

func (d *day) largeFileIsRemoved() {
	top := d.someTop()
	if file := top + "/large"; !exists(file) {
		d.tell("the user writes", file)
		d.write(file, d.text()+strings.Repeat("x", uncopiedSize))
	}
	call := d.begin(top, PlannedCall{Opaque: d.random.IntN(2) == 0, Writes: []string{top + "/large"}})
	d.agentChanges(top + "/large")
	d.end(call)
}

func (d *day) git(top, script string) string {
	d.tell("  in", top, "runs", script)
	return fixture.Bash(d.l, top, script)
}

func (d *day) agentCommits() {
	top := d.someTop()
	call := d.begin(top, PlannedCall{Opaque: true, ChangesRepository: true})
	d.git(top, "git add -A; git commit -q --allow-empty -m work")
	d.end(call)
}

// droppedStashComesBack has git's own collector run between a call and its rewind.
func (d *day) droppedStashComesBack() {
	top, text := d.someTop(), d.text()
	d.write(top+"/stashed", text)
	d.git(top, "git stash -q -u -- stashed")
	call := d.begin(top, PlannedCall{Opaque: true, ChangesRepository: true, Discards: true})
	d.git(top, "git stash drop -q")
	d.end(call)
	d.git(top, "git gc -q --prune=now")
	d.otherProjectChurns()
	d.rewind(top, Last)
	if got := d.git(top, "git fsck --no-dangling --no-progress; git show stash^3:stashed"); got != text {
		d.fail("the stash holds %q", got)
	}
}

func (d *day) otherProjectChurns() {
	d.tell("another project churns")
	root := d.l.dir + "/churn"
	d.write(root+"/binary", d.text())
	c, err := d.l.Checkpoints(CheckpointSettings{Root: root, MaxSize: dayStoreSize})
	d.must(err)
	for range 6 {
		_, err := c.Begin(PlannedCall{ID: "build", Opaque: true})
		d.write(root+"/binary", d.text()+strings.Repeat("y", dayStoreSize/6))
		_, unrecorded := c.Finish("build", time.Time{})
		d.must(errors.Join(err, unrecorded))
	}
}

func (d *day) rewindSome() {
	top := d.someTop()
	records, _, err := d.open(top).Recent(time.Time{}, 0)
	d.must(err)
	isMadeHere := func(r *Record) bool { return r.Worktree == "" && r.Rewind == nil && !r.Rewound && !r.Interim }
	if i := slices.IndexFunc(records, isMadeHere); i >= 0 {
		d.rewind(top, records[i+d.random.IntN(len(records)-i)].Number)
	}
}

// rewind makes a plain one, which must leave the user's files and a sound repository.
func (d *day) rewind(top string, to int) {
	d.tell("rewind", to, "in", top)
	before, usersOwn := d.files(), maps.Clone(d.usersOwn)
	d.notByUser(func() {
		_, err := d.open(top).Rewind(RewindRequest{To: to})
		d.must(err)
	})
	d.lookRound()
	after := d.files()
	for file := range usersOwn {
		if after[file] != before[file] {
			d.fail("the user's %s was changed", file)
		}
	}
	d.git(top, "git status >/dev/null; git fsck --no-dangling --no-progress")
}

func (d *day) checkNothingIsLost() {
	d.endJobs()
	d.must(d.l.sweep())
	c := d.open(d.tops[0])
	records, _, err := c.Recent(time.Time{}, 0)
	d.must(err)
	for _, hash := range d.files() {
		delete(d.owed, hash)
	}
	for _, record := range records {
		for _, change := range record.Changes {
			if change.Before.is(File) {
				content, _ := os.ReadFile(c.store.objects().path(change.Before.Hash))
				delete(d.owed, sha256.Sum256(content))
			}
		}
	}
	if len(d.owed) > 0 {
		d.fail("lost a version of each of %v", slices.Collect(maps.Values(d.owed)))
	}
}

func TestADayLosesNothing(t *testing.T) {
	fixture.Need(t, "git")
	for seed := range uint64(*days) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			l := newLab(t, "")
			fixture.Bash(t, l.root, "git init -q -b main; echo large >.gitignore; git add -A; git commit -qm first; git worktree add -q ../linked")
			d := &day{
				l: l, random: rand.New(rand.NewPCG(seed, 0)), tops: [2]string{l.root, filepath.Dir(l.root) + "/linked"},
				owed: map[Hash]string{}, usersOwn: map[string]bool{},
			}
			actions := []func(){
				d.userEdit, d.userEdit, d.namedCall, d.briefScript, d.longScriptBesideTheUser, d.backgroundJob, d.backgroundJob,
				d.largeFileIsRemoved, d.agentCommits, d.droppedStashComesBack, d.otherProjectChurns, d.rewindSome, d.rewindSome,
			}
			for range 25 {
				actions[d.random.IntN(len(actions))]()
			}
			d.checkNothingIsLost()
		})
	}
}
