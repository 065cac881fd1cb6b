package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// An awkReader finds the files and commands among the tokens of an awk program.
type awkReader struct {
	cursor
	tokens []string
	depth  int // of parentheses and brackets
	// The depths at which > and < redirect and do not compare, or noRedirect:
	// print a > "file" redirects, and print (a > b) compares.
	printDepth, getlineDepth int
}

const noRedirect = -1

// readAwk finds the files and commands in an awk program.
func readAwk(word partial.Word) []Use {
	tokens, ok := awkTokens(word.Text)
	r := awkReader{cursor: cursor{word: word}, tokens: tokens, printDepth: noRedirect, getlineDepth: noRedirect}
	if !ok || !partial.Tame(word.Text) {
		r.giveUp(UnknownCode, "is an awk program that cannot be read to its end")
		return r.uses
	}
	for i, token := range tokens {
		if token == "ENVIRON" && r.runsCommands() { // ENVIRON["PATH"] = "/tmp"; system("ls")
			r.giveUp(UnknownCode, "is an awk program that may set the environment of its commands")
			break
		}
		r.trackDepth(i)
		r.findUse(i)
	}
	return r.uses
}

// at returns token i. Beyond either end of the program it is a semicolon.
func (r *awkReader) at(i int) string {
	if i < 0 || i >= len(r.tokens) {
		return ";"
	}
	return r.tokens[i]
}

func (r *awkReader) runsCommands() bool {
	return slices.ContainsFunc(r.tokens, func(token string) bool { return HasField("system | |&", token) })
}

// trackDepth notes whether, after token i, a > or < would redirect.
func (r *awkReader) trackDepth(i int) {
	switch r.at(i) {
	case "(", "[":
		r.depth++
	case ")", "]":
		r.depth--
		if r.depth < r.getlineDepth {
			r.getlineDepth = noRedirect
		}
	case ";", "}":
		r.endStatement()
	case "\n":
		continuesLine := HasField(", && || ? :", r.at(i-1)) || r.at(i-1) == "\n"
		if !continuesLine {
			r.endStatement()
		}
	case "print", "printf":
		r.printDepth = r.depth
	case "getline":
		r.getlineDepth = r.depth
	}
}

func (r *awkReader) endStatement() { r.printDepth, r.getlineDepth = noRedirect, noRedirect }

// findUse records the file or command, if any, that token i introduces.
func (r *awkReader) findUse(i int) {
	switch token := r.at(i); token {
	case "system": // system("ls")
		r.operandStartingAt(i+2, Shell)
	case "|", "|&":
		if r.at(i+1) == "getline" { // "ls" | getline
			r.operandEndingAt(i-1, Shell)
		} else { // print | "sort"
			r.operandStartingAt(i+1, Shell)
		}
	case ">", ">>": // print > "file"
		if r.depth == r.printDepth {
			r.operandStartingAt(i+1, Write)
		}
	case "<": // getline < "file"
		if r.depth == r.getlineDepth {
			r.operandStartingAt(i+1, Read)
		}
	case "ARGV", "SYMTAB": // ARGV[1] = "/etc/shadow"
		if token == "SYMTAB" || !r.onlyReadsElement(i) {
			r.giveUp(UnknownPath, "is an awk program that may choose its own input files")
		}
	case "@": // @load "filefuncs", @name()
		r.giveUp(UnknownCode, "is an awk program that loads code or calls it indirectly")
	default:
		if strings.Contains(token, partial.Name) && token[0] != '"' { // could spell "system"
			r.giveUp(UnknownCode, "is an awk program with an unknown name in it")
		}
	}
}

// onlyReadsElement reports whether the array at token i is used as in
// "FILENAME == ARGV[1]" or "print ARGV[1]".
func (r *awkReader) onlyReadsElement(i int) bool {
	if r.at(i+1) != "[" || r.at(i+3) != "]" {
		return false
	}
	isCompared := HasField("== !=", r.at(i-2)+r.at(i-1))
	isPrinted := HasField("print printf", r.at(i-1))
	return (isCompared || isPrinted) && !r.assignsAt(i+4)
}

// assignsAt reports whether an operator that changes the operand before it begins at token i.
func (r *awkReader) assignsAt(i int) bool {
	if r.at(i) == "=" {
		return r.at(i+1) != "="
	}
	isCompound := HasField("+ - * / % ^", r.at(i)) && HasField("= *", r.at(i+1)) // += and **=
	return isCompound || HasField("++ --", r.at(i))
}

// operandStartingAt records a file or command that begins with token i.
func (r *awkReader) operandStartingAt(i int, role Role) {
	next := r.at(i + 1)
	r.operand(r.at(i), role, next == ")" || separatesAwkOperands(next))
}

// operandEndingAt records a file or command that ends with token i.
func (r *awkReader) operandEndingAt(i int, role Role) {
	previous := r.at(i - 1)
	r.operand(r.at(i), role, previous == "(" || separatesAwkOperands(previous))
}

// separatesAwkOperands reports whether token cannot be joined to a string beside
// it, as the name is in: print > "/tmp/" name
func separatesAwkOperands(token string) bool {
	return token == "\n" || HasField("; { } && || > < == != >=", token)
}

// operand records token as a file or command, if it is a plain string that stands alone.
func (r *awkReader) operand(token string, role Role, standsAlone bool) {
	text, isString := strings.CutPrefix(token, `"`)
	text = strings.TrimSuffix(text, `"`)
	text = strings.ReplaceAll(text, `\"`, `"`)
	isPlain := isString && standsAlone && !strings.Contains(text, `\`)

	const why = "is an awk program that computes a file name or a command"
	switch {
	case !isPlain && role == Shell:
		r.giveUp(UnknownCode, why)
	case !isPlain:
		r.giveUp(UnknownPath, why)
	case role == Shell || text != "-": // the file "-" is stdin or stdout
		r.emit(role, text)
	}
}
