package programs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// actForCaller are the servers that run commands, sign or hand out secrets for whoever connects to their socket.
const actForCaller = `tmux screen zellij dtach abduco ssh ssh-agent sshd sshd-session gpg-agent gnome-keyring-d 1password
	nvim emacs kitty wezterm-gui alacritty sway i3 dockerd podman containerd buildkitd dbus-daemon dbus-broker`

// ActsForCaller reports whether a process with that name is one of those. tmux calls itself "tmux: server".
func ActsForCaller(process string) bool {
	name, _, _ := strings.Cut(process, ":")
	return HasField(actForCaller, name)
}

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

// hasWhere reports whether the rest of a statement has a WHERE of its own, and not one in a comment or a subquery.
func hasWhere(rest string) bool {
	depth := 0
	for _, token := range regexp.MustCompile(`--.*|(?s:/\*.*?\*/)|[()]|\w+`).FindAllString(rest, -1) {
		switch {
		case token == "(":
			depth++
		case token == ")" && depth == 0:
			return false
		case token == ")":
			depth--
		case token == "where" && depth == 0:
			return true
		}
	}
	return false
}

// isClause is true of the word before an UPDATE that begins no statement, as in ON CONFLICT DO UPDATE.
func isClause(before []string) bool {
	return len(before) > 0 && HasField("do key on for then before after or of explain", before[len(before)-1])
}

// holdsNoData are the words after the DROP of an ALTER TABLE that name neither a column nor a partition.
const holdsNoData = "constraint default not index key foreign primary unique check identity expression trigger"

func wipesData(statement string) bool {
	words := strings.FieldsFunc(statement, func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) })
	rest := statement
	for i, word := range words {
		_, rest, _ = strings.Cut(rest, word)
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
		case word == "update" && !isClause(words[:i]) && slices.Contains(words[i:], "set") && !hasWhere(rest):
			return true
		case word == "truncate" && next != "" && !strings.Contains(statement, "truncate("): // not MySQL's function
			return true
		case word == "delete" && next == "from" && !hasWhere(rest):
			return true
		}
	}
	return strings.Contains(statement, ".drop()") || strings.Contains(statement, ".deletemany({})")
}
