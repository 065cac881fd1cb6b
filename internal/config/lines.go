package config

import (
	"strconv"
	"strings"
)

// An address is the way to a value in a document: keys, and indexes into lists.
type address []any

func (a address) at(step any) address { return append(a[:len(a):len(a)], step) }

// String returns the keys alone, as in "tools.shell.rules.command".
func (a address) String() string {
	var keys []string
	for _, step := range a {
		if key, ok := step.(string); ok {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ".")
}

func (a address) id() (id string) {
	for _, step := range a {
		id = childID(id, step)
	}
	return id
}

func childID(parent string, step any) string {
	if index, ok := step.(int); ok {
		return parent + "\x01" + strconv.Itoa(index)
	}
	return parent + "\x00" + strings.TrimSpace(step.(string))
}

// A lineFinder notes the line on which each value begins, since the TOML and
// JSON libraries keep no positions. It reads only text that they have accepted,
// and takes JSON for what it nearly is: one TOML inline table.
type lineFinder struct {
	rest  string
	line  int
	lines map[string]int // by [address.id]
	// tables counts the [[name]] headers so far.
	tables map[string]int
}

func findLines(text string, isJSON bool) map[string]int {
	f := lineFinder{rest: text, line: 1, lines: map[string]int{}, tables: map[string]int{}}
	if isJSON {
		f.value("")
		return f.lines
	}
	for table := ""; f.skipBlank(); {
		if f.rest[0] == '[' {
			table = f.header()
		} else {
			f.pair(table)
		}
	}
	return f.lines
}

func (f *lineFinder) take(length int) string {
	taken := f.rest[:min(length, len(f.rest))]
	f.rest = f.rest[len(taken):]
	f.line += strings.Count(taken, "\n")
	return taken
}

// takeUntil takes at least one byte, so that every loop ends.
func (f *lineFinder) takeUntil(stops string) string {
	length := strings.IndexAny(f.rest, stops)
	if length < 0 {
		length = len(f.rest)
	}
	return f.take(max(1, length))
}

// skipBlank passes over space, commas and comments, and reports whether any text is left.
func (f *lineFinder) skipBlank() bool {
	for {
		f.take(len(f.rest) - len(strings.TrimLeft(f.rest, " \t\n,")))
		if !strings.HasPrefix(f.rest, "#") {
			return f.rest != ""
		}
		f.takeUntil("\n")
	}
}

func (f *lineFinder) note(id string) {
	if f.lines[id] == 0 {
		f.lines[id] = f.line
	}
}

// header reads [name] or [[name]], and returns the table that follows.
func (f *lineFinder) header() string {
	brackets := 1
	if strings.HasPrefix(f.rest, "[[") {
		brackets = 2
	}
	f.take(brackets)
	table := f.dottedKey("")
	f.take(brackets)
	if brackets == 2 {
		f.tables[table]++
		table = childID(table, f.tables[table]-1)
		f.note(table)
	}
	return table
}

func (f *lineFinder) dottedKey(id string) string {
	for f.skipBlank() {
		if f.rest[0] == '"' || f.rest[0] == '\'' {
			id = childID(id, f.quoted())
		} else {
			id = childID(id, f.takeUntil(" \t.=]"))
		}
		f.note(id)
		f.skipBlank()
		if !strings.HasPrefix(f.rest, ".") {
			break
		}
		f.take(1)
	}
	return id
}

func (f *lineFinder) pair(table string) {
	id := f.dottedKey(table)
	f.take(1) // "=" or ":"
	f.value(id)
}

func (f *lineFinder) value(id string) {
	if !f.skipBlank() {
		return
	}
	f.note(id)
	switch f.rest[0] {
	case '"', '\'':
		f.quoted()
	case '[':
		f.take(1)
		for index := 0; f.skipBlank() && f.rest[0] != ']'; index++ {
			f.value(childID(id, index))
		}
		f.take(1)
	case '{':
		f.take(1)
		for f.skipBlank() && f.rest[0] != '}' {
			f.pair(id)
		}
		f.take(1)
	default:
		f.takeUntil(",]}#\n")
	}
}

// quoted reads a string of any of TOML's four kinds.
func (f *lineFinder) quoted() string {
	quote := f.rest[:1]
	closer := quote
	if strings.HasPrefix(f.rest, quote+quote+quote) {
		closer = quote + quote + quote
	}
	end := len(closer)
	for end < len(f.rest) && !strings.HasPrefix(f.rest[end:], closer) {
		if quote == `"` && f.rest[end] == '\\' {
			end++
		}
		end++
	}
	text := f.take(end + len(closer))
	for len(closer) > 1 && strings.HasPrefix(f.rest, quote) { // as in """a "b""""
		f.take(1)
	}
	if unquoted, err := strconv.Unquote(text); err == nil {
		return unquoted
	}
	return strings.Trim(text, quote)
}
