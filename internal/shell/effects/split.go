package effects

import (
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/parser"
)

const defaultIFS = " \t\n"

// A field is an argument being put together.
type field struct {
	word     partial.Word
	pieces   []piece
	begun    bool
	wildcard bool
}

func (f *field) add(p piece) {
	f.pieces = append(f.pieces, p)
	f.begun = true
	countIsUnknown := !partial.Tame(p.text) || strings.Contains(p.text, partial.Count)
	splitsUnseen := p.splits && countIsUnknown
	if p.loose || splitsUnseen {
		f.word.Loose = true
	}
	hasWildcard := p.globs && strings.ContainsAny(p.text, "*?[")
	if p.extended || hasWildcard {
		f.wildcard = true
	}
}

// split divides pieces into fields at IFS, globs them, and appends the results.
func (s *step) split(fields []partial.Word, pieces []piece, span partial.Span) []partial.Word {
	start := partial.Word{Span: span}
	size := 0
	for _, p := range pieces {
		start.Expanded = start.Expanded || p.expanded
		size += len(p.text)
	}
	if size > parser.MaxBytes {
		pieces = []piece{{text: partial.Any, splits: true}}
	}
	sp := splitter{step: s, fields: fields, start: start, current: field{word: start}}
	for _, p := range pieces {
		switch {
		case p.boundary:
			sp.endField()
		case p.splits:
			sp.divide(p)
		default:
			sp.keep(p)
		}
	}
	sp.endField()
	return sp.fields
}

// A splitter gathers the fields of one word.
type splitter struct {
	step       *step
	fields     []partial.Word
	start      partial.Word // what each field begins as
	current    field
	afterSpace bool // white space ended the last field, and takes one more separator with it
}

func (sp *splitter) keep(p piece) {
	sp.current.add(p)
	sp.afterSpace = false
}

func (sp *splitter) endField() {
	if sp.current.begun {
		sp.fields = sp.step.finish(sp.fields, sp.current)
	}
	sp.current = field{word: sp.start}
}

// divide adds an unquoted expansion, and ends a field at each separator in it.
func (sp *splitter) divide(p piece) {
	ifs, rest := sp.step.ifs(), p.text
	if !splitsPredictably(rest, ifs) {
		rest = partial.Any
	}
	for {
		length := indexByteIn(rest, ifs)
		p.text, rest = rest[:length], rest[length:]
		if p.text != "" {
			sp.keep(p)
		}
		if rest == "" {
			return
		}
		if onlySpace(rest[:1]) {
			sp.afterSpace = sp.afterSpace || sp.current.begun
		} else {
			sp.current.begun = sp.current.begun || !sp.afterSpace // with IFS=:, a::b has an empty field
			sp.afterSpace = false
		}
		sp.endField()
		rest = rest[1:]
	}
}

// splitsPredictably reports whether it is known where ifs divides text.
func splitsPredictably(text, ifs string) bool {
	switch {
	case hasWide(ifs): // which includes one that is not known
		return false
	case onlySpace(ifs):
		return true
	}
	return partial.Known(text) // with IFS=1, even a number is divided
}

func (s *step) ifs() string {
	if ifs, set := s.get("IFS").first(); set {
		return ifs
	}
	return defaultIFS
}

func onlySpace(text string) bool { return strings.Trim(text, defaultIFS) == "" }

// indexByteIn returns the length of text before any byte of set.
func indexByteIn(text, set string) int {
	for i := range len(text) {
		if !partial.IsMarker(text[i]) && strings.IndexByte(set, text[i]) >= 0 {
			return i
		}
	}
	return len(text)
}

// finish appends a complete field, or the names that it matches.
func (s *step) finish(fields []partial.Word, f field) []partial.Word {
	s.spend(wordWork)
	loose := f.word.Loose
	for i := range f.pieces {
		f.pieces[i].loose = false
	}
	f.word.Text = s.concatenate(f.pieces)
	// An unquoted expansion that is empty leaves no argument.
	if loose && f.word.Text == partial.Count && s.choose("", partial.Count) == "" {
		return fields
	}
	if !f.wildcard || s.opts.has(noGlob) {
		return append(fields, f.word)
	}
	pattern, approximate := s.globPattern(f)
	if !partial.HasGlob(pattern) {
		return append(fields, f.word)
	}
	return s.globFields(fields, f.word, pattern, approximate)
}

// globPattern returns a field as a pattern. It is approximate if "*" stands in for an extended glob.
func (s *step) globPattern(f field) (_ string, approximate bool) {
	var pattern strings.Builder
	for _, p := range f.pieces {
		switch {
		case p.extended:
			// Without the option bash rejects it, and zsh may take it for a qualifier that runs a command.
			if !s.opts.has(extGlob) || strings.ContainsAny(p.text[1:], ":+/") {
				s.problem(Unsupported, partial.Word{Span: f.word.Span},
					"an extended glob needs shopt -s extglob on an earlier line")
			}
			approximate = true
			pattern.WriteString("*")
		case p.globs:
			pattern.WriteString(p.text)
		default:
			pattern.WriteString(partial.Quote(p.text))
		}
	}
	return pattern.String(), approximate
}
