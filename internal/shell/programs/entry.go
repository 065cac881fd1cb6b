package programs

import (
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// An entry describes one program or subcommand. To add a program, put an entry
// in one of the table_*.go files:
//
//	{
//		names:    "sort",
//		options:  "-o|--output=write -k|--key= -r|--reverse",
//		operands: "read...",
//	}
//
// This says that sort writes the value of -o, takes the value of -k as plain
// text, and reads every operand. "write" and "read" are kinds; kinds.go lists
// them all. Then add a line to testdata/samples.txt.
//
// Each string is a list separated by white space, and is parsed only when its
// program is met, so that the tables cost nothing at start-up.
type entry struct {
	// names lists the programs or subcommands that the entry is for.
	names string

	// aliases lists the other names of a subcommand under which rules for its
	// first name must still apply, as "new" does for gh's "create".
	aliases string

	// options lists every option that takes a value, and the flags that the
	// other fields mention.
	//
	//	-r|--recursive   a flag and its spellings
	//	-A|--after=      takes a value that is plain text
	//	-f|--file=read   takes a value of that kind
	//	--color=?        the value is optional, and so must be attached: --color=auto
	//	--tmpdir=?write  the same, with a kind
	//	--arg=text,read  takes two values
	//	-c=text!         ends the options, as in "python -c CODE -x"
	options string

	// flags lists the other options that take no value, with all the letters in
	// one word: "-abc --all --brief". An option in neither list is read both with
	// and without a value; see readings.go. scripts/check-tables finds what is missing.
	flags string

	// operands gives the kind of each operand, in order. One kind may end in
	// "...", for one or more, as in cp's "copy... dest". An operand beyond the
	// end of the list is a "path".
	operands string

	// when lists rules, applied in order, that change the operands' kinds or say
	// what the program does to its working directory. A rule is CONDITION:CHANGE,
	// or only CHANGE if it always applies.
	//
	//	-i:read>replace    with -i, each "read" operand is a "replace"
	//	-e|-f:text>        with -e or -f, there is no "text" operand
	//	cwd=write          the working directory is judged as a word of kind "write"
	//	-n:cwd=none        with -n, it is not after all
	//	operand:cwd=write  with any operand, it is
	//	-d:+unseen-output  with -d, the program has that trait
	//
	// "cwd=unknowncode" marks a program whose commands can never be checked.
	when string

	// traits lists facts about the program as a whole; traits.go has their names.
	traits string

	// prints says what goes to stdout, for judging "rm $(program)". It is cases
	// separated by ";", of which the first that holds counts. A case is
	// "OUTPUT NEEDED...: ALLOWED...", with an OUTPUT from output.go. It holds if
	// one of the needed options is given, and no option but those listed.
	//
	//	name                   with no options, prints a name
	//	lines: -n              prints lines, with or without -n
	//	numbers -u -g:         with -u or -g, prints numbers
	//	numbers -c=%s:         with -c and that very value
	//	listing -l: * !--null  with -l, and any other option but --null
	prints string

	// subcommands take over at the word that names one, as "push" does for git.
	subcommands []entry

	// parse replaces the option scanner, for a program with a syntax of its own.
	parse func(*scanner, []partial.Word)

	// finish runs after the scan, to add what the notation cannot express.
	finish func(*scanner)

	// finishAll is a program's finish for every call, whichever subcommand it reaches.
	finishAll func(*scanner)
}

// These are assigned in init only because finish functions look entries up,
// which Go would report as an initialization cycle.
var (
	tables        [][]entry // every entry
	pythonModules [][]entry // what "python -m" may start
	nodeTools     [][]entry // what "yarn NAME" may start
)

func init() {
	tables = [][]entry{
		builtins, coreutils, textTools, wrappers, versionControl, github, archivers, network, toolchains,
		system, python, javascript, languages, runners, services, logins,
	}
	pythonModules = [][]entry{python}
	nodeTools = [][]entry{javascript, services}
}

// unlistedProgram stands in for a program or subcommand that the tables lack.
var unlistedProgram = entry{operands: "path...", traits: "unlisted"}

// entriesByName caches lookup: program name -> *entry.
var entriesByName sync.Map

// lookup returns the entry for a program's base name, or &unlistedProgram.
func lookup(name string) *entry {
	if found, ok := entriesByName.Load(name); ok {
		return found.(*entry)
	}
	found := searchTables(tables, name)
	if found == nil {
		// python3.12 is python, but a project's echo2 is not echo.
		found = searchTables(tables, strings.TrimRight(name, "0123456789.-"))
		if found == nil || !HasField(found.traits, "versioned") {
			return &unlistedProgram
		}
	}
	entriesByName.Store(name, found)
	return found
}

func searchTables(tables [][]entry, name string) *entry {
	for _, table := range tables {
		if found := search(table, name); found != nil {
			return found
		}
	}
	return nil
}

// search returns the entry of table that has the name, or nil.
func search(table []entry, name string) *entry {
	for i := range table {
		if HasField(table[i].names, name) || HasField(table[i].aliases, name) {
			return &table[i]
		}
	}
	return nil
}
