package effects

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/programs"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// script walks the current source, whose lines each start afresh after an error.
func (w *walker) script(start world) flow {
	f := start.ends(succeeded)
	var line uint
	for _, stmt := range w.source.Tree().Stmts {
		if stmt.Pos().Line() != line || line == 0 {
			for i := range f {
				if f[i].status == aborted {
					f[i].status = failed
				}
			}
		}
		line = stmt.Pos().Line()
		f = w.through(f, either, func(in world) flow { return w.statement(stmt, in) })
	}
	return f
}

func (w *walker) list(stmts []*syntax.Stmt, start world) flow {
	f := start.ends(succeeded)
	for _, stmt := range stmts {
		f = w.through(f, either, func(in world) flow { return w.statement(stmt, in) })
	}
	return f
}

// condition walks statements whose failure does not end the shell under set -e.
func (w *walker) condition(in world, stmts ...*syntax.Stmt) flow {
	w.conditions++
	defer func() { w.conditions-- }()
	return w.list(stmts, in)
}

func (w *walker) statement(stmt *syntax.Stmt, in world) flow {
	if stmt.Negated {
		w.conditions++
		defer func() { w.conditions-- }()
	}
	if !stmt.Background {
		return w.foreground(stmt, in)
	}
	w.Background = true
	w.forks++
	w.background++
	w.subshell(in, func(child world) flow { return w.foreground(stmt, child) })
	w.forks--
	w.background--
	in.print(unknownOutput)
	return in.ends(succeeded)
}

// foreground walks a statement once for each sequence of choices, and gathers the ends.
func (w *walker) foreground(stmt *syntax.Stmt, in world) flow {
	var f flow
	for c, more := (&choices{}), true; more; more = c.advance() {
		w.spend(statementWork)
		s := step{walker: w, world: in, stmt: stmt, choices: c}
		ended := append(s.run(), c.aborted...)
		for _, fd := range s.substitutions {
			for i := range ended {
				ended[i].fds = ended[i].fds.with(fd, descriptor{})
			}
		}
		if f == nil {
			f = ended
		} else {
			f = append(f, ended...)
		}
	}
	for i, b := range f {
		isCertain := b.status == succeeded || b.status == failed
		if stmt.Negated && isCertain {
			f[i].status ^= either // swaps the two
		}
	}
	return w.merge(w.runTraps(in, f))
}

// run walks the step's statement, with its redirections.
func (s *step) run() flow {
	if s.zsh {
		s.zshStatement()
	}
	switch cmd := s.stmt.Cmd.(type) {
	case nil:
		s.segment = s.source.span(s.stmt)
		return s.redirected(func() flow { return s.ends(succeeded) })
	case *syntax.CallExpr:
		s.segment = s.source.span(cmd)
		return s.simple(cmd.Assigns, invocation{words: s.commandWords(cmd.Args)})
	case *syntax.DeclClause:
		s.segment = s.source.span(cmd)
		return s.simple(cmd.Assigns, s.declarationWords(cmd))
	case *syntax.LetClause:
		s.segment = s.source.span(cmd)
		return s.simple(nil, invocation{words: s.letWords(cmd)})
	}
	if len(s.stmt.Redirs) == 0 {
		return s.compound()
	}
	s.segment = s.source.span(s.stmt.Redirs[0])
	return s.redirected(s.compound)
}

func (s *step) compound() flow {
	switch cmd := s.stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			return s.pipeline(cmd)
		}
		return s.andOr(cmd)
	case *syntax.Block:
		return s.list(cmd.Stmts, s.world)
	case *syntax.Subshell:
		return s.subshell(s.world, func(child world) flow { return s.list(cmd.Stmts, child) })
	case *syntax.IfClause:
		return s.ifClause(cmd, s.world)
	case *syntax.CaseClause:
		return s.caseClause(cmd)
	case *syntax.WhileClause:
		return s.whileClause(cmd)
	case *syntax.ForClause:
		return s.forClause(cmd)
	case *syntax.FuncDecl:
		return s.declareFunction(cmd)
	case *syntax.TestClause:
		s.segment = s.source.span(cmd)
		s.conditional(cmd.X)
		return s.ends(either)
	case *syntax.ArithmCmd:
		s.arithmetic(cmd.X)
		return s.ends(either)
	case *syntax.TimeClause:
		if cmd.Stmt == nil {
			return s.ends(succeeded)
		}
		f := s.statement(cmd.Stmt, s.world)
		if s.zsh { // it may time a subshell: "time x=1" sets nothing
			s.print(unknownOutput)
			f = append(f, s.ends(either)...)
		}
		return f
	case *syntax.CoprocClause:
		s.unsupported(cmd, "coproc is not followed")
	default:
		s.unknownConstruct(cmd)
	}
	return s.ends(either)
}

