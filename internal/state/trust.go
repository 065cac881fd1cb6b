package settings

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/shellguard/shellguard/internal/atomicfile"
)

// A trustRecord says that the user accepted this content at this path.
type trustRecord struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	SHA256  string `json:"sha256"`
}

const trustVersion = 1

// An UntrustedError is a project file whose content the user has not accepted.
type UntrustedError struct {
	Path    string
	Changed bool
}

func (e *UntrustedError) Error() string {
	state := "is not trusted"
	if e.Changed {
		state = "has changed since it was trusted"
	}
	return fmt.Sprintf("%s %s; the user must read it and run `shellguard trust` in %s", e.Path, state, filepath.Dir(e.Path))
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (p Place) trustFile(path string) (string, error) {
	state, err := p.StateDir()
	return state + "/trust/" + digest([]byte(path)) + ".json", err
}

func (p Place) checkTrust(path string, content []byte) error {
	file, err := p.trustFile(path)
	if err != nil {
		return fmt.Errorf("%s cannot be trusted: %w", path, err)
	}
	var record trustRecord
	stored, err := os.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &UntrustedError{Path: path}
	case err != nil:
		return fmt.Errorf("cannot tell whether %s is trusted: %w", path, err)
	case json.Unmarshal(stored, &record) != nil || record.Version != trustVersion:
		return &UntrustedError{Path: path}
	case record.SHA256 != digest(content):
		return &UntrustedError{Path: path, Changed: true}
	}
	return nil
}

// Trust records that the user accepts content as the project file at path.
func (p Place) Trust(path string, content []byte) error {
	file, err := p.trustFile(path)
	if err != nil {
		return err
	}
	record, err := json.Marshal(trustRecord{trustVersion, path, digest(content)})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(file, append(record, '\n'), 0o600)
}

// Revoke forgets any trust in the project file at path.
func (p Place) Revoke(path string) error {
	file, err := p.trustFile(path)
	if err == nil {
		err = os.Remove(file)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
