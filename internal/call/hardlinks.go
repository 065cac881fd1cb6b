package call

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
)

// separateFromCaches replaces the hard links from the project's dependencies to the user's
// caches with copies. The kernel would let a command write to a cache through them.
func (r *run) separateFromCaches() (warning string) {
	mayWrite := r.result.Reach.MayWrite() || r.startup.RunsCode
	if !mayWrite || !r.sandbox.Active() || r.Config.ProjectRoot == "" {
		return ""
	}
	projects := slices.Compact([]string{r.worktree(), r.Config.Dir})
	for _, ecosystem := range toolchains.Named(r.Config.Texts(config.Toolchains)) {
		if !slices.ContainsFunc(ecosystem.HardLinks.Caches, r.isClosedCache) {
			continue
		}
		for _, project := range projects {
			if err := r.separate(project, ecosystem.HardLinks); err != nil {
				warning = "a script can change your package cache through " + ecosystem.HardLinks.Folder + ": " + err.Error()
			}
		}
	}
	return warning
}

// isClosedCache reports whether the user has a cache, and does not share it.
func (r *run) isClosedCache(inHome string) bool {
	cache, err := filepath.EvalSymlinks(toolchains.Current(r.Config.Place, inHome))
	if err != nil {
		return false
	}
	writable := new(config.Resolver).All(slices.Concat(r.Config.List(config.Writable), r.Config.List(config.AllowedPaths)))
	return !slices.ContainsFunc(writable, func(root string) bool { return pathcheck.Within(cache, root) })
}

// separate goes through a project's folder once after each installation.
func (r *run) separate(project string, links toolchains.HardLinks) error {
	folder := project + "/" + links.Folder
	if entry, _ := pathcheck.Lstat(folder); entry.Kind != pathcheck.Dir {
		return nil
	}
	root, err := os.OpenRoot(project)
	if err != nil {
		return err
	}
	defer root.Close()
	records := r.Config.StateDir() + "/separated"
	record := func() string { return records + "/" + files.Digest([]byte(folder+installationIn(root, links))) }
	if _, err := os.Lstat(record()); err == nil {
		return nil
	}
	err = fs.WalkDir(root.FS(), links.Folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			err = copyIfLinked(root, name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	if files.Sweep(records, 30*24*time.Hour); err == nil && os.MkdirAll(records, 0o700) == nil {
		_ = files.Write(record(), nil, 0o600) // without it, the next call looks again
	}
	return err
}

// installationIn returns a text that changes with each installation.
func installationIn(root *os.Root, links toolchains.HardLinks) (times string) {
	for _, pattern := range links.Touched {
		names, _ := fs.Glob(root.FS(), path.Join(links.Folder, pattern)) // the patterns are constants
		for _, name := range names {
			if info, err := root.Lstat(name); err == nil {
				times += fmt.Sprint(" ", info.ModTime().UnixNano())
			}
		}
	}
	return times
}

// copyIfLinked puts a copy, with the same mode and time, in the place of a file that has other names.
func copyIfLinked(root *os.Root, name string) error {
	info, err := root.Lstat(name)
	if err != nil || info.Sys().(*syscall.Stat_t).Nlink < 2 {
		return err
	}
	from, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	// A running job could have put a link to a private file there.
	if opened, err := from.Stat(); err != nil || !os.SameFile(info, opened) {
		return err
	}
	scratch := path.Dir(name) + "/.shellguard-" + rand.Text()
	to, err := root.OpenFile(scratch, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err = errors.Join(err, to.Chmod(info.Mode().Perm()), to.Close(), root.Chtimes(scratch, time.Time{}, info.ModTime())); err == nil {
		err = root.Rename(scratch, name)
	}
	if err != nil {
		_ = root.Remove(scratch) // the first error is the one to tell
	}
	return err
}
