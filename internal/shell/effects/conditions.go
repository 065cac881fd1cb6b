package effects

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// The operators of test and [[ ]].
const (
	fileTests       = "-a -b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S"
	fileComparisons = "-nt -ot -ef"
	numberTests     = "-eq -ne -lt -le -gt -ge"
	textComparisons = "= == != < >"

	binaryTests = textComparisons + " " + numberTests + " " + fileComparisons
	valueTests  = textComparisons + " -n -z " + numberTests // whose operand is no file
	beforeTest  = "! ( -a -o"                               // the words after which a test begins
	afterTest   = "-a -o )"                                 // the words before which one ends
)

func (s *step) unaryTest(op string, operand partial.Word) {
	switch {
	case op == "-v" || op == "-R": // test -v 'a[$(cmd)]' runs cmd
		s.target(operand)
	case isOneOf(fileTests, op):
		s.access(Access{Path: operand, Program: "test", Link: op == "-L" || op == "-h"})
	}
}

// conditional walks the inside of [[ ]], of which a part may be skipped.
func (s *step) conditional(expr syntax.TestExpr) {
	switch expr := expr.(type) {
	case *syntax.Word:
		s.expandText(expr)
	case *syntax.ParenTest:
		s.conditional(expr.X)
	case *syntax.UnaryTest:
		if word, ok := expr.X.(*syntax.Word); ok {
			s.unaryTest(expr.Op.String(), s.expandText(word))
		} else {
			s.conditional(expr.X)
		}
	case *syntax.BinaryTest:
		op := expr.Op.String()
		for _, side := range []syntax.TestExpr{expr.X, expr.Y} {
			before := s.world
			switch word, ok := side.(*syntax.Word); {
			case ok && isOneOf(numberTests, op):
				s.evaluateText(s.expandText(word), 0)
			case ok && isOneOf(fileComparisons, op):
				s.unaryTest("-e", s.expandText(word))
			default:
				s.conditional(side)
			}
			s.world = s.join(before, s.world)
		}
	default:
		s.unknownConstruct(expr)
	}
}

// test walks the arguments of test or [.
func (s *step) test(name string, args []partial.Word) {
	if name == "[" && len(args) > 0 && args[len(args)-1].Text == "]" {
		args = args[:len(args)-1]
	}
	for _, arg := range args {
		if arg.Loose && partial.HasAny(arg.Text) {
			s.problemBecause(programs.Unquoted, UnknownCode, arg,
				"is not quoted, and could split into a test that runs a command")
		}
	}
	// With more than three words the grammar is ambiguous, so every reading counts.
	for i, arg := range args {
		if !mayBeTestOperator(args, i) {
			continue
		}
		next := args[i+1]
		couldBeAnyOperator := strings.HasPrefix(strings.TrimPrefix(arg.Text, "-"), partial.Any)
		switch {
		case isOneOf(fileComparisons, arg.Text) && i > 0: // [ a -nt b ]
			s.unaryTest("-e", args[i-1])
			s.unaryTest("-e", next)
		case couldBeAnyOperator && !isOneOf(afterTest, next.Text): // [ "$op" x ]
			s.unaryTest("-v", next)
			s.unaryTest("-e", next)
			s.unaryTest("-e", args[max(i-1, 0)])
		default:
			s.unaryTest(arg.Text, next)
		}
	}
}

// mayBeTestOperator reports whether args[i] could be an operator on the word after it.
func mayBeTestOperator(args []partial.Word, i int) bool {
	if i+1 == len(args) {
		return false
	}
	next := args[i+1].Text
	if i+2 < len(args) && isOneOf(binaryTests, next) { // the -f of [ -f = x ]
		return false
	}
	if i == 0 {
		return true
	}
	previous := args[i-1].Text
	isOperand := isOneOf(valueTests, previous) && isOneOf(afterTest, next) // the -f of [ x = -f -o y ]
	isAnd := args[i].Text == "-a" && !isOneOf(beforeTest, previous)        // [ x -a y ]
	return !isOperand && !isAnd
}
