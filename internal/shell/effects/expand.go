package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/parser"
)

// A piece is part of a word, after expansion and before splitting.
type piece struct {
	text        string
	globs       bool // its wildcards are active
	splits      bool // IFS divides it
	extended    bool // an extended glob
	expanded    bool
	substituted bool // the output of a command
	loose       bool // repeats any number of times
	boundary    bool // ends a field, as between the elements of "$@"
}

// A mode is the context in which a word's parts are expanded.
type mode int

const (
	inWord       mode = iota
	inAssignment      // a tilde counts after each colon too
	inValue           // the same, for only what follows the = of an assignment
	inOperand         // of an unquoted ${x:-...}, whose plain text is split
	inQuotes
	inQuotedOperand
)

func (m mode) quoted() bool { return m >= inQuotes }

func (m mode) assigns() bool { return m == inAssignment || m == inValue }

// result returns the piece for what an expansion yields.
func (m mode) result(text string) piece {
	return piece{text: text, globs: !m.quoted(), splits: !m.quoted(), expanded: true}
}

// fields expands words as the arguments of a command.
func (s *step) fields(words []*syntax.Word) []partial.Word { return s.fieldsAs(words, inAssignment) }

// fieldsAs expands words, and those like name=value in the given mode.
func (s *step) fieldsAs(words []*syntax.Word, likeAssignment mode) []partial.Word {
	fields := make([]partial.Word, 0, len(words))
	var buffer [4]piece
	for _, word := range words {
		s.spend(wordWork)
		span := s.source.span(word)
		if s.zsh {
			s.zshWord(word)
		}
		if text, ok := plain(word); ok {
			fields = append(fields, partial.Word{Text: text, Span: span})
			continue
		}
		for _, parts := range s.braces(word) {
			how := inWord
			if looksLikeAssignment(parts) {
				how = likeAssignment
			}
			if s.zsh && how == inAssignment && strings.Contains(s.source.Text(word), "~") {
				how = s.zshTildeMode(word)
			}
			fields = s.split(fields, s.zshFields(s.expandParts(buffer[:0], parts, how)), span)
		}
	}
	return fields
}

// plain returns the text of a word that needs no expansion.
func plain(word *syntax.Word) (string, bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	switch part := word.Parts[0].(type) {
	case *syntax.Lit:
		mayExpand := strings.ContainsAny(part.Value, `\*?[{~`) || strings.HasPrefix(part.Value, "=")
		return part.Value, !mayExpand && partial.Known(part.Value)
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	}
	return "", false
}

// looksLikeAssignment reports whether a word begins with name= or name+=.
func looksLikeAssignment(parts []syntax.WordPart) bool {
	if len(parts) == 0 {
		return false
	}
	lit, ok := parts[0].(*syntax.Lit)
	if !ok {
		return false
	}
	name, _, found := strings.Cut(lit.Value, "=")
	return found && syntax.ValidName(strings.TrimSuffix(name, "+"))
}

// expandText expands a word that is neither split nor globbed.
func (s *step) expandText(word *syntax.Word) partial.Word { return s.expandWhole(word, inWord) }

func (s *step) expandWhole(word *syntax.Word, how mode) partial.Word {
	if word == nil || len(word.Parts) == 0 {
		return partial.Word{Span: s.segment}
	}
	pieces := s.expandParts(nil, word.Parts, how)
	expanded := slices.ContainsFunc(pieces, func(p piece) bool { return p.expanded })
	return partial.Word{Text: s.concatenate(pieces), Span: s.source.span(word), Expanded: expanded}
}

// concatenate joins pieces into one text, which is Any if it is too long or its shape is not known.
func (s *step) concatenate(pieces []piece) string {
	size := 0
	for _, p := range pieces {
		size += len(p.text)
		if p.loose && !isListedOrNumeric(p.text) {
			return partial.Any
		}
	}
	if size > parser.MaxBytes {
		return partial.Any
	}
	s.spend(size / 64)
	if len(pieces) == 1 {
		return pieces[0].text
	}
	var b strings.Builder
	b.Grow(size)
	for _, p := range pieces {
		b.WriteString(p.text)
		if p.boundary {
			b.WriteByte(' ')
		}
	}
	return b.String()
}

