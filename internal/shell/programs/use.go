package programs

import "github.com/shellguard/shellguard/internal/shell/partial"

// A Role is what a program does with a word.
type Role int

// The roles. A word that is only text has none, and is not among a call's uses.
const (
	Read        Role = iota + 1
	Write            // creates or changes the file that the path leads to
	Replace          // Write, and puts a new file in place of a final link: sed -i
	Alter            // changes a mode or an owner
	Rewrite          // Write, to everything beneath as well: chmod -R
	Remove           // deletes a final link itself, or everything beneath
	Mkdir            // makes a directory
	Chdir            // works in this directory
	Script           // runs the file's content; "-" is stdin
	Copy             // a source of cp
	CopyTree         // a source of cp -r
	Move             // a source of mv
	HardLink         // a source of ln
	Symlink          // a source of ln -s
	Dest             // their destination: a new name, or a directory to put them in
	Target           // a destination that is always a new name: cp -T
	Into             // a destination that is always a directory: cp -t
	Under            // Into, keeping the whole path of each source: cp --parents
	Shell            // text for sh: flock -c
	Hook             // text for sh, to which the program adds arguments: GIT_PAGER
	Env              // NAME=value for the wrapped command
	Unset            // a variable hidden from the wrapped command; "" is all
	Loader           // makes programs load other code: LD_PRELOAD
	Startup          // changes how a shell reads its script: BASH_ENV
	SearchPath       // a list of directories that programs are sought in: PATH
	Prompt           // text that bash expands each time it shows it: PS4
	Code             // a program for an interpreter: python -c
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
	// Guessed says that the word may not be a path at all.
	Guessed bool
	// MayWrite says that the program may change what is judged as read.
	MayWrite bool
	// Only narrows a Rewrite to some of the files beneath.
	Only Selection
}

// allChdirs is the Use.Dirs of a word that every Chdir affects.
const allChdirs = -1

func use(role Role, word partial.Word) Use { return Use{Role: role, Word: word, Dirs: allChdirs} }

// unknown returns an UnknownPath or UnknownCode use. In a message, why follows the word.
func unknown(role Role, word partial.Word, why string) Use {
	return Use{Role: role, Word: word, Why: why, Dirs: allChdirs}
}

// A Cause classifies an unknown word, so that a denial can say how to fix it.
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
