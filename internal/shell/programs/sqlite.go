package programs

import (
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// sqlFromStdin is for "sqlite3 app.db", which runs its stdin when given no SQL.
func sqlFromStdin(s *scanner) {
	if len(s.Operands) == 0 || s.Operands[0].Text == ":memory:" { // there is no data to lose
		s.Traits &^= SQLClient
	} else {
		noteWipingArguments(s)
	}
	if len(s.Operands) < 2 && !s.Has("-version", "-help") {
		s.apply(kindSQLFile, s.name.With("-"))
	}
}

// database reads a database's name: a path, or a URI such as file:app.db?mode=ro.
func database(word partial.Word) []Use {
	if word.Text == ":memory:" {
		return nil
	}
	uri, isURI := strings.CutPrefix(word.Text, "file:")
	if !isURI {
		return []Use{use(Write, word)}
	}
	name, query, _ := strings.Cut(uri, "?")
	switch {
	case strings.ContainsAny(name, "%#") || !partial.Tame(query):
		return []Use{unknown(UnknownPath, word, whyComplexFileURL)}
	case name == ":memory:":
		return nil
	case query == "mode=ro":
		return []Use{use(Read, word.With(name))}
	}
	return []Use{use(Write, word.With(name))}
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
		command, isDotCommand := strings.CutPrefix(line, ".")
		if isDotCommand {
			c.dotCommand(strings.TrimSpace(command))
		}
		// Inside a string, a line that begins with a dot may be SQL, so it is read both ways.
		if !isDotCommand || endsInsideString(statements.String()) {
			statements.WriteString(line)
		}
	}
	c.rest = statements.String()
	c.sqlStatements()
	return c.uses
}

func endsInsideString(sql string) bool { return strings.Count(sql, "'")%2 == 1 }

// dotCommands gives the kind of the arguments of each sqlite3 command that
// reaches outside the database. An abbreviation means the first that it fits.
var dotCommands = []struct {
	name string
	kind kind
}{
	{"shell", kindShell},
	{"system", kindShell},
	{"read", kindSQLFile},
	{"import", kindRead},
	{"restore", kindRead},
	{"output", kindWrite},
	{"once", kindWrite},
	{"open", kindDatabase},
	{"backup", kindWrite},
	{"save", kindWrite},
	{"clone", kindWrite},
	{"log", kindWrite},
	{"trace", kindWrite},
	{"testcase", kindUnknownCode}, // writes testcase-out.txt
	{"load", kindUnknownCode},
	{"cd", kindUnknownCode},
	{"excel", kindUnknownCode},
	{"archive", kindUnknownCode},
	{"www", kindUnknownCode},
	{"session", kindUnknownCode},
	{"nonce", kindUnknownCode},
}

// dotCommandKind returns the kind of a command's arguments, or kindNone if it is harmless.
func dotCommandKind(name string) kind {
	if strings.Contains(name, `\`) { // an escape could spell any command
		return kindUnknownCode
	}
	for _, command := range dotCommands {
		if strings.HasPrefix(command.name, trimSQLQuotes(name)) {
			return command.kind
		}
	}
	return kindNone
}

// dotCommand reads a line such as ".output file", without its dot.
func (c *cursor) dotCommand(line string) {
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return
	}
	name, args := fields[0], fields[1:]
	k := dotCommandKind(name)
	if k == kindNone {
		return
	}
	rest := strings.TrimSpace(line[len(name):])
	hasEscapeOrPipe := strings.ContainsAny(line, `\|`)                            // .output |sh
	opensEditor := strings.HasPrefix(rest, "-e") || strings.HasPrefix(rest, "-x") // .once -e
	quotesMayJoinWords := k == kindShell || len(args) > 2
	hasHardQuotes := quotesMayJoinWords && strings.ContainsAny(rest, `'"`) // .shell rm "a b"
	hasHardArguments := hasEscapeOrPipe || opensEditor || hasHardQuotes
	if k == kindUnknownCode || hasHardArguments {
		c.giveUp(UnknownCode, "has a sqlite3 command that cannot be followed")
		return
	}
	if k == kindShell {
		args = []string{rest}
	}
	for _, arg := range args {
		c.uses = append(c.uses, usesOf(k, c.word.With(trimSQLQuotes(arg)))...)
	}
}

func trimSQLQuotes(text string) string { return strings.Trim(text, `'"`) }
