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
// for rules to match, if the text drops or empties a table or a database.
func (c *Invocation) NoteStatements(text partial.Word) {
	for statement := range strings.SplitSeq(strings.ToLower(text.Text), ";") {
		if wipesData(statement) {
			c.Options = append(c.Options, Option{Names: []string{"--wipes-data"}, Known: true})
			return
		}
	}
}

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
		case word == "truncate" && next != "" && !strings.Contains(statement, "truncate("): // not MySQL's function
			return true
		case word == "delete" && next == "from" && !slices.Contains(words[i:], "where"):
			return true
		}
	}
	return strings.Contains(statement, ".drop()") || strings.Contains(statement, ".deletemany({})")
}
