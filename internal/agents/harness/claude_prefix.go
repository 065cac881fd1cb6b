package harness

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/parser"
)

var claudePrefix = Prefix{
	Variable: "CLAUDE_CODE_SHELL_PREFIX", SessionVariable: "CLAUDE_CODE_SESSION_ID",
	CallVariable: "AI_AGENT",
	// The user's own settings can change it, so what looks just like a call is always taken for one.
	ChooseCalls: `case ${AI_AGENT-} in
claude-code_*_agent) shellguard_calls='*' ;;
claude-code_*_harness) shellguard_calls='*eval * && pwd -P >| *cwd*' ;;
*) shellguard_calls='*pwd -P >| *' ;;
esac`,
	Split: splitClaudeScript,
	Join: func(command, dirFile string) string {
		return "eval " + shellquote.Quote(command) + " < /dev/null && pwd -P >| " + shellquote.Word(dirFile)
	},
}

var errUnknownScript = errors.New("this version of Claude Code starts a command in a way that shellguard does not know; " +
	"the user must upgrade shellguard, or take CLAUDE_CODE_SHELL_PREFIX out of their settings")

// splitClaudeScript reads "source SNAPSHOT ... && eval COMMAND [< /dev/null] && pwd -P >| FILE".
func splitClaudeScript(text string) (Script, error) {
	parsed, err := parser.Parse(text, parser.Bash)
	if err != nil {
		return Script{}, errors.Join(errUnknownScript, err)
	}
	commands := parsed.Commands()
	if len(commands) < 2 {
		return Script{}, errUnknownScript
	}
	eval, pwd := commands[len(commands)-2], commands[len(commands)-1]
	words := literalWords(eval)
	isEval := len(words) > 1 && words[0] == "eval" && eval.Operator == "&&"
	tellsDir := slices.Equal(literalWords(pwd), []string{"pwd", "-P"}) && len(pwd.Redirections) == 1 && pwd.Redirections[0].Target.Literal
	if !isEval || !tellsDir || pwd.Operator != "" {
		return Script{}, errUnknownScript
	}
	script := Script{Before: text[:eval.Start] + ":", Command: strings.Join(words[1:], " "), DirFile: pwd.Redirections[0].Target.Value}
	for _, r := range eval.Redirections {
		if r.Operator != "<" || r.Target.Value != os.DevNull {
			return Script{}, errUnknownScript
		}
		script.HasNoInput = true
	}
	if first := literalWords(commands[0]); isSnapshot(first) {
		script.Startup = first[1]
		script.Before = text[:commands[0].Start] + ":" + script.Before[commands[0].End:]
	}
	script.Shell = "bash"
	if strings.Contains(filepath.Base(cmp.Or(script.Startup, os.Getenv("CLAUDE_CODE_SHELL"), os.Getenv("SHELL"))), "zsh") {
		script.Shell = "zsh"
	}
	return script, nil
}

// isSnapshot reports whether words load the user's shell. Without a snapshot, a session's own text comes first.
func isSnapshot(words []string) bool {
	return len(words) == 2 && words[0] == "source" && strings.HasPrefix(filepath.Base(words[1]), "snapshot-")
}

// literalWords returns nil if the shell would expand one.
func literalWords(command parser.Command) (words []string) {
	for _, word := range command.Words {
		if !word.Literal {
			return nil
		}
		words = append(words, word.Value)
	}
	return words
}
