package effects

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// After this many rounds of a loop, its worlds are joined: by directory, then all.
const (
	exactRounds  = 2
	perDirRounds = 6
)

// A loop gathers the branches that leave it.
type loop struct {
	*walker
	left flow
}

// body sorts the ends of one pass, and returns those that go round again.
func (l *loop) body(f flow) (again flow) {
	for _, b := range f {
		switch {
		case b.status.has(broke|continued) && b.loops > 1: // break 2
			b.loops--
			l.left = append(l.left, b)
		case b.status == broke:
			l.left = append(l.left, branch{world: b.world, status: either})
		case b.status.has(either | continued):
			again = append(again, branch{world: b.world, status: either})
		default:
			l.left = append(l.left, b)
		}
	}
	l.left = l.merge(l.left)
	return l.merge(again)
}

// repeat runs pass until it leads to nothing new, and returns every world in
// which a pass may begin.
func (l *loop) repeat(start world, pass func(world) flow) flow {
	seen := start.ends(either)
	pending := slices.Clone(seen)
	for round := 0; len(pending) > 0; round++ {
		linksBefore := l.Tree.links
		var next flow
		for _, b := range pending {
			next = append(next, pass(b.world)...)
		}
		all := l.merge(append(slices.Clone(seen), next...))
		if round >= perDirRounds {
			all = l.combine(all, anyWorlds)
		} else if round >= exactRounds {
			all = l.combine(all, sameDirAndOptions)
		}
		pending = slices.Clone(all)
		// After a new link, the paths of an old world may lead somewhere new.
		if l.Tree.links == linksBefore {
			pending = slices.DeleteFunc(pending, func(b branch) bool { return seen.contains(b.world) })
		}
		seen = all
	}
	return seen
}

func (s *step) whileClause(clause *syntax.WhileClause) flow {
	s.loops++
	defer func() { s.loops-- }()
	l := loop{walker: s.walker}
	enter := succeeded
	if clause.Until {
		enter = failed
	}
	l.repeat(s.world, func(in world) flow {
		tested := s.condition(in, clause.Cond...)
		done, rest := tested.split(either &^ enter)
		l.left = append(l.left, done.replaceStatus(either, either)...)
		if len(rest) == 0 { // dead code is checked too
			s.list(clause.Do, in)
		}
		return l.body(s.through(rest, enter, func(in world) flow { return s.list(clause.Do, in) }))
	})
	if len(l.left) == 0 { // only a signal ends it
		return s.ends(exited)
	}
	return l.left
}

func (s *step) forClause(clause *syntax.ForClause) flow {
	s.loops++
	defer func() { s.loops-- }()
	switch header := clause.Loop.(type) {
	case *syntax.WordIter:
		return s.forWords(clause, header)
	case *syntax.CStyleLoop:
		return s.forArithmetic(clause, header)
	}
	s.unsupported(clause, "this kind of loop is not followed")
	return s.ends(either)
}

// forArithmetic walks "for ((i = 0; i < n; i++))", which may end before any pass.
func (s *step) forArithmetic(clause *syntax.ForClause, header *syntax.CStyleLoop) flow {
	l := loop{walker: s.walker}
	evaluate := func(expr syntax.ArithmExpr, in world) world {
		inner := s.fork(in)
		inner.arithmetic(expr)
		return inner.world
	}
	l.repeat(evaluate(header.Init, s.world), func(in world) flow {
		in = evaluate(header.Cond, in)
		l.left = append(l.left, branch{world: in, status: either})
		again := l.body(s.list(clause.Do, in))
		for i := range again {
			again[i].world = evaluate(header.Post, again[i].world)
		}
		return again
	})
	return l.left
}

// forWords walks "for x in a b" and select: item by item, unless their number is not known.
func (s *step) forWords(clause *syntax.ForClause, header *syntax.WordIter) flow {
	s.segment = s.source.span(header)
	items := s.arguments()
	if header.InPos.IsValid() {
		items = s.fields(header.Items)
	}
	if clause.Select {
		s.vars.put("REPLY", scalar(partial.Any))
		items = append(items, partial.Word{Loose: true})
	}
	l := loop{walker: s.walker}
	pass := func(item partial.Word, in world) flow {
		if item.Text == partial.Count {
			item.Text = partial.Number
		}
		inner := s.fork(in)
		inner.assign(header.Name.Value, item)
		return l.body(s.list(clause.Do, inner.world))
	}
	if len(items) == 0 { // the body is dead code, walked with a harmless value
		pass(partial.Word{Text: partial.Number}, s.world)
		return s.ends(succeeded)
	}
	f := s.ends(either)
	if slices.ContainsFunc(items, isLoose) {
		f = l.repeat(s.world, func(in world) (again flow) {
			for _, item := range items {
				again = s.merge(append(again, pass(item, in)...))
			}
			return again
		})
	} else {
		for _, item := range items {
			f = s.through(f, either, func(in world) flow { return pass(item, in) })
		}
	}
	return s.merge(append(l.left, f...))
}
