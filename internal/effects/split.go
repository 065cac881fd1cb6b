package effects

import (
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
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
	f.pieces, f.begun = append(f.pieces, p), true
	f.word.Loose = f.word.Loose || p.loose || p.splits && (!partial.Tame(p.text) || strings.Contains(p.text, partial.Count))
	f.wildcard = f.wildcard || p.extended || p.globs && strings.ContainsAny(p.text, "*?[")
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
	current := field{word: start}
	end := func() {
		if current.begun {
			fields = s.finish(fields, current)
		}
		current = field{word: start}
	}
	afterSpace := false // white space ended the last field, and takes one more separator with it
	for _, p := range pieces {
		if p.boundary {
			end()
			continue
		}
		if !p.splits {
			current.add(p)
			afterSpace = false
			continue
		}
		ifs := s.ifs()
		if !partial.Known(ifs) && p.text != "" || !onlySpace(ifs) && !partial.Known(p.text) || strings.ContainsFunc(ifs, isWide) {
			p.text = partial.Any
		}
		for rest := p.text; rest != ""; {
			length := indexByteIn(rest, ifs)
			if p.text = rest[:length]; length > 0 {
				current.add(p)
				afterSpace = false
			}
			if rest = rest[length:]; rest == "" {
				break
			}
			space := onlySpace(rest[:1])
			current.begun = current.begun || !space && !afterSpace
			afterSpace = space && (current.begun || afterSpace)
			end()
			rest = rest[1:]
		}
	}
	end()
	return fields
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

func (s *step) finish(fields []partial.Word, f field) []partial.Word {
	s.spend(wordWork)
	loose := f.word.Loose
	for i := range f.pieces {
		f.pieces[i].loose = false
	}
	f.word.Text = s.concatenate(f.pieces)
	if loose && f.word.Text == partial.Count && s.choose("", partial.Count) == "" {
		return fields
	}
	if !f.wildcard || s.opts&noGlob != 0 {
		return append(fields, f.word)
	}
	var pattern strings.Builder
	approximate := false
	for _, p := range f.pieces {
		switch {
		case p.extended:
			// Without the option bash rejects it, and zsh may take it for a qualifier that runs a command.
			if s.opts&extGlob == 0 || strings.ContainsAny(p.text[1:], ":+/") {
				s.problem(Unsupported, partial.Word{Span: f.word.Span}, "an extended glob needs shopt -s extglob on an earlier line")
			}
			approximate = true
			pattern.WriteString("*")
		case p.globs:
			pattern.WriteString(p.text)
		default:
			pattern.WriteString(partial.Quote(p.text))
		}
	}
	if !partial.HasGlob(pattern.String()) {
		return append(fields, f.word)
	}
	return s.globFields(fields, f.word, pattern.String(), approximate)
}
