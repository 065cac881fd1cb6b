// Package pathcheck resolves a path as the kernel would, and says what a set of
// roots permits there.
//
// Most callers need [Resolve] and [Roots.Permit]. An answer holds only until
// someone changes a link along the way.
package pathcheck

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

// A Kind is what a directory entry is.
type Kind int

// The kinds of [Entry].
const (
	Missing Kind = iota
	File
	Dir
	Link
	Device
)

// An Entry is one thing that may be found at a path.
type Entry struct {
	Kind   Kind
	Target string // of a Link
}

// Lstat returns what the file system holds at path.
func Lstat(path string) (Entry, error) {
	var stat syscall.Stat_t
	switch err := syscall.Lstat(path, &stat); {
	case errors.Is(err, syscall.ENOENT), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG) && hasLongName(path):
		return Entry{}, nil
	case err != nil:
		return Entry{}, err
	}
	switch stat.Mode & syscall.S_IFMT {
	case syscall.S_IFDIR:
		return Entry{Kind: Dir}, nil
	case syscall.S_IFCHR, syscall.S_IFBLK:
		return Entry{Kind: Device}, nil
	case syscall.S_IFLNK:
		target, err := os.Readlink(path)
		return Entry{Link, target}, err
	}
	return Entry{Kind: File}, nil
}

// hasLongName tells a name that cannot exist from a path that is merely too
// long to ask about, which a relative name could still reach.
func hasLongName(path string) bool { return len(path)-strings.LastIndexByte(path, '/') > 256 }

// A View lists what may be at a path whose parent has no links in it. There is
// more than one entry when a command may change the tree as it runs.
type View func(path string) ([]Entry, error)

// Resolve returns the file that the kernel would reach for name from dir, which
// must be absolute and free of links. It follows each symlink, dangling or not,
// before the next "..", and accepts a missing tail. A name for one of the
// caller's own descriptors, such as /dev/stdin, comes back as /dev/fd/N.
//
// An error is an [*fs.PathError] that holds the place where resolution stopped.
func Resolve(dir, name string) (string, error) {
	paths, err := View(func(path string) ([]Entry, error) {
		entry, err := Lstat(path)
		return []Entry{entry}, err
	}).Resolve(dir, name, true)
	if err != nil {
		return "", err
	}
	return paths[0], nil
}

// Resolve is like the function [Resolve], but returns every file that name may
// reach. Unless followLast is set, a link at the very end stands for itself.
func (v View) Resolve(dir, name string, followLast bool) ([]string, error) {
	r := resolver{view: v, followLast: followLast}
	if strings.HasPrefix(name, "/") {
		dir = ""
	}
	err := r.walk(strings.TrimSuffix(dir, "/"), name)
	return r.found, err
}

// None of these is below the kernel's own limit.
const (
	maxNameBytes = 1024
	maxLinks     = 255
	maxPathBytes = 16 << 10
)

var errPerProcess = errors.New("where it leads depends on the process that opens it")

type resolver struct {
	view       View
	followLast bool
	links      int
	found      []string
}

// walk resolves rest from at, where the root directory is "".
func (r *resolver) walk(at, rest string) error {
	for rest != "" {
		name, after, slash := strings.Cut(rest, "/")
		if rest = after; name == "" || name == "." {
			continue
		}
		if name == ".." {
			if at == "/dev/fd" || at == "/proc/thread-self" {
				return &fs.PathError{Op: "resolve", Path: at, Err: errPerProcess}
			}
			at = at[:max(0, strings.LastIndexByte(at, '/'))]
			continue
		}
		parent := at
		if at += "/" + name; !slash && !r.followLast || len(name) > maxNameBytes && !strings.Contains(rest, "..") {
			break
		}
		if len(at) > maxPathBytes {
			return &fs.PathError{Op: "resolve", Path: parent, Err: syscall.ENAMETOOLONG}
		}
		entries, err := r.entries(at, slash)
		if err != nil {
			return &fs.PathError{Op: "resolve", Path: at, Err: err}
		}
		onlyLinks := true
		for _, entry := range entries {
			if entry.Kind != Link {
				onlyLinks = false
				continue
			}
			if slash {
				after = "/" + rest
			}
			if err := r.follow(parent, entry.Target, after); err != nil {
				return err
			}
		}
		if onlyLinks {
			return nil
		}
	}
	if at == "" {
		at = "/"
	}
	if !slices.Contains(r.found, at) {
		r.found = append(r.found, at)
	}
	return nil
}

func (r *resolver) follow(parent, target, rest string) error {
	if r.links++; r.links > maxLinks {
		return &fs.PathError{Op: "resolve", Path: parent + "/", Err: syscall.ELOOP}
	}
	if strings.HasPrefix(target, "/") {
		parent = ""
	}
	return r.walk(parent, target+rest)
}

// entries consults the view, except where this process would see something
// other than what the command will.
func (r *resolver) entries(path string, descend bool) ([]Entry, error) {
	switch path {
	case "/dev/stdin":
		return []Entry{{Link, "fd/0"}}, nil
	case "/dev/stdout":
		return []Entry{{Link, "fd/1"}}, nil
	case "/dev/stderr":
		return []Entry{{Link, "fd/2"}}, nil
	case "/proc/self/fd", "/proc/thread-self/fd":
		return []Entry{{Link, "/dev/fd"}}, nil
	case "/dev/fd", "/proc/self", "/proc/thread-self":
		return []Entry{{Kind: Dir}}, nil
	}
	if strings.HasPrefix(path, "/dev/fd/") {
		if descend {
			return nil, errPerProcess
		}
		return []Entry{{Kind: File}}, nil
	}
	entries, err := r.view(path)
	// Below a process's directory, links are magic and the process may not exist yet.
	if strings.HasPrefix(path, "/proc/") && strings.Count(path, "/") > 2 && !strings.HasPrefix(path, "/proc/sys/") &&
		err == nil && (entries[0].Kind == Link || entries[0].Kind == Missing) {
		return nil, errPerProcess
	}
	return entries, err
}
