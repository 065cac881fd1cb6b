package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// noteWipingArguments is for "psql -c 'DROP DATABASE app'".
func noteWipingArguments(s *scanner) {
	for _, word := range s.args {
		s.NoteStatements(word)
	}
}

// NoteStatements gives the call of a database client the option --wipes-data,
// for rules to match, if the text drops, empties or overwrites a column, a table or a database.
func (c *Invocation) NoteStatements(text partial.Word) {
	for statement := range strings.SplitSeq(strings.ToLower(text.Text), ";") {
		if wipesData(withoutValues(statement)) {
			c.Options = append(c.Options, Option{Names: []string{WipesData}, Known: true})
			return
		}
	}
}

// withoutValues drops the quoted text of a statement in which that is only data.
func withoutValues(statement string) string {
	verb, _, _ := strings.Cut(strings.TrimSpace(statement), " ")
	parts := strings.Split(statement, "'")
	mayRunText := strings.Contains(statement, "exec") || strings.Contains(statement, "dblink")
	quotesPairUp := len(parts)%2 == 1 && !strings.Contains(statement, `\`)
	if !HasField("select insert update delete", verb) || mayRunText || !quotesPairUp {
		return statement
	}
	for i := 1; i < len(parts); i += 2 {
		parts[i] = ""
	}
	return strings.Join(parts, "'")
}

// updatesEveryRow reports whether the "update" at words[i] begins a statement that has no WHERE.
func updatesEveryRow(words []string, i int) bool {
	isClause := i > 0 && HasField("do key on for then before after or of", words[i-1]) // ON CONFLICT DO UPDATE
	return !isClause && slices.Contains(words[i:], "set") && !slices.Contains(words[i:], "where")
}

// holdsNoData are the words after the DROP of an ALTER TABLE that name neither a column nor a partition.
const holdsNoData = "constraint default not index key foreign primary unique check identity expression trigger"

func wipesData(statement string) bool {
	words := strings.FieldsFunc(statement, func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) })
	for i, word := range words {
		next := ""
		if i+1 < len(words) {
			next = words[i+1]
		}
		switch {
		case HasField("flushall flushdb dropdatabase", word):
			return true
		case word == "drop" && HasField("database schema table keyspace owned", next):
			return true
		case word == "drop" && slices.Contains(words[:i], "alter") && !HasField(holdsNoData, next):
			return true
		case word == "update" && updatesEveryRow(words, i):
			return true
		case word == "truncate" && next != "" && !strings.Contains(statement, "truncate("): // not MySQL's function
			return true
		case word == "delete" && next == "from" && !slices.Contains(words[i:], "where"):
			return true
		}
	}
	return strings.Contains(statement, ".drop()") || strings.Contains(statement, ".deletemany({})")
}
