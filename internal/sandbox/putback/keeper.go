package putback

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
)

// A keeper is the directory for what is taken away. All calls share it.
type keeper string

func keeperIn(stateDir string) keeper { return keeper(stateDir + "/displaced") }

func versionName(file string, s snapshot) string {
	return files.Digest(fmt.Append(nil, file, s.entries))[:16]
}

// save stores a version that is about to be replaced, and returns where.
func (k keeper) save(file string, now snapshot) (kept string, err error) {
	if len(now.entries) == 0 {
		return "", nil
	}
	kept = filepath.Join(string(k), versionName(file, now), filepath.Base(file))
	if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
		return "", err
	}
	dir, err := os.OpenRoot(filepath.Dir(kept))
	if err != nil {
		return "", err
	}
	return kept, errors.Join(now.write(dir, filepath.Base(kept)), dir.Close())
}

// moveAside gives a file that cannot be copied another name, and returns that.
func moveAside(file string) (kept string, err error) {
	dir, err := openWithoutLinks(filepath.Dir(file), func(*os.Root, string) {})
	if err != nil {
		return "", err
	}
	kept = fmt.Sprint(file, ".displaced-", time.Now().UnixNano())
	return kept, errors.Join(dir.Rename(filepath.Base(file), filepath.Base(kept)), dir.Close())
}

// A correction is the version that has replaced a rejected one.
type correction struct {
	Entries map[string]entry
	Parent  string
	Partial bool
	At      time.Time
}

// reject records what replaces a version, for the calls that have taken that as their baseline meanwhile.
func (k keeper) reject(file string, rejected, good snapshot) error {
	var record bytes.Buffer
	if err := gob.NewEncoder(&record).Encode(correction{good.entries, good.parent, good.partial, time.Now()}); err != nil {
		return err
	}
	return k.write("rejected", versionName(file, rejected), record.Bytes())
}

// corrected returns a baseline, or its replacement if another call has rejected it since it was taken.
func (k keeper) corrected(file string, baseline snapshot) snapshot {
	const timeToRestore = time.Second // the record is written first
	var c correction
	record, _ := os.ReadFile(string(k) + "/rejected/" + versionName(file, baseline)) // most have none
	if gob.NewDecoder(bytes.NewReader(record)).Decode(&c) != nil || c.At.Add(timeToRestore).Before(baseline.taken) {
		return baseline
	}
	return snapshot{entries: c.Entries, parent: c.Parent, partial: c.Partial, taken: time.Now()}
}

func (k keeper) write(folder, name string, content []byte) error {
	dir := string(k) + "/" + folder
	files.Sweep(dir, 7*24*time.Hour)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return files.Write(dir+"/"+name, content, 0o600)
}

// Untold returns, once, the notes that the user has not been shown.
func Untold(stateDir string) (notes []string) {
	dir := string(keeperIn(stateDir)) + "/untold/"
	entries, _ := os.ReadDir(dir) // it is absent until there is a note
	for _, e := range entries {
		isWhole := !strings.Contains(e.Name(), ".")
		if note := files.ReadStart(dir+e.Name(), 4096); isWhole && os.Remove(dir+e.Name()) == nil {
			notes = append(notes, note)
		}
	}
	return notes
}
