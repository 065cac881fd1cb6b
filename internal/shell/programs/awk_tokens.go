package programs

import (
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// awkRegexpToken stands for a regular expression, whose text does not matter.
const awkRegexpToken = "/re/"

// An awkLexer splits an awk program into tokens. The hard part is the slash,
// which either divides or opens a regular expression, by what precedes it.
type awkLexer struct {
	cursor
	previous       string // the last token
	afterCondition bool   // that token closed the parentheses of if, while or for
	conditions     []bool // for each open parenthesis, whether it follows one of those
}

// awkTokens splits a program into strings, names and operators. It reports false
// if the program is malformed, or if versions of awk could split it differently.
func awkTokens(program string) (tokens []string, ok bool) {
	l := awkLexer{cursor: cursor{rest: program}}
	for l.skip(" \t\r"); l.rest != ""; l.skip(" \t\r") {
		if l.take("\\\n") {
			continue
		}
		if l.take("#") {
			l.until("\n")
			continue
		}
		token, ok := l.token()
		if !ok {
			return nil, false
		}
		l.remember(token)
		tokens = append(tokens, token)
	}
	return tokens, true
}

// token consumes one token.
func (l *awkLexer) token() (token string, ok bool) {
	start, char := l.rest, l.rest[0]
	ok = true
	switch {
	case l.take(`"`):
		ok = l.skipString('"')
	case l.take("/"):
		if l.afterCondition || HasField("++ -- length getline", l.previous) {
			ok = l.ambiguousSlash()
		} else if !endsAwkOperand(l.previous) {
			return awkRegexpToken, l.regexp()
		}
	case isWordByte(char) || partial.IsMarker(char):
		l.nameOrNumber()
	case l.take("||", "&&", ">>", ">=", "<=", "|&", "++", "--"):
	default:
		l.advance(1)
	}
	return l.since(start), ok
}

// remember notes what the next slash needs to know about token.
func (l *awkLexer) remember(token string) {
	l.afterCondition = false
	switch last := len(l.conditions) - 1; {
	case token == "(":
		l.conditions = append(l.conditions, HasField("if while for", l.previous))
	case token == ")" && last >= 0:
		l.afterCondition = l.conditions[last]
		l.conditions = l.conditions[:last]
	}
	l.previous = token
}

// ambiguousSlash is for "if (x) /a/" and "n++ /a/", which awks read differently.
// That is harmless unless a string, a comment or an escape begins between the slashes.
func (l *awkLexer) ambiguousSlash() bool {
	between, _, isClosed := strings.Cut(l.rest, "/")
	if isClosed && strings.ContainsAny(between, `"#\`) {
		return false
	}
	if l.afterCondition {
		return l.regexp()
	}
	return true
}

// regexp consumes a regular expression after its opening slash. Awks disagree
// on whether the slash in /[/]/ ends it, so the disputed part must be harmless as code.
func (l *awkLexer) regexp() bool {
	shortest := l.cursor
	if !shortest.skipString('/') || !l.skipRegexp('/') {
		return false
	}
	disputed := shortest.rest[:max(0, len(shortest.rest)-len(l.rest))]
	hasCall := strings.Contains(disputed, "system") || strings.Contains(disputed, "getline")
	return !hasCall && !strings.ContainsAny(disputed, `"#|>`)
}

// nameOrNumber consumes a name or a number; "1system" is one of each.
func (l *awkLexer) nameOrNumber() {
	continues := isWordByte
	if isDigit(l.rest[0]) || partial.IsMarker(l.rest[0]) {
		continues = isDigit
	}
	end := 1
	for ; end < len(l.rest); end++ {
		if !continues(l.rest[end]) && !partial.IsMarker(l.rest[end]) {
			break
		}
	}
	l.advance(end)
}

// endsAwkOperand reports whether a slash after token is a division.
func endsAwkOperand(token string) bool {
	if token == "" || HasField("print printf return case in else do exit", token) {
		return false
	}
	last := token[len(token)-1]
	isNameOrNumber := isWordByte(last) || partial.IsMarker(last)
	return isNameOrNumber || isOneOf(last, `)]".`) || token == awkRegexpToken
}
