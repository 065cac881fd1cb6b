package programs

import (
	"slices"
	"strings"
)

// An Output names what a program prints, where that is worth knowing.
type Output string

// The outputs. The zero value is unknown text.
const (
	FirstField Output = "field"     // what precedes the first separator of each line of its stdin
	Input      Output = "input"     // its stdin, or its one file
	Lines      Output = "lines"     // some lines of its stdin, in any order
	Pieces     Output = "pieces"    // its stdin with characters left out
	Count      Output = "count"     // a number, when it has no file to name
	Numbers    Output = "numbers"   // numbers, one a line
	Name       Output = "name"      // letters and digits
	Listing    Output = "listing"   // files at or beneath the paths that it reads
	Entries    Output = "entries"   // as ls: files, and the names in directories
	Relative   Output = "relative"  // relative names that do not lead upwards
	Matches    Output = "matches"   // as grep: a file's name or a line's number, a colon, and any text
	Ref        Output = "ref"       // a name in git's history, or an operand
	Echo       Output = "echo"      // its operands
	Printf     Output = "printf"    // its operands, formatted
	Date       Output = "date"      // a date in the given format
	Dirname    Output = "dirname"   // its operand's directory
	Basename   Output = "basename"  // its operand's last element
	Realpath   Output = "realpath"  // its operand, resolved
	Mktemp     Output = "mktemp"    // the path of a new temporary file
	GitRoot    Output = "gitroot"   // the top of git's work tree
	Program    Output = "program"   // the file in PATH that its operand names
	GoSetting  Output = "gosetting" // the value of the setting that its operand names
	Nothing    Output = "nothing"   // no output at all
)

// outputOf returns the output of the first case of an entry.prints that holds.
func outputOf(prints string, given []Option) Output {
	for text := range strings.SplitSeq(prints, ";") {
		if c := parseOutputCase(text); c.holdsFor(given) {
			return c.output
		}
	}
	return ""
}

// An outputCase is one case of entry.prints.
type outputCase struct {
	output      Output
	needed      []string
	allowed     []string
	allowOthers bool
	forbidden   []string // the exceptions to allowOthers
}

func parseOutputCase(text string) outputCase {
	head, tail, _ := strings.Cut(text+" ", ": ") // a value may hold a colon: --pretty=format:%h
	output, needed, _ := strings.Cut(strings.TrimSpace(head), " ")
	c := outputCase{output: Output(output), needed: strings.Fields(needed)}
	for item := range strings.FieldsSeq(tail) {
		name, isForbidden := strings.CutPrefix(item, "!")
		switch {
		case item == "*":
			c.allowOthers = true
		case isForbidden:
			c.forbidden = append(c.forbidden, name)
		default:
			c.allowed = append(c.allowed, name)
		}
	}
	return c
}

func (c outputCase) holdsFor(given []Option) bool {
	hasNeeded := len(c.needed) == 0
	for _, option := range given {
		if !c.allows(option) {
			return false
		}
		hasNeeded = hasNeeded || option.isAmong(c.needed)
	}
	return hasNeeded
}

func (c outputCase) allows(option Option) bool {
	if c.allowOthers {
		// An unknown long option could change the output: grep -l --help
		isUnknownLong := !option.Known && len(option.name()) > len("-x")
		return !isUnknownLong && !option.isAmong(c.forbidden)
	}
	return option.isAmong(c.allowed) || option.isAmong(c.needed)
}

// isAmong reports whether list has the option, as NAME or as NAME=VALUE.
func (o Option) isAmong(list []string) bool {
	for _, name := range o.Names {
		if slices.Contains(list, name) {
			return true
		}
		if o.HasValue && slices.Contains(list, name+"="+o.Value.Text) {
			return true
		}
	}
	return false
}
