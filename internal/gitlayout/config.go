package gitlayout

import "strings"

// A Setting is one line of git's configuration. Its key is "section.name" in lower case, without any subsection.
type Setting struct{ Key, Value string }

// ParseConfig reads the text of one configuration file.
func ParseConfig(text string) (entries []Setting) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	var section, word string
	for {
		switch text = strings.TrimLeft(text, " \t\n"); {
		case text == "":
			return entries
		case text[0] == '[':
			word, text = readWord(text[1:], "]")
			section, _, _ = strings.Cut(word, " ")
		default:
			word, text = readWord(text, "")
			if name, value, ok := strings.Cut(word, "="); ok {
				key := strings.ToLower(section + "." + strings.TrimSpace(name))
				entries = append(entries, Setting{key, strings.TrimSpace(value)})
			}
		}
	}
}

// readWord unquotes text up to the line's end or an unquoted byte of stop, and drops any comment.
func readWord(text, stop string) (word, rest string) {
	var unquoted []byte
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n', !quoted && strings.IndexByte(stop, c) >= 0:
			return string(unquoted), text[i+1:]
		case !quoted && (c == '#' || c == ';'):
			_, rest, _ = strings.Cut(text[i:], "\n")
			return string(unquoted), rest
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			if escape := strings.IndexByte(`ntb"\`, text[i]); escape >= 0 {
				unquoted = append(unquoted, "\n\t\b\"\\"[escape])
			}
		case c == '\t' && !quoted:
			unquoted = append(unquoted, ' ')
		default:
			unquoted = append(unquoted, c)
		}
	}
	return string(unquoted), ""
}
