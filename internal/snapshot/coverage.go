package snapshot

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/pathcheck"
)

// A Checkpoint says what [Checkpoints.Begin] has saved. The zero value holds nothing.
type Checkpoint struct {
	// Complete says that it holds all that the call may write, but for what is ignored.
	Complete bool `json:"complete"`
	// Why says why it is not complete.
	Why Reason `json:"why,omitempty"`
	// Gaps are the paths that it does not hold, each with all beneath it.
	Gaps []Gap `json:"gaps,omitempty"`

	// only is what was looked at. It is nil if nothing was.
	only scope
}

// A Gap is a path that is not held.
type Gap struct {
	Path Name   `json:"path"`
	Why  Reason `json:"why"`
}

// A Reason says why a path was not saved, or not rewound.
type Reason string

// Why a path was not saved.
const (
	// Ignored is for what is on the ignore list or can be rebuilt, and has nothing in it that git tracks.
	Ignored Reason = "ignored"
	// TooLarge is for what does not fit in half of MaxSize, or cannot be copied within a deadline.
	TooLarge Reason = "too-large"
	// Linked is for a file that is too large to copy, and that a hard link keeps from being deleted but not from being overwritten.
	Linked Reason = "kept-only-from-deletion"
	// Mount is for another file system inside the project.
	Mount Reason = "mount"
	// Unfinished is for what was not reached by the deadline. Later calls go on from there.
	Unfinished Reason = "unfinished"
	DiskFull   Reason = "disk-full"
	Unreadable Reason = "unreadable"
	// Outside is for what is not among the call's paths.
	Outside Reason = "outside"
	// Failed is for any other fault of the store.
	Failed Reason = "failed"
)

// Why a path was not rewound.
const (
	// ChangedSince is for what has been changed by something other than a recorded call.
	ChangedSince Reason = "changed-since"
	// NotSaved is for what has no copy, of either what it was or what it is now.
	NotSaved Reason = "not-saved"
	// Uncertain is for what changed while a call ran, perhaps by the user's hand.
	Uncertain Reason = "uncertain"
	// OtherWorktree is for another worktree's branch, HEAD or index.
	OtherWorktree Reason = "other-worktree"
	// ObjectsMissing is for a repository whose old references would point to objects that are gone.
	ObjectsMissing Reason = "objects-missing"
	// InUse is for what a process has open.
	InUse Reason = "in-use"
)

// ConcernsStore reports whether a reason is about the checkpoint as a whole, rather than one path.
func (r Reason) ConcernsStore() bool { return r == Unfinished || r == DiskFull || r == Failed }

func reasonFor(err error) Reason {
	switch {
	case errors.Is(err, errTimeUp):
		return Unfinished
	case errors.Is(err, errLinked):
		return Linked
	case errors.Is(err, errTooLarge):
		return TooLarge
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT):
		return DiskFull
	case errors.Is(err, errStore):
		return Failed
	}
	return Unreadable
}

func newCheckpoint(only scope, gaps []Gap) Checkpoint {
	point := Checkpoint{Gaps: sortedGaps(gaps), only: only}
	// The reasons that concern the whole store come first.
	for _, why := range []Reason{DiskFull, Failed, Unfinished, TooLarge, Linked, Mount, Unreadable, Outside} {
		if slices.ContainsFunc(gaps, func(gap Gap) bool { return gap.Why == why }) {
			point.Why = why
			return point
		}
	}
	point.Complete = true
	return point
}

func sortedGaps(gaps []Gap) []Gap {
	slices.SortFunc(gaps, func(a, b Gap) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Why, b.Why)) })
	return slices.Compact(gaps)
}

// Missing returns what could not be brought back if an absolute, resolved path
// were destroyed with all beneath it.
func (p Checkpoint) Missing(path string) (gaps []Gap) {
	path = filepath.Clean(path)
	if p.only == nil {
		return []Gap{{Name(path), cmp.Or(p.Why, Failed)}}
	}
	isScratch := slices.Contains(p.Gaps, Gap{Name(path), Ignored})
	if !isScratch && !p.only.covers(string(nameOf(path))) {
		return []Gap{{Name(path), Outside}}
	}
	for _, gap := range p.Gaps {
		if pathcheck.Within(path, string(gap.Path)) || pathcheck.Within(string(gap.Path), path) {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// Holds reports whether nothing of a path is missing but what is ignored, and so can be rebuilt.
func (p Checkpoint) Holds(path string) bool {
	return !slices.ContainsFunc(p.Missing(path), func(gap Gap) bool { return gap.Why != Ignored })
}
