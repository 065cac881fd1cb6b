package programs

import (
	"slices"

	"github.com/shellguard/shellguard/internal/partial"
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
