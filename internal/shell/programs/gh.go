package programs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// ghMethod adds the POST that "gh api -f a=b" sends, so that rules see it. A GraphQL query changes nothing.
func ghMethod(s *scanner) {
	for i, option := range s.Options {
		if option.name() == "-X" && partial.Known(option.Value.Text) { // gh takes it in any case
			s.Options[i].Value.Text = strings.ToUpper(option.Value.Text)
		}
	}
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

// ghReads are the subcommands that change nothing on GitHub. Those of api are told by their method.
var ghReads = []string{
	"api|browse|co|completion|help|licenses|search|status|version",
	"* list|ls|view|status",
	"pr checkout|co|checks|diff",
	"run watch|download",
	"release download|verify|verify-asset",
	"repo|gist clone",
	"repo set-default|gitignore|license|read-file|read-dir",
	"repo deploy-key|autolink list|ls|view",
	"config|variable get",
	"project field-list|item-list",
	"ruleset|rs check",
	"attestation|at verify|download|trusted-root",
	"extension|extensions|ext search",
	"codespace|cs logs",
}

// ghGroups are gh's own commands that have subcommands. Any other word there is an alias or an extension.
const ghGroups = `agent-task alias attestation auth cache codespace config cs discussion ext extension extensions gist
	gpg-key issue label org pr project release repo rs ruleset run secret ssh-key variable workflow`

func finishGH(s *scanner) {
	if !ghOnlyReads(s.Invocation) {
		s.addImpliedOption("", NotKnownToRead)
	}
	for i, option := range s.Options {
		if option.name() == "-q" {
			s.Options[i].Value.Text = jqFunctions(option.Value.Text)
		}
	}
}

func ghOnlyReads(call *Invocation) bool {
	words := call.Positionals
	if len(words) == 0 {
		return true
	}
	isGroup := HasField(ghGroups, words[0].Text)
	asksForHelp := len(call.Options) == 1 && call.Has("--help", "-h") && !call.Options[0].HasValue
	if isGroup && (len(words) == 1 || asksForHelp) {
		return true
	}
	return slices.ContainsFunc(ghReads, func(command string) bool {
		for i, spellings := range strings.Fields(command) {
			if i >= len(words) || words[i].MayBeValue {
				return false
			}
			isSpelled := slices.Contains(strings.Split(spellings, "|"), words[i].Text)
			if !isSpelled && (spellings != "*" || !isGroup) {
				return false
			}
		}
		return true
	})
}

// jqFunctions returns a filter without its field names and plain strings, so
// that a rule about the function env does not match .environment or "dev-env".
func jqFunctions(filter string) string {
	parts := strings.Split(filter, `"`)
	quotesPairUp := partial.Known(filter) && !strings.ContainsAny(filter, `\#`)
	for i := 1; quotesPairUp && i < len(parts); i += 2 {
		parts[i] = ""
	}
	return regexp.MustCompile(`\.[A-Za-z_]\w*`).ReplaceAllString(strings.Join(parts, `"`), ".")
}
