package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/pathcheck"
)

// formatVersion is in the store's path, and in each journal, run and report.
const formatVersion = 1

// A Store keeps the snapshots, journals and runs of all of one user's folders.
// Its layout is:
//
//	objects.2/ab/cd...               contents by SHA-256, verified when restored
//	checkpoints.2/KEY/calls/N.jsonl  a record: a line for the call or run, and one for each change
//	checkpoints.2/KEY/tree           a worktree's latest scan: a header line, the entries in tree order, a CRC-32
//	checkpoints.2/KEY/pending        each open call's description, and the snapshot from before it
//	folders/KEY/snapshot.N           a guarded folder's latest snapshot at nesting depth N
//	folders/KEY/runs/N.jsonl         an unfinished run's report, and then a link to its record
//	open                             reverted files that a process had open, until 30 days after its last write
//	journals, parents, copies, locks unfinished runs, write bits to give back, unfinished copies, lock files
//
// What earlier releases left in objects, checkpoints.1 and folders is moved into it.
type Store struct {
	// StateDir is shellguard's state directory. It is made when first needed.
	StateDir string
	// Enclosing is the value of [Variable] in this process.
	Enclosing string
	// Notify, if set, gets lines for the user while work goes on.
	Notify func(line string)
	// Progress, if set, gets the count of files during a long scan, and then -1.
	Progress func(files int64)
}

func (s *Store) path(names ...string) string {
	return filepath.Join(append([]string{s.StateDir, "workspace", "v" + strconv.Itoa(formatVersion)}, names...)...)
}

// Earlier releases sweep the first directory by the records that they know, so today's objects lie apart.
const (
	firstObjectsDir = "objects"
	objectsDir      = "objects.2"
)

func (s *Store) objects() *objects {
	return &objects{dir: s.path(objectsDir), firstDir: s.path(firstObjectsDir)}
}

func (s *Store) notify(format string, args ...any) {
	if s.Notify != nil {
		s.Notify(fmt.Sprintf(format, args...))
	}
}

// prepare makes the store's directories. Only their owner may enter, since
// snapshots hold copies of private files.
func (s *Store) prepare() (err error) {
	for _, name := range []string{objectsDir, "folders", "journals", "locks", "parents"} {
		if err == nil {
			err = os.MkdirAll(s.path(name), 0o700)
		}
	}
	if err == nil {
		err = os.Chmod(filepath.Dir(s.path()), 0o700)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errStore, err)
	}
	return nil
}

// keyOf names the store's files about a directory.
func keyOf(dir string) string {
	hash := sha256.Sum256([]byte(foldCase(dir)))
	return hex.EncodeToString(hash[:16])
}

func (s *Store) folder(root string) string { return s.path("folders", keyOf(root)) }

// prepareFolder also dates the folder's last use, which pruning goes by.
func (s *Store) prepareFolder(root string) error {
	if err := os.MkdirAll(s.folder(root)+"/runs", 0o700); err != nil {
		return err
	}
	label := s.folder(root) + "/root"
	if unix.Utimes(label, nil) == nil {
		return nil
	}
	return files.Write(label, []byte(root), 0o600)
}

// Knows reports whether dir has been guarded.
func (s *Store) Knows(dir string) bool {
	_, err := os.Lstat(s.folder(dir))
	return err == nil
}

// Find returns the nearest directory at or above dir that has been guarded, or else dir.
func (s *Store) Find(dir string) string {
	for above := dir; ; above = filepath.Dir(above) {
		if s.Knows(above) {
			return above
		}
		if above == "/" {
			return dir
		}
	}
}

// checkRoot resolves a directory that is to be guarded or copied.
func (s *Store) checkRoot(name string) (string, error) {
	root, err := pathcheck.Resolve("/", name)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(root); {
	case err != nil:
		return "", fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	case !info.IsDir():
		return "", fmt.Errorf("%s is not a directory", name)
	case root == "/":
		return "", errors.New("the whole file system cannot be a workspace; name a folder")
	}
	if state, err := pathcheck.Resolve("/", s.StateDir); err == nil && pathcheck.Within(root, state) {
		return "", fmt.Errorf("%s is in shellguard's own state directory", name)
	}
	return root, nil
}

// ownPaths returns those of the state directory and our other files that lie in root, relative to it.
func (s *Store) ownPaths(root string, others []string) (paths []string) {
	for _, name := range append([]string{s.StateDir}, others...) {
		resolved, err := pathcheck.Resolve("/", name)
		if err != nil || name == "" {
			continue
		}
		if path, inside := relative(root, resolved); inside {
			paths = append(paths, path)
		}
	}
	return paths
}

func loadSnapshot(path string) (snapshot, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return snapshot{}, err
	}
	return decodeSnapshot(data)
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return files.Write(path, append(data, '\n'), 0o600)
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// namesIn lists a directory of the store, which may not exist yet.
func namesIn(path string) ([]string, error) {
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}
