package programs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// awkTokens splits a program into strings, names and operators; a regular
// expression becomes "/re/". It reports false where awks could split it differently.
func awkTokens(program string) (tokens []string, ok bool) {
	c := cursor{rest: program}
	var conditions []bool // for each open parenthesis, whether it follows if, while or for
	previous, afterCondition := "", false
	for c.skip(" \t\r"); c.rest != ""; c.skip(" \t\r") {
		start, char := c.rest, c.rest[0]
		switch {
		case c.take("\\\n"):
			continue
		case char == '#':
			c.until("\n")
			continue
		case c.take(`"`):
			if !c.delimited('"', false) {
				return nil, false
			}
		case char == '/' && (afterCondition || previous == "++" || previous == "--" || previous == "length" || previous == "getline"):
			// Either a division or a regular expression; harmless if nothing can hide in it.
			if strings.ContainsAny(c.rest[1:], `/`) && strings.ContainsAny(strings.SplitN(c.rest, "/", 3)[1], `"#\`) {
				return nil, false
			}
			if c.take("/"); afterCondition && !c.awkRegexp() {
				return nil, false
			}
		case char == '/' && !endsOperand(previous):
			if c.take("/"); !c.awkRegexp() {
				return nil, false
			}
			start = "/re/" + c.rest
		case isWordByte(char) || partial.IsMarker(char):
			c.awkWord()
		case c.take("||"), c.take("&&"), c.take(">>"), c.take(">="), c.take("<="), c.take("|&"), c.take("++"), c.take("--"):
		default:
			c.rest = c.rest[1:]
		}
		token := start[:len(start)-len(c.rest)]
		afterCondition = false
		if token == "(" {
			conditions = append(conditions, previous == "if" || previous == "while" || previous == "for")
		} else if n := len(conditions); token == ")" && n > 0 {
			afterCondition, conditions = conditions[n-1], conditions[:n-1]
		}
		tokens, previous = append(tokens, token), token
	}
	return tokens, true
}

// awkWord consumes a name or a number; "1system" is one of each.
func (c *cursor) awkWord() {
	end := 1
	number := c.rest[0] <= '9' || partial.IsMarker(c.rest[0])
	for end < len(c.rest) && (isWordByte(c.rest[end]) && (!number || c.rest[end] <= '9') || partial.IsMarker(c.rest[end])) {
		end++
	}
	c.rest = c.rest[end:]
}

// awkRegexp consumes a regular expression. Awks disagree on whether a slash in
// brackets ends it, so one that does must not have a quote nearby.
func (c *cursor) awkRegexp() bool {
	plain := *c
	if !plain.delimited('/', false) {
		return false
	}
	if !c.delimited('/', true) {
		return false
	}
	between := plain.rest[:max(0, len(plain.rest)-len(c.rest))]
	return !strings.ContainsAny(between, `"#|>`) && !strings.Contains(between, "system") && !strings.Contains(between, "getline")
}

func endsOperand(token string) bool {
	if token == "" || HasField("print printf return case in else do exit", token) {
		return false
	}
	last := token[len(token)-1]
	return isWordByte(last) || partial.IsMarker(last) || strings.IndexByte(`)]".`, last) >= 0 || token == "/re/"
}

// readAwk finds the files and commands in an awk program.
func readAwk(word partial.Word) []Use {
	c := cursor{word: word}
	tokens, ok := awkTokens(word.Text)
	if !ok || !partial.Tame(word.Text) {
		c.giveUp(UnknownCode, "is an awk program that cannot be read to its end")
		return c.uses
	}
	at := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ";"
		}
		return tokens[i]
	}
	// operand takes tokens[i] if it is a plain string and edge shows that nothing is joined to it.
	operand := func(role, otherwise Role, i int, edge string) {
		text, quoted := strings.CutPrefix(at(i), `"`)
		text = strings.ReplaceAll(strings.TrimSuffix(text, `"`), `\"`, `"`)
		switch {
		case !quoted || strings.Contains(text, `\`) || !HasField("; { } ( ) && || > < == != >=", edge) && edge != "\n":
			c.giveUp(otherwise, "is an awk program that computes a file name or a command")
		case role == Shell || text != "-":
			c.emit(role, text)
		}
	}
	// printDepth and getlineDepth are the bracket depth at which > and < redirect, or -1.
	depth, printDepth, getlineDepth := 0, -1, -1
	for i, token := range tokens {
		switch token {
		case "(", "[":
			depth++
		case ")", "]":
			if depth--; depth < getlineDepth {
				getlineDepth = -1
			}
		case ";", "}", "\n":
			if token != "\n" || !HasField(", && || ? :", at(i-1)) && at(i-1) != "\n" {
				printDepth, getlineDepth = -1, -1
			}
		case "print", "printf":
			printDepth = depth
		case "getline":
			getlineDepth = depth
		case "system":
			operand(Shell, UnknownCode, i+2, strings.Replace(at(i+3), "(", "joined", 1))
		case "|", "|&":
			if at(i+1) == "getline" {
				operand(Shell, UnknownCode, i-1, strings.Replace(at(i-2), ")", "joined", 1))
			} else {
				operand(Shell, UnknownCode, i+1, strings.Replace(at(i+2), "(", "joined", 1))
			}
		case ">", ">>":
			if depth == printDepth {
				operand(Write, UnknownPath, i+1, strings.Replace(at(i+2), "(", "joined", 1))
			}
		case "<":
			if depth == getlineDepth {
				operand(Read, UnknownPath, i+1, strings.Replace(at(i+2), "(", "joined", 1))
			}
		case "ARGV", "SYMTAB":
			if at(i+1) != "[" || at(i+3) != "]" || token == "SYMTAB" || !HasField("== !=", at(i-1)+at(i-2)) && !HasField("print printf", at(i-1)) {
				c.giveUp(UnknownPath, "is an awk program that may choose its own input files")
			}
		case "ENVIRON":
			if slices.Contains(tokens, "system") || slices.Contains(tokens, "|") || slices.Contains(tokens, "|&") {
				c.giveUp(UnknownCode, "is an awk program that may set the environment of its commands")
				return c.uses
			}
		case "@":
			c.giveUp(UnknownCode, "is an awk program that loads code or calls it indirectly")
		default:
			if strings.Contains(token, partial.Name) && token[0] != '"' {
				c.giveUp(UnknownCode, "is an awk program with an unknown name in it")
			}
		}
	}
	return c.uses
}

// awkCall knows the output of '{print $1}', and that gawk rewrites its inputs under "-i inplace".
func awkCall(s *scanner) {
	separator, given := s.Option("-F")
	if len(s.Operands) == 1 && strings.ReplaceAll(s.Operands[0].Text, " ", "") == "{print$1}" && (len(s.Options) == 0 || len(s.Options) == 1 && given) {
		s.Prints, s.Separator = FirstField, cmp.Or(separator.Value.Text, " ")
	}
	if include, ok := s.Option("-i"); ok && strings.HasPrefix(include.Value.Text, "inplace") {
		for _, word := range s.Operands[min(len(s.Operands), 1):] {
			s.add(use(Replace, word))
		}
		if s.Has("-f", "-e") && len(s.Operands) > 0 {
			s.add(use(Replace, s.Operands[0]))
		}
	}
}