// chain flattens "a && b || c" or "a | b | c", which parse nested to the left,
// to keep long ones off the stack.
func chain(cmd *syntax.BinaryCmd) (first *syntax.Stmt, rest []*syntax.BinaryCmd) {
	for {
		rest = append(rest, cmd)
		left := cmd.X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		sameKind := ok && isPipe(inner) == isPipe(cmd)
		hasModifiers := left.Negated || left.Background || len(left.Redirs) > 0
		if !sameKind || hasModifiers {
			slices.Reverse(rest)
			return left, rest
		}
		cmd = inner
	}
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

func (s *step) andOr(cmd *syntax.BinaryCmd) flow {
	first, rest := chain(cmd)
	f := s.condition(s.world, first)
	for i, link := range rest {
		wanted := succeeded
		if link.Op == syntax.OrStmt {
			wanted = failed
		}
		f = s.through(f, wanted, func(in world) flow {
			if i < len(rest)-1 {
				return s.condition(in, link.Y)
			}
			return s.statement(link.Y, in)
		})
	}
	return f
}

// pipeline runs each stage in a subshell, with the output of the one before as its input.
func (s *step) pipeline(cmd *syntax.BinaryCmd) flow {
	stage, rest := chain(cmd)
	s.forks++
	defer func() { s.forks-- }()
	in := s.world
	var from programs.Traits
	for _, link := range rest {
		firstRun := len(s.Runs)
		outputs := s.capture(in, func(child world) flow {
			child.fds = child.fds.with(1, descriptor{captured: true, isPipe: true})
			return s.statement(stage, child)
		})
		printed := outputs[0]
		for _, output := range outputs {
			printed = printed.join(output)
		}
		if link.Op == syntax.PipeAll || s.zshTees(stage) {
			printed = unknownOutput
		}
		from |= s.traitsSince(firstRun)
		stage, in = link.Y, s.world
		in.fds = in.fds.with(0, descriptor{input: &input{stream: printed, owner: stage, from: from}, isPipe: true})
	}
	lasts := false
	f := s.subshell(s.world, func(child world) flow {
		child.fds = in.fds
		ends := s.statement(stage, child)
		lasts = s.zsh && changesShell(child, ends)
		return ends
	})
	if lasts {
		f = append(f, s.zshLastStage(stage, in)...)
	}
	return f
}

// subshell runs in a copy of the world, of which only the output comes back.
func (w *walker) subshell(parent world, run func(world) flow) flow {
	child := parent
	child.vars.remove(exitTrapKey)
	loops := w.loops
	w.loops = 0
	f := run(child)
	w.loops = loops
	for i, b := range f {
		f[i] = branch{world: parent, status: either}
		f[i].out = b.out
	}
	return w.merge(f)
}

// capture returns what a subshell may print.
func (w *walker) capture(parent world, run func(world) flow) []stream {
	parent.out, parent.fds = stream{}, parent.fds.with(1, descriptor{captured: true})
	parent.opts &^= errExit // a substitution does not inherit it
	var outputs []stream
	for _, b := range w.subshell(parent, run) {
		outputs = append(outputs, b.out)
	}
	if len(outputs) == 0 { // it never ends
		return []stream{unknownOutput}
	}
	return outputs
}

// ifClause walks an if and its elifs. An else is a clause with no condition.
func (w *walker) ifClause(clause *syntax.IfClause, in world) flow {
	var done flow
	pending := in.ends(failed) // the branches in which no condition has held yet
	for ; clause != nil; clause = clause.Else {
		outcomes := w.through(pending, failed, func(in world) flow { return w.condition(in, clause.Cond...) })
		taken, rest := outcomes.split(succeeded)
		if len(taken) == 0 { // dead code is checked too
			w.list(clause.Then, in)
		}
		ended := w.through(taken, succeeded, func(in world) flow { return w.list(clause.Then, in) })
		done = w.merge(append(done, ended...))
		pending = rest
		if len(pending) == 0 && clause.Else != nil { // as is a dead else
			w.ifClause(clause.Else, in)
			break
		}
	}
	return w.merge(append(done, pending.replaceStatus(failed, succeeded)...))
}

// caseClause takes it that any item may match, or none.
func (s *step) caseClause(clause *syntax.CaseClause) flow {
	s.expandText(clause.Word)
	done := s.ends(succeeded)
	var falling flow // from items that end in ;& or ;;&
	for _, item := range clause.Items {
		entering := s.through(append(s.ends(succeeded), falling...), either, func(in world) flow {
			matching := s.fork(in)
			for _, pattern := range item.Patterns {
				matching.expandText(pattern)
			}
			if !matching.same(in) {
				// As in "case x in ${dir:=/etc}) ...".
				at := partial.Word{Span: s.source.span(item.Patterns[0])}
				s.problem(UnknownPath, at, "a case pattern sets a variable")
			}
			return s.list(item.Stmts, in)
		})
		if item.Op != syntax.Break {
			live, _ := entering.split(either)
			falling = s.merge(append(falling, live...))
		}
		done = s.merge(append(done, entering...))
	}
	return done
}
