package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A pending call has been begun and not finished. It has two files: the tree
// from before it, and this. While it is active, changes to its paths are taken
// for its own. Once dormant it has been settled, and only waits for a late Finish.
type pending struct {
	Heading
	// Paths are what it may write, and Named those of them that the check knows it to write.
	Paths []Name `json:"writes"`
	Named []Name `json:"named,omitempty"`
	// Opaque says that the paths include all the roots.
	Opaque bool `json:"opaque,omitempty"`
	// These are as in a [PlannedCall].
	RunsUnknownCode   bool `json:"runs_unknown_code,omitempty"`
	ChangesRepository bool `json:"changes_repository,omitempty"`
	Background        bool `json:"background,omitempty"`
	// Unsaved are the paths that it names inside ignored folders, and that were there when it began.
	Unsaved []Name `json:"unsaved,omitempty"`
	// Installed stands for the packages that each left-out folder of dependencies had when it began.
	Installed map[Name]string `json:"installed,omitempty"`
	// Since is the number of the last record when it began.
	Since int `json:"since"`
	// Examined says that it was compared with the project while it may still have been running.
	Examined bool `json:"examined,omitempty"`
	// Behind says that the last comparison ran out of time.
	Behind bool `json:"behind,omitempty"`
	// Scratch and Dirs are a rewind's, as in a guard's journal.
	Scratch string    `json:"scratch,omitempty"`
	Dirs    []dirMode `json:"dirs,omitempty"`

	stem    string
	dormant bool
}

const (
	treeSuffix    = ".tree"
	activeSuffix  = ".active"
	dormantSuffix = ".dormant"
	// watchedSuffix is of a further file, in which a watch lists its copies.
	watchedSuffix = ".watched"
)

const (
	// maxWait is how long a call that has changed nothing may still be about to,
	// as behind a prompt, in a harness that reports no end.
	maxWait = 10 * time.Minute
	// maxCallTime is how long a late Finish is waited for, and maxDormant for how many calls.
	maxCallTime = 24 * time.Hour
	maxDormant  = 32
)

func (c *Checkpoints) stem(id string) string {
	hash := sha256.Sum256([]byte(id))
	return c.dir + "/pending/" + hex.EncodeToString(hash[:16])
}

func (c *Checkpoints) newPending(call PlannedCall) (*pending, error) {
	named, err := namesOf(call.Writes)
	heading := Heading{
		Version: checkpointVersion, ID: Name(call.ID), Time: time.Now(), Worktree: Name(c.root),
		Via: call.Via, Session: call.Session, Command: call.Command, Discards: call.Discards,
	}
	p := &pending{Heading: heading, Paths: named, Named: named, Opaque: call.Opaque, stem: c.stem(call.ID)}
	p.RunsUnknownCode, p.ChangesRepository, p.Background = call.RunsUnknownCode, call.ChangesRepository, call.Background
	if call.Opaque {
		p.Paths = slices.Concat(c.roots(), named)
	}
	return p, err
}

func (p *pending) path() string {
	if p.dormant {
		return p.stem + dormantSuffix
	}
	return p.stem + activeSuffix
}

func loadPending(stem string) (*pending, error) {
	p := &pending{stem: stem}
	err := readJSON(p.path(), p)
	if errors.Is(err, fs.ErrNotExist) {
		p.dormant = true
		err = readJSON(p.path(), p)
	}
	return p, err
}

func (c *Checkpoints) savePending(p *pending) error {
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return c.replaceFile(p.path(), text)
}

// activate puts a call on record, after its tree. An attended one is locked before anyone can see it.
func (c *Checkpoints) activate(p *pending, attended bool) error {
	defer step("activated the call")
	if !attended {
		return c.savePending(p)
	}
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	scratch, err := c.writeScratch(text)
	if err != nil {
		return err
	}
	file, err := openFile(scratch, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	c.attended.Store(string(p.ID), &attendance{held: locks{file}})
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return err
	}
	return os.Rename(scratch, p.path())
}

// An attendance is what this process keeps of a call that it will finish.
type attendance struct {
	held  locks
	watch *watch // nil for a rewind
	// isInBackground says that its command has ended.
	isInBackground bool
}

// attendanceOf returns an empty one for a call that this process does not attend.
func (c *Checkpoints) attendanceOf(p *pending) *attendance {
	if found, ok := c.attended.Load(string(p.ID)); ok && p.stem == c.stem(string(p.ID)) {
		return found.(*attendance)
	}
	return new(attendance)
}

func (a *attendance) stopWatching() {
	if a.watch != nil {
		a.watch.stop()
	}
}

