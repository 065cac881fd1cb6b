package gate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/pathcheck"
)

// An Output is the file that a result goes to.
type Output struct {
	root  *os.Root // which no write can leave, even if a link changes meanwhile
	name  string   // within root
	path  string
	merge bool
}

// OpenOutput resolves name from dir, which is absolute and free of links. If
// dir is a workspace, the file must lie inside it. Nothing is written yet.
func OpenOutput(dir, name string, workspace, merge bool) (*Output, error) {
	root := dir
	path, err := pathcheck.Resolve(dir, name)
	if workspace {
		path, err = contain(dir, dir, name)
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() || strings.HasSuffix(name, "/") || pathcheck.Within(path, "/dev/fd") {
		return nil, fmt.Errorf("the output %s is not a regular file", name)
	}
	if !workspace {
		for root = filepath.Dir(path); ; root = filepath.Dir(root) {
			if _, err := os.Stat(root); !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
	}
	o := &Output{name: strings.TrimPrefix(path[len(root):], "/"), path: path, merge: merge}
	if o.root, err = os.OpenRoot(root); err != nil {
		return nil, err
	}
	if _, _, err := o.existing(); err != nil { // before a model is paid for an answer
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

// Close releases the output's directory.
func (o *Output) Close() error { return o.root.Close() }

// Write replaces the file with doc, or merges doc into it, in one step.
func (o *Output) Write(doc *Document) (events []Event, err error) {
	if err := o.root.MkdirAll(filepath.Dir(o.name), 0o777); err != nil {
		return nil, err
	}
	dir, err := o.root.Open(filepath.Dir(o.name))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if o.merge { // two merges at once would lose one's agents
		if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
			return nil, fmt.Errorf("cannot lock the directory of %s: %w", o.path, err)
		}
	}
	old, head, err := o.existing()
	if err != nil {
		return nil, err
	}
	if old != nil {
		if events, err = old.merge(doc); err != nil {
			return nil, fmt.Errorf("cannot merge into %s: %w", o.path, err)
		}
		doc = old
	}
	doc.head = strings.TrimSpace(head + "\n" + doc.head)
	content, err := doc.Bytes()
	if err != nil {
		return nil, err
	}
	return events, files.WriteIn(o.root, o.name, content, 0o600)
}

// existing returns the file to merge into: nil if there is none, or if it holds
// only comments, which come back as head.
func (o *Output) existing() (doc *Document, head string, err error) {
	if !o.merge {
		return nil, "", nil
	}
	file, err := o.root.Open(o.name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	content, err := ReadAll(file)
	if err != nil {
		return nil, "", err
	}
	text, err := decodeText(content)
	if err == nil {
		doc, err = parse(text)
	}
	if err == nil {
		err = doc.mergeable()
	}
	switch {
	case errors.Is(err, errEmpty):
		return nil, comments(text), nil
	case err != nil:
		return nil, "", fmt.Errorf("cannot merge into %s: %w\n%s", o.path, err, o.backUp(file))
	case doc.isJob():
		return nil, "", fmt.Errorf("cannot merge into %s: %w", o.path, errJobMerge)
	}
	return doc, "", nil
}

// backUp copies the file, never over an earlier copy, and says how that went.
func (o *Output) backUp(file *os.File) string {
	for stamp := time.Now(); ; stamp = stamp.Add(time.Second) {
		suffix := stamp.Format(".20060102150405.bak")
		backup, err := o.root.OpenFile(o.name+suffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			_, err = io.Copy(backup, io.NewSectionReader(file, 0, 1<<62))
			if err = errors.Join(err, backup.Sync(), backup.Close()); err != nil {
				err = errors.Join(err, o.root.Remove(o.name+suffix))
			}
		}
		if err != nil {
			return fmt.Sprintf("Backup failed; original left untouched at %s. (%v)", o.path, err)
		}
		return "It is left untouched, with a copy at " + o.path + suffix
	}
}
