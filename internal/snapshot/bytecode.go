package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

const bytecodeDir = "__pycache__"

// dropBytecode removes what the run may have written as the compiled form of a
// protected X.py, since Python would load it in place of the source. It is no
// violation: an honest import writes the same file, and the next one will again.
func (g *guard) dropBytecode() error {
	if g.abandoned || g.Rules.Mode == Open {
		return nil
	}
	b := bytecodeSweep{guard: g, rules: g.Rules.matcher(), at: cursor{root: g.root()}}
	defer b.at.close()
	return b.visit(".", g.before)
}

type bytecodeSweep struct {
	*guard
	rules *matcher
	at    cursor
}

func (b *bytecodeSweep) visit(dir string, tree *node) (failures error) {
	hasSource := false
	for _, child := range tree.children {
		if child.Kind == Dir {
			failures = errors.Join(failures, b.visit(join(dir, child.name), child))
		} else if strings.HasSuffix(child.name, ".py") {
			hasSource = true
		}
	}
	if !hasSource {
		return failures
	}
	if err := b.clean(dir, tree); err != nil && !isAbsent(err) {
		failures = errors.Join(failures, fmt.Errorf("cannot remove the bytecode of protected files from %s: %w", Name(join(dir, bytecodeDir)), err))
	}
	return failures
}

// touched reports whether a path may have been written, or moved here, since the run began.
func (b *bytecodeSweep) touched(path string) (bool, FileState, error) {
	var stat unix.Stat_t
	err := unix.Lstat(b.root()+"/"+path, &stat)
	return err == nil && (b.run.Recovered || !settled(stat.Ctim.Nano(), b.run.Started)), entryOf(&stat), err
}

// unguarded reports whether the rollback leaves a path as the program made it.
func (b *bytecodeSweep) unguarded(path string) bool {
	return b.rules.ignores(path) || b.rules.permits(path, b.before.find(path) == nil)
}

func (b *bytecodeSweep) clean(dir string, tree *node) error {
	cache := join(dir, bytecodeDir)
	moved, entry, err := b.touched(cache)
	if errors.Is(err, unix.EACCES) { // a directory above is closed to Python too
		return nil
	} else if err != nil {
		return err
	}
	protected := map[string]bool{}
	for _, child := range tree.children {
		if module, ok := strings.CutSuffix(child.name, ".py"); ok && child.Kind != Dir && !b.rules.permits(join(dir, child.name), false) {
			protected[foldCase(module)] = true
		}
	}
	if len(protected) == 0 {
		return nil
	}
	parent, err := b.at.open(dir)
	switch {
	case err != nil:
		return err
	case entry.Kind == Link && moved && b.unguarded(cache):
		target, _ := parent.Readlink(bytecodeDir) // only for the note
		b.note(fmt.Sprintf("removed the link %s to %s, which could stand in for protected Python files", Name(cache), Name(target)))
		return parent.Remove(bytecodeDir)
	case entry.Kind != Dir:
		return nil
	case entry.Mode&0o700 != 0o700 && parent.Chmod(bytecodeDir, (entry.Mode|0o700).fileMode()) == nil:
		defer func() { _ = parent.Chmod(bytecodeDir, entry.Mode.fileMode()) }() // it has just worked
	}
	return b.removeFrom(cache, protected, moved)
}

func (b *bytecodeSweep) removeFrom(cache string, protected map[string]bool, all bool) error {
	dir, err := b.at.open(cache)
	if err != nil {
		return err
	}
	files, err := fs.ReadDir(dir.FS(), ".")
	for _, file := range files {
		path, name := join(cache, file.Name()), foldCase(file.Name())
		if module, _, _ := strings.Cut(name, "."); !protected[module] || !strings.HasSuffix(name, ".pyc") || file.IsDir() || !b.unguarded(path) {
			continue
		}
		if touched, _, _ := b.touched(path); all || touched {
			err = errors.Join(err, dir.Remove(file.Name()))
		}
	}
	return err
}
