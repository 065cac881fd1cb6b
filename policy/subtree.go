package policy

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// violationBeneath refuses a change to a whole directory, as by "rm -r" or "mv",
// if that would reach a path in it that may not be written.
func (c *checker) violationBeneath(a effects.Access, dir string) *violation {
	if entry, err := pathcheck.Lstat(dir); err == nil && entry.Kind != pathcheck.Dir && !a.Places {
		return nil
	}
	completed := protectedNamesBegunBy(dir)
	for _, file := range append(c.unwritableCandidates(dir), completed...) {
		if !isBeneath(file, dir) {
			continue
		}
		// "ln -s elsewhere .claude" decides what .claude/settings.json will be.
		placesUnseen := a.Places && a.From == nil && slices.Contains(completed, file)
		if !placesUnseen && !c.reaches(a, dir, file) {
			continue
		}
		v, _ := c.permit(file, effects.Write)
		v = v.or(c.privateViolation(a, file))
		isGuarded := !placesUnseen && leavesContentOrMayMiss(a) && c.isHeld()
		if v.is(PathProtected) && (isGuarded || c.mayPassOverProtected(a, dir, file)) {
			continue
		}
		if v.denies() {
			v.why = "which holds " + quote(file) + ", " + v.why
			v.hint = wholeDirectoryHint(a, dir)
			return v
		}
	}
	return nil
}

// leavesContentOrMayMiss is true of "chmod -R u+w .", and of "cp -r new/. ." where new is yet to be made.
func leavesContentOrMayMiss(a effects.Access) bool {
	return programs.HasField("chmod chown chgrp", a.Program) || a.Places && a.From == nil && !a.Link
}

// mayPassOverProtected reports whether a change to all of dir may go ahead,
// though it could reach one of the guard's own files.
func (c *checker) mayPassOverProtected(a effects.Access, dir, file string) bool {
	if a.Only.SkipsGuardFiles {
		return true
	}
	// For "sed -i s/a/b/ $(git diff --name-only)", the sandbox keeps the file as it is.
	if a.Listed {
		return c.isHeld()
	}
	// For "git worktree remove x" and "rm -r clone", the file is only a copy in another checkout.
	_, isCheckout := gitlayout.At(dir)
	isInUse := pathcheck.Within(c.config.Dir, dir) || c.isProtectedPath(file)
	if isCheckout && !a.Places && !isInUse {
		c.verdict.Reach.UpdatesCheckout = true
		return true
	}
	return false
}

// unwritableCandidates returns the paths that the policy names and may keep from being written.
func (c *checker) unwritableCandidates(dir string) []string {
	paths := slices.Concat(c.roots.ReadOnly, c.protected())
	for _, denied := range slices.Concat(c.denied, c.private) {
		if denied.glob == "" {
			paths = append(paths, denied.path)
		}
	}
	for _, name := range protectedNames() {
		paths = append(paths, path.Join(dir, name))
	}
	return paths
}

// protectedNamesBegunBy returns x/.claude/settings.json for x/.claude, and so on.
func protectedNamesBegunBy(dir string) (paths []string) {
	for _, name := range protectedNames() {
		for head := path.Dir(name); head != "."; head = path.Dir(head) {
			if strings.HasSuffix(foldCase(dir), "/"+head) {
				paths = append(paths, dir+name[len(head):])
			}
		}
	}
	return paths
}

// reaches reports whether an access to all of dir would reach file, which is beneath it.
func (c *checker) reaches(a effects.Access, dir, file string) bool {
	rest := strings.TrimPrefix(file, strings.TrimSuffix(dir, "/"))
	// "cp -r template/. ." changes only what the template has.
	if a.From != nil {
		return slices.ContainsFunc(a.From, func(from string) bool { return c.tree.Exists(from + rest) })
	}
	if entry, err := pathcheck.Lstat(file); err == nil && entry.Kind == pathcheck.Missing {
		return false
	}
	return c.selects(a.Only, file, rest)
}

// maxSearched bounds the look inside unwritable directories, in files and in
// KiB read. Past it, a listing is taken to reach them.
const maxSearched = 20_000

// selects reports whether a listing, such as "find . -name '*.o'", could name
// file, a directory above it, or anything in it. rest is its path from where the listing starts.
func (c *checker) selects(only programs.Selection, file, rest string) bool {
	if only.SkipsGit && strings.Contains(rest+"/", "/"+gitlayout.Name+"/") {
		return false
	}
	isSelected := func(name string) bool {
		return only.Names == nil || slices.ContainsFunc(only.Names, func(pattern string) bool { return partial.Match(pattern, name) })
	}
	if only.Containing == "" && slices.ContainsFunc(strings.Split(rest[1:], "/"), isSelected) {
		return true
	}
	found := false
	err := filepath.WalkDir(file, func(path string, entry fs.DirEntry, err error) error {
		c.searched++
		cannotTell := err != nil || c.searched > maxSearched
		found = cannotTell || isSelected(entry.Name()) && c.mayContain(path, entry, only.Containing)
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found || err != nil
}

// mayContain is for "grep -rl text . | xargs sed -i ...".
func (c *checker) mayContain(path string, entry fs.DirEntry, text string) bool {
	if text == "" || entry.IsDir() {
		return text == ""
	}
	// What a denied file holds must not show, even in a verdict.
	if c.Denies(path) || c.IsPrivate(path) {
		return true
	}
	const largestRead = 1 << 20
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestRead {
		return true
	}
	c.searched += int(info.Size() >> 10)
	content, err := os.ReadFile(path)
	return err != nil || bytes.Contains(bytes.ToLower(content), []byte(strings.ToLower(text)))
}
