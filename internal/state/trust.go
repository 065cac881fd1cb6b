package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/shellguard/shellguard/internal/gitlayout"
)

// Trust is what the user has accepted as one project file. It belongs to the
// repository: the file at the same place in every worktree shares it.
type Trust struct {
	digests []string
	// Latest is the content that was accepted last. A version 1 record lacks it.
	Latest []byte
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
	for _, name := range recordedAs(path) {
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
	return trust, nil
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
	return writeRecord(p.trustFile(record.Path), record)
}

// Revoke forgets every content that was accepted as the project file at path.
func (p Place) Revoke(path string) (err error) {
	for _, name := range recordedAs(path) {
		err = errors.Join(err, removeRecord(p.trustFile(name)))
	}
	return err
}
