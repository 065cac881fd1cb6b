// Package programs knows what programs do with their arguments.
//
// The knowledge is data: one [entry] a program, in the table_*.go files, read by
// one option scanner. [Scan] turns an argument list into a [Call].
package programs

import (
	"slices"

	"github.com/shellguard/shellguard/internal/partial"
)

// A Role is what a program does with a word.
type Role int

// The roles. A word that is only text has none, and is not among a call's uses.
const (
	Read        Role = iota + 1
	Write            // creates or changes the file that the path leads to
	Replace          // Write, and puts a new file in place of a final link
	Alter            // changes a mode or an owner
	Rewrite          // Write, to everything beneath as well
	Remove           // deletes a final link itself, or everything beneath
	Mkdir            // makes a directory
	Chdir            // works in this directory
	Script           // runs the file's content; "-" is stdin
	Copy             // the sources of cp, mv and ln
	CopyTree         //
	Move             //
	HardLink         //
	Symlink          //
	Dest             // their destination: a new name, or a directory to put them in
	Target           // a new name
	Into             // a directory to put them in
	Under            // a directory to put them in, by their whole path
	Shell            // text for sh
	Hook             // text for sh, to which the program adds arguments
	Env              // NAME=value for the wrapped command
	Unset            // a variable hidden from the wrapped command; "" is all
	Loader           // makes programs load other code
	Startup          // changes how a shell reads its script
	SearchPath       // a list of directories that programs are sought in
	Prompt           // text that bash expands late
	UnknownPath      // could make the program open anything
	UnknownCode      // could make the program start anything
)

// A Use is one word and what is done with it.
type Use struct {
	Role Role
	partial.Word
	// Why says what an UnknownPath or UnknownCode word is, and Cause classifies that.
	Why   string
	Cause Cause
	// Language reads a Script that the command itself supplies, as on stdin.
	Language func(partial.Word) []Use
	// Dirs is how many of the call's Chdir uses apply, or -1 for all.
	Dirs int
	// IfExists says that the use counts only if the file is there.
	IfExists bool
	// FromTop says that git takes the path from the top of its work tree.
	FromTop bool
	// Alias is the name under which git will run this Hook.
	Alias string
	// Home says that the path is relative to $HOME.
	Home bool
}

func use(role Role, word partial.Word) Use { return Use{Role: role, Word: word, Dirs: -1} }

func unknown(role Role, word partial.Word, why string) Use {
	return Use{Role: role, Word: word, Why: why, Dirs: -1}
}

// A Cause is a reason for an unknown word that has a cure of its own.
type Cause int

// The causes.
const (
	OtherCause      Cause = iota
	MayBeOption           // sort "$x" file
	MayBeOptions          // git commit -m $x
	Unquoted              // [ $x = y ]
	InvalidSed            // sed 's/a/b'
	InArithmetic          // echo $((x))
	InScriptText          // sh -c "echo $x"
	ScriptFromInput       // curl URL | sh
)

// because returns the use with its cause.
func (u Use) because(cause Cause) Use {
	u.Cause = cause
	return u
}

// An Option is one option as it was given.
type Option struct {
	Names        []string // every spelling that the table has, or just the given one
	Abbreviation string   // as given, if that was only the start of a name
	Value        partial.Word
	HasValue     bool
	Known        bool
}

// A Positional is a subcommand or an operand.
type Positional struct {
	partial.Word
	// Fixed says that it is, or may well be, a subcommand.
	Fixed bool
	// MayBeValue says that it follows an unknown option, which may take it.
	MayBeValue bool
}

// A Command is an argument list that a program runs in turn.
type Command struct {
	Words []partial.Word
	// Tool says that the program finds it by its own means, as npx does.
	Tool bool
	// InDir says that find runs it in the directory of each file.
	InDir bool
}

// A Call is an argument list, understood.
type Call struct {
	Traits      Traits
	Options     []Option
	Positionals []Positional
	Operands    []partial.Word
	Uses        []Use
	Commands    []Command
	// Unsure are the words whose unknown value could be an option.
	Unsure []partial.Word
	// Prints says what goes to stdout.
	Prints Output
	// Selects is what is known of every file that the program lists.
	Selects Selection
	// Separator goes with the output FirstField.
	Separator string
	// LineEnds are name patterns, one of which every line that grep passes matches.
	LineEnds []string
	// SelectsStart says that find may select a directory that it starts from.
	SelectsStart bool
}

// A Selection narrows a listing. The zero value may hold any file.
type Selection struct {
	Names      []string // the name matches one of these patterns
	Containing string   // the content holds this text, in some case
	SkipsGit   bool     // it is not beneath .git
}

// Has reports whether an option with any of the names was given.
func (c *Call) Has(names ...string) bool {
	_, ok := c.Option(names...)
	return ok
}

// Option returns the last option given that has any of the names.
func (c *Call) Option(names ...string) (Option, bool) {
	for _, option := range slices.Backward(c.Options) {
		for _, name := range names {
			if slices.Contains(option.Names, name) {
				return option, true
			}
		}
	}
	return Option{}, false
}

// Traits are facts about a program as a whole.
type Traits uint32

// The traits, spelled in a table as in traitNames.
const (
	Ordered      Traits = 1 << iota // options end at the first operand
	Exact                           // long options cannot be abbreviated
	SingleDash                      // -name is one option, and the same as --name
	Bundled                         // the first word may be options without a dash, as in tar
	Inherits                        // subcommands take the parent's options too
	Cumulative                      // each Chdir starts from the one before
	Sequential                      // a Chdir affects only later operands
	InShell                         // runs its command in the calling shell
	Nibbles                         // may read only part of its stdin
	RunsAnything                    // runs code that no check can see
	IsShell                         // takes bash's command line
	IsPOSIX                         // with POSIX syntax
	Xargs                           // adds words from stdin to its command
	Find                            // puts each file in place of {} in its commands
	Literal                         // has no options; every word is text
	Git                             // runs commands from the top of its work tree, and has aliases
	Prunes                          // may remove directories that no word names
	Untabled                        // is not in the tables
)

var traitNames = []string{
	"ordered", "exact", "singledash", "bundled", "inherits", "cumulative", "sequential", "inshell",
	"nibbles", "anything", "shell", "posix", "xargs", "find", "literal", "git", "prunes", "untabled",
}

// Has reports whether t has any of want.
func (t Traits) Has(want Traits) bool { return t&want != 0 }

// An Output names what a program prints, where that is worth knowing.
type Output string

// The outputs. The zero value is unknown text.
const (
	FirstField Output = "field"    // what precedes the first separator of each line of its stdin
	Input      Output = "input"    // its stdin, or its one file
	Lines      Output = "lines"    // some lines of its stdin, in any order
	Pieces     Output = "pieces"   // its stdin with characters left out
	Count      Output = "count"    // a number, when it has no file to name
	Numbers    Output = "numbers"  // numbers, one a line
	Name       Output = "name"     // letters and digits
	Listing    Output = "listing"  // files at or beneath the paths that it reads
	Entries    Output = "entries"  // as ls: files, and the names in directories
	Relative   Output = "relative" // relative names that do not lead upwards
	Matches    Output = "matches"  // as grep: a file's name or a line's number, a colon, and any text
	Ref        Output = "ref"      // a name in git's history, or an operand
	Echo       Output = "echo"
	Printf     Output = "printf"
	Date       Output = "date"
	Dirname    Output = "dirname"
	Basename   Output = "basename"
	Realpath   Output = "realpath"
	Mktemp     Output = "mktemp"
	GitRoot    Output = "gitroot"
	Nothing    Output = "nothing"
)
