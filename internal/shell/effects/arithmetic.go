package effects

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// arithmetic walks an expression, and returns its value or Number.
//
// The danger is text that bash evaluates late: a variable's value is itself an
// expression, and a subscript in it runs the substitutions that it holds.
func (s *step) arithmetic(expr syntax.ArithmExpr) string {
	s.spend(1)
	switch expr := expr.(type) {
	case nil:
		return "0"
	case *syntax.ParenArithm:
		return s.arithmetic(expr.X)
	case *syntax.Word:
		return s.arithmeticOperand(expr)
	case *syntax.UnaryArithm:
		operand := s.arithmetic(expr.X)
		switch expr.Op {
		case syntax.Inc, syntax.Dec:
			s.arithmeticAssign(expr.X, partial.Number)
		case syntax.Minus, syntax.Plus:
			return s.fold("0", expr.Op.String(), operand)
		default:
		}
		return partial.Number
	case *syntax.BinaryArithm:
		return s.binaryArithmetic(expr)
	}
	s.unknownConstruct(expr)
	return partial.Number
}

func (s *step) binaryArithmetic(expr *syntax.BinaryArithm) string {
	op := expr.Op.String()
	if op == "=" {
		result := s.arithmetic(expr.Y)
		s.arithmeticAssign(expr.X, result)
		return result
	}
	left := s.arithmetic(expr.X)
	before := s.world
	right := s.arithmetic(expr.Y)
	switch {
	case isOneOf("&& || ? :", op): // one side may be skipped
		s.world = s.join(before, s.world)
	case strings.HasSuffix(op, "=") && !isOneOf("== != <= >=", op): // x += 1
		s.fold(left, strings.TrimSuffix(op, "="), right)
		s.arithmeticAssign(expr.X, partial.Number)
	default:
		return s.fold(left, op, right)
	}
	return partial.Number
}

// fold computes an operation on small known numbers; any other result is Number.
func (s *step) fold(left, op, right string) string {
	a, errA := strconv.ParseInt(left, 10, 32)
	b, errB := strconv.ParseInt(right, 10, 32)
	canFail := op == "/" || op == "%" || op == "**" // $((1 / 0)), $((2 ** -1))
	isPositive := errB == nil && b > 0
	if canFail && !isPositive {
		s.mayAbort()
		return partial.Number
	}
	if errA != nil || errB != nil {
		return partial.Number
	}
	switch op {
	case "+":
		return strconv.FormatInt(a+b, 10)
	case "-":
		return strconv.FormatInt(a-b, 10)
	case "*":
		return strconv.FormatInt(a*b, 10)
	case "/":
		return strconv.FormatInt(a/b, 10)
	}
	return partial.Number
}

// bareElement returns the a[i] of an expression, which has no dollar sign.
func bareElement(word *syntax.Word) *syntax.ParamExp {
	p, ok := word.Parts[0].(*syntax.ParamExp)
	if !ok || len(word.Parts) != 1 {
		return nil
	}
	if p.Dollar.IsValid() || p.Index == nil {
		return nil
	}
	return p
}

func (s *step) arithmeticOperand(word *syntax.Word) string {
	if p := bareElement(word); p != nil {
		key := s.written(p).With(s.subscript(p.Param.Value, p.Index))
		if !partial.Tame(key.Text) || strings.ContainsAny(key.Text, "$`[]") {
			s.lateEvaluation(key)
		}
		return s.evaluateVariable(p.Param.Value, key, 0)
	}
	return s.evaluateText(s.expandWhole(word, inQuotes), 0)
}

// lateEvaluation reports text that could run a command when bash evaluates it,
// as in x='a[$(cmd)]'; echo $((x)).
func (s *step) lateEvaluation(word partial.Word) {
	s.problemBecause(programs.InArithmetic, UnknownCode, word,
		"is evaluated as arithmetic, where a subscript can run a command")
}

// maxIndirection bounds a chain of variables that name each other: a=b; b=c; echo $((a)).
const maxIndirection = 8

// evaluateText accounts for text that bash evaluates as an expression.
func (s *step) evaluateText(word partial.Word, depth int) string {
	text := strings.TrimSpace(word.Text)
	s.spend(1 + len(text)/8)
	if n, err := strconv.Atoi(text); err == nil && strconv.Itoa(n) == text {
		return text
	}
	if syntax.ValidName(text) && depth < maxIndirection {
		return s.evaluateVariable(text, word, depth)
	}
	s.mayAbort()
	if depth >= maxIndirection || !onlyComputes(text) {
		s.lateEvaluation(word)
		return partial.Number
	}
	for token := range strings.FieldsFuncSeq(text, separatesOperands) {
		if syntax.ValidName(token) {
			s.evaluateVariable(token, word, depth)
		} else if mayNameUnknownVariable(token) {
			s.lateEvaluation(word)
		}
	}
	return partial.Number
}

