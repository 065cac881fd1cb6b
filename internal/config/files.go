package config

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

const (
	// ProjectFile is the name of the policy file that is found by searching upwards.
	ProjectFile = "shellguard.toml"
	// AdminFile is the administrator's policy. No flag or variable moves it.
	AdminFile = "/etc/shellguard/policy.toml"

	maxFileBytes = 1 << 20
)

// UserFiles returns the names that the user's policy may have.
func UserFiles(place dirs.Place) []string {
	return []string{place.ConfigDir() + "/policy.toml", place.ConfigDir() + "/policy.json"}
}

// findLocalFile returns the user's own additions for the project, and the
// directory that their relative entries start from. The file need not exist.
//
// It is that of the nearest directory that has one, so that neither "git init"
// in a subdirectory nor a moved .git sheds it.
func (l *loader) findLocalFile() (file, dir string) {
	home := new(Resolver).Resolve(l.Home)
	if exists(l.ConfigDir() + "/local") {
		for dir := l.Dir; !pathcheck.Within(home, dir); dir = filepath.Dir(dir) {
			if file := localFileOf(l.Place, dir); exists(file) {
				return file, dir
			}
		}
	}
	dir = cmp.Or(l.root, l.Dir)
	return localFileOf(l.Place, dir), dir
}

func localFileOf(place dirs.Place, dir string) string {
	project := filepath.Dir(gitlayout.InMainWorktree(dir + "/" + ProjectFile))
	return place.ConfigDir() + "/local/" + filepath.Base(project) + "-" + files.Digest([]byte(project))[:12] + ".toml"
}

// exists reports false only when there is surely nothing at path.
func exists(path string) bool {
	entry, err := pathcheck.Lstat(path)
	return err != nil || entry.Kind != pathcheck.Missing
}

// ReadFile reads a policy file, within the size limit. It may be a pipe.
func ReadFile(path string) ([]byte, error) { return readFile(path, 0, nil) }

// ReadProjectFile is ReadFile for a file that nobody named, and an agent may have replaced.
func ReadProjectFile(path string) ([]byte, error) {
	return readFile(path, syscall.O_NONBLOCK, requireRegular)
}

// readFile has vet look at the very file that it has opened.
func readFile(path string, flags int, vet func(path string, info fs.FileInfo) error) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOCTTY|flags, 0)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	if vet != nil {
		info, err := file.Stat()
		if err != nil {
			return nil, unreadable(path, err)
		}
		if err := vet(path, info); err != nil {
			return nil, err
		}
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if err := checkSize(path, content); err != nil {
		return nil, err
	}
	return content, nil
}

func checkSize(path string, content []byte) error {
	if len(content) > maxFileBytes {
		return fileError(Unreadable, path, "the policy %s is larger than the limit of 1 MiB", path)
	}
	return nil
}

func unreadable(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fileError(Unreadable, path, "cannot read the policy %s: %w", path, err)
}

func requireRegular(path string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return fileError(Unreadable, path, "%s is not a regular file", path)
	}
	return nil
}

// requireRootOnly refuses a file that anyone but root could change or replace.
func requireRootOnly(path string, info fs.FileInfo) error {
	if err := requireRegular(path, info); err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return unreadable(path, err)
	}
	open := ""
	if !onlyRootWrites(info) {
		open = path
	}
	for _, name := range []string{path, target} {
		for dir := filepath.Dir(name); dir != "/"; dir = filepath.Dir(dir) {
			if info, err := os.Stat(dir); err != nil || !onlyRootWrites(info) {
				open = dir
			}
		}
	}
	if open != "" {
		return fileError(Insecure, path, "someone other than root can write to %s, so every call is refused; "+
			"the administrator must run `chown root %[1]s && chmod go-w %[1]s`", open)
	}
	return nil
}

func onlyRootWrites(info fs.FileInfo) bool {
	const othersWrite = 0o022
	// In a sticky directory, such as /nix/store, others can only add names.
	shared := info.Mode().Perm()&othersWrite != 0 && info.Mode()&(fs.ModeDir|fs.ModeSticky) != fs.ModeDir|fs.ModeSticky
	return !shared && isRoot(ownerOf(info))
}

// isRoot also knows root inside a sandbox's user namespace, where it shows as
// "nobody", like the owner of "/".
func isRoot(user int) bool {
	if user == 0 {
		return true
	}
	top, err := os.Stat("/")
	return err == nil && user == ownerOf(top) && user != os.Geteuid()
}

func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }
