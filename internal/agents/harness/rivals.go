package harness

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
)

// A Rival is another hook that is called before the shell tool. Of the hooks that rewrite
// a command only one has its way, so a rival can take "shellguard run" off again.
type Rival struct {
	File, Command string
	// name is the handler's own, if it has one, and group and index are its place in the event.
	name         string
	group, index int
}

func (r Rival) String() string { return "the hook `" + r.Command + "` in " + r.File }

// RivalCure says what the user can do about a rival.
func (h *Harness) RivalCure() string {
	if h.Prefix != nil {
		return "run `shellguard setup " + h.Name + "`, which confines a command after every hook has had its turn"
	}
	cure := "remove that hook or, if it never changes a command, run `shellguard install " + h.Name + " --trust-hook WORD` with a word of its command"
	if h.Layout.AfterChange != "" {
		cure += "; after either, " + h.Layout.AfterChange
	}
	return cure
}

// MayBeUnguarded reports whether a command that loses shellguard's sandbox might run with no sandbox and no prompt.
func (h *Harness) MayBeUnguarded(place dirs.Place, c Call) bool {
	return h.Layout.GuardsItself != nil && !h.Layout.GuardsItself(place, c)
}

// Rivals returns those in the user's, the project's, the machine's and the plugins' files,
// but for any that is disabled, or whose command has one of the words that the user trusts.
func (h *Harness) Rivals(place dirs.Place, trusted []string) (rivals []Rival) {
	for _, file := range h.hookFiles(place) {
		for _, r := range h.shellHooksIn(file) {
			isTrusted := slices.ContainsFunc(trusted, func(word string) bool { return word != "" && strings.Contains(r.Command, word) })
			if isTrusted || callsShellguard(r.Command) {
				continue
			}
			if h.Layout.IsDisabled == nil || !h.Layout.IsDisabled(place, r) {
				rivals = append(rivals, r)
			}
		}
	}
	return rivals
}

func (h *Harness) hookFiles(place dirs.Place) []string {
	paths := slices.Concat(h.SettingsFiles(place), h.SystemFiles())
	for _, dir := range h.Dirs(place) {
		for _, pattern := range h.Layout.OtherHooks {
			matches, _ := filepath.Glob(filepath.Join(globEscaper.Replace(dir), pattern)) // the patterns are well formed
			paths = append(paths, matches...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// shellHooksIn returns the handlers that a file has the harness run before its shell tool.
func (h *Harness) shellHooksIn(file string) (hooks []Rival) {
	text, _ := ReadSettings(file) // nor can the harness read it
	events := slices.DeleteFunc(slices.Clone(h.Layout.RewritingEvents), func(event string) bool { return !strings.Contains(string(text), event) })
	if len(events) == 0 {
		return nil
	}
	root, err := parseSettings(file, text)
	if err != nil {
		return []Rival{{File: file, Command: "(which shellguard cannot read)"}}
	}
	for _, event := range events {
		for i, group := range slices.Concat(root.Field("hooks", event).Elements(), root.Field("hooks", "hooks", event).Elements()) {
			if !h.matchesShell(group.Field("matcher").Text()) {
				continue
			}
			for j, handler := range append(group.Field("hooks").Elements(), group) {
				command := cmp.Or(handler.Field("bash").Text(), handler.Field("command").Text(), handler.Field("url").Text())
				isWaitedFor := handler.Field("async").Text() != "true"
				if command != "" && isWaitedFor {
					hooks = append(hooks, Rival{File: file, Command: command, name: handler.Field("name").Text(), group: i, index: j})
				}
			}
		}
	}
	return hooks
}

func parseSettings(file string, text []byte) (jsonedit.Node, error) {
	if filepath.Ext(file) == ".toml" {
		var table map[string]any
		err := toml.Unmarshal(text, &table)
		if err == nil {
			text, err = json.Marshal(table)
		}
		if err != nil {
			return jsonedit.Node{}, err
		}
	}
	return jsonedit.Parse(text, true)
}

// matchesShell is also true of a matcher that only the harness can read.
func (h *Harness) matchesShell(matcher string) bool {
	pattern, err := regexp.Compile("(?i)" + strings.ReplaceAll(matcher, ",", "|"))
	return err != nil || slices.ContainsFunc(h.Tools, func(t Tool) bool {
		return t.Command != "" && slices.ContainsFunc(strings.Fields(t.Names), pattern.MatchString)
	})
}

func callsShellguard(command string) bool {
	self, _ := os.Executable()
	program, _, isHook := strings.Cut(command, " hook ")
	return isHook && (strings.Contains(program, "shellguard") || self != "" && strings.Contains(program, self))
}
