package snapshot

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// Summary returns the lines that tell a user, or an agent, what the guard did.
func (r *Run) Summary() (lines []string) {
	root, reverts := shellquote.Word(string(r.Root)), Collapse(filter(r.Changes, isReverted), Change.String)
	for _, line := range reverts {
		lines = append(lines, "reverted "+line)
	}
	if len(reverts) < r.Reverted {
		lines = append(lines, fmt.Sprintf("to list them all: shellguard diff --root %s --run %d", root, r.ID))
	}
	if slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Reverted && c.After != nil }) {
		lines = append(lines, fmt.Sprintf("to get back what was removed or overwritten: shellguard recover --root %s --run %d --to NEW_DIR", root, r.ID))
	}
	// Half of a move or a stash may have been reverted, and the other half kept.
	if r.Reverted > 0 && slices.ContainsFunc(r.Changes, func(c Change) bool { return !c.Reverted && c.Before != nil && !sameContent(c.Before, c.After) }) {
		lines = append(lines, fmt.Sprintf("permitted edits and deletions were kept; to take them back too: shellguard undo --root %s --run %d", root, r.ID))
	}
	lines = slices.Concat(lines, r.Notes, r.Errors)
	if len(r.Errors) > 0 {
		lines = append(lines, "the rollback is not complete; `shellguard recover` tries again", abandonHint)
	}
	return lines
}

// Summary says on one line, which is safe to show, what a listed call changed.
func (r *Record) Summary() string {
	var files, lost []string
	for _, change := range OutsideGit(r.Changes) {
		files = append(files, change.withDoubt())
	}
	for _, path := range r.Lost {
		lost = append(lost, path.String()+" (deleted or changed, and not saved)")
	}
	parts := FirstFew(r.Git)
	if paths := slices.Concat(FirstFew(files), FirstFew(lost)); len(paths) > 0 {
		parts = append(parts, strings.Join(paths, ", "))
	}
	return cmp.Or(strings.Join(parts, "; "), "changed only git's own records")
}

// FirstFew names the things that a summary has room for, and counts the rest.
func FirstFew[T any](things []T) (texts []string) {
	const few = 3
	for _, thing := range things[:min(len(things), few)] {
		texts = append(texts, fmt.Sprint(thing))
	}
	if len(things) > few {
		texts = append(texts, fmt.Sprintf("and %d more", len(things)-few))
	}
	return texts
}

// withDoubt is String, and says so if the change is uncertain.
func (c Change) withDoubt() string {
	if c.Uncertain {
		return strings.TrimSuffix(c.String(), ")") + ", uncertain)"
	}
	return c.String()
}

// Line describes a change with what became of it.
func (c Change) Line() string {
	if c.Reverted {
		return "reverted " + c.String()
	}
	return "kept     " + c.String()
}

// maxDiffBytes is the size of the largest file that is compared line by line.
const maxDiffBytes = 1 << 20

// A Diff is changes to show.
type Diff struct {
	// root is what the paths are relative to.
	root     string
	git      []string
	changes  []Change
	describe func(Change) string
	objects  *objects
}

// Diff returns that of a record or a rewind, which has the changes in a .git in words.
func (c *Checkpoints) Diff(git []string, changes []Change) Diff {
	return Diff{root: c.root, git: git, changes: OutsideGit(changes), describe: Change.withDoubt, objects: c.store.objects()}
}

// Diff returns that of a run. What it kept in a .git is in words.
func (s *Store) Diff(r *Run) Diff {
	shown := filter(r.Changes, func(c Change) bool { return c.Reverted || !isInGit(c) })
	git := s.objects().gitWords(r.keptChanges(), nil, string(r.Root))
	return Diff{root: string(r.Root), git: git, changes: shown, describe: Change.Line, objects: s.objects()}
}

// A Censor returns what may be shown of one file's diff, or why nothing may. The path is absolute.
type Censor func(path string, lines []byte) ([]byte, error)

// Write writes a line for each change, and under it a unified diff where the file is text. censor may be nil.
func (d Diff) Write(w io.Writer, censor Censor) error {
	_, err := io.WriteString(w, asLines(d.git))
	for _, c := range d.changes {
		lines, why := textDiff(d.objects, c)
		if len(lines) > 0 && censor != nil {
			lines, why = censor(filepath.Join(d.root, string(c.Path)), lines)
		}
		if why != nil {
			lines = fmt.Appendf(nil, "  no diff: %v\n", why)
		}
		if err == nil {
			_, err = fmt.Fprintf(w, "%s\n%s", d.describe(c), lines)
		}
	}
	return err
}

func textDiff(objects *objects, c Change) ([]byte, error) {
	if sameContent(c.Before, c.After) {
		return nil, nil
	}
	names, texts := [2]string{"/dev/null", "/dev/null"}, [2][]byte{}
	for i, entry := range []*FileState{c.Before, c.After} {
		switch {
		case !entry.is(File):
			continue
		case entry.Unsaved:
			return nil, errors.New("it could not be saved")
		case entry.Size > maxDiffBytes:
			return nil, errors.New("it is larger than 1 MiB")
		}
		text, err := objects.read(entry)
		if err != nil {
			return nil, err
		}
		if bytes.IndexByte(text, 0) >= 0 {
			return nil, errors.New("it is not text")
		}
		names[i], texts[i] = (Name([]string{"a/", "b/"}[i]) + c.Path).String(), text
	}
	// The first line only repeats the names.
	_, lines, _ := bytes.Cut(diff.Diff(names[0], texts[0], names[1], texts[1]), []byte("\n"))
	return lines, nil
}
