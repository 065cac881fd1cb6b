package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// ghMethod adds the POST that "gh api -f a=b" sends, so that rules see it. A GraphQL query changes nothing.
func ghMethod(s *scanner) {
	if s.Has("-X") || !s.Has("-f", "-F", "--input") {
		return
	}
	mayMutate := func(option Option) bool {
		query, isQuery := strings.CutPrefix(option.Value.Text, "query=")
		isHidden := partial.HasAny(query) || strings.HasPrefix(query, "@")
		return option.name() == "--input" || isQuery && (isHidden || strings.Contains(query, "mutation"))
	}
	isGraphQL := len(s.Operands) > 0 && s.Operands[0].Text == "graphql"
	if !isGraphQL || slices.ContainsFunc(s.Options, mayMutate) {
		s.addImpliedOption("POST", "-X", "--method")
	}
}
