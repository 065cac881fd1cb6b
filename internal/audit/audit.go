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
		err = appendEntry(file, newEntry(c.Place, e), maxFileBytes)
	}
	switch {
	case err == nil:
		return "", nil
	case IsOptional(c, err):
		return "this call is not in the audit log: " + err.Error(), nil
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

// IsOptional reports whether a call goes ahead although the log failed with err.
func IsOptional(c *config.Config, err error) bool {
	return c.Text(config.AuditPath) == "" && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS))
}

// appendEntry makes one write to a file in append mode, which the kernel does
// not interleave with another. So no writer ever waits for a lock.
func appendEntry(path string, entry Entry, limit int64) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(entry); err != nil {
		return err
	}
	file, size, err := open(path)
	if err == nil && size > 0 && size+int64(line.Len()) > limit {
		if err = errors.Join(rotate(file), file.Close()); err == nil {
			file, _, err = open(path)
		}
	}
	if err != nil {
		return err
	}
	_, err = file.Write(line.Bytes())
	return errors.Join(err, file.Close())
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

// rotate renames a full log, unless another writer is doing so or has done so.
func rotate(full *os.File) error {
	if errors.Is(syscall.Flock(int(full.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil
	}
	opened, err := full.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Lstat(full.Name()); err != nil || !os.SameFile(opened, named) {
		return nil
	}
	return os.Rename(full.Name(), full.Name()+config.RotatedSuffix)
}
