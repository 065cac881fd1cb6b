// Package trust records which contents of a project file the user has accepted.
package trust

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// Accepted is what the user has accepted as one project file. It belongs to the
// repository: the file at the same place in every worktree shares it.
type Accepted struct {
	digests []string
	// Latest is the accepted content that was last in use at this very path, or
	// else that was accepted last. A version 1 record lacks it.
	Latest []byte
	// noted says that Latest is from this path's own note.
	noted bool
}

// Exists reports whether any content was ever accepted.
func (t Accepted) Exists() bool { return len(t.digests) > 0 }

// Accepts reports whether content is one that was accepted.
func (t Accepted) Accepts(content []byte) bool {
	return slices.Contains(t.digests, files.Digest(content))
}

const version = 2

type record struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	SHA256  string `json:"sha256"` // of the latest content
	// Since version 2.
	Earlier []string `json:"earlier,omitempty"`
	Content []byte   `json:"content,omitempty"`
}

func recordFile(place dirs.Place, path string) string {
	return place.TrustDir() + "/" + files.Digest([]byte(path)) + ".json"
}

// recordedAs returns the paths that a project file's records may be under.
// Version 1 knew nothing of worktrees, and used the file's own.
func recordedAs(path string) []string {
	return slices.Compact([]string{gitlayout.InMainWorktree(path), path})
}

// In returns what was accepted as the project file at path, which need not exist.
func In(place dirs.Place, path string) (accepted Accepted, err error) {
	var note record
	if stored, err := os.ReadFile(noteFile(place, path)); err == nil {
		_ = json.Unmarshal(stored, &note) // a damaged note says nothing
	}
	names := recordedAs(path)
	if note.Path != "" && !slices.Contains(names, note.Path) { // a worktree that has lost its .git
		names = append(names, note.Path)
	}
	for _, name := range names {
		stored, err := os.ReadFile(recordFile(place, name))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err != nil {
			return Accepted{}, fmt.Errorf("cannot tell whether %s is trusted: %w", path, err)
		}
		var r record
		if json.Unmarshal(stored, &r) != nil || r.Version < 1 || r.Version > version {
			continue // it accepts nothing
		}
		accepted.digests = append(append(accepted.digests, r.Earlier...), r.SHA256)
		if accepted.Latest == nil && files.Digest(r.Content) == r.SHA256 {
			accepted.Latest = r.Content
		}
	}
	if note.Content != nil && accepted.Accepts(note.Content) {
		accepted.Latest, accepted.noted = note.Content, true
	}
	return accepted, nil
}

func noteFile(place dirs.Place, path string) string {
	return place.TrustDir() + "/in-use/" + files.Digest([]byte(path)) + ".json"
}

// NoteInUse remembers which accepted content the file at path has, so that a
// later change is held to this branch's policy, and not to another's. Where it
// cannot be written, as in a sandbox, the content that was accepted last stands in.
func NoteInUse(place dirs.Place, path string, accepted Accepted, content []byte) {
	main := gitlayout.InMainWorktree(path)
	if bytes.Equal(accepted.Latest, content) && (accepted.noted || main == path) {
		return
	}
	_ = files.WriteRecord(noteFile(place, path), record{Version: version, Path: main, SHA256: files.Digest(content), Content: content})
}

// Accept records that the user accepts content as the project file at path,
// beside the contents that they accepted before.
func Accept(place dirs.Place, path string, content []byte) error {
	before, err := In(place, path)
	if err != nil {
		return err
	}
	r := record{Version: version, Path: gitlayout.InMainWorktree(path), SHA256: files.Digest(content), Content: content}
	slices.Sort(before.digests)
	r.Earlier = slices.DeleteFunc(slices.Compact(before.digests), func(digest string) bool { return digest == r.SHA256 })
	return errors.Join(files.WriteRecord(recordFile(place, r.Path), r), files.RemoveRecord(noteFile(place, path)))
}

// Revoke forgets every content that was accepted as the project file at path.
func Revoke(place dirs.Place, path string) error {
	err := files.RemoveRecord(noteFile(place, path))
	for _, name := range recordedAs(path) {
		err = errors.Join(err, files.RemoveRecord(recordFile(place, name)))
	}
	return err
}
