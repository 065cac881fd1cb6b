// Package parser reads a shell command as bash would.
//
// Most callers need [Parse] and [Script.Commands]. The grammar comes from
// mvdan.cc/sh; this package adds size limits, and corrects or refuses the text
// that mvdan.cc/sh and bash read differently.
package parser

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// The limits on one command. Past any of them, Parse returns a [Limit] error.
const (
	MaxBytes    = 4 << 20
	MaxDepth    = 100
	MaxCommands = 10_000
)

// A Dialect is the language of the shell that will run the text.
type Dialect int

// The dialects.
const (
	Bash Dialect = iota
	POSIX
)

// An ErrorKind says why a command was not read.
type ErrorKind int

// The kinds of [Error].
const (
	Syntax    ErrorKind = iota // not valid shell
	Ambiguous                  // the shell might read it differently
	Limit                      // too large
)

// An Error is a refusal to read a command. Start and End are byte offsets.
type Error struct {
	Kind       ErrorKind
	Message    string
	Start, End int
}

func (e *Error) Error() string { return e.Message }

// A Script is a parsed command.
type Script struct {
	tree *syntax.File
	text string // the command without its line continuations
	cuts []int  // where in text a continuation was removed, ascending
}

// Parse reads command. Any error is an [*Error].
func Parse(command string, dialect Dialect) (*Script, error) {
	if len(command) > MaxBytes {
		return nil, &Error{Kind: Limit, Message: "the command is longer than the limit of 4 MiB"}
	}
	if i := strings.IndexByte(command, 0); i >= 0 {
		return nil, &Error{Syntax, "the command contains a NUL byte", i, i + 1}
	}
	if hasTooManyTokens(command) {
		return nil, &Error{Kind: Limit, Message: "the command has more words and operators than the limit of 300,000"}
	}
	masked, unmask, err := maskBytes(command)
	if err != nil {
		return nil, err
	}
	script := &Script{text: masked}
	found, err := script.read(dialect)
	if err == nil {
		err = found.refusal
	}
	if err != nil {
		err.Start, err.End = script.span(err.Start, err.End)
		return nil, err
	}
	if unmask != nil {
		script.restore(unmask)
	}
	return script, nil
}

// read parses the text, rewritten where that makes mvdan.cc/sh agree with bash.
func (s *Script) read(dialect Dialect) (*survey, *Error) {
	found, err := s.parse(dialect)
	if err != nil && err.Kind == Syntax || err == nil && found.partlyQuoted {
		if requoted := s.requoteDelimiters(dialect); requoted != nil {
			found, err = requoted, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return s.joinLines(found, dialect)
}

var readers sync.Pool

const largestPooled = 64 << 10

func (s *Script) parse(dialect Dialect) (*survey, *Error) {
	language := syntax.LangBash
	if dialect == POSIX {
		language = syntax.LangPOSIX
	}
	reader, _ := readers.Get().(*syntax.Parser)
	if reader == nil {
		reader = syntax.NewParser(syntax.KeepComments(true))
	}
	syntax.Variant(language)(reader)
	tree, err := reader.Parse(strings.NewReader(s.text), "")
	if len(s.text) < largestPooled { // a parser keeps its last tree alive
		readers.Put(reader)
	}
	if err != nil {
		return nil, parseError(err, len(s.text))
	}
	s.tree = tree
	found := inspect(tree, s.text, dialect)
	if found.refusal != nil && found.refusal.Kind == Limit {
		return nil, found.refusal
	}
	return found, nil
}

func parseError(err error, size int) *Error {
	at := func(kind ErrorKind, pos syntax.Pos, message string) *Error {
		start := min(int(pos.Offset()), size)
		return &Error{kind, message, start, min(start+1, size)}
	}
	if e, ok := errors.AsType[syntax.LangError](err); ok {
		return at(Syntax, e.Pos, fmt.Sprintf("syntax error at %s: not %s syntax: %s", e.Pos, e.LangUsed, e.Feature))
	}
	if e, ok := errors.AsType[syntax.ParseError](err); ok {
		if strings.HasPrefix(e.Text, "nesting is deeper") {
			return at(Limit, e.Pos, tooDeep)
		}
		return at(Syntax, e.Pos, fmt.Sprintf("syntax error at %s: %s", e.Pos, e.Text))
	}
	return &Error{Kind: Limit, Message: err.Error()}
}

// Tree returns the syntax tree. Use [Script.Span] for its positions, and read
// the inside of backquotes again from [Script.Text], as the shell does.
func (s *Script) Tree() *syntax.File { return s.tree }

// Span returns the byte offsets of node in the original command.
func (s *Script) Span(node syntax.Node) (start, end int) { return s.span(offsets(node)) }

// Text returns the source of node, without line continuations.
func (s *Script) Text(node syntax.Node) string {
	start, end := offsets(node)
	return s.text[start:min(end, len(s.text))]
}

func (s *Script) span(start, end int) (int, int) {
	before, _ := slices.BinarySearch(s.cuts, start+1)
	within, _ := slices.BinarySearch(s.cuts, end)
	return start + 2*before, end + 2*max(before, within)
}

func offsets(node syntax.Node) (start, end int) {
	return int(node.Pos().Offset()), int(node.End().Offset())
}
