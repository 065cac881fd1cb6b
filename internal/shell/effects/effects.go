// Package effects walks a command with the shell's state, and reports what it
// runs, what it opens, and what cannot be known. It decides nothing.
//
// The walk is an abstract interpretation. A [world] is one state that the shell
// may be in; each statement maps a world to the worlds that may follow. Unknown
// text is held as markers (package partial). When worlds multiply they are
// joined, and what differs becomes unknown.
//
// Start with [Walk], then read world.go, flow.go and step.go for the state,
// statements.go and commands.go for control, expand.go for words, and uses.go
// and files.go for how an argument becomes an [Access].
package effects

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/parser"
)

// Input is a command and the state that it starts in.
type Input struct {
	Command string
	Dialect parser.Dialect
	Dir     string // absolute and free of links
	// LookupEnv is the shell's environment, Env included.
	LookupEnv func(name string) (string, bool)
	// Env is what the caller adds, judged as if the command had exported it.
	Env map[string]string
	// TrustedPath is shellguard's own PATH, whose entries need no check.
	TrustedPath string
	// HiddenEnv says that the shell may have variables that LookupEnv lacks.
	HiddenEnv bool
	// PrefixIsCommand takes a leading NAME=value for the executable.
	PrefixIsCommand bool
	// Wrappers are programs that run their arguments, beyond those in the tables.
	Wrappers []string
	// MayList keeps globs out of the directories that the policy will refuse anyway.
	MayList func(dir string) bool
	// Hides reports whether the policy keeps a variable from the command, whether it is set or not. It may be nil.
	Hides func(name string) bool
	// MayBeZsh makes a Problem of whatever zsh would read differently from bash.
	MayBeZsh bool
}

// Effects is everything that a command may do.
type Effects struct {
	Runs     []Run
	Accesses []Access
	Problems []Problem
	// Background says that it starts a job with "&".
	Background bool
	// UnsureCd is the first directory that a cd may fail to enter.
	UnsureCd partial.Word
	// Tree is the file system with what the command may add to it.
	Tree *Tree
}

// A Run is a program or builtin that may start.
type Run struct {
	Name       partial.Word // as written
	Segment    partial.Span
	Dir        string
	SearchPath string // PATH, where a program would be sought; "" for a builtin
	Args       []partial.Word
	Call       *programs.Invocation
	Tool       bool // started by a program's own means, as npx does
	Compiled   bool // the command itself has compiled it: go build -o /tmp/app && /tmp/app
	Remote     bool // in a container or on another machine, so that only rules apply to it
	Script     bool // a script that a shell seeks in PATH; it has no Call
	ReadsPipe  bool // its stdin may be an earlier stage of a pipeline
	Stdout     Destination
}

// A Destination is where output goes. The zero value is the call's own output.
type Destination struct {
	IsPipe, IsSubstituted bool
	File                  string
}

// ArgTexts returns its arguments as text.
func (r Run) ArgTexts() (texts []string) {
	for _, arg := range r.Args {
		texts = append(texts, arg.Text)
	}
	return texts
}

// As returns the run as it would be if the program had another name.
func (r Run) As(name string) Run {
	r.Call = programs.Scan(r.Name.With(name), r.Args)
	return r
}

// An Op is what is done to a path.
type Op int

// The operations.
const (
	Read Op = iota
	Write
	Execute   // as a program
	Interpret // as a script
)

// An Access is a path that may be opened.
type Access struct {
	Op      Op
	Dir     string       // what Path is relative to
	Path    partial.Word // has no marker that could hold a slash
	Segment partial.Span
	Program string // "" for the shell itself
	Link    bool   // acts on a final link itself
	Whole   bool   // acts on everything beneath as well
	Places  bool   // puts a tree or a link there
	Listed  bool   // stands for names listed from beneath Path, and not for Path itself
	// Appends says that it only adds to a file.
	Appends bool
	// Guessed says that the word may not be a path at all.
	Guessed bool
	// MayWrite says that the program may change what is judged as read, for all that the tables know.
	MayWrite bool
	// From is where the tree that it places comes from, if that can be looked into.
	From []string
	// Only narrows Whole to some of the files.
	Only programs.Selection
	// Files are the descriptors that the command has pointed at a file.
	Files map[int]string

	makesDir bool
}

// A Kind classifies a [Problem].
type Kind int

// The kinds of problem.
const (
	UnknownPath Kind = iota // a word that could name any file
	UnknownCode             // text that could start any program
	BadSyntax
	Unsupported // syntax that the walk does not follow
	OverLimit
	UnquotedHeredoc
	LoaderVariable
	StartupVariable
	ForkBomb
)

