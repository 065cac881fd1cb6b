package config

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

const projectRootTemplate = "project.root"

// findProjectRoot returns the top of the repository that holds the runtime
// directory, else that directory. It is never the home directory or above.
func findProjectRoot(place dirs.Place) (string, gitlayout.Repository) {
	home := new(Resolver).Resolve(place.Home)
	// Some people keep their whole home directory in git.
	if repository, ok := gitlayout.Find(place.Dir); ok && !pathcheck.Within(home, repository.Top) {
		return repository.Top, repository
	}
	if pathcheck.Within(home, place.Dir) {
		return "", gitlayout.Repository{}
	}
	return place.Dir, gitlayout.Repository{}
}

// Project returns what names the project in all its worktrees.
func (c *Config) Project() string {
	if c.Repository.Top != "" {
		return c.Repository.Main()
	}
	return c.Dir
}

// ProjectAt is [Config.Project] for a policy that is yet to be loaded.
func ProjectAt(place dirs.Place) string {
	_, repository := findProjectRoot(place)
	return (&Config{Place: place, Repository: repository}).Project()
}

// LacksProjectRoot reports whether the policy grants {{project.root}}, and there is none here.
func (c *Config) LacksProjectRoot() bool {
	return c.ProjectRoot == "" && slices.ContainsFunc(c.entries[AllowedPaths], (*Entry).usesProjectRoot)
}

func (e *Entry) usesProjectRoot() bool {
	return strings.Index(e.Text, projectRootTemplate) == len("{{")
}

// reachWorktrees makes each entry inside the project apply at the same place in
// the repository's other worktrees.
func (c *Config) reachWorktrees() {
	if c.Repository.Top == "" {
		return
	}
	var r Resolver
	var apart []*Entry
	c.Worktrees = c.Repository.Worktrees()
	others := slices.DeleteFunc(slices.Clone(c.Worktrees[1:]), func(top string) bool { return pathcheck.Within(r.Resolve(c.Home), top) })
	if len(others) == 0 {
		return
	}
	for key := range keyCount {
		if form := specs[key].form; !key.IsList() || form != path && form != pathPattern {
			continue
		}
		for _, e := range c.entries[key] {
			if _, isInside := c.inProject(e, &r); !isInside {
				continue
			}
			for _, top := range others {
				twin := c.inWorktree(e, top, &r)
				switch {
				case !c.reachesWorktrees(e, twin, &r):
				case key == AllowedPaths && c.Repository.IsLinkedWorktree():
					apart = append(apart, twin)
				default:
					c.entries[key] = append(c.entries[key], twin)
				}
			}
		}
	}
	// People use linked worktrees to keep agents apart, so from one the other checkouts are only read.
	roots := r.roots(&c.entries)
	for _, root := range apart {
		if r.access(roots, root) == pathcheck.None {
			root.Key, root.asksToWrite = ReadOnlyPaths, true
			c.entries[ReadOnlyPaths] = append(c.entries[ReadOnlyPaths], root)
		}
	}
}

// reachesWorktrees is true of every restriction. A grant reaches them if it is
// the project's by name, and not by where shellguard happened to start.
func (c *Config) reachesWorktrees(e, twin *Entry, r *Resolver) bool {
	switch {
	case e.usesProjectRoot(), e.followsWorktrees, e.direction() == restricts:
		return true
	case e.direction() == grantsAndRestricts:
		return r.access(r.roots(&c.entries), twin) == pathcheck.Writable
	}
	return false
}

// inProject returns the end of an entry's path that follows the project's root.
func (c *Config) inProject(e *Entry, r *Resolver) (rest string, isInside bool) {
	// Only the start is resolved, since a link further on may lead elsewhere in each worktree.
	name := e.cleanPath()
	if !pathcheck.Within(name, c.ProjectRoot) {
		name = r.Resolve(name)
	}
	return strings.TrimPrefix(name, c.ProjectRoot), pathcheck.Within(name, c.ProjectRoot)
}

// inWorktree returns the entry moved to the worktree at top, or e itself if it is not inside the project.
func (c *Config) inWorktree(e *Entry, top string, r *Resolver) *Entry {
	rest, isInside := c.inProject(e, r)
	if !isInside {
		return e
	}
	twin := *e
	twin.Path, twin.Exceptions = top+rest, nil
	for _, exception := range e.Exceptions {
		twin.Exceptions = append(twin.Exceptions, c.inWorktree(exception, top, r))
	}
	return &twin
}
