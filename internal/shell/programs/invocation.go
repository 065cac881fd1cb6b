// Package programs knows what programs do with their arguments.
//
// [Scan] turns an argument list into an [Invocation]: the files that it reads or changes,
// and the commands that it runs. It judges nothing; package policy does.
//
// The knowledge is data: one [entry] a program, in the table_*.go files. Start with
// entry.go for the notation and kinds.go for its vocabulary. One option scanner,
// in scan*.go, reads every entry. What the notation cannot express is code, in a
// file named after the program or its table: find.go, git.go, wrappers.go.
package programs

import (
	"slices"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// An Option is one option as it was given.
type Option struct {
	Names        []string // every spelling that the table has, or just the given one
	Abbreviation string   // as given, if that was only the start of a name
	Value        partial.Word
	HasValue     bool
	Known        bool   // the table's options list it
	given        string // the spelling that was used
}

// These options are never typed. A call has one if it does what the name says, so that a rule can match that.
const (
	WipesData      = "--wipes-data"
	NotKnownToRead = "--not-known-to-read"
)

// name returns the first spelling in the table, whichever was given.
func (o Option) name() string { return o.Names[0] }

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

// An Invocation is what a program will do with one argument list.
type Invocation struct {
	Traits      Traits
	Options     []Option
	Positionals []Positional   // subcommands and operands
	Operands    []partial.Word // the operands alone
	HasDashes   bool           // "--" was given
	Uses        []Use
	Commands    []Command
	// Secrets are the passwords and tokens among the arguments. Each is the end
	// of an argument, and has the span of that whole argument.
	Secrets []partial.Word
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

// Has reports whether an option with any of the names was given.
func (c *Invocation) Has(names ...string) bool {
	_, ok := c.Option(names...)
	return ok
}

// Option returns the last option given that has any of the names.
func (c *Invocation) Option(names ...string) (Option, bool) {
	for _, option := range slices.Backward(c.Options) {
		for _, name := range names {
			if slices.Contains(option.Names, name) {
				return option, true
			}
		}
	}
	return Option{}, false
}

// values returns the value of each option given whose first spelling is name.
func (c *Invocation) values(name string) (values []partial.Word) {
	for _, option := range c.Options {
		if option.name() == name {
			values = append(values, option.Value)
		}
	}
	return values
}
