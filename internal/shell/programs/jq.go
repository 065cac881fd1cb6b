package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// readJQ refuses module imports, the one way that a filter opens a file. They
// can stand only at its start, after any comments.
func readJQ(word partial.Word) []Use {
	const space = " \t\r\n"
	c := cursor{word: word, rest: word.Text}
	c.skip(space)
	for c.take("#") {
		c.until("\n")
		c.skip(space)
	}
	if c.take("import", "include", "module", partial.Any) {
		c.giveUp(UnknownPath, "is a jq filter that may import a file")
	}
	return c.uses
}

// jqTextOperands is for "jq -n FILTER --args a b", where a and b are not files.
func jqTextOperands(s *scanner) {
	args, given := s.Option("--args")
	if !given {
		return
	}
	s.Uses = slices.DeleteFunc(s.Uses, func(u Use) bool {
		isLaterOperand := u.Start > args.Value.Start && slices.Contains(s.Operands, u.Word)
		return u.Role == Read && isLaterOperand
	})
}

// yqExpression takes the expression of "yq eval EXPRESSION FILE" for text, and
// a lone operand for the file that it may be: yq config.yaml
func yqExpression(s *scanner) {
	if len(s.Operands) == 0 {
		return
	}
	first := s.Operands[0]
	if HasField("e eval ea eval-all", first.Text) && len(s.Operands) > 2 {
		s.Uses = slices.DeleteFunc(s.Uses, func(u Use) bool { return u.Word == s.Operands[1] })
	}
	isFileName := !strings.ContainsAny(first.Text, " |[(=") && (len(s.Operands) == 1 || strings.Contains(first.Text, "/"))
	if isFileName && first.Text != ".." {
		s.apply(kindRead, first)
	}
}
