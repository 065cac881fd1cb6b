package snapshot

import (
	"cmp"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// A worth says how much a saved content would be missed.
type worth int

const (
	// spare is what is only there for a diff, or an old version of a large file that keeps changing.
	spare worth = iota
	// superseded is any other version that calls both made and replaced, or one that is still in the project.
	superseded
	// likelyOutput is an only copy, but probably of what a tool wrote.
	likelyOutput
	// onlyCopy is what was deleted and has not come back, what a call first overwrote, or what a guard reverted.
	onlyCopy
)

func (w worth) isOnlyCopy() bool { return w >= likelyOutput }

// A claim is a record's reason to keep a content.
type claim struct {
	hash  Hash
	worth worth
	path  Name
	by    *storedRecord
	// disk is what keeping it counts for.
	disk int64
}

// A storedRecord is a record's file. Record is nil if that is damaged.
type storedRecord struct {
	*Record
	history, path string
	written       time.Time
}

// isGuardsRollback reports whether the record is of a run that reverted or undid something.
func (r *storedRecord) isGuardsRollback() bool {
	return r.Record != nil && r.Run != nil && (r.Run.Reverted > 0 || r.Run.Via == viaUndo)
}

// cost is higher for what is large and old.
func (c claim) cost(now time.Time) float64 {
	return float64(c.disk) * (max(now.Sub(c.by.written), 0) + time.Second).Seconds()
}

// sortByWorth puts first what is to be kept first.
func sortByWorth(claims []claim) {
	now := time.Now()
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(a.cost(now), b.cost(now)))
	})
}

// An appraisal knows what became of each path in one history.
type appraisal struct {
	changes map[Name]int
	last    map[Name]*Change
	// present are the contents that the last changes left in the project.
	present map[Hash]bool
}

// claimsOf returns the claims of one history's records, which are oldest first.
func claimsOf(records []*storedRecord) (claims []claim) {
	a := appraise(records)
	previous := map[Name]*Change{}
	for _, r := range records {
		add := func(path Name, state *FileState, w worth) {
			if state.is(File) && !state.Unsaved {
				claims = append(claims, claim{hash: state.Hash, worth: w, path: path, by: r})
			}
		}
		for i := range r.Changes {
			change := &r.Changes[i]
			add(change.Path, change.After, spare)
			if r.Interim {
				add(change.Path, change.Before, likelyOutput)
				continue
			}
			add(change.Path, change.Before, a.worthOfBefore(change, previous[change.Path]))
			previous[change.Path] = change
		}
		for _, note := range r.Repositories {
			add(note.GitDir, note.Pack, note.worth())
		}
		if r.Run == nil {
			continue
		}
		for _, change := range r.Run.Changes {
			path := nameOf(string(r.Run.Root + "/" + change.Path))
			add(path, change.Before, superseded)
			if change.Reverted {
				add(path, change.After, onlyCopy)
			} else {
				add(path, change.After, spare)
			}
		}
	}
	return claims
}

// worth is less for what was only staged, which each "git add" of a changed file leaves behind.
func (n repositoryNote) worth() worth {
	if n.Refs == nil {
		return likelyOutput
	}
	return onlyCopy
}

func appraise(records []*storedRecord) appraisal {
	a := appraisal{changes: map[Name]int{}, last: map[Name]*Change{}, present: map[Hash]bool{}}
	for _, r := range records {
		for i, change := range r.Changes {
			if !r.Interim {
				a.changes[change.Path]++
				a.last[change.Path] = &r.Changes[i]
			}
		}
	}
	for _, change := range a.last {
		if change.After.is(File) {
			a.present[change.After.Hash] = true
		}
	}
	return a
}

// worthOfBefore judges what a change replaced. previous is the path's change before it, or nil.
func (a appraisal) worthOfBefore(change, previous *Change) worth {
	const churn = 3
	if !change.Before.is(File) {
		return spare
	}
	isLarge, churns := change.Before.Size > largeSize, a.changes[change.Path] >= churn
	isGone := change == a.last[change.Path] && !change.After.is(File)
	// An uncertain change may be the user's edit, though hardly each of a long run of such.
	wasMadeByCall := previous != nil && sameContent(previous.After, change.Before) && (!previous.Uncertain || churns && change.Uncertain)
	isGits := a.isInLiveGitDir(change.Path)
	wasReplaced := !isGone && (wasMadeByCall || isGits)
	switch {
	case wasReplaced && isLarge && churns:
		return spare
	case wasReplaced, a.present[change.Before.Hash]:
		return superseded
	case isGits, previous != nil && (isLarge || churns && !isGone):
		return likelyOutput
	}
	return onlyCopy
}

// isInLiveGitDir reports whether a path is in a .git that has not been deleted.
func (a appraisal) isInLiveGitDir(path Name) bool {
	dir := gitlayout.EnclosingGitDir(absolute(path))
	if dir == "" {
		return false
	}
	last := a.last[nameOf(dir)]
	return last == nil || last.Before == nil && a.changes[last.Path] == 1 || last.Before.is(Dir) && last.After.is(Dir)
}
