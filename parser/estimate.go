package parser

import "strings"

// maxTokens keeps a syntax tree to about 64 MiB. Four MiB of one-letter words
// would make one of several hundred before anything in it could be counted.
const maxTokens = 300_000

// hasTooManyTokens estimates, from the text alone, whether its tree would be too
// large. It counts punctuation and spaces, except in quotes and heredocs, where
// they make no nodes. It bounds memory only: no verdict rests on its reading.
func hasTooManyTokens(text string) bool {
	if len(text) <= maxTokens {
		return false
	}
	e := estimator{rest: text}
	e.code(0)
	return e.tokens > maxTokens
}

type estimator struct {
	rest          string
	tokens, depth int
	// pending are the heredocs whose bodies begin on the next line.
	pending []pendingHeredoc
}

type pendingHeredoc struct {
	delimiter        string
	quoted, indented bool
}

func (e *estimator) next() byte {
	c := e.rest[0]
	e.rest = e.rest[1:]
	return c
}

func (e *estimator) skip(prefix string) (found bool) {
	e.rest, found = strings.CutPrefix(e.rest, prefix)
	return found
}

// code reads shell code, up to closer if that is not 0.
func (e *estimator) code(closer byte) {
	e.depth++
	defer func() { e.depth-- }()
	if e.depth > 4*MaxDepth { // it is nested too deeply, or was misread
		e.rest, e.tokens = "", maxTokens+1
	}
	for previous := byte(' '); e.rest != ""; {
		c := e.next()
		if c == closer {
			return
		}
		if isPunctuation(c) && (c != ' ' || previous != ' ') {
			e.tokens++
		}
		e.inCode(c, previous)
		previous = c
	}
}

func isPunctuation(c byte) bool {
	isLetter := 'a' <= c|0x20 && c|0x20 <= 'z' || c >= 0x80
	return !isLetter && (c < '0' || c > '9')
}

func (e *estimator) inCode(c, previous byte) {
	switch {
	case c == '\\' && e.rest != "":
		e.next()
	case c == '\'' && previous == '$':
		e.text('\'', false)
	case c == '\'':
		_, e.rest, _ = strings.Cut(e.rest, "'")
	case c == '"':
		e.text('"', true)
	case c == '(' && e.skip("("): // in arithmetic, << is a shift
		pending := e.pending
		e.code(')')
		e.code(')')
		e.pending = pending
	case c == '(':
		e.code(')')
	case c == '#' && strings.IndexByte(" \t\n;&|", previous) >= 0:
		e.rest = e.rest[max(0, strings.IndexByte(e.rest, '\n')):]
	case c == '<' && e.skip("<<"): // a here-string
	case c == '<' && e.skip("<"):
		e.heredocOperator()
	case c == '\n':
		e.heredocBodies()
	}
}

// text reads quoted text up to closer. If it expands, its substitutions are code.
func (e *estimator) text(closer byte, expands bool) {
	for e.rest != "" {
		switch c := e.next(); {
		case c == closer:
			return
		case c == '\\' && e.rest != "":
			e.next()
		case c == '`' && expands:
			e.tokens++
			e.code('`')
		case c == '$' && expands:
			e.tokens++
			if i := strings.IndexAny("({[", e.rest[:min(1, len(e.rest))]); i >= 0 {
				e.next()
				e.code(")}]"[i])
			}
		}
	}
}

func (e *estimator) heredocOperator() {
	indented := e.skip("-")
	e.rest = strings.TrimLeft(e.rest, " \t")
	word := e.rest[:max(0, strings.IndexAny(e.rest, " \t\n;&|<>()"))]
	e.rest = e.rest[len(word):]
	delimiter := strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(word)
	e.pending = append(e.pending, pendingHeredoc{delimiter, delimiter != word, indented})
}

func (e *estimator) heredocBodies() {
	for _, h := range e.pending {
		length := 0
		for line := range strings.Lines(e.rest) {
			length += len(line)
			if h.indented {
				line = strings.TrimLeft(line, "\t")
			}
			if strings.TrimSuffix(line, "\n") == h.delimiter {
				break
			}
		}
		if !h.quoted {
			body := estimator{rest: e.rest[:length], depth: e.depth}
			body.text(0, true)
			e.tokens += body.tokens
		}
		e.rest = e.rest[length:]
	}
	e.pending = nil
}
