package parser

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Segment is one simple command, as written. Start and End are byte offsets.
// [Script.Commands] has its parts.
type Segment struct {
	Text       string
	Start, End int
}

// A Command is a segment, taken apart. Nothing in it is expanded.
type Command struct {
	Segment
	// Assignments are the NAME=value that stand before the first word.
	Assignments []Word
	// Words are the program and its arguments. "x=1" and "> file" have none.
	Words        []Word
	Redirections []Redirection
	// Operator is what follows the command: "&&", "||", "|", "|&", "&" or ";".
	// It is "" before a newline, and at the end of the text or of a group.
	Operator string
}

// A Word is one word of a command. Start and End are byte offsets.
type Word struct {
	Text       string // as written, with its quotes
	Start, End int
	// Value is the word without its quotes. It is set only if Literal: if the
	// shell would expand nothing in it.
	Value   string
	Literal bool
}

// A Redirection is one of a command's redirections. Start and End are byte offsets.
type Redirection struct {
	Descriptor string // what stands before the operator, such as "2", if anything does
	Operator   string // such as ">", ">>", ">&" or "<<"
	Target     Word   // a file, a descriptor, a here-string, or a heredoc's delimiter
	Heredoc    string // the body
	Start, End int
}

// Segments returns where each of [Script.Commands] stands.
func (s *Script) Segments() []Segment {
	var segments []Segment
	for _, command := range s.Commands() {
		segments = append(segments, command.Segment)
	}
	return segments
}

// Commands returns the simple commands at any depth, outer ones first. It does
// not look into the arguments of wrappers such as "bash -c".
//
// Redirections that belong to no simple command, as in "> file" and in
// "{ a; b; } > file", are a command without words.
func (s *Script) Commands() []Command {
	var commands []Command
	operators := map[*syntax.Stmt]string{}
	statements := map[syntax.Command]*syntax.Stmt{}
	for node := range syntax.Preorder(s.tree) {
		switch node := node.(type) {
		case *syntax.Stmt:
			noteOperators(node, operators)
			if isSimple(node.Cmd) {
				statements[node.Cmd] = node
			} else if len(node.Redirs) > 0 {
				commands = append(commands, s.command(node, operators[node]))
			}
		case syntax.Command:
			if stmt := statements[node]; stmt != nil {
				commands = append(commands, s.command(stmt, operators[stmt]))
			}
		}
	}
	return commands
}

func isSimple(cmd syntax.Command) bool {
	switch cmd.(type) {
	case *syntax.CallExpr, *syntax.DeclClause, *syntax.LetClause:
		return true
	}
	return false
}

// noteOperators finds what follows a statement. In "a && b &", the & follows b.
func noteOperators(stmt *syntax.Stmt, operators map[*syntax.Stmt]string) {
	if stmt.Background {
		operators[stmt] = "&"
	} else if stmt.Semicolon.IsValid() {
		operators[stmt] = ";"
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		operators[cmd.X], operators[cmd.Y] = cmd.Op.String(), operators[stmt]
	case *syntax.TimeClause:
		operators[cmd.Stmt] = operators[stmt]
	}
}

func (s *Script) command(stmt *syntax.Stmt, operator string) Command {
	c := Command{Operator: operator}
	for _, r := range stmt.Redirs {
		c.Redirections = append(c.Redirections, s.redirection(r))
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		c.Assignments, c.Words = words(s, cmd.Assigns), words(s, cmd.Args)
	case *syntax.DeclClause:
		c.Assignments = words(s, cmd.Assigns)
		c.Words = append([]Word{s.word(cmd.Variant)}, words(s, cmd.Args)...)
	case *syntax.LetClause:
		start, _ := s.Span(cmd)
		c.Words = append([]Word{{Text: "let", Start: start, End: start + len("let"), Value: "let", Literal: true}}, words(s, cmd.Exprs)...)
	default:
		start, end := int(stmt.Redirs[0].Pos().Offset()), int(stmt.Redirs[len(stmt.Redirs)-1].Word.End().Offset())
		c.Text = s.text[start:min(end, len(s.text))]
		c.Start, c.End = s.span(start, end)
		return c
	}
	c.Text = s.Text(stmt.Cmd)
	c.Start, c.End = s.Span(stmt.Cmd)
	return c
}

func (s *Script) redirection(r *syntax.Redirect) Redirection {
	found := Redirection{Operator: r.Op.String(), Target: s.word(r.Word)}
	found.Start, _ = s.Span(r)
	found.End = found.Target.End
	if r.N != nil {
		found.Descriptor = r.N.Value
	}
	if r.Hdoc != nil { // its text runs on to the delimiter's line
		body := s.Text(r.Hdoc)
		found.Heredoc = body[:strings.LastIndexByte(body, '\n')+1]
	}
	return found
}

func words[N syntax.Node](s *Script, nodes []N) (list []Word) {
	for _, node := range nodes {
		list = append(list, s.word(node))
	}
	return list
}

func (s *Script) word(node syntax.Node) Word {
	w := Word{Text: s.Text(node)}
	w.Start, w.End = s.Span(node)
	if value, ok := unquote(w.Text); ok {
		w.Value, w.Literal = value, true
	}
	return w
}

// unquote removes the quotes from a word in which the shell would expand nothing.
func unquote(text string) (value string, literal bool) {
	if slices.Contains([]string{"[", "{}"}, text) {
		return text, true
	}
	var b strings.Builder
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == quote:
			quote = 0
		case quote == '\'':
			b.WriteByte(c)
		case c == '\\' && i+1 < len(text) && (quote == 0 || strings.IndexByte("$`\"\\", text[i+1]) >= 0):
			i++
			b.WriteByte(text[i])
		case c == '$', c == '`', quote == 0 && mayExpand(text, i):
			return "", false
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		default:
			b.WriteByte(c)
		}
	}
	return b.String(), true
}

// mayExpand reports whether an unquoted byte may begin a glob, braces, a process substitution or a home directory.
func mayExpand(text string, i int) bool {
	if text[i] == '~' { // but not in HEAD~1
		return i == 0 || text[i-1] == '=' || text[i-1] == ':'
	}
	return strings.IndexByte("*?[{(", text[i]) >= 0
}
