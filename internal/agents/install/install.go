// Package install puts shellguard's hook into a harness's settings, takes it
// out again, and says what state it is in.
package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
)

// A Target is one harness's settings, the user's or the project's.
type Target struct {
	Harness *harness.Harness
	Place   dirs.Place
	Project bool
	// Binary is shellguard's absolute path.
	Binary string
}

// A Change is a file as it is and as it should be. Nil means no file.
type Change struct {
	Path     string
	Old, New []byte
	// Script, if set, is a program that the file names.
	Script *Change

	isProgram bool
}

// Needed reports whether the file is not yet as it should be.
func (c Change) Needed() bool {
	return !bytes.Equal(c.Old, c.New) || c.Script != nil && c.Script.Needed()
}

// Install returns the change after which the harness runs the hook, with flags, and no earlier form of it.
func (t Target) Install(flags HookFlags) (Change, error) {
	l, args := layoutOf(t.Harness), append([]string{"hook", t.Harness.Name}, flags.Args()...)
	return t.change(flags, func(old []byte) ([]byte, error) {
		if l.Plugin != "" {
			return l.pluginText(old, append([]string{t.Binary}, args...))
		}
		return l.withHook(old, t.Binary, args)
	})
}

// Installed returns the hook that is there now.
func (t Target) Installed() (Installation, bool) {
	for _, found := range Examine(t.Harness, t.Place, t.Binary).Installed {
		if found.InProject == t.Project {
			return found, true
		}
	}
	return Installation{}, false
}

// AlsoTrusting returns the flags of the hook that is there now, with more words in --trust-hook.
func (t Target) AlsoTrusting(words string) HookFlags {
	found, _ := t.Installed()
	all := slices.Concat(found.Flags.TrustedHooks(), strings.Split(words, ","))
	slices.Sort(all)
	found.Flags.TrustHook = strings.TrimPrefix(strings.Join(slices.Compact(all), ","), ",")
	return found.Flags
}

// Uninstall returns the change that removes the hook.
func (t Target) Uninstall() (Change, error) {
	l := layoutOf(t.Harness)
	return t.change(HookFlags{}, func(old []byte) ([]byte, error) {
		switch {
		case old == nil:
			return nil, nil
		case l.Plugin != "":
			_, err := pluginCommand(old)
			return nil, err
		}
		return l.withoutHook(old, t.Binary)
	})
}

// Next returns what the user still has to do after an installation.
func (t Target) Next() []string {
	l := t.Harness.Layout
	if t.Project && l.NextInProject != "" {
		return []string{l.Next, l.NextInProject}
	}
	return []string{l.Next}
}

// Unattended returns how to switch off the harness's own prompts, or "" if that is not needed or not safe.
func (t Target) Unattended() string { return t.Harness.Layout.Unattended }

func (t Target) change(flags HookFlags, edit func(old []byte) ([]byte, error)) (c Change, err error) {
	c.Path = filepath.Join(t.Harness.DirFor(t.Place, t.Project), t.Harness.Hook)
	if c.Old, err = harness.ReadSettings(c.Path); err == nil {
		c.New, err = edit(c.Old)
	}
	path := c.Path
	if err == nil {
		c, err = t.withPrefix(c, flags)
	}
	if err != nil {
		return Change{}, fmt.Errorf("%s: %w; it is left as it was", path, err)
	}
	return c, nil
}

// Apply makes the change at one stroke. A link, as into a repository of dotfiles, stays a link.
func (c Change) Apply() error {
	if err := c.Script.apply(); err != nil {
		return err
	}
	return c.apply()
}

func (c *Change) apply() error {
	if c == nil || bytes.Equal(c.Old, c.New) {
		return nil
	}
	if now, err := harness.ReadSettings(c.Path); err != nil || !bytes.Equal(now, c.Old) {
		return cmp.Or(err, errors.New("it has been changed meanwhile, and is left as it is"))
	}
	err := c.write()
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return errors.New("you may not write to its folder; if another tool manages it, --dry-run prints what it must hold")
	}
	return err
}

func (c Change) write() error {
	switch {
	case c.New == nil:
		return os.Remove(c.Path)
	case c.Old == nil:
		if err := os.MkdirAll(filepath.Dir(c.Path), 0o755); err != nil {
			return err
		}
		if c.isProgram {
			return files.Write(c.Path, c.New, 0o700)
		}
		return files.Write(c.Path, c.New, 0o600) // people go on to put keys in these files
	}
	target, err := filepath.EvalSymlinks(c.Path)
	if err != nil {
		return err
	}
	return files.Write(target, c.New, 0o644)
}