// onlyComputes reports whether an expression surely has no subscript, substitution or assignment.
func onlyComputes(expr string) bool {
	if !partial.Tame(expr) || strings.Contains(expr, partial.Name) {
		return false
	}
	withoutComparisons := strings.NewReplacer("==", "", "!=", "", "<=", "", ">=", "").Replace(expr)
	return !strings.ContainsAny(withoutComparisons, "[$`=") && !containsOneOf(expr, "++", "--", "<<=", ">>=")
}

// separatesOperands reports whether r is no part of a name, or of a number such as 16#ff.
func separatesOperands(r rune) bool { return !isWide(r) && r != '#' && !continuesName(string(r)) }

// mayNameUnknownVariable is for an operand with a number in it that is not
// known: "x$n", or "${n}x" where n may be empty.
func mayNameUnknownVariable(token string) bool {
	if syntax.ValidName(token[:1]) {
		return true
	}
	return strings.HasPrefix(token, partial.Count) && !partial.Numeric(token)
}

// evaluateVariable evaluates each value of a variable that an expression names.
func (s *step) evaluateVariable(name string, at partial.Word, depth int) string {
	v, result := s.get(name), "0"
	for _, text := range v.values {
		result = s.evaluateText(at.With(text), depth+1)
		if v.anyLength || v.isArray() {
			result = partial.Number
		}
	}
	return result
}

func (s *step) arithmeticAssign(target syntax.ArithmExpr, result string) {
	word, ok := target.(*syntax.Word)
	switch {
	case ok && syntax.ValidName(word.Lit()):
		s.assign(word.Lit(), s.written(word).With(result))
	case ok && bareElement(word) != nil:
		p := bareElement(word)
		s.assignElement(p.Param.Value, s.subscript(p.Param.Value, p.Index), s.written(word).With(result), false)
	default:
		s.lateEvaluation(s.written(target))
	}
}

// subscript returns the key or index that an expression selects in an array.
func (s *step) subscript(name string, index syntax.ArithmExpr) string {
	if !s.get(name).attrs.has(associative) {
		key := s.arithmetic(index)
		if !partial.Known(key) || key[0] == '-' {
			s.mayAbort()
		}
		return key
	}
	if word, ok := index.(*syntax.Word); ok {
		return s.expandText(word).Text
	}
	// A key such as a-b parses as an expression; only its expansions count.
	syntax.Walk(index, func(node syntax.Node) bool {
		word, ok := node.(*syntax.Word)
		if ok {
			s.expandText(word)
		}
		return !ok
	})
	return partial.Any
}

// letWords walks the expressions of let, which the parser has already read.
func (s *step) letWords(clause *syntax.LetClause) []partial.Word {
	keyword := s.segment
	keyword.End = min(keyword.End, keyword.Start+len("let"))
	words := []partial.Word{{Text: "let", Span: keyword}}
	for _, expr := range clause.Exprs {
		if word, ok := expr.(*syntax.Word); ok && bareElement(word) == nil {
			words = append(words, s.fields([]*syntax.Word{word})...)
		} else if written := s.written(expr); strings.ContainsAny(written.Text, "<>&|;*?") {
			// To bash these are words, in which such characters have other meanings.
			s.problem(Unsupported, partial.Word{Span: written.Span}, "quote this argument of let, or use (( ))")
		} else {
			s.arithmetic(expr)
		}
	}
	return words
}

// let evaluates quoted expressions, which may assign.
func (s *step) let(args []partial.Word) flow {
	for _, arg := range args {
		if !fitsDoubleParens(arg.Text) {
			s.evaluateText(arg, 0)
			continue
		}
		s.inSource(arg.With("(("+arg.Text+"))"), s.posix, func() {
			if stmts := s.source.Tree().Stmts; len(stmts) == 1 {
				if cmd, ok := stmts[0].Cmd.(*syntax.ArithmCmd); ok {
					s.arithmetic(cmd.X)
					return
				}
			}
			s.lateEvaluation(arg)
		})
	}
	return s.ends(either)
}

// fitsDoubleParens reports whether "((expr))" means what "let 'expr'" does.
func fitsDoubleParens(expr string) bool {
	balanced := strings.Count(expr, "(") == strings.Count(expr, ")")
	return balanced && partial.Known(expr) && !strings.ContainsAny(expr, "$`'\"\\;\n")
}
