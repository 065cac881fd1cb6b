package effects

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// commandSubstitution walks $( ) or backquotes, and returns one of the texts that it may yield.
func (s *step) commandSubstitution(node *syntax.CmdSubst, how mode) string {
	s.substituted = true
	run := func(child world) flow { return s.list(node.Stmts, child) }
	if node.Backquotes {
		script := s.backquotedScript(node, how)
		run = func(child world) flow { return s.evaluate(script, child) }
	}
	if len(node.Stmts) == 1 && node.Stmts[0].Cmd == nil { // $(< file)
		s.fileSubstitution = node.Stmts[0]
		s.capture(s.world, run)
		return partial.Any
	}
	var values []string
	for _, output := range s.capture(s.world, run) {
		if s.zsh && strings.Contains(output.text, "\x00") { // zsh keeps a NUL, and splits there
			output = unknownOutput
		}
		values = union(values, output.values())
	}
	return s.choose(values...)
}

// backquotedScript returns the text between backquotes, which the shell unescapes and parses anew.
func (s *step) backquotedScript(node *syntax.CmdSubst, how mode) partial.Word {
	word := s.written(node)
	special := "$`\\"
	if how.quoted() {
		special += `"`
		shellsDisagree := how == inQuotedOperand || s.inHeredoc
		if shellsDisagree && strings.Contains(word.Text, `\"`) {
			s.unsupported(node, `shells disagree on \" in these backquotes`)
		}
	}
	return word.With(unescape(word.Text[1:len(word.Text)-1], special))
}

// processSubstitution walks <( ) or >( ), and returns the path that stands for it.
func (s *step) processSubstitution(node *syntax.ProcSubst) string {
	s.forks++
	s.background++
	defer func() { s.forks--; s.background-- }()
	run := func(child world) flow { return s.list(node.Stmts, child) }
	printed := unknownOutput
	firstRun := len(s.Runs)
	if node.Op == syntax.CmdIn {
		if outputs := s.capture(s.world, run); len(outputs) == 1 {
			printed = outputs[0]
		}
	} else {
		child := s.world
		child.opts &^= errExit
		child.fds = child.fds.with(0, descriptor{})
		s.subshell(child, run)
		s.print(unknownOutput)
	}
	fd := s.fds.free(firstSubstitutionFD, -1)
	s.substitutions = append(s.substitutions, fd)
	in := &input{stream: printed, owner: s.stmt, from: s.traitsSince(firstRun)}
	s.fds = s.fds.with(fd, descriptor{input: in, isForWriting: node.Op == syntax.CmdOut})
	return "/dev/fd/" + strconv.Itoa(fd)
}
