package effects

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// redirected applies the statement's redirections around run. If one fails,
// run does not happen.
func (s *step) redirected(run func() flow) flow {
	if len(s.stmt.Redirs) == 0 {
		return run()
	}
	before, fallible := s.fds, false
	for _, r := range s.stmt.Redirs {
		fallible = s.redirect(r) || fallible
	}
	during, refused := s.fds, s.world
	refused.fds = before
	f := run()
	if !s.keepsRedirections {
		for i := range f {
			f[i].fds = s.undoRedirections(f[i].fds, before, during)
		}
	}
	if fallible {
		f = append(f, refused.ends(failed)...)
	}
	return f
}

// undoRedirections returns fds with those that the statement redirected put back as they were before.
func (s *step) undoRedirections(fds, before, during descriptors) descriptors {
	for _, side := range []descriptors{before, during} {
		for fd := range side {
			if before[fd] != during[fd] && !s.named[fd] {
				fds = fds.with(fd, before[fd])
			}
		}
	}
	return fds
}

// redirect applies one redirection, and reports whether it can fail.
func (s *step) redirect(r *syntax.Redirect) (fallible bool) {
	fd := s.descriptorNumber(r)
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		s.supplyText(fd, s.heredoc(r), r)
		return false
	case syntax.WordHdoc:
		s.supplyText(fd, s.expandText(r.Word).Text+"\n", r)
		return false
	}
	targets := s.fields([]*syntax.Word{r.Word})
	if whole := s.expandLiteral(r.Word); whole.Text != "" {
		targets = append(targets, whole)
	}
	for _, target := range targets {
		s.redirectTo(fd, r, target)
	}
	if len(targets) > 1 {
		s.setDescriptor(fd, descriptor{file: partial.Any})
	}
	return len(targets) != 1 || !alwaysOpens(r.Op, targets[0].Text)
}

// alwaysOpens is true for >/dev/null, >&1 and >&2.
func alwaysOpens(op syntax.RedirOperator, target string) bool {
	if target == "/dev/null" {
		return true
	}
	return op == syntax.DplOut && isOneOf("1 2", target)
}

// supplyText makes a heredoc or a here-string the input of fd.
func (s *step) supplyText(fd int, text string, r *syntax.Redirect) {
	s.setDescriptor(fd, descriptor{input: &input{stream: stream{text: text}, owner: s.stmt, end: s.source.span(r).End}})
}

// redirectTo applies a redirection for one of the words that its target expands to.
func (s *step) redirectTo(fd int, r *syntax.Redirect, target partial.Word) {
	switch r.Op {
	case syntax.RdrIn:
		s.open(fd, Access{Op: Read, Path: target})
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrInOut:
		s.open(fd, Access{Op: Write, Path: target, Appends: r.Op == syntax.AppOut})
	case syntax.RdrAll, syntax.AppAll:
		s.openBothOutputs(Access{Op: Write, Path: target, Appends: r.Op == syntax.AppAll})
	case syntax.DplIn, syntax.DplOut:
		if !s.duplicate(fd, target) { // >&file means &>file
			s.openBothOutputs(Access{Op: Write, Path: target})
		}
		if r.Op == syntax.DplOut && strings.ContainsAny(target.Text, "$`<>~*?[{\\'\"") { // >&'$(cmd)'
			s.problem(UnknownCode, target, "is expanded twice after >&")
		}
	default:
		s.unsupported(r, "the redirection "+r.Op.String()+" is not followed")
	}
}

func (s *step) openBothOutputs(a Access) {
	s.open(1, a)
	s.setDescriptor(2, s.fds[1])
}

// expandLiteral returns a redirection's word without splitting or globbing, as
// sh takes it; for bash it returns nothing.
func (s *step) expandLiteral(word *syntax.Word) partial.Word {
	if !s.posix || !strings.ContainsAny(s.source.Text(word), "$`*?[") {
		return partial.Word{}
	}
	return s.expandText(word)
}

// descriptorNumber returns the descriptor that a redirection acts on.
func (s *step) descriptorNumber(r *syntax.Redirect) int {
	if r.N == nil {
		if strings.HasPrefix(r.Op.String(), "<") {
			return 0
		}
		return 1
	}
	if fd, err := strconv.Atoi(r.N.Value); err == nil {
		return fd
	}
	// {name}>file picks a descriptor, and keeps it open afterwards.
	fd := s.fds.free(firstNamedFD, 1)
	if r.Word.Lit() != "-" {
		name := partial.Word{Text: strings.Trim(r.N.Value, "{}"), Span: s.source.span(r)}
		s.assignTo(name, partial.Word{Text: partial.Number})
	}
	put(&s.named, fd, true)
	return fd
}

// open reports the access, and points fd at the file. A name such as /dev/stdout is another descriptor.
func (s *step) open(fd int, a Access) {
	s.access(a)
	if from, ok := s.descriptorAt(a.Path.Text); ok {
		s.setDescriptor(fd, s.fds[from])
	} else {
		s.setDescriptor(fd, descriptor{file: s.absolute(a.Path.Text)})
	}
}

// duplicate applies n>&m, and reports false if the word is not a descriptor.
func (s *step) duplicate(fd int, target partial.Word) bool {
	number := strings.TrimSuffix(target.Text, "-")
	from, err := strconv.Atoi(number)
	switch {
	case target.Text == "-": // >&- closes it
		s.setDescriptor(fd, descriptor{})
	case err == nil && from >= 0 && number[0] != '+':
		s.setDescriptor(fd, s.fds[from])
	case number != "" && partial.Numeric(number): // >&$fd
		s.out = unknownOutput
		s.setDescriptor(fd, descriptor{file: partial.Any})
	default:
		return false
	}
	return true
}

// heredoc expands a heredoc's body, and returns the text.
func (s *step) heredoc(r *syntax.Redirect) string {
	quoted := strings.ContainsAny(s.source.Text(r.Word), `'"\`)
	if !quoted {
		s.problem(UnquotedHeredoc, partial.Word{Text: r.Word.Lit(), Span: s.source.span(r.Word)}, "")
	}
	if r.Hdoc == nil {
		return ""
	}
	s.inHeredoc = true
	defer func() { s.inHeredoc = false }()
	var pieces []piece
	lineStart := true
	for i, part := range r.Hdoc.Parts {
		if !quoted {
			pieces = s.zshPart(pieces, r.Hdoc.Parts, i, inQuotes)
		}
		lit, ok := part.(*syntax.Lit)
		if !ok {
			pieces = s.expandPart(pieces, part, inQuotes)
			lineStart = false
			continue
		}
		text := lit.Value
		if r.Op == syntax.DashHdoc {
			text = stripTabs(text, lineStart)
		}
		if !quoted {
			text = unescape(text, "$`\\")
		}
		pieces = append(pieces, piece{text: text})
	}
	return s.concatenate(pieces)
}

// stripTabs removes the leading tabs of each line, as <<- does.
func stripTabs(text string, lineStart bool) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if lineStart {
			line = strings.TrimLeft(line, "\t")
		}
		b.WriteString(line)
		lineStart = true
	}
	return b.String()
}
