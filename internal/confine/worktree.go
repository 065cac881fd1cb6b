package confine

import (
	"io"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/pathcheck"
)

// grantWorktrees gives each root that is a linked git worktree its repository,
// on the terms that its own .git directory would have.
func (p *planner) grantWorktrees() {
	for _, root := range p.roots.Writable {
		if repository := p.repositoryOf(root); repository != "" {
			p.Writable = append(p.Writable, repository)
			// What is here runs later, outside any guard.
			p.readOnly = append(p.readOnly, p.anchor(repository+"/hooks"))
		}
	}
	for _, root := range p.roots.ReadOnly {
		if p.root == "" {
			p.Readable = append(p.Readable, p.repositoryOf(root))
		}
	}
}

// repositoryOf returns the repository that has dir as a linked worktree, or "".
// A command can write anything in dir/.git, so the repository must point back.
func (p *planner) repositoryOf(dir string) string {
	if p.tree.kind(dir) != pathcheck.Dir || p.tree.kind(dir+"/.git") != pathcheck.File {
		return ""
	}
	own := p.pointer(dir+"/.git", "gitdir: ")
	repository := path.Dir(path.Dir(own))
	if path.Base(path.Dir(own)) != "worktrees" || p.pointer(own+"/gitdir", "") != dir+"/.git" ||
		p.tree.kind(repository+"/HEAD") != pathcheck.File || !p.tree.exists(repository+"/objects") {
		return ""
	}
	return repository
}

// pointer returns where the path that a file holds after prefix leads, or "".
func (p *planner) pointer(file, prefix string) string {
	target, ok := strings.CutPrefix(strings.TrimRight(head(file, 4096), "\r\n"), prefix)
	if !ok || target == "" {
		return ""
	}
	if !path.IsAbs(target) {
		target = path.Dir(file) + "/" + target
	}
	return p.tree.resolve(target)
}

// head returns the beginning of a regular file, or "". It never waits on a FIFO.
func head(name string, size int64) string {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW|syscall.O_NOCTTY, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.NewSectionReader(file, 0, size)) // only a regular file has offsets
	return string(text)
}
