package effects

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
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

// git adds what a call of git does beyond the files that it names.
func (s *step) git(program partial.Word, args []partial.Word, call *programs.Invocation) {
	changes := slices.DeleteFunc(slices.Clone(call.Uses), func(use programs.Use) bool { return !changesFiles(use) })
	if len(changes) > 0 {
		s.changeOtherTree(call, changes)
	}
	if call.Traits.Has(programs.Discards) && s.discardsDirectory(call, changes) {
		s.actsAs(program.With("git"), subcommand(call), ".")
	}
	s.followUntracked(program, call, len(changes) > 0)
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

func changesFiles(use programs.Use) bool {
	return use.Role == programs.Write || use.Role == programs.Rewrite || use.Role == programs.Remove
}

// changeOtherTree is for "git --work-tree=DIR checkout -- FILE", which writes DIR/FILE.
func (s *step) changeOtherTree(call *programs.Invocation, changes []programs.Use) {
	if gitDir := s.gitLocation(call, "--git-dir", "GIT_DIR"); gitDir.Text != "" {
		s.access(Access{Op: Write, Path: gitDir, Program: "git"})
	}
	tree := s.gitLocation(call, "--work-tree", "GIT_WORK_TREE")
	if tree.Text == "" {
		return
	}
	inTree := s.fork(s.world)
	inTree.dir = s.chooseDir(tree.Text)
	for _, use := range changes {
		use.FromTop = false
		inTree.apply("git", use)
	}
}

// gitLocation returns the directory that an option gives, or else a variable that the command has set.
func (s *step) gitLocation(call *programs.Invocation, option, variable string) partial.Word {
	if given, ok := call.Option(option); ok {
		return given.Value
	}
	if _, isBound := s.vars.get(variable); isBound {
		return partial.Word{Text: s.text(variable), Span: s.segment}
	}
	return partial.Word{}
}

// discardsDirectory reports whether git checkout or git restore is given a
// directory, a pattern or a listing, and not single files.
func (s *step) discardsDirectory(call *programs.Invocation, changes []programs.Use) bool {
	isDot := func(word partial.Word) bool { return isOneOf(". ./ :/", word.Text) }
	if slices.ContainsFunc(call.Operands, isDot) || call.Has("-b", "-B") { // the first speaks for itself
		return false
	}
	return slices.ContainsFunc(changes, func(use programs.Use) bool {
		isOperand := slices.ContainsFunc(call.Operands, func(word partial.Word) bool { return word.Span == use.Span })
		if !isOperand {
			return false
		}
		if at := partial.IndexListed(use.Text); at >= 0 {
			return !slices.Equal(s.selection(use.Text, at).Names, refNames)
		}
		from := s
		if use.FromTop {
			from = s.atGitTop()
		}
		// In "git checkout docs", a branch of that name comes before the directory.
		mayBeBranch := len(call.Operands) == 1 && !call.HasDashes && subcommand(call) == "checkout"
		if mayBeBranch && s.isBranch(use.Text) {
			return false
		}
		return from.kindsAt(use.Text, false).has(pathcheck.Dir)
	})
}

// subcommand returns the word before the operands.
func subcommand(call *programs.Invocation) string {
	return call.Positionals[len(call.Positionals)-len(call.Operands)-1].Text
}

// refNames are the name patterns of a listing of refs, which no file matches.
var refNames = []string{"/"}

// isBranch reports whether the branch has a file of its own. A packed one is missed, which costs a question.
func (s *step) isBranch(name string) bool {
	return s.atGitTop().kindsAt(gitlayout.Name+"/refs/heads/"+name, true) == only(pathcheck.File)
}

// followUntracked is for "git rm --cached FILE; git clean -f", which removes the file.
func (s *step) followUntracked(program partial.Word, call *programs.Invocation, changesFiles bool) {
	if call.Traits.Has(programs.Untracks) {
		for _, word := range call.Operands {
			s.untracked = append(s.untracked, s.resolve(word.Text, false)...)
		}
	}
	if !call.Traits.Has(programs.Cleans) || !changesFiles {
		return
	}
	for _, file := range s.untracked {
		s.access(Access{Op: Write, Path: program.With(file), Program: "git", Whole: true, Link: true})
	}
}

// holdsHistory reports whether a resolved path is one of git's objects, refs or reflogs.
func holdsHistory(file string) bool {
	_, inside, isInGitDir := strings.Cut(file, "/"+gitlayout.Name+"/")
	first, _, _ := strings.Cut(inside, "/")
	return isInGitDir && isOneOf("objects refs logs packed-refs HEAD", first) && !strings.HasSuffix(file, ".lock")
}

// actsAs adds a command that does the same harm as the step's, so that the rules for it apply.
func (s *step) actsAs(program partial.Word, args ...string) {
	run := Run{Name: program, Segment: s.segment, Dir: s.dir, Tool: true}
	for _, arg := range args {
		run.Args = append(run.Args, partial.Word{Text: arg, Span: program.Span})
	}
	s.Runs = append(s.Runs, run.As(program.Text))
}
