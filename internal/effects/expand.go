package effects

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/parser"
)

// A piece is part of a word, after expansion and before splitting.
type piece struct {
	text     string
	globs    bool // its wildcards are active
	splits   bool // IFS divides it
	extended bool // an extended glob
	expanded bool
	loose    bool // repeats any number of times
	boundary bool // ends a field, as between the elements of "$@"
}

// A mode is the context in which a word's parts are expanded.
type mode int

const (
	inWord       mode = iota
	inAssignment      // a tilde counts after each colon too
	inOperand         // of an unquoted ${x:-...}, whose plain text is split
	inQuotes
	inQuotedOperand
)

func (m mode) quoted() bool { return m >= inQuotes }

func (m mode) result(text string) piece {
	return piece{text: text, globs: !m.quoted(), splits: !m.quoted(), expanded: true}
}

// fields expands words as the arguments of a command.
func (s *step) fields(words []*syntax.Word) []partial.Word {
	fields := make([]partial.Word, 0, len(words))
	var buffer [4]piece
	for _, word := range words {
		s.spend(wordWork)
		span := s.source.span(word)
		if text, ok := plain(word); ok {
			fields = append(fields, partial.Word{Text: text, Span: span})
			continue
		}
		for _, parts := range s.braces(word) {
			how := inWord
			if looksLikeAssignment(parts) {
				how = inAssignment
			}
			fields = s.split(fields, s.expandParts(buffer[:0], parts, how), span)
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
		return part.Value, !strings.ContainsAny(part.Value, `\*?[{~`) && !strings.HasPrefix(part.Value, "=") && partial.Known(part.Value)
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	}
	return "", false
}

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

func (s *step) concatenate(pieces []piece) string {
	size := 0
	for _, p := range pieces {
		if size += len(p.text); p.loose && partial.IndexListed(p.text) < 0 && !partial.Numeric(p.text) {
			return partial.Any
		}
	}
	if size > parser.MaxBytes {
		return partial.Any
	}
	if s.spend(size / 64); len(pieces) == 1 {
		return pieces[0].text
	}
	var b strings.Builder
	b.Grow(size)
	for _, p := range pieces {
		if b.WriteString(p.text); p.boundary {
			b.WriteByte(' ')
		}
	}
	return b.String()
}

func (s *step) expandParts(pieces []piece, parts []syntax.WordPart, how mode) []piece {
	for i, part := range parts {
		lit, ok := part.(*syntax.Lit)
		if !ok || how.quoted() {
			pieces = s.expandPart(pieces, part, how)
			continue
		}
		text := lit.Value
		if i == 0 && how == inWord && len(text) > 1 && text[0] == '=' && syntax.ValidName(text[1:2]) {
			pieces = append(pieces, piece{text: partial.Any}) // zsh puts the program's path here
		}
		pieces = s.expandTildes(pieces, text, how, i == 0, i == len(parts)-1)
	}
	return pieces
}

// expandTildes adds unquoted literal text.
func (s *step) expandTildes(pieces []piece, text string, how mode, first, last bool) []piece {
	from, enders := 0, "/"
	if how == inAssignment {
		enders = "/:"
	}
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
			continue
		}
		assigned := how == inAssignment && i > 0 && (text[i-1] == ':' || first && i-1 == strings.IndexByte(text, '=')) && (i < 2 || text[i-2] != '\\')
		if text[i] != '~' || !assigned && (i > 0 || !first) {
			continue
		}
		length := strings.IndexAny(text[i:]+enders, enders)
		if i+length == len(text) && !last || strings.Contains(text[i:i+length], `\`) {
			continue // part of the name is quoted
		}
		home, set := s.get("HOME").first()
		if length > 1 || !set {
			home = partial.Any
		}
		pieces = append(literal(pieces, text[from:i], how), piece{text: home, expanded: true})
		from = i + length
	}
	return literal(pieces, text[from:], how)
}

func literal(pieces []piece, text string, how mode) []piece {
	for text != "" {
		before, after, escaped := strings.Cut(text, `\`)
		if before != "" {
			pieces = append(pieces, piece{text: before, globs: true, splits: how == inOperand})
		}
		if escaped && after == "" {
			after = `\`
		}
		if text = after; escaped {
			pieces, text = append(pieces, piece{text: after[:1]}), after[1:]
		}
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
		case how.quoted() && !part.Dollar:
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
		return append(pieces, how.result(s.commandSubstitution(part, how)))
	case *syntax.ArithmExp:
		return append(pieces, how.result(s.arithmetic(part.X)))
	case *syntax.ProcSubst:
		return append(pieces, piece{text: s.processSubstitution(part)})
	case *syntax.ExtGlob:
		return append(pieces, piece{text: part.Op.String() + part.Pattern.Value + ")", extended: true})
	}
	s.unsupported(part, fmt.Sprintf("the construct %T is not followed", part))
	return append(pieces, how.result(partial.Any))
}

func (s *step) commandSubstitution(node *syntax.CmdSubst, how mode) string {
	s.substituted = true
	run := func(child world) flow { return s.list(node.Stmts, child) }
	if node.Backquotes {
		text, special := s.source.Text(node), "$`\\"
		if how.quoted() {
			special += `"`
		}
		if how.quoted() && strings.Contains(text, `\"`) && (how == inQuotedOperand || s.inHeredoc) {
			s.unsupported(node, `shells disagree on \" in these backquotes`)
		}
		inner := partial.Word{Text: unescape(text[1:len(text)-1], special), Span: s.source.span(node)}
		run = func(child world) flow { return s.evaluate(inner, child) }
	}
	if len(node.Stmts) == 1 && node.Stmts[0].Cmd == nil { // $(< file)
		s.capture(s.world, run)
		return partial.Any
	}
	var values []string
	for _, output := range s.capture(s.world, run) {
		values = union(values, output.values())
	}
	return s.choose(values...)
}
