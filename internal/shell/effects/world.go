package effects

import (
	"maps"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A world is one state that the shell may be in. A copy is a fork.
type world struct {
	dir      string // the working directory, without links
	pwd      string // the same as the shell spells it
	vars     table
	fds      descriptors
	out      stream // what has been printed to the enclosing pipe or substitution
	opts     options
	posix    bool // the shell is sh, which may or may not be bash
	zsh      bool // the shell may be zsh
	emptyEnv bool // under env -i
	sourced  bool // a script that was not read may have set any variable
}

func (w world) same(o world) bool {
	if !sameDirAndOptions(w, o) {
		return false
	}
	if w.out != o.out || w.sourced != o.sourced || !maps.Equal(w.fds, o.fds) {
		return false
	}
	for range w.vars.differences(o.vars) {
		return false
	}
	return true
}

// join returns a world that covers both.
func (w *walker) join(a, b world) world {
	joined := a
	if a.dir != b.dir || a.pwd != b.pwd {
		joined.dir, joined.pwd = partial.Any, partial.Any
	}
	// Without set -e more code is reached, so it holds only if both have it.
	if !b.opts.has(errExit) {
		joined.opts &^= errExit
	}
	if a.opts&^errExit != b.opts&^errExit {
		w.problem(UnknownCode, partial.Word{}, "shell options are set differently in too many branches")
	}
	joined.sourced = a.sourced || b.sourced
	joined.out = a.out.join(b.out)
	joined.fds = a.fds.join(b.fds)
	for name := range a.vars.differences(b.vars) {
		w.spend(wordWork)
		joined.vars.put(name, w.lookup(&a, name).join(w.lookup(&b, name)))
	}
	return joined
}

// sameDirAndOptions reports whether a and b agree on the directory and on the shell's options.
func sameDirAndOptions(a, b world) bool { return a.dir == b.dir && a.pwd == b.pwd && a.opts == b.opts }
