package secrets

import (
	"slices"
	"strings"
)

// A scan is one pass over a text, word by word, for what looks like a secret.
// The text may be anything: a command, a script in any language, or a message.
type scan struct {
	text         string
	previous     string // word
	quotes       quoting
	takesSecrets func(program string) bool
	// isWord says that the text is one word without its quotes. The caller knows which $ in it expands.
	isWord bool
	// sawDollar says that a password was passed over because it looks like a variable.
	sawDollar bool

	// What the words so far say of those that follow.
	passwordFlag bool // -p takes a password
	sorts        bool // --key takes a column
	inSQL        bool // PASSWORD and BY come before a password
	inNetrc      bool // "password" comes before one
}

// A Span is a part of a text. An empty one is nothing.
type Span struct{ Start, End int }

// IsEmpty reports whether the span holds no text.
func (s Span) IsEmpty() bool { return s.Start >= s.End }

// Find returns what looks like a secret in a command or a message. mayHaveMore says
// that taking the text apart as a shell would, which costs more, may find another.
func Find(text string, takesSecrets func(program string) bool) (found []Span, mayHaveMore bool) {
	s := scan{text: text, takesSecrets: takesSecrets}
	found, mayHaveMore = s.findAll()
	return found, mayHaveMore || s.sawDollar
}

// FindInWord is Find for a text in which no $ expands.
func FindInWord(text string) []Span {
	s := scan{text: text, isWord: true, takesSecrets: func(string) bool { return false }}
	found, _ := s.findAll()
	return found
}

// mayExpand reports whether a password may be a variable or a command, which is left in sight.
func (s *scan) mayExpand(password string) bool {
	runs := strings.Contains(password, "$(")
	if !runs && !strings.HasPrefix(password, "$") {
		return false
	}
	s.sawDollar = true
	return !s.isWord
}

func (s *scan) findAll() (secrets []Span, isWorthParsing bool) {
	text := s.text
	for i := 0; i < len(text); {
		if !inWord(text[i]) {
			s.noteSeparator(i)
			i++
			continue
		}
		at := Span{i, s.wordEnd(i)}
		i = at.End
		if secret := s.secretAt(at); !secret.IsEmpty() {
			secrets = append(secrets, secret)
			i = max(i, secret.End)
		}
		word := text[at.Start:at.End]
		s.noteWord(word)
		isWorthParsing = isWorthParsing || s.takesSecrets(word) || IsName(word) || isAnyOf(word, "identified")
	}
	return secrets, isWorthParsing
}