func (c *Checkpoints) stopAttending(id string) {
	if found, ok := c.attended.LoadAndDelete(id); ok {
		found.(*attendance).stopWatching()
		found.(*attendance).held.release()
	}
}

// removePending takes the tree last, since a call without one would be damaged.
func removePending(stem string) (failures error) {
	for _, suffix := range []string{activeSuffix, dormantSuffix, watchedSuffix, treeSuffix} {
		if err := unix.Unlink(stem + suffix); err != nil && !isAbsent(err) {
			failures = errors.Join(failures, &fs.PathError{Op: "remove", Path: stem + suffix, Err: err})
		}
	}
	return failures
}

// active returns the calls that may still be running, oldest first. It forgets
// the dormant ones that are too old or too many.
func (c *Checkpoints) active() (calls []*pending, err error) {
	names, err := namesIn(c.dir + "/pending")
	var dormant []string
	for _, name := range names {
		path := c.dir + "/pending/" + name
		if stem, found := strings.CutSuffix(path, dormantSuffix); found {
			dormant = append(dormant, stem)
		}
		stem, active := strings.CutSuffix(path, activeSuffix)
		if !active {
			continue
		}
		switch p, unread := loadPending(stem); {
		case unread == nil:
			calls = append(calls, p)
		case isDamaged(unread):
			err = errors.Join(err, unread, removePending(stem))
		case !errors.Is(unread, fs.ErrNotExist):
			err = errors.Join(err, unread)
		}
	}
	slices.SortFunc(calls, func(a, b *pending) int { return a.Time.Compare(b.Time) })
	return calls, errors.Join(err, forgetOldest(dormant))
}

func isDamaged(err error) bool {
	_, malformed := errors.AsType[*json.SyntaxError](err)
	return malformed || errors.Is(err, errDamagedSnapshot)
}

func forgetOldest(stems []string) (err error) {
	times := map[string]time.Time{}
	for _, stem := range stems {
		times[stem] = modified(stem + dormantSuffix)
	}
	slices.SortFunc(stems, func(a, b string) int { return times[b].Compare(times[a]) })
	for i, stem := range stems {
		if i >= maxDormant || time.Since(times[stem]) > maxCallTime {
			err = errors.Join(err, removePending(stem))
		}
	}
	return err
}

// settleBefore records what the calls without a Finish have changed so far. If
// next is not nil, it is a call about to begin.
func (c *Checkpoints) settleBefore(next *pending, deadline time.Time) error {
	calls, failures := c.active()
	for _, p := range calls {
		ending := stillOpen
		switch isAttended := isLocked(p.path()); {
		case isAttended && (next != nil || p.Rewind != nil || time.Since(p.Time) <= briefCall):
			continue
		case isAttended: // a listing or a rewind needs what it has done so far
			ending = alive
		case time.Since(p.Time) > maxWait || p.Rewind != nil:
			ending = over
		case next == nil:
		case !p.Background && scopeOf(next.Paths).coversAll(p.Paths): // whatever it does from now on, next has saved
			ending = over
		case p.Opaque && p.Examined: // a known write pays for the whole tree only once
			continue
		}
		if _, err := c.examine(p, deadline, ending); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", Name(p.Command), err))
		}
	}
	return failures
}

// closeIdleBefore makes dormant the earlier calls of a session that had changed
// nothing when they were examined. The session has just reported the end of a
// call, so it will report theirs if they run. Most likely they were declined,
// and to leave them active would take the user's edits for theirs.
func (c *Checkpoints) closeIdleBefore(ended *pending) error {
	calls, err := c.active()
	for _, p := range calls {
		earlier := p.Session == ended.Session && p.Time.Before(ended.Time)
		isIdle := p.Examined && !p.Behind && !p.Background
		if earlier && isIdle {
			err = errors.Join(err, c.makeDormant(p))
		}
	}
	return err
}

func (c *Checkpoints) makeDormant(p *pending) error {
	if err := os.Rename(p.path(), p.stem+dormantSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.store.addToTally(diskAt(p.stem + treeSuffix))
}

// setAside frees the files of an id that is used again. A call that is still
// active there goes on under a name of its own.
func (c *Checkpoints) setAside(id string) error {
	c.stopAttending(id)
	stem := c.stem(id)
	if modified(stem + treeSuffix).IsZero() {
		return nil
	}
	if !modified(stem + activeSuffix).IsZero() {
		other := c.stem(newToken())
		return errors.Join(os.Rename(stem+treeSuffix, other+treeSuffix), os.Rename(stem+activeSuffix, other+activeSuffix))
	}
	return removePending(stem)
}
