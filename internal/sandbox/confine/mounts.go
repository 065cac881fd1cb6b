package confine

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/pathcheck"
)

// guardOwnFiles keeps the policy, shellguard and the harnesses' hooks unchanged.
func (p *planner) guardOwnFiles(protected []string) {
	p.protected = protected
	// Naming the log in writable is how hooks beneath the workspace guard get to add to it.
	log := p.tree.resolve(p.terms.AuditFile)
	if p.root == "" || !slices.Contains(p.Writable, log) {
		log = ""
	}
	// husky writes its hooks anew at each install, which a mount would fail. The watch has them.
	movedHooks := slices.DeleteFunc(p.terms.Repository.MovedHooks(p.home), func(dir string) bool { return path.Base(dir) != "_" })
	for _, file := range protected {
		if file == log || !within(file, p.Writable) || p.root == "" && slices.Contains(movedHooks, file) {
			continue
		}
		if pathcheck.Within(log, file) {
			p.readOnly = append(p.readOnly, file)
			continue
		}
		p.guard(file)
	}
	// The pointer to a worktree's or a submodule's repository says which project this is.
	if marker := p.terms.Repository.Top + "/" + gitlayout.Name; p.tree.kind(marker) == pathcheck.File && within(marker, p.Writable) {
		p.guard(marker)
	}
}

// guard makes a file read-only. One that is absent cannot be mounted on, so a
// harness's whole directory is, unless the policy itself names that as writable.
func (p *planner) guard(file string) {
	p.ownFiles = append(p.ownFiles, file)
	if p.updatesCheckout && p.canPutBack(file) {
		return
	}
	p.guarded = append(p.guarded, file)
	if p.isInUse(file) {
		p.anchors = append(p.anchors, file)
	}
	if dir := path.Dir(file); harnessfiles.Owner(dir) != nil && !slices.Contains(p.Writable, dir) {
		p.readOnly = append(p.readOnly, dir)
	}
}

// isInUse tells the files that this call's policy and harness read from copies
// in other checkouts, whose folders may be moved or removed.
func (p *planner) isInUse(file string) bool { return slices.Contains(p.protected, file) }

// canPutBack is true of settings, and not of shellguard's binaries, state and log, which change by themselves.
func (p *planner) canPutBack(file string) bool {
	self := ownBinary()
	isBinary := path.Dir(file) == path.Dir(self) && (file == self || strings.HasPrefix(path.Base(file), "shellguard") && path.Ext(file) == "")
	isLog := p.terms.AuditFile != "" && strings.HasPrefix(file, p.tree.resolve(p.terms.AuditFile))
	return !isBinary && !isLog && !pathcheck.Within(file, p.stateDir())
}

// keepPathReadOnly takes the directories on PATH out of the caches: what is there runs later, outside any guard.
func (p *planner) keepPathReadOnly() {
	for _, name := range p.searchPath() {
		if dir := p.tree.resolve(name); !within(dir, p.roots.Writable) && !slices.Contains(p.Writable, dir) && within(dir, p.Writable) {
			p.readOnly = append(p.readOnly, dir)
		}
	}
}

// openHarnessWorktrees exempts .claude/worktrees, which holds checkouts and not
// settings. The settings in each checkout are guarded in their turn.
func (p *planner) openHarnessWorktrees() {
	for i := 0; i < len(p.readOnly); i++ { // guard adds to it
		owner := harnessfiles.Owner(p.readOnly[i])
		if owner == nil || owner.Checkouts == "" {
			continue
		}
		dir := p.readOnly[i] + "/" + owner.Checkouts
		if p.tree.kind(dir) != pathcheck.Dir || slices.Contains(p.Writable, dir) || within(dir, p.Hidden) {
			continue
		}
		if access, _ := (pathcheck.Roots{Writable: p.Writable, ReadOnly: p.roots.ReadOnly}).Permit(dir); access != pathcheck.Writable {
			continue
		}
		p.Writable = append(p.Writable, dir)
		for _, checkout := range p.tree.children(dir) {
			for _, name := range p.terms.Policy.ProtectedNames() {
				if file := checkout + "/" + name; p.tree.leadsToItself(file) && p.tree.kind(checkout) == pathcheck.Dir && p.tree.kind(file) != pathcheck.Missing {
					p.guard(file)
				}
			}
		}
	}
}

// arrangeMounts finds the places where writable and read-only change over.
func (p *planner) arrangeMounts() {
	places := slices.Concat(p.Writable, p.readOnly, p.guarded)
	slices.Sort(places) // parents first
	for _, place := range slices.Compact(places) {
		writable := slices.Contains(p.Writable, place) && !within(place, p.guarded)
		switch {
		case writable == p.isMountedWritable(place), p.tree.kind(place) == pathcheck.Missing:
		// A device can be written to on a read-only mount.
		case p.tree.kind(place) == pathcheck.Device || place == kernel.Terminals:
		case writable:
			p.WritableMounts = append(p.WritableMounts, place)
		default:
			p.ReadOnlyMounts = append(p.ReadOnlyMounts, place)
		}
	}
	for _, anchor := range p.anchors {
		if !within(anchor, p.WritableMounts) || p.tree.kind(anchor) == pathcheck.Missing {
			continue
		}
		for name := anchor; name != "/"; name = path.Dir(name) {
			if p.isMountedWritable(path.Dir(name)) && !slices.Contains(p.WritableMounts, name) && !slices.Contains(p.ReadOnlyMounts, name) && !slices.Contains(p.Hidden, name) {
				p.Pinned = append(p.Pinned, name)
			}
		}
	}
	slices.Sort(p.Pinned)
	p.Pinned = slices.Compact(p.Pinned)
}

// isMountedWritable reports whether the mounts so far leave a path writable.
func (p *planner) isMountedWritable(file string) bool {
	access, _ := pathcheck.Roots{Writable: p.WritableMounts, ReadOnly: p.ReadOnlyMounts}.Permit(file)
	return access == pathcheck.Writable
}