func (s *scan) noteSeparator(i int) {
	c := s.text[i]
	endsLine := c == '\n' && !strings.HasSuffix(s.text[:i], `\`)
	if endsLine || c == ';' || c == '|' || c == '&' {
		s.passwordFlag, s.sorts = false, false
	}
	if c == ';' {
		s.inSQL, s.inNetrc = false, false
	}
}

func (s *scan) noteWord(word string) {
	s.passwordFlag = s.passwordFlag || word == "login" // docker, az, oc and many more
	s.sorts = s.sorts || word == "sort"
	s.inSQL = s.inSQL || isAnyOf(word, "create", "alter", "grant")
	s.inNetrc = s.inNetrc || s.previous == "machine"
	s.previous = word
}

// secretAt returns the secret that a word is, or introduces.
func (s *scan) secretAt(at Span) Span {
	before, word, rest := s.text[:at.Start], s.text[at.Start:at.End], s.text[at.End:]
	isAssigned := strings.HasPrefix(rest, "=")
	isInQuery := strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&")
	switch {
	case looksLikeToken(word):
		return at
	case strings.HasPrefix(rest, "://"):
		return s.urlSecret(word, at.End+len("://"))
	case strings.HasSuffix(word, "-----BEGIN"):
		return s.privateKey(at.End)
	case word == "-u" || word == "--user" || word == "--proxy-user":
		return s.userPassword(s.skipBlanks(s.skip(at.End, "=")))
	case s.passwordFlag && strings.HasPrefix(word, "-p"):
		s.passwordFlag = false
		return s.argument(at.Start + len("-p"))
	case word == "Bearer" && strings.HasPrefix(rest, " "):
		return s.value(s.skipBlanks(at.End))
	case isAssigned && isInQuery && isAnyOf(word, "key", "sig", "signature"):
		return s.queryKey(at)
	case isAssigned && isAnyOf(word, "pwd", "password") && s.isInConnectionString(at):
		return s.connectionPassword(at.End + len("="))
	case isAssigned && isAnyOf(word, "pwd") && word != "PWD" && !strings.HasPrefix(rest, "=/"):
		return s.namedValue(at)
	case isAnyOf(word, "password", "by") && s.startsSQLPassword(at):
		return s.value(s.skip(at.End, " \t\n("))
	case s.inNetrc && word == "password" && strings.HasPrefix(rest, " "):
		s.inNetrc = false
		return s.argument(at.End)
	case IsName(word), word == "--key" && !s.sorts:
		return s.namedValue(at)
	case word == "thin" && strings.HasSuffix(before, "oracle:"):
		return s.oraclePassword(at.End)
	case strings.HasPrefix(rest, ":"):
		return s.dsnPassword(at.End + len(":"))
	}
	return Span{}
}

// isInConnectionString reports whether a name is a later one in "Server=db;Pwd=x".
func (s *scan) isInConnectionString(name Span) bool {
	before := strings.TrimSuffix(s.text[:name.Start], " ")
	return strings.HasSuffix(before, ";") && (s.isWord || s.quotes.at(s.text, name.Start) != 0)
}

// connectionPassword returns the value at i in a connection string, where only ; is special unless braces hold it.
func (s *scan) connectionPassword(i int) Span {
	value := Span{i, s.until(i, "; \t\n'\"`")}
	if end := s.until(i, "}\n'\"`"); strings.HasPrefix(s.text[i:], "{") && strings.HasPrefix(s.text[end:], "}") {
		value = Span{i + len("{"), end}
	}
	text := s.text[value.Start:value.End]
	if strings.TrimSuffix(text, `\`) == "" || s.mayExpand(text) {
		return s.value(i)
	}
	return value
}

// startsSQLPassword is true of the keywords in PASSWORD 'x', PASSWORD('x') and IDENTIFIED BY 'x'.
func (s *scan) startsSQLPassword(keyword Span) bool {
	i := s.skip(keyword.End, " \t\n(")
	isString := strings.HasPrefix(s.text[i:], "'") || strings.HasPrefix(s.text[i:], `"`)
	isClause := isAnyOf(s.previous, "group", "order", "partition", "terminated", "enclosed") // ORDER BY 'name'
	isFunction := s.text[keyword.Start:i] == "PASSWORD("
	return i > keyword.End && isString && (isFunction || s.inSQL && !isClause)
}

// namedValue returns the value in NAME=x, "name": "x", Name: Bearer x, <name>x</name>, --name x or set name x.
func (s *scan) namedValue(at Span) Span {
	name := s.text[at.Start:at.End]
	i := s.skip(s.skip(at.End, `\"']`), " \t")
	switch rest := s.text[i:]; {
	case strings.HasPrefix(rest, "==") || strings.HasPrefix(rest, "::"):
		return Span{}
	case strings.HasPrefix(rest, ":") && name == "PASS": // a test's result
		return Span{}
	case strings.HasPrefix(rest, "=>"):
		return s.value(s.skipBlanks(i + len("=>")))
	case strings.HasPrefix(rest, "=") && i == at.End && !isAnyOf(name, "authorization"):
		return s.value(i + 1) // a space here would begin the command
	case strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":"):
		return s.headerValue(name, s.skip(i+1, "= \t"))
	case strings.HasPrefix(rest, ">") && strings.HasSuffix(s.text[:at.Start], "<"):
		return s.elementText(i + len(">"))
	case IsOptionWithValue(name), name == "requirepass", slices.Contains([]string{"set", "setenv", "ENV"}, s.previous):
		if s.skipBlanks(at.End) > at.End {
			return s.argument(at.End)
		}
	}
	return Span{}
}

// headerValue returns the value at i, past a scheme such as Bearer, and with all the cookies that follow.
func (s *scan) headerValue(name string, i int) Span {
	if end := s.wordEnd(i); isScheme(s.text[i:end]) && strings.HasPrefix(s.text[end:], " ") {
		i = s.skip(end, " ")
	}
	value := s.value(i)
	for isAnyOf(name, "cookie") && !value.IsEmpty() && strings.HasPrefix(s.text[value.End:], "; ") {
		next := s.value(value.End + len("; "))
		if !strings.Contains(s.text[next.Start:next.End], "=") {
			break
		}
		value.End = next.End
	}
	return value
}

// elementText returns the text at i if a closing tag follows it. In a usage line, none follows <password>.
func (s *scan) elementText(i int) Span {
	end := s.until(i, "<\n$`")
	if !strings.HasPrefix(s.text[end:], "</") {
		return Span{}
	}
	return Span{i, end}
}

// argument returns the next word, unless that is an option.
func (s *scan) argument(i int) Span {
	start := s.skipBlanks(i)
	if start > i && strings.HasPrefix(s.text[start:], "-") {
		return Span{}
	}
	return s.value(start)
}

// value returns the word or quoted string at i. What may run is left in
// sight, or a command could hide from the log by posing as a password.
func (s *scan) value(i int) Span {
	quote := ""
	for _, opening := range []string{`'\''`, `"`, `'`, `\"`, `$'`} {
		if strings.HasPrefix(s.text[i:], opening) {
			quote, i = strings.TrimPrefix(opening, "$"), i+len(opening)
			break
		}
	}
	value := Span{i, s.until(i, " \t\n;|&<>()'\"`")}
	if quote != "" {
		end := s.closing(i, quote)
		quoted := s.text[i:end]
		mayHoldCommands := strings.ContainsAny(quoted, " \t\n") && strings.ContainsAny(quoted, ";|&\n")
		if !mayHoldCommands || s.isString(Span{i, end}, quote) {
			value.End = end
		}
	}
	if quote == "" && strings.HasPrefix(s.text[value.End:], `"`) && strings.HasSuffix(s.text[i:value.End], `\`) {
		value.End-- // the backslash belongs to the quote that follows
	}
	text := s.text[value.Start:value.End]
	if IsBoolean(text) {
		return Span{}
	}
	if quote != "'" && (strings.HasPrefix(text, "$") || strings.Contains(text, "$(") || strings.Contains(text, "`")) {
		return Span{}
	}
	return value
}

func (s *scan) closing(i int, quote string) int {
	for ; i < len(s.text) && !strings.HasPrefix(s.text[i:], quote); i++ {
		if s.text[i] == '\\' && quote == `"` {
			i++
		}
	}
	return min(i, len(s.text))
}

// userPassword returns the password in user:password at i, but not the group in 1000:1000.
func (s *scan) userPassword(i int) Span {
	value := s.value(i)
	user, password, ok := strings.Cut(s.text[value.Start:value.End], ":")
	isNumber := user != "" && strings.Trim(user, "0123456789") == ""
	isOther := strings.ContainsAny(user, "%/") || strings.HasPrefix(password, "//") // date -u +%H:%M, or a URL
	if !ok || isNumber || isOther || strings.HasPrefix(password, "$") && s.quotes.at(s.text, value.End-len(password)) != '\'' {
		return Span{}
	}
	return Span{value.End - len(password), value.End}
}

// privateKey returns the body of the PEM block whose label is at i.
func (s *scan) privateKey(i int) Span {
	label, _, ok := strings.Cut(s.text[i:], "-----")
	if !ok || len(label) > 40 || !strings.Contains(label, "PRIVATE KEY") {
		return Span{}
	}
	start := i + len(label) + len("-----")
	body, _, _ := strings.Cut(s.text[start:s.until(start, ";|&$`'\"<>")], "-----END")
	return Span{start, start + len(body)}
}

func (s *scan) wordEnd(i int) int {
	for i < len(s.text) && inWord(s.text[i]) {
		i++
	}
	return i
}

func (s *scan) skip(i int, chars string) int {
	return len(s.text) - len(strings.TrimLeft(s.text[i:], chars))
}

// skipBlanks passes over line continuations too.
func (s *scan) skipBlanks(i int) int {
	for i = s.skip(i, " \t"); strings.HasPrefix(s.text[i:], "\\\n"); {
		i = s.skip(i+len("\\\n"), " \t")
	}
	return i
}

func (s *scan) until(i int, chars string) int {
	if n := strings.IndexAny(s.text[i:], chars); n >= 0 {
		return i + n
	}
	return len(s.text)
}
