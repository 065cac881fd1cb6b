package effects

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/gitlayout"
	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
)

// gitRoot is the output of git rev-parse --show-toplevel.
func (s *step) gitRoot() stream {
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_CEILING_DIRECTORIES"} {
		if v, bound := s.vars.get(name); bound && len(v.values) > 0 {
			return unknownOutput
		}
	}
	for dir := s.dir; partial.Known(dir) && dir != "/"; dir = path.Dir(dir) {
		gitDir := dir + "/" + gitlayout.Name
		if s.Tree.made[gitDir] != nil || s.Tree.touched[gitDir] > 0 { // the command itself changes it
			break
		}
		if s.Tree.Exists(gitDir) {
			return line(dir)
		}
	}
	return unknownOutput
}

// atGitTop returns the step as it is at the top of the work tree, if there is one.
func (s *step) atGitTop() *step {
	top := s.fork(s.world)
	if root := s.gitRoot(); root != unknownOutput {
		top.dir = strings.TrimSuffix(root.text, "\n")
	}
	return top
}

// git follows the aliases that the command has defined, and notes that some
// subcommands remove directories of their own accord.
func (s *step) git(args []partial.Word, call *programs.Call) {
	if top := s.atGitTop(); call.Traits.Has(programs.Prunes) && partial.Known(top.dir) {
		s.Tree.touch(top.dir, s.background > 0)
	}
	if !call.Traits.Has(programs.Untabled) || len(call.Positionals) == 0 {
		return
	}
	name := call.Positionals[0].Word
	for _, alias := range slices.Compact(slices.Clone(s.aliases[strings.ToLower(name.Text)])) {
		s.atGitTop().shellCommand(alias, args[slices.Index(args, name)+1:])
	}
}
