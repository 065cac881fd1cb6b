// Package audit keeps the log of decisions: one JSON line each, with secrets
// redacted. [Record] appends a line, and [Read] goes through them.
package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/shellguard/shellguard/internal/config"
)

// maxFileBytes is the size at which the log replaces its one predecessor.
const maxFileBytes = 16 << 20

// Path returns where the log is, whether or not it is enabled.
func Path(c *config.Config) (string, error) {
	if c.AuditFile() == "" {
		return "", fmt.Errorf("the [audit] path %q names nothing here", c.Text(config.AuditPath))
	}
	return c.AuditFile(), nil
}

// Record logs a decision, if the log is enabled. After an error the command
// must not start.
//
// One failure is only a warning: the log is in its default place, and this
// process may not write there, as inside a sandbox.
func Record(c *config.Config, e Event) (warning string, err error) {
	if !c.Bool(config.AuditEnabled) {
		return "", nil
	}
	file, err := Path(c)
	if err == nil {
		err = appendEntry(file, newEntry(c, e), maxFileBytes)
	}
	switch {
	case err == nil:
		return "", nil
	case IsOptional(c, err):
		return notLogged + err.Error(), nil
	}
	return "", fmt.Errorf("cannot write the audit log: %w; repair that, or set path or enabled = false in the policy's [audit]", err)
}

// Probe opens the log as Record would, and adds nothing to it.
func Probe(c *config.Config) error {
	name, err := Path(c)
	if err != nil {
		return err
	}
	file, _, err := open(name)
	if err != nil {
		return err
	}
	return file.Close()
}

const notLogged = "this call is not in the audit log: "

// Warning returns what Record would warn of, or "".
func Warning(c *config.Config) string {
	if !c.Bool(config.AuditEnabled) {
		return ""
	}
	if err := Probe(c); err != nil {
		return notLogged + err.Error()
	}
	return ""
}

// IsOptional reports whether a call goes ahead although the log failed with err.
func IsOptional(c *config.Config, err error) bool {
	return c.Text(config.AuditPath) == "" && isForbidden(err)
}

func isForbidden(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// appendEntry makes one write to a file in append mode, which the kernel does
// not interleave with another. So no writer ever waits for a lock.
func appendEntry(path string, entry Line, limit int64) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(entry); err != nil {
		return err
	}
	file, size, err := open(path)
	if err == nil && size > 0 && size+int64(line.Len()) > limit {
		file, err = replaceFull(file)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(line.Bytes())
	return errors.Join(err, file.Close())
}

// replaceFull closes a full log, and returns the one to append to. A sandbox may let this
// process write the log, but not rename it. The log then grows, rather than lose lines.
func replaceFull(full *os.File) (*os.File, error) {
	err := rotate(full)
	if isForbidden(err) || errors.Is(err, syscall.EBUSY) { // a mount point is busy
		err = nil
	}
	if err := errors.Join(err, full.Close()); err != nil {
		return nil, err
	}
	file, _, err := open(full.Name())
	return file, err
}

// Pin makes sure that the log exists, and keeps it from being replaced until release is called.
// It is for a sandbox that outlasts many calls: its right to write is tied to the file, and not to the name.
func Pin(c *config.Config) (release func(), err error) {
	if !c.Bool(config.AuditEnabled) {
		return func() {}, nil
	}
	path, err := Path(c)
	if err != nil {
		return nil, err
	}
	file, err := pin(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return func() { _ = file.Close() }, nil // nothing was written
}

// pin returns the log with a shared lock, which rotate does not get past.
func pin(path string, limit int64) (*os.File, error) {
	const tries = 3 // another writer may rotate it between the open and the lock
	for range tries {
		file, size, err := open(path)
		if err == nil && size > limit {
			file, err = replaceFull(file)
		}
		if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if hasItsName(file) {
			return file, nil
		}
		_ = file.Close() // nothing was written
	}
	return nil, fmt.Errorf("%s keeps being replaced", path)
}

// open returns the log, private and ready to append to, and its size.
func open(path string) (*os.File, int64, error) {
	// Without O_NONBLOCK a FIFO in its place would hang every call.
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE | syscall.O_NOFOLLOW | syscall.O_NONBLOCK | syscall.O_NOCTTY
	file, err := os.OpenFile(path, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			file, err = os.OpenFile(path, flags, 0o600)
		}
	}
	if errors.Is(err, syscall.ELOOP) {
		err = fmt.Errorf("%s is a symbolic link", path)
	}
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file", path)
	case info.Mode().Perm()&0o077 != 0:
		err = file.Chmod(0o600)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// rotate renames a full log, unless it is pinned, or another writer is doing so or has done so.
func rotate(full *os.File) error {
	if errors.Is(syscall.Flock(int(full.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil
	}
	if !hasItsName(full) {
		return nil
	}
	return os.Rename(full.Name(), full.Name()+config.RotatedSuffix)
}

// hasItsName reports whether an open file is still the one that its name leads to.
func hasItsName(file *os.File) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(file.Name())
	return err == nil && os.SameFile(opened, named)
}

// LineOf returns what Record would write.
func LineOf(c *config.Config, e Event) Line { return newEntry(c, e) }
