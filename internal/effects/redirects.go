package effects

import (
	"maps"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
)

// A descriptor is where the command has pointed a file descriptor. The zero
// value is whatever the shell inherited.
type descriptor struct {
	file     string
	input    *input
	captured bool // leads to the enclosing pipe or substitution
}

// descriptors is never changed in place.
type descriptors map[int]descriptor

func (d descriptors) with(fd int, to descriptor) descriptors {
	if d[fd] == to {
		return d
	}
	changed := make(descriptors, len(d)+1)
	maps.Copy(changed, d)
	if changed[fd] = to; to == (descriptor{}) {
		delete(changed, fd)
	}
	return changed
}

func (d descriptors) join(o descriptors) descriptors {
	joined := d
	for _, side := range []descriptors{d, o} {
		for fd := range side {
			if d[fd] != o[fd] {
				joined = joined.with(fd, descriptor{file: partial.Any, captured: d[fd].captured || o[fd].captured})
			}
		}
	}
	return joined
}

func (d descriptors) files() (files map[int]string) {
	for fd, to := range d {
		if to.file != "" {
			if files == nil {
				files = map[int]string{}
			}
			files[fd] = to.file
		}
	}
	return files
}

// free returns the first unused descriptor from start, going by step.
func (d descriptors) free(start, step int) int {
	for d[start] != (descriptor{}) {
		start += step
	}
	return start
}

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
	for i := 0; i < len(f) && !s.keepsRedirections; i++ {
		for _, side := range []descriptors{before, during} {
			for fd := range side {
				if before[fd] != during[fd] && !s.named[fd] {
					f[i].fds = f[i].fds.with(fd, before[fd])
				}
			}
		}
	}
	if fallible {
		f = append(f, refused.ends(failed)...)
	}
	return f
}

// redirect applies one redirection, and reports whether it can fail.
func (s *step) redirect(r *syntax.Redirect) (fallible bool) {
	fd := 1
	if r.Op.String()[0] == '<' {
		fd = 0
	}
	if r.N != nil {
		fd = s.descriptorNumber(r)
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		s.point(fd, descriptor{input: &input{stream: stream{text: s.heredoc(r)}, owner: s.stmt, end: s.source.span(r).End}})
		return false
	case syntax.WordHdoc:
		s.point(fd, descriptor{input: &input{stream: stream{text: s.expandText(r.Word).Text + "\n"}, owner: s.stmt, end: s.source.span(r).End}})
		return false
	}
	targets := s.fields([]*syntax.Word{r.Word})
	if whole := s.expandLiteral(r.Word); whole.Text != "" {
		targets = append(targets, whole)
	}
	for _, target := range targets {
		switch r.Op {
		case syntax.RdrIn:
			s.open(fd, Read, target)
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrInOut:
			s.open(fd, Write, target)
		case syntax.DplIn, syntax.DplOut, syntax.RdrAll, syntax.AppAll:
			if r.Op == syntax.RdrAll || r.Op == syntax.AppAll || !s.duplicate(fd, target) {
				s.open(1, Write, target)
				s.point(2, s.fds[1])
			}
			if r.Op == syntax.DplOut && strings.ContainsAny(target.Text, "$`<>~*?[{\\'\"") {
				s.problem(UnknownCode, target, "is expanded twice after >&")
			}
		default:
			s.unsupported(r, "the redirection "+r.Op.String()+" is not followed")
		}
	}
	if len(targets) > 1 {
		s.point(fd, descriptor{file: partial.Any})
	}
	return len(targets) != 1 || targets[0].Text != "/dev/null" && (r.Op != syntax.DplOut || targets[0].Text != "1" && targets[0].Text != "2")
}

// expandLiteral returns a redirection's word without splitting or globbing, as
// sh takes it; for bash it returns nothing.
func (s *step) expandLiteral(word *syntax.Word) partial.Word {
	if !s.posix || !strings.ContainsAny(s.source.Text(word), "$`*?[") {
		return partial.Word{}
	}
	return s.expandText(word)
}

func (s *step) descriptorNumber(r *syntax.Redirect) int {
	if fd, err := strconv.Atoi(r.N.Value); err == nil {
		return fd
	}
	// {name}>file picks a descriptor, and keeps it open afterwards.
	fd := s.fds.free(10, 1)
	if r.Word.Lit() != "-" {
		s.assignTo(partial.Word{Text: strings.Trim(r.N.Value, "{}"), Span: s.source.span(r)}, partial.Word{Text: partial.Number})
	}
	if s.named == nil {
		s.named = map[int]bool{}
	}
	s.named[fd] = true
	return fd
}

func (s *step) point(fd int, to descriptor) {
	if to.captured && fd != 1 { // anything may now be mixed into the output
		s.out = unknownOutput
	}
	s.fds = s.fds.with(fd, to)
}

func (s *step) open(fd int, op Op, target partial.Word) {
	s.access(Access{Op: op, Path: target})
	if from, ok := s.descriptorAt(target.Text); ok {
		s.point(fd, s.fds[from])
	} else {
		s.point(fd, descriptor{file: s.absolute(target.Text)})
	}
}

// duplicate applies n>&m, and reports false if the word is not a descriptor.
func (s *step) duplicate(fd int, target partial.Word) bool {
	number := strings.TrimSuffix(target.Text, "-")
	from, err := strconv.Atoi(number)
	switch {
	case target.Text == "-":
		s.point(fd, descriptor{})
	case err == nil && from >= 0 && number[0] != '+':
		s.point(fd, s.fds[from])
	case number != "" && partial.Numeric(number):
		s.out = unknownOutput
		s.point(fd, descriptor{file: partial.Any})
	default:
		return false
	}
	return true
}

// descriptorAt reports which of the shell's descriptors a path stands for.
func (s *step) descriptorAt(path string) (fd int, ok bool) {
	for _, resolved := range s.resolve(path, true) {
		if number, found := strings.CutPrefix(resolved, "/dev/fd/"); found {
			if fd, err := strconv.Atoi(number); err == nil {
				return fd, true
			}
			return -1, true
		}
	}
	return 0, false
}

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
	for _, part := range r.Hdoc.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			pieces, lineStart = s.expandPart(pieces, part, inQuotes), false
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

// processSubstitution walks <( ) or >( ), and returns the path that stands for it.
func (s *step) processSubstitution(node *syntax.ProcSubst) string {
	s.forks++
	s.background++
	defer func() { s.forks--; s.background-- }()
	run := func(child world) flow { return s.list(node.Stmts, child) }
	printed := unknownOutput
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
	fd := s.fds.free(63, -1)
	s.substitutions = append(s.substitutions, fd)
	s.fds = s.fds.with(fd, descriptor{input: &input{stream: printed, owner: s.stmt}})
	return "/dev/fd/" + strconv.Itoa(fd)
}
