package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// readJQ refuses module imports, the one way that a filter opens a file. They
// can stand only at its start.
func readJQ(word partial.Word) []Use {
	c := cursor{word: word, rest: word.Text}
	for c.skip(" \t\r\n"); c.take("#"); c.skip(" \t\r\n") {
		c.until("\n")
	}
	if c.take("import") || c.take("include") || c.take("module") || c.take(partial.Any) {
		c.giveUp(UnknownPath, "is a jq filter that may import a file")
	}
	return c.uses
}

// jqArguments takes the operands after --args for text.
func jqArguments(s *scanner) {
	if args, ok := s.Option("--args"); ok {
		s.Uses = slices.DeleteFunc(s.Uses, func(u Use) bool {
			return u.Role == Read && u.Start > args.Value.Start && slices.Contains(s.Operands, u.Word)
		})
	}
}

// dotCommands gives the kind of each argument of the sqlite3 commands that reach
// outside the database. Each may be abbreviated.
var dotCommands = []struct{ name, kind string }{
	{"shell", "shell"}, {"system", "shell"}, {"read", "sqlfile"}, {"import", "read"}, {"restore", "read"},
	{"output", "write"}, {"once", "write"}, {"open", "database"}, {"backup", "write"}, {"save", "write"},
	{"clone", "write"}, {"log", "write"}, {"trace", "write"}, {"load", "opaque"}, {"cd", "opaque"},
	{"excel", "opaque"}, {"archive", "opaque"}, {"www", "opaque"}, {"session", "opaque"}, {"nonce", "opaque"},
}

// readSQL finds the files and commands in input for the sqlite3 shell.
func readSQL(word partial.Word) []Use {
	c := cursor{word: word}
	if !partial.Tame(word.Text) {
		c.giveUp(UnknownCode, "is SQL with an unknown part, which could run a command")
		return c.uses
	}
	var statements strings.Builder
	for line := range strings.Lines(word.Text) {
		if command, ok := strings.CutPrefix(line, "."); ok {
			c.dotCommand(strings.TrimSpace(command))
		}
		if !strings.HasPrefix(line, ".") || strings.Count(statements.String(), "'")%2 == 1 {
			statements.WriteString(line)
		}
	}
	c.rest = statements.String()
	c.sqlStatements()
	return c.uses
}

func (c *cursor) dotCommand(line string) {
	fields := strings.Fields(line)
	for _, command := range dotCommands {
		if len(fields) == 0 || !strings.HasPrefix(command.name, strings.Trim(fields[0], `'"`)) && !strings.Contains(fields[0], `\`) {
			continue
		}
		rest := strings.TrimSpace(line[len(fields[0]):])
		if command.kind == "opaque" || strings.ContainsAny(line, `\|`) || strings.HasPrefix(rest, "-e") || strings.HasPrefix(rest, "-x") ||
			strings.ContainsAny(rest, `'"`) && (command.kind == "shell" || len(fields) > 3) {
			c.giveUp(UnknownCode, "has a sqlite3 command that cannot be followed")
			return
		}
		args := fields[1:]
		if command.kind == "shell" {
			args = []string{rest}
		}
		for _, arg := range args {
			c.uses = append(c.uses, usesOf(command.kind, c.word.With(strings.Trim(arg, `'"`)))...)
		}
		return
	}
}

func (c *cursor) sqlStatements() {
	previous := ""
	for c.rest != "" {
		token := c.sqlToken()
		switch name := strings.ToLower(strings.Trim(token, "\"`[]")); {
		case token == "":
			continue
		case name == "attach", name == "into" && previous == "vacuum":
			c.sqlFile(Write)
		case name == "vacuum" || previous == "vacuum" && name != ";":
			name = "vacuum"
			previous = name
		case HasField("readfile fsdir zipfile csv", name) && c.sqlOpens():
			c.sqlFile(Read)
		case name == "writefile" && c.sqlOpens():
			c.sqlFile(Write)
		case HasField("load_extension edit", name) && c.sqlOpens():
			c.giveUp(UnknownCode, "is SQL that loads or starts other code")
		case HasField("fsdir zipfile temp_store_directory", name):
			c.giveUp(UnknownPath, "is SQL that computes a file name")
		default:
			previous = ""
		}
	}
}

func (c *cursor) sqlOpens() bool {
	ahead := *c
	token := ""
	for token == "" && ahead.rest != "" {
		token = ahead.sqlToken()
	}
	return token == "("
}

// sqlToken consumes one token; it returns "" for white space and comments.
func (c *cursor) sqlToken() string {
	start := c.rest
	switch char := c.rest[0]; {
	case c.take("--"):
		c.until("\n")
		return ""
	case c.take("/*"):
		_, c.rest, _ = strings.Cut(c.rest, "*/")
		return ""
	case char <= ' ':
		c.rest = c.rest[1:]
		return ""
	case strings.IndexByte("'\"`[", char) >= 0:
		_, c.rest, _ = strings.Cut(c.rest[1:], strings.Replace(string(char), "[", "]", 1))
	case isWordByte(char):
		c.rest = strings.TrimLeftFunc(c.rest, func(r rune) bool { return r < 0x80 && isWordByte(byte(r)) })
	default:
		c.rest = c.rest[1:]
	}
	return start[:len(start)-len(c.rest)]
}

// sqlFile takes the string literal that comes next as a file name.
func (c *cursor) sqlFile(role Role) {
	var tokens []string
	for len(tokens) < 2 && c.rest != "" {
		if token := c.sqlToken(); token != "" && (len(tokens) > 0 || token != "(" && !strings.EqualFold(token, "database")) {
			tokens = append(tokens, token)
		}
	}
	tokens = append(tokens, ";", ";")
	if !strings.ContainsAny(tokens[0][:1], `'"`) || !HasField("as ; , )", strings.ToLower(tokens[1])) {
		c.giveUp(UnknownPath, "is SQL that computes a file name")
	} else if name := c.word.With(strings.Trim(tokens[0], `'"`)); role == Write {
		c.uses = append(c.uses, database(name)...)
	} else {
		c.uses = append(c.uses, use(role, name))
	}
}

func database(word partial.Word) []Use {
	name, isURI := strings.CutPrefix(word.Text, "file:")
	if !isURI {
		return []Use{use(Write, word)}
	}
	name, query, _ := strings.Cut(name, "?")
	switch {
	case strings.ContainsAny(name, "%#") || !partial.Tame(query):
		return []Use{unknown(UnknownPath, word, "is a file: URL that is not a plain path")}
	case query == "mode=ro":
		return []Use{use(Read, word.With(name))}
	}
	return []Use{use(Write, word.With(name))}
}

// sqlFromStdin has sqlite3 read its stdin when no SQL is among its arguments.
func sqlFromStdin(s *scanner) {
	if len(s.Operands) < 2 && !s.Has("-version", "-help") {
		s.apply("sqlfile", s.name.With("-"))
	}
}
