package state

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/shellguard/shellguard/internal/base/atomicfile"
)

// Digest returns the SHA-256 of content, in hexadecimal.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func writeRecord(file string, record any) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(file, append(text, '\n'), 0o600)
}

func removeRecord(file string) error {
	if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// sweep deletes the records in dir that have outlived their use. It is only
// housekeeping: whoever reads a record checks its age too.
func sweep(dir string, lifetime time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.Remove(dir + "/" + entry.Name())
		}
	}
}

// FirstTime reports whether this is the first call with these words today, so
// that a notice need not be repeated. In doubt it reports true.
func (p Place) FirstTime(words string) bool {
	dir := p.StateDir() + "/notices"
	sweep(dir, 24*time.Hour)
	if os.MkdirAll(dir, 0o700) != nil {
		return true
	}
	marker, err := os.OpenFile(dir+"/"+Digest([]byte(words)), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		_ = marker.Close() // it stays empty
	}
	return !errors.Is(err, fs.ErrExist)
}
