package programs

import "strings"

// Traits are facts about a program as a whole.
type Traits uint32

// The traits. A table spells them as in traitNames.
const (
	Ordered           Traits = 1 << iota // options end at the first operand: timeout 5 ls -l
	Exact                                // long options cannot be abbreviated
	SingleDash                           // -name is one option, and the same as --name: go test -run
	Bundled                              // the first word may be options without a dash: tar czf
	Inherits                             // subcommands take the parent's options too
	Cumulative                           // each Chdir starts from the one before: git -C a -C b
	Sequential                           // a Chdir affects only later operands: tar -c a -C dir b
	InShell                              // runs its command in the calling shell: command cd dir
	PartialStdin                         // may read only part of its stdin, leaving the rest: head -n 1
	RunsAnything                         // runs code that no check can see: make, python
	IsShell                              // takes bash's command line
	IsPOSIX                              // is a shell with only POSIX syntax
	Xargs                                // adds words from stdin to its command
	Find                                 // puts each file in place of {} in its commands
	Literal                              // has no options; every word is text
	Git                                  // runs commands from the top of its work tree, and has aliases
	Prunes                               // may remove directories that no word names: git clean
	Untabled                             // is not in the tables, or its subcommands are not
	Versioned                            // is also installed with a version after its name: python3.12
	UnseenOutput                         // prints or writes text that the command does not show: curl, base64 -d
	PrintsEnvironment                    // prints every variable: printenv
	Sends                                // sends its input or its words to another machine: curl
	Discards                             // drops uncommitted changes to the files that it writes: git restore
	Untracks                             // leaves the files that it reads for git clean to remove: git rm --cached
	Cleans                               // removes untracked files: git clean
	SQLClient                            // runs the statements on its stdin: psql
	Compiles                             // writes a program that the command may then run: go build -o
	Negates                              // --no-NAME takes --NAME back: npm install --dry-run --no-dry-run
	Filters                              // the operand "-" is stdin and stdout, and no file to change: gzip -
	Mounts                               // gives a container the folders of --volume and --mount: docker run
)

// keptBySubcommands are the traits that pass from a program to its subcommands.
const keptBySubcommands = Exact | SingleDash | Inherits | Cumulative | RunsAnything | Git | Negates

var traitNames = []struct {
	name  string
	trait Traits
}{
	{"options-first", Ordered},
	{"no-abbreviations", Exact},
	{"single-dash", SingleDash},
	{"dashless-options", Bundled},
	{"shared-options", Inherits},
	{"cumulative-chdir", Cumulative},
	{"positional-chdir", Sequential},
	{"in-shell", InShell},
	{"partial-stdin", PartialStdin},
	{"runs-anything", RunsAnything},
	{"shell", IsShell},
	{"posix", IsPOSIX},
	{"xargs", Xargs},
	{"find", Find},
	{"literal", Literal},
	{"git", Git},
	{"prunes", Prunes},
	{"unlisted", Untabled},
	{"versioned", Versioned},
	{"unseen-output", UnseenOutput},
	{"prints-environment", PrintsEnvironment},
	{"sends", Sends},
	{"discards", Discards},
	{"untracks", Untracks},
	{"cleans", Cleans},
	{"sql-client", SQLClient},
	{"compiles", Compiles},
	{"negated-options", Negates},
	{"filter", Filters},
	{"mounts", Mounts},
}

// Has reports whether t has any of want.
func (t Traits) Has(want Traits) bool { return t&want != 0 }

// TraitsOf returns the traits of the program with that base name.
func TraitsOf(name string) Traits { return compile(lookup(name)).traits }

func parseTraits(list string) (traits Traits) {
	for name := range strings.FieldsSeq(list) {
		traits |= traitNamed(name)
	}
	return traits
}

func traitNamed(name string) Traits {
	for _, known := range traitNames {
		if known.name == name {
			return known.trait
		}
	}
	panic("programs: the tables name an unknown trait " + name)
}
