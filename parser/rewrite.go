package parser

import (
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// standIns are control bytes that neither bash nor mvdan.cc/sh gives a meaning.
const standIns = "\x02\x03\x04\x05\x06\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1c\x1d\x1e\x1f"

// maskBytes swaps each carriage return and each byte of invalid UTF-8 for an
// unused stand-in. To bash they are letters; mvdan.cc/sh takes the one for
// white space and rejects the other. The replacer undoes the swap.
func maskBytes(text string) (string, *strings.Replacer, *Error) {
	if !strings.Contains(text, "\r") && utf8.ValidString(text) {
		return text, nil, nil
	}
	var standIn [256]byte
	var pairs []string
	free, masked := standIns, []byte(text)
	for i, r := range text {
		if r != '\r' && (r != utf8.RuneError || strings.HasPrefix(text[i:], "\uFFFD")) {
			continue
		}
		for standIn[text[i]] == 0 {
			if free == "" {
				return "", nil, &Error{Syntax, "the command is binary data, not text", i, i + 1}
			}
			if !strings.Contains(text, free[:1]) {
				standIn[text[i]] = free[0]
				pairs = append(pairs, free[:1], text[i:i+1])
			}
			free = free[1:]
		}
		masked[i] = standIn[text[i]]
	}
	return string(masked), strings.NewReplacer(pairs...), nil
}

func (s *Script) restore(unmask *strings.Replacer) {
	s.text = unmask.Replace(s.text)
	for node := range syntax.Preorder(s.tree) {
		switch node := node.(type) {
		case *syntax.Lit:
			node.Value = unmask.Replace(node.Value)
		case *syntax.SglQuoted:
			node.Value = unmask.Replace(node.Value)
		}
	}
}

// joinLines removes line continuations and parses again. Bash drops them before
// it forms tokens, so "$\<newline>(" opens a substitution; mvdan.cc/sh does not.
func (s *Script) joinLines(found *survey, dialect Dialect) (*survey, *Error) {
	continuations := found.continuations()
	if len(continuations) == 0 {
		return found, nil
	}
	var joined strings.Builder
	from := 0
	for _, at := range continuations {
		joined.WriteString(s.text[from:at])
		s.cuts = append(s.cuts, joined.Len())
		from = at + 2
	}
	s.text = joined.String() + s.text[from:]
	found, err := s.parse(dialect)
	if err != nil {
		return nil, err
	}
	// The first parse chose the cuts, so the second has to confirm them.
	wrong := found.continuations()
	if i := slices.IndexFunc(s.cuts, found.isVerbatim); i >= 0 {
		wrong = s.cuts[i:]
	}
	if len(wrong) > 0 {
		return nil, &Error{Ambiguous, "a backslash at the end of a line splits a token", wrong[0], wrong[0]}
	}
	return found, nil
}

// continuations returns the offsets of the backslash-newlines that bash removes.
func (v *survey) continuations() []int {
	var found []int
	for from := 0; ; {
		i := strings.Index(v.text[from:], "\\\n")
		if i < 0 {
			return found
		}
		at := from + i
		escaped := (i-len(strings.TrimRight(v.text[from:at], `\`)))%2 == 1
		if !escaped && !v.isVerbatim(at) {
			found = append(found, at)
		}
		from = at + 2
	}
}

// requoteDelimiters rewrites <<E'O'F, which mvdan.cc/sh takes for unquoted, as
// <<'EOF'. It returns nil, and changes nothing, unless the result parses with a
// heredoc at every place that was rewritten.
func (s *Script) requoteDelimiters(dialect Dialect) *survey {
	edits := partlyQuotedDelimiters(s.text)
	for range 2 { // the first round shows which candidates are only text
		if len(edits) == 0 {
			return nil
		}
		text := []byte(s.text)
		for at, word := range edits {
			copy(text[at:], word)
		}
		trial := Script{text: string(text)}
		found, err := trial.parse(dialect)
		if err != nil {
			return nil
		}
		confirmed := map[int]string{}
		for _, doc := range found.heredocs {
			if word, ok := edits[doc.word]; ok {
				confirmed[doc.word] = word
			}
		}
		if len(confirmed) == len(edits) {
			*s = trial
			return found
		}
		edits = confirmed
	}
	return nil
}

// partlyQuotedDelimiters maps the offset of each word after "<<" that has
// quoting to the same word, wholly quoted and padded to its old length.
func partlyQuotedDelimiters(text string) map[int]string {
	edits := map[int]string{}
	for rest := text; ; {
		_, after, ok := strings.Cut(rest, "<<")
		if !ok {
			return edits
		}
		rest = strings.TrimLeft(strings.TrimPrefix(after, "-"), " \t")
		word := rest[:strings.IndexAny(rest[:min(len(rest), 256)]+"\n", " \t\n;&|<>()")]
		plain, ok := delimiter(word)
		if ok && len(plain)+2 <= len(word) && !strings.ContainsAny(plain, `'`) && !strings.ContainsAny(word[len(word)-1:], `'"`) {
			edits[len(text)-len(rest)] = "'" + plain + "'" + strings.Repeat(" ", len(word)-len(plain)-2)
		}
	}
}
