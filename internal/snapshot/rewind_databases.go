package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// leaveWritten refuses to replace or remove the files that a process has open for writing.
func (r *rewinder) leaveWritten(wanted map[Name]Change) {
	for _, c := range inOrder(wanted) {
		if !c.After.is(File) || r.inDatabases.covers(string(c.Path)) {
			continue
		}
		path := absolute(c.Path)
		writes := func(h hold) bool { return h.writes && !h.deleted && h.path == path }
		if process := r.processWith(writes, c.Path); process != "" {
			r.leave(c.Path, InUse)
			r.askToStop(process, c.Path)
			wanted[c.Path] = refusal(c.Path)
		}
	}
}

// processWith describes a process that has a wanted hold, or writes one of the files unseen. It returns "" if there is none.
func (r *rewinder) processWith(wanted func(hold) bool, files ...Name) string {
	holds := r.holds()
	if at := slices.IndexFunc(holds, wanted); at >= 0 {
		return fmt.Sprintf("%s (process %d)", Name(holds[at].program), holds[at].pid)
	}
	if slices.ContainsFunc(files, hasAnyWriter) {
		return "a process that cannot be seen from here"
	}
	return ""
}

func hasAnyWriter(path Name) bool {
	file, err := openFile(absolute(path), os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	busy, _ := hasWriter(int(file.Fd()))
	return busy
}

func (r *rewinder) askToStop(process string, path Name) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf("%s is using %s; stop it, and then try again", process, r.shown(path)))
}

// keepWhole takes a database out of what is wanted, unless all of it can go back and nobody has it open.
// refused are the paths that the plan cannot take back.
func (r *rewinder) keepWhole(db database, wanted map[Name]Change, refused []Name, current *node) {
	members, present := scopeOf(db), filesOf(db, current)
	isMember := func(path Name) bool { return members.covers(string(path)) }
	isMemberLeft := func(left Gap) bool { return isMember(left.Path) }
	var why Reason
	if at := slices.IndexFunc(r.result.Left, isMemberLeft); at >= 0 {
		why = r.result.Left[at].Why
	} else if slices.ContainsFunc(refused, isMember) {
		why = ChangedSince
	} else if !slices.ContainsFunc(slices.Collect(maps.Keys(wanted)), isMember) {
		return
	}
	for _, call := range r.calls {
		if slices.ContainsFunc(call.Lost, isMember) {
			why = NotSaved
		}
	}
	why = cmp.Or(why, r.removeStrays(db, present, wanted, current))
	uses := func(h hold) bool { return isMember(nameOf(h.path)) && !h.isShellsFolder() }
	if process := r.processWith(uses, present...); process != "" {
		r.askToStop(process, db[0])
		if why != Uncertain { // a plain rewind would leave that anyway, so it need not be run again
			why = InUse
		}
	}
	if why == "" {
		return
	}
	maps.DeleteFunc(wanted, func(path Name, _ Change) bool { return isMember(path) })
	r.result.Left = slices.DeleteFunc(r.result.Left, isMemberLeft)
	r.leave(db[0], why)
	r.result.Notes = append(r.result.Notes, fmt.Sprintf("%s is a database, which goes back whole or not at all", r.shown(db[0])))
}

// filesOf returns the regular files that a database has in a tree.
func filesOf(paths []Name, tree *node) (files []Name) {
	for _, path := range paths {
		n := tree.find(string(path))
		if n.entry().is(File) {
			files = append(files, path)
		}
		for _, member := range n.members() {
			files = append(files, filesOf([]Name{Name(join(string(path), member.name))}, tree)...)
		}
	}
	return files
}

// removeStrays deals with the files of a database that the calls did not change, but something else
// has since. Force removes them if the trails have all of the database. Otherwise it returns why they stay.
func (r *rewinder) removeStrays(db database, present []Name, wanted map[Name]Change, current *node) Reason {
	hasAll := slices.ContainsFunc(r.trails[db[0]], func(c Change) bool { return !c.Before.is(Dir) || !c.After.is(Dir) })
	for _, path := range present {
		now := current.find(string(path)).entry()
		switch {
		case r.trails[path] != nil || !r.isWrittenSince(path, now):
		case !hasAll || now.Unsaved:
			r.result.Notes = append(r.result.Notes, fmt.Sprintf("%s has been written since, and there is no copy of it from before the call", r.shown(path)))
			return NotSaved
		case !r.request.Force:
			return ChangedSince
		default:
			wanted[path] = newChange(string(path), nil, now)
		}
	}
	return ""
}

// isWrittenSince reports whether a file that is in no trail was written after the first of the calls began.
// A write during one of them changed nothing, unless another record has it.
func (r *rewinder) isWrittenSince(path Name, now *FileState) (written bool) {
	isRecorded := func(other *Record) bool {
		return slices.ContainsFunc(other.Changes, func(c Change) bool { return c.Path == path && c.After != nil && c.After.Modified == now.Modified })
	}
	for _, call := range r.calls {
		if now.Modified <= call.Time.UnixNano() {
			continue
		}
		if now.Modified < modified(callPath(r.dir, call.Number)).UnixNano() {
			return slices.ContainsFunc(r.past.records, isRecorded)
		}
		written = true
	}
	return written
}
