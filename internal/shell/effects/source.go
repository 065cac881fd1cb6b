package effects

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/parser"
)

// A source is a text being walked, and where it stands in the command.
type source struct {
	*parser.Script
	exact bool // it is part of the command as it is, starting at where.Start
	where partial.Span
}

func (s *source) span(node syntax.Node) partial.Span { return s.locate(s.Span(node)) }

func (s *source) locate(start, end int) partial.Span {
	if !s.exact {
		return s.where
	}
	return partial.Span{Start: s.where.Start + start, End: s.where.Start + end}
}

// written returns a node as it stands in the source, unexpanded.
func (s *step) written(node syntax.Node) partial.Word {
	return partial.Word{Text: s.source.Text(node), Span: s.source.span(node)}
}

type scriptKey struct {
	text  string
	posix bool
}

// inSource parses text that a shell will read, and calls walk with it as the source.
func (w *walker) inSource(text partial.Word, posix bool, walk func()) {
	if w.refuseUnseenCode(text) {
		return
	}
	if !w.readsAsWritten(text.Text) {
		w.problemBecause(programs.InScriptText, UnknownCode, text,
			"is run as a script, and part of it is not known until then")
		return
	}
	defer w.nest()()
	nested := w.locateScript(text)
	script, err := w.parse(text.Text, posix)
	if err != nil {
		w.parseProblem(err, nested)
		return
	}
	nested.Script = script
	outer := w.source
	w.source = nested
	walk()
	w.source = outer
}

// locateScript returns a source for text. If it stands in the command unchanged, as
// in sh -c 'rm x', a finding can point into it; otherwise at the whole word.
func (w *walker) locateScript(text partial.Word) *source {
	w.spend((text.End-text.Start+len(text.Text))/256 + 1)
	nested := &source{where: text.Span}
	command := w.in.Command
	asWritten := command[min(text.Start, len(command)):min(text.End, len(command))]
	if at := strings.Index(asWritten, text.Text); at >= 0 {
		nested.exact = true
		nested.where.Start += at
	}
	return nested
}

// parse parses a nested script, once however often it is walked.
func (w *walker) parse(text string, posix bool) (*parser.Script, error) {
	key := scriptKey{text, posix}
	if script := w.scripts[key]; script != nil {
		return script, nil
	}
	w.spend(len(text) / 4)
	dialect := parser.Bash
	if posix {
		dialect = parser.POSIX
	}
	script, err := parser.Parse(text, dialect)
	if err == nil {
		put(&w.scripts, key, script)
	}
	return script, err
}

// readsAsWritten reports whether the unknown parts of a script cannot change how it parses.
func (w *walker) readsAsWritten(script string) bool {
	if partial.Known(script) {
		return true
	}
	// An unknown part could be a heredoc's delimiter, and end it early.
	if partial.HasAny(script) || strings.Contains(script, "<<") || hasUnknownVariableName(script) {
		return false
	}
	return partial.Tame(script) || w.listedNamesArePlain()
}

// hasUnknownVariableName reports whether an unknown part continues a name, as in eval "echo \$x$RANDOM".
func hasUnknownVariableName(script string) bool {
	inName := false
	for i := range len(script) {
		switch c := script[i]; {
		case c == '$':
			inName = true
		case !inName:
		case partial.IsMarker(c):
			return true
		default:
			inName = c == '{' || c == '!' || continuesName(script[i:i+1])
		}
	}
	return false
}

// evaluate runs text in the given world.
func (w *walker) evaluate(text partial.Word, in world) (f flow) {
	w.inSource(text, in.posix, func() { f = w.script(in) })
	if f == nil {
		in.print(unknownOutput)
		return in.ends(either)
	}
	for _, b := range f { // an error may end only the evaluated text
		if b.status == aborted {
			f = append(f, branch{world: b.world, status: failed})
		}
	}
	return f
}

func (s *step) eval(args []partial.Word) flow {
	args = skipDoubleDash(args)
	if len(args) == 0 {
		return s.ends(succeeded)
	}
	return s.evaluate(joinWords(args), s.world)
}

// joinWords returns the script that eval makes of its arguments.
func joinWords(words []partial.Word) partial.Word {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
		if word.Loose && !partial.Numeric(word.Text) {
			texts[i] = partial.Any
		}
	}
	joined := words[0].With(strings.Join(texts, " "))
	joined.End = max(joined.End, words[len(words)-1].End)
	return joined
}
