package snapshot

import (
	"errors"
	"os"
	"os/exec"
	"path"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// maxMergeBytes is the size of the largest file that is merged line by line.
const maxMergeBytes = 64 << 20

// merge returns what is there now, without the change from before to after. It is not ok if the two conflict.
func (r *rewinder) merge(o *objects, before, after, now *FileState) (merged *FileState, ok bool) {
	if now == nil || !before.is(now.Kind) || !after.is(now.Kind) || now.Unsaved {
		return nil, false
	}
	if before.ACL != after.ACL || before.UID != after.UID || before.GID != after.GID {
		return nil, false
	}
	content := now
	switch {
	case sameContent(before, after), sameContent(before, now):
	case sameContent(after, now):
		content = before
	case now.Kind != File, max(before.Size, after.Size, now.Size) > maxMergeBytes:
		return nil, false
	default:
		if content, ok = r.byGit(o, now, func(g *gitObjects) error { return g.mergeLines(before, after) }); !ok {
			return nil, false
		}
	}
	merged = new(*content)
	merged.UID, merged.GID, merged.ACL, merged.Xattrs = now.UID, now.GID, now.ACL, now.Xattrs
	changedBits := before.Mode ^ after.Mode
	merged.Mode = now.Mode&^changedBits | before.Mode&changedBits
	return merged, true
}

// mergeInGit is merge for a file in a git directory.
func (r *rewinder) mergeInGit(o *objects, c Change, current *node) (merged *FileState, ok bool) {
	file := string(c.Path)
	now := current.find(file).entry()
	own, isHeadsLog := strings.CutSuffix(file, "/logs/HEAD")
	switch {
	case isBookkeeping(c.Path):
		return now, true
	case isHeadsLog: // after a checkout, only this shows that work has gone on there
		return now, r.trails[Name(own+"/HEAD")] == nil
	case path.Base(file) == "config" && isRepository(parentOf(file), current):
		return r.merge(o, c.Before, c.After, now)
	case isIndex(file, current) && now != nil && !o.sameIndex(now, c.After):
		return r.mergeIndex(o, c, now)
	}
	return nil, false
}

// mergeIndex merges entry by entry.
func (r *rewinder) mergeIndex(o *objects, c Change, now *FileState) (merged *FileState, ok bool) {
	var versions [3]map[string]string
	for i, index := range []*FileState{c.Before, c.After, now} {
		if versions[i], ok = o.indexEntries(index); !ok {
			return nil, false
		}
	}
	before, after, present := versions[0], versions[1], versions[2]
	var updates strings.Builder
	for _, file := range differingKeys(before, after) {
		if present[file] != before[file] && present[file] != after[file] {
			return nil, false
		}
		if _, entry, isStaged := strings.Cut(present[file], " "); isStaged {
			updates.WriteString("0 " + entry) // that mode removes it
		}
		updates.WriteString(before[file])
	}
	return r.byGit(o, now, func(g *gitObjects) error {
		g.gitDir = gitlayout.ObjectsOwner(absolute(c.Path))
		if err := g.makeStandIn(); err != nil {
			return err
		}
		return g.run(strings.NewReader(updates.String()), nil, "update-index", "-z", "--index-info")
	})
}

// workFile is the copy that byGit has git rewrite. Its name makes it the stand-in's index too.
const workFile = "index"

// byGit has git rewrite a copy of a file, and saves the result. It is not ok on a conflict, and says why for any other failure.
func (r *rewinder) byGit(o *objects, file *FileState, rewrite func(*gitObjects) error) (result *FileState, ok bool) {
	err := r.withGit(o, func(g *gitObjects) error {
		if err := g.putInStandIn(workFile, file); err != nil {
			return err
		}
		if err := rewrite(g); err != nil {
			return err
		}
		text, err := os.ReadFile(g.standIn + "/" + workFile)
		if err == nil {
			result, err = o.saveText(string(text), file)
		}
		return err
	})
	if _, isConflict := errors.AsType[*exec.ExitError](err); err != nil && !isConflict {
		r.result.Notes = append(r.result.Notes, "cannot merge: "+err.Error())
	}
	return result, err == nil
}

// mergeLines takes a change out of the workFile. Git fails on a conflict, and on a binary file.
func (g *gitObjects) mergeLines(before, after *FileState) error {
	if err := errors.Join(g.putInStandIn("before", before), g.putInStandIn("after", after)); err != nil {
		return err
	}
	return g.run(nil, nil, "merge-file", "-q", workFile, "after", "before")
}
