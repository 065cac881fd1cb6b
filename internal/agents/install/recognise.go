package install

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/parser"
)

// firstCommand returns the words that a command line starts with, without their
// quotes, and whether the line has nothing else but what install adds.
func firstCommand(line string) (words []string, alone bool) {
	line = strings.TrimSuffix(strings.TrimSpace(line), orBlock)
	script, err := parser.Parse(line, parser.Bash)
	if err != nil {
		return nil, false
	}
	for node := range syntax.Preorder(script.Tree()) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if words == nil {
				for _, word := range node.Args {
					words = append(words, unquoted(script, word.Parts))
				}
				alone = len(node.Assigns) == 0 && script.Text(node) == line
			}
		case *syntax.Redirect, *syntax.CmdSubst, *syntax.ProcSubst:
			alone = false
		}
	}
	return words, alone
}

func unquoted(script *parser.Script, parts []syntax.WordPart) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += unquoted(script, part.Parts)
		default:
			text += strings.ReplaceAll(script.Text(part), `\`, "")
		}
	}
	return text
}

func isShellguard(program, binary string) bool {
	return program == binary || filepath.Base(program) == "shellguard" || sameFile(program, binary)
}

// mayBeShellguard takes in a copy under a longer name, and so a user's wrapper too.
func mayBeShellguard(program, binary string) bool {
	return strings.HasPrefix(filepath.Base(program), "shellguard") || isShellguard(program, binary)
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// disarmingKeys have a harness skip a handler for some calls, or not wait for its answer.
const disarmingKeys = "async asyncRewake if once matcher"

// disarming lists those that a handler has, apart from any that install itself sets.
func (l layout) disarming(h handler) string {
	var keys []string
	for key := range strings.FieldsSeq(disarmingKeys) {
		isOwn := slices.ContainsFunc(l.Entries("", false), func(e harness.Entry) bool {
			return e.Event == h.event && slices.ContainsFunc(e.Handler, func(s harness.Setting) bool { return s.Key == key })
		})
		value := h.Field(key)
		isHarmless := value.Text() == "false" || key == "matcher" && matchesAll(value.Text())
		if value.Exists() && !isOwn && !isHarmless {
			keys = append(keys, strconv.Quote(key))
		}
	}
	return strings.Join(keys, " and ")
}

func matchesAll(matcher string) bool { return matcher == "" || matcher == "*" || matcher == ".*" }
