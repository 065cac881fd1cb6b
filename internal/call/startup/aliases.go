package startup

import (
	"maps"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/parser"
)

// aliasesIn returns those that a shell's startup file leaves defined. It has one on each line.
func aliasesIn(startup string) map[string]string {
	aliases := map[string]string{}
	for line := range strings.Lines(startup) {
		if !strings.HasPrefix(line, "alias ") && !strings.HasPrefix(line, "unalias ") {
			continue
		}
		parsed, err := parser.Parse(line, parser.Bash)
		if err != nil {
			continue
		}
		for _, word := range parsed.Commands()[0].Words[1:] {
			if name, text, isDefinition := strings.Cut(word.Value, "="); isDefinition {
				aliases[name] = text
			} else {
				delete(aliases, name)
			}
		}
	}
	return aliases
}

// expandAliases returns a command as the shell would read it, so that what is judged is what runs.
func expandAliases(command string, aliases map[string]string) string {
	parsed, err := parser.Parse(command, parser.Bash)
	if err != nil { // the check will say so
		return command
	}
	var uses []parser.Word
	for _, c := range parsed.Commands() {
		if len(c.Words) > 0 && aliases[c.Words[0].Text] != "" {
			uses = append(uses, c.Words[0])
		}
	}
	slices.SortFunc(uses, func(a, b parser.Word) int { return b.Start - a.Start })
	for _, word := range uses {
		others := maps.Clone(aliases)
		delete(others, word.Text)
		command = command[:word.Start] + expandAliases(aliases[word.Text], others) + command[word.End:]
	}
	return command
}