func (s *step) expandParts(pieces []piece, parts []syntax.WordPart, how mode) []piece {
	for i, part := range parts {
		pieces = s.zshPart(pieces, parts, i, how)
		lit, ok := part.(*syntax.Lit)
		if !ok || how.quoted() {
			pieces = s.expandPart(pieces, part, how)
			continue
		}
		text := lit.Value
		if i == 0 && how == inWord && isZshCommandPath(text) {
			pieces = append(pieces, piece{text: partial.Any})
		}
		pieces = s.expandTildes(pieces, text, how, i == 0, i == len(parts)-1)
	}
	return pieces
}

// isZshCommandPath reports whether text is like =ls, for which zsh puts the program's path.
func isZshCommandPath(text string) bool {
	return len(text) > 1 && text[0] == '=' && syntax.ValidName(text[1:2])
}

// expandTildes adds unquoted literal text, which may be the first or the last part of its word.
func (s *step) expandTildes(pieces []piece, text string, how mode, first, last bool) []piece {
	terminators := "/"
	if how.assigns() {
		terminators = "/:"
	}
	from := 0
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
			continue
		}
		if text[i] != '~' || !tildeExpandsAt(text, i, how, first) {
			continue
		}
		end := i + indexByteIn(text[i:], terminators)
		continuesInNextPart := end == len(text) && !last
		if continuesInNextPart || strings.Contains(text[i:end], `\`) {
			continue // part of the name is quoted, as in ~"x"
		}
		home, set := s.get("HOME").first()
		if text[i:end] != "~" || !set { // ~user, ~+
			home = partial.Any
		}
		pieces = append(literal(pieces, text[from:i], how), piece{text: home, expanded: true})
		from = end
	}
	return literal(pieces, text[from:], how)
}

// tildeExpandsAt reports whether text[i] begins a word, or an entry of a value such as PATH=~/a:~/b.
func tildeExpandsAt(text string, i int, how mode, first bool) bool {
	if i == 0 {
		return first
	}
	afterEquals := how == inAssignment && first && i-1 == strings.IndexByte(text, '=')
	afterSeparator := afterEquals || text[i-1] == ':'
	separatorIsEscaped := i >= 2 && text[i-2] == '\\'
	return how.assigns() && afterSeparator && !separatorIsEscaped
}

// literal adds unquoted text, in which a backslash quotes the next byte.
func literal(pieces []piece, text string, how mode) []piece {
	for text != "" {
		before, after, escaped := strings.Cut(text, `\`)
		if before != "" {
			pieces = append(pieces, piece{text: before, globs: true, splits: how == inOperand})
		}
		if !escaped {
			break
		}
		if after == "" { // a final backslash stands for itself
			after = `\`
		}
		pieces = append(pieces, piece{text: after[:1]})
		text = after[1:]
	}
	return pieces
}

func (s *step) expandPart(pieces []piece, part syntax.WordPart, how mode) []piece {
	switch part := part.(type) {
	case *syntax.Lit:
		special := "$`\"\\"
		if how == inQuotedOperand {
			special += "}"
		}
		return append(pieces, piece{text: unescape(part.Value, special)})
	case *syntax.SglQuoted:
		switch {
		case how.quoted() && !part.Dollar: // "${x:-'a'}" keeps the single quotes
			return append(pieces, piece{text: "'" + part.Value + "'"})
		case part.Dollar:
			text, _, _ := strings.Cut(decodeEscapes(part.Value), "\x00")
			return append(pieces, piece{text: text})
		}
		return append(pieces, piece{text: part.Value})
	case *syntax.DblQuoted:
		if how == inQuotedOperand && strings.Contains(s.source.Text(part), `\`) {
			pieces = append(pieces, piece{text: partial.Any}) // bash drops more backslashes here
		}
		if len(part.Parts) == 0 {
			return append(pieces, piece{})
		}
		return s.expandParts(pieces, part.Parts, inQuotes)
	case *syntax.ParamExp:
		return s.parameter(pieces, part, how)
	case *syntax.CmdSubst:
		output := how.result(s.commandSubstitution(part, how))
		output.substituted = true
		if output.splits && s.zshKeepsSeparator(output.text) {
			output.text = partial.Any
		}
		return append(pieces, output)
	case *syntax.ArithmExp:
		number := s.arithmetic(part.X)
		if s.zsh && zshArithmetic().MatchString(s.source.Text(part)) {
			number = partial.Number
		}
		return append(pieces, how.result(number))
	case *syntax.ProcSubst:
		return append(pieces, piece{text: s.processSubstitution(part)})
	case *syntax.ExtGlob:
		return append(pieces, piece{text: part.Op.String() + part.Pattern.Value + ")", extended: true})
	}
	s.unknownConstruct(part)
	return append(pieces, how.result(partial.Any))
}
