package audit

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/parser"
)

// A command is one simple command of a text.
type command struct {
	words   []word // the assignments, the program and its arguments
	input   []word // its here-strings and the bodies of its heredocs
	isPiped bool   // its output goes to the next command
}

// A word is a word of a command without its quotes. It knows where each byte came from.
type word struct {
	text    string
	origins []origin // one for each byte of text
}

type origin struct {
	span
	isQuoted bool
	expands  bool // a $ or a backquote here means something to the shell
}

// commandsIn takes a text apart. What does not parse is logged too, and so is split roughly.
func commandsIn(text string) (commands []command) {
	script, err := parser.Parse(text+"\n", parser.Bash) // the newline ends the last line of a heredoc that was cut short
	if err != nil {
		return splitRoughly(text)
	}
	for _, parsed := range script.Commands() {
		c := command{isPiped: parsed.Operator == "|"}
		for _, w := range slices.Concat(parsed.Assignments, parsed.Words) {
			c.words = append(c.words, readWord(text, span{w.Start, w.End}))
		}
		for _, r := range parsed.Redirections {
			if r.Operator == "<<<" {
				c.input = append(c.input, readWord(text, span{r.Target.Start, r.Target.End}))
			} else if body, ok := heredocBody(text, r); ok {
				c.input = append(c.input, body)
			}
		}
		commands = append(commands, c)
	}
	return commands
}

// heredocBody returns the lines of a heredoc, without the last line's end.
func heredocBody(text string, r parser.Redirection) (body word, ok bool) {
	rest := text[min(r.End, len(text)):]
	if r.Heredoc == "" {
		return body, false
	}
	// The parser has taken the line continuations out of the body of an unquoted heredoc.
	continued := strings.NewReplacer("\\\n", "")
	firstLine, _, _ := strings.Cut(r.Heredoc, "\n")
	start := strings.IndexByte(rest, '\n') + 1
	if !strings.HasPrefix(rest[start:], firstLine) && !strings.HasPrefix(continued.Replace(rest[start:]), firstLine) {
		return body, false
	}
	expands := r.Target.Text == r.Target.Value
	var kept []byte
	for i := len(text) - len(rest) + start; i < len(text) && len(kept) < len(r.Heredoc)-len("\n"); i++ {
		if expands && strings.HasPrefix(text[i:], "\\\n") {
			i++
			continue
		}
		kept = append(kept, text[i])
		body.origins = append(body.origins, origin{span: span{i, i + 1}, isQuoted: true, expands: expands})
	}
	body.text = string(kept)
	return body, true
}

// splitRoughly splits at blanks and operators. It knows quotes, and nothing else of the shell.
func splitRoughly(text string) []command {
	commands := []command{{}}
	for i := 0; i < len(text); {
		last := &commands[len(commands)-1]
		switch end := roughWordEnd(text, i); {
		case strings.HasPrefix(text[i:], "\\\n"):
			i += len("\\\n")
		case end > i:
			last.words = append(last.words, readWord(text, span{i, end}))
			i = end
		case text[i] == ' ' || text[i] == '\t':
			i++
		default:
			last.isPiped = text[i] == '|' && !strings.HasPrefix(text[i:], "||") && len(last.words) > 0
			commands = append(commands, command{})
			i++
		}
	}
	return commands
}

// roughWordEnd ends a quote that is never closed at the end of its line.
func roughWordEnd(text string, i int) int {
	var quote byte
	for ; i < len(text) && text[i] != '\n'; i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case strings.IndexByte(" \t;|&<>()", c) >= 0:
			return i
		}
	}
	return min(i, len(text))
}

// readWord removes the quotes and the line continuations from a word of text. It expands nothing.
func readWord(text string, at span) (w word) {
	var kept []byte
	var quote byte
	end := min(at.End, len(text))
	for i := at.Start; i < end; i++ {
		c, rest := text[i], text[i+1:end]
		isEscape := c == '\\' && rest != "" && (quote == 0 || quote == '"' && strings.IndexByte("$`\"\\\n", rest[0]) >= 0)
		switch {
		case isEscape:
			i++
			if text[i] != '\n' {
				kept = append(kept, text[i])
				w.origins = append(w.origins, origin{span: span{i - 1, i + 1}, isQuoted: true})
			}
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == '$' && strings.HasPrefix(rest, "'"): // $'text'
		default:
			kept = append(kept, c)
			w.origins = append(w.origins, origin{span: span{i, i + 1}, isQuoted: quote != 0, expands: quote != '\''})
		}
	}
	w.text = string(kept)
	return w
}

// locate returns where a part of the word is in the text that it was read from. It
// returns nothing for a reference such as $TOKEN, or if the part holds a command that may run.
func (w word) locate(part span) span {
	if part.isEmpty() {
		return span{}
	}
	for i := part.Start; i < part.End; i++ {
		rest := w.text[i:]
		isReference := i == part.Start && rest[0] == '$'
		runs := rest[0] == '`' || strings.HasPrefix(rest, "$(") || rest[0] == '(' && !w.origins[i].isQuoted
		if w.origins[i].expands && (isReference || runs) {
			return span{}
		}
	}
	return span{w.origins[part.Start].Start, w.origins[part.End-1].End}
}

// partsIn is the reverse of locate: it returns the word's bytes that came from any of the spans.
func (w word) partsIn(spans []span) (parts []span) {
	for i, from := range w.origins {
		if slices.ContainsFunc(spans, func(s span) bool { return s.Start < from.End && from.Start < s.End }) {
			parts = append(parts, span{i, i + 1})
		}
	}
	return parts
}
