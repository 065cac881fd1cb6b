package parser

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A heredoc is the offsets of a delimiter word and of the body that it opens.
type heredoc struct{ word, body int }

// delimiter removes the quotes from a heredoc's word. It reports false for the
// spellings that shells disagree on.
func delimiter(word string) (string, bool) {
	var plain []byte
	var quote byte
	for i := 0; i < len(word); i++ {
		switch c := word[i]; {
		case c == '\n' || c == '\x01' || c == '\x7f':
			return "", false
		case c == quote:
			quote = 0
		case quote == '\'':
			plain = append(plain, c)
		case c == '$' || c == '`' || c == '\\' && (quote != 0 || i+1 == len(word)):
			return "", false
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\':
			i++
			plain = append(plain, word[i])
		default:
			plain = append(plain, c)
		}
	}
	return string(plain), quote == 0
}

// heredoc confirms that the body ends where bash, which reads it line by line
// before it looks inside, would end it. It reports whether the body is verbatim.
func (v *survey) heredoc(r *syntax.Redirect, in context) (quoted bool) {
	word := v.source(r.Word)
	stop, ok := delimiter(word)
	if !ok {
		v.refuse(r.Word, "shells disagree on this heredoc delimiter")
		return false
	}
	quoted = stop != word
	if last, ok := r.Word.Parts[len(r.Word.Parts)-1].(*syntax.Lit); ok && quoted && !strings.Contains(last.Value, `\`) {
		v.partlyQuoted = true
		v.refuse(r.Word, "this heredoc delimiter is only partly quoted")
	}
	end := len(v.text)
	if r.ClosePos.IsValid() {
		end = int(r.ClosePos.Offset())
	}
	start := end
	if r.Hdoc != nil {
		start = int(r.Hdoc.Pos().Offset())
	}
	start = strings.LastIndexByte(v.text[:min(start, len(v.text))], '\n') + 1
	v.heredocs = append(v.heredocs, heredoc{int(r.Word.Pos().Offset()), start})
	if quoted && !in.heredoc {
		v.verbatim = append(v.verbatim, region{start, end})
	}
	if r.Hdoc == nil && !r.ClosePos.IsValid() && in.substitutionEnd == 0 {
		return quoted
	}
	if closing(v.text, start, stop, r.Op == syntax.DashHdoc, in.substitutionEnd > 0) != end ||
		in.substitutionEnd > 0 && end >= in.substitutionEnd {
		v.refuse(r.Word, "shells disagree on where this heredoc ends")
	}
	return quoted
}

// closing returns the offset of the delimiter that ends the body at start.
func closing(text string, start int, stop string, stripTabs, inSubstitution bool) int {
	for at := start; at < len(text); {
		line, _, _ := strings.Cut(text[at:], "\n")
		next := at + len(line) + 1
		if stripTabs && line != stop {
			line = strings.TrimLeft(line, "\t")
		}
		if rest, ok := strings.CutPrefix(line, stop); ok {
			if rest == "" {
				return next - 1 - len(line)
			}
			if inSubstitution && strings.Contains(rest, ")") {
				return -1 // bash ends it here, with a warning; others read on
			}
		}
		at = next
	}
	return len(text)
}

// pendingHeredocs refuses a construct that spans lines between a heredoc's
// operator and its body: shells differ on which newline starts the body.
func (v *survey) pendingHeredocs() {
	slices.SortFunc(v.heredocs, func(a, b heredoc) int { return a.word - b.word })
	slices.SortFunc(v.multiline, func(a, b syntax.Node) int { return int(a.Pos().Offset()) - int(b.Pos().Offset()) })
	docs, pendingUntil := v.heredocs, 0
	for _, node := range v.multiline {
		start, _ := offsets(node)
		for ; len(docs) > 0 && docs[0].word < start; docs = docs[1:] {
			pendingUntil = max(pendingUntil, docs[0].body)
		}
		if start < pendingUntil {
			v.refuse(node, "this spans lines before the body of an earlier heredoc")
		}
	}
}
