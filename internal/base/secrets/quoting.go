package secrets

import "strings"

// A quoting follows the shell's quotes through a text, forwards only.
type quoting struct {
	next int
	open byte
}

// at returns the quote that is open just before text[i], or 0.
func (q *quoting) at(text string, i int) byte {
	for ; q.next < i; q.next++ {
		switch c := text[q.next]; {
		case c == '\\' && q.open != '\'':
			q.next++
		case c == q.open:
			q.open = 0
		case q.open == 0 && (c == '"' || c == '\''):
			q.open = c
		}
	}
	return q.open
}

// isString reports whether what lies between two quotes is one string, and not
// the commands between two strings, as in: grep "TOKEN=" a; rm "b".
func (s *scan) isString(between Span, quote string) bool {
	text := s.text[between.Start:between.End]
	if between.End == len(s.text) || strings.Contains(text, "\n") || strings.IndexAny(text, " \t;|&") == 0 {
		return false
	}
	open := s.quotes.at(s.text, between.Start)
	inJSON := strings.HasSuffix(strings.TrimRight(s.text[:between.Start-len(quote)], " "), `":`)
	return open == quote[0] || inJSON && (open == '\'' && !strings.Contains(text, "'") || open == '"' && quote == `\"` && !strings.Contains(text, `"`))
}