// A Problem is something other than a known program or path.
type Problem struct {
	Kind Kind
	partial.Word
	Why   string // a sentence about the word, without it; or a whole one if there is none
	Cause programs.Cause
	// Portable says how to spell it for both shells, if zsh is what makes it a problem.
	Portable string
}

// A walker holds what all worlds share.
type walker struct {
	Effects
	in Input

	source           *source                      // the text being walked
	scripts          map[scriptKey]*parser.Script // nested scripts, each parsed once
	functions        map[*syntax.FuncDecl]*function
	declared         []*function                // in the order of declaration
	frames           []*frame                   // the function calls in progress
	filters          []programs.Selection       // what each partial.Filtered marker selects
	programVariables map[string]partial.Span    // where variables that programs act on, such as PAGER, were set
	aliases          map[string][]partial.Word  // git's, as the command defines them
	listedFrom       []string                   // the directories behind listed names
	plainDirs        map[string]bool            // those with no shell syntax in any name beneath
	linkPlacements   map[linkKey]placement      // how each "ln -s" first read its destination
	untracked        []string                   // the files that "git rm --cached" has left for "git clean"
	compiled         []string                   // the programs that compilers have written
	provenance       map[string]programs.Traits // the sensitive traits of the programs that wrote each file
	unpackedIn       []string                   // the directories in which a download is unpacked
	redirectedTo     map[string]bool            // the files that the shell itself writes
	started          programs.Traits            // the sensitive traits of every program so far
	trapSpans        map[string]partial.Span    // where each trap's action is written

	work     int // spent so far; see spend
	searched int // names looked at so far, of maxPlainNames

	// How many of each construct enclose this point.
	depth       int // functions, wrappers and shells
	forks       int // pipelines and background jobs
	conditions  int // conditions, in which set -e does not act
	background  int // background jobs and process substitutions
	loops       int // loops that a break could leave
	prefixDepth int // calls with NAME=value before them

	fileSubstitution *syntax.Stmt // the inside of the latest $(< file)

	inTrap             bool
	tracksLastArgument bool // the command mentions $_
}

// Walk follows the command. It reads the file system and starts nothing.
func Walk(in Input) (found Effects) {
	w := &walker{in: in}
	w.tracksLastArgument = strings.Contains(in.Command, "$_") || strings.Contains(in.Command, "${_")
	w.Tree = &Tree{}
	defer func() {
		if r := recover(); r != nil {
			why, ok := r.(limit)
			if !ok {
				panic(r)
			}
			found = Effects{Problems: []Problem{{Kind: OverLimit, Why: string(why)}}, Tree: w.Tree}
		}
	}()
	text := partial.FromOutside(in.Command)
	script, err := parser.Parse(text, in.Dialect)
	if err != nil {
		w.parseProblem(err, &source{exact: true})
		return w.Effects
	}
	w.source = &source{Script: script, exact: true}
	s := step{walker: w, world: world{dir: in.Dir, posix: in.Dialect == parser.POSIX, zsh: in.MayBeZsh}}
	s.startShell(partial.Any, nil)
	for name, value := range in.Env {
		s.exported(name, partial.Word{Text: partial.FromOutside(value)})
	}
	w.script(s.world)
	w.uncalledFunctions()
	if dir := w.Tree.racedDir(); dir != "" {
		w.problem(UnknownPath, partial.Word{Text: dir}, "may be removed while another part of the command enters it")
	}
	return w.Effects
}

func (w *walker) problem(kind Kind, word partial.Word, why string) {
	w.problemBecause(programs.OtherCause, kind, word, why)
}

func (w *walker) problemBecause(cause programs.Cause, kind Kind, word partial.Word, why string) {
	w.spend(accessWork)
	w.Problems = append(w.Problems, Problem{Kind: kind, Word: word, Why: why, Cause: cause})
}

func (w *walker) unsupported(node syntax.Node, why string) {
	w.problem(Unsupported, partial.Word{Span: w.source.span(node)}, why)
}

// unknownConstruct reports a kind of node that the walk has no case for.
func (w *walker) unknownConstruct(node syntax.Node) {
	w.unsupported(node, fmt.Sprintf("the construct %T is not followed", node))
}

var kindOfParseError = [...]Kind{parser.Syntax: BadSyntax, parser.Ambiguous: Unsupported, parser.Limit: OverLimit}

func (w *walker) parseProblem(err error, in *source) {
	e, _ := errors.AsType[*parser.Error](err)
	w.problem(kindOfParseError[e.Kind], partial.Word{Span: in.locate(e.Start, e.End)}, e.Message)
}
