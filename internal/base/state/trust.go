package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// Trust is what the user has accepted as one project file. It belongs to the
// repository: the file at the same place in every worktree shares it.
type Trust struct {
	digests []string
	// Latest is the accepted content that was last in use at this very path, or
	// else that was accepted last. A version 1 record lacks it.
	Latest []byte
	// noted says that Latest is from this path's own note.
	noted bool
}

// Exists reports whether any content was ever accepted.
func (t Trust) Exists() bool { return len(t.digests) > 0 }

// Accepts reports whether content is one that was accepted.
func (t Trust) Accepts(content []byte) bool { return slices.Contains(t.digests, Digest(content)) }

const trustVersion = 2

type trustRecord struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	SHA256  string `json:"sha256"` // of the latest content
	// Since version 2.
	Earlier []string `json:"earlier,omitempty"`
	Content []byte   `json:"content,omitempty"`
}

// TrustDir returns the directory of the trust records.
func (p Place) TrustDir() string { return p.StateDir() + "/trust" }

func (p Place) trustFile(path string) string {
	return p.TrustDir() + "/" + Digest([]byte(path)) + ".json"
}

// recordedAs returns the paths that a project file's records may be under.
// Version 1 knew nothing of worktrees, and used the file's own.
func recordedAs(path string) []string {
	return slices.Compact([]string{gitlayout.InMainWorktree(path), path})
}

// TrustIn returns what was accepted as the project file at path, which need not exist.
func (p Place) TrustIn(path string) (trust Trust, err error) {
	var note trustRecord
	if stored, err := os.ReadFile(p.noteFile(path)); err == nil {
		_ = json.Unmarshal(stored, &note) // a damaged note says nothing
	}
	names := recordedAs(path)
	if note.Path != "" && !slices.Contains(names, note.Path) { // a worktree that has lost its .git
		names = append(names, note.Path)
	}
	for _, name := range names {
		stored, err := os.ReadFile(p.trustFile(name))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err != nil {
			return Trust{}, fmt.Errorf("cannot tell whether %s is trusted: %w", path, err)
		}
		var record trustRecord
		if json.Unmarshal(stored, &record) != nil || record.Version < 1 || record.Version > trustVersion {
			continue // it accepts nothing
		}
		trust.digests = append(append(trust.digests, record.Earlier...), record.SHA256)
		if trust.Latest == nil && Digest(record.Content) == record.SHA256 {
			trust.Latest = record.Content
		}
	}
	if note.Content != nil && trust.Accepts(note.Content) {
		trust.Latest, trust.noted = note.Content, true
	}
	return trust, nil
}

func (p Place) noteFile(path string) string {
	return p.TrustDir() + "/in-use/" + Digest([]byte(path)) + ".json"
}

// NoteInUse remembers which accepted content the file at path has, so that a
// later change is held to this branch's policy, and not to another's. Where it
// cannot be written, as in a sandbox, the content that was accepted last stands in.
func (p Place) NoteInUse(path string, trust Trust, content []byte) {
	main := gitlayout.InMainWorktree(path)
	if bytes.Equal(trust.Latest, content) && (trust.noted || main == path) {
		return
	}
	_ = writeRecord(p.noteFile(path), trustRecord{Version: trustVersion, Path: main, SHA256: Digest(content), Content: content})
}

// Accept records that the user accepts content as the project file at path,
// beside the contents that they accepted before.
func (p Place) Accept(path string, content []byte) error {
	before, err := p.TrustIn(path)
	if err != nil {
		return err
	}
	record := trustRecord{Version: trustVersion, Path: gitlayout.InMainWorktree(path), SHA256: Digest(content), Content: content}
	slices.Sort(before.digests)
	record.Earlier = slices.DeleteFunc(slices.Compact(before.digests), func(digest string) bool { return digest == record.SHA256 })
	return errors.Join(writeRecord(p.trustFile(record.Path), record), removeRecord(p.noteFile(path)))
}

// Revoke forgets every content that was accepted as the project file at path.
func (p Place) Revoke(path string) error {
	err := removeRecord(p.noteFile(path))
	for _, name := range recordedAs(path) {
		err = errors.Join(err, removeRecord(p.trustFile(name)))
	}
	return err
}
