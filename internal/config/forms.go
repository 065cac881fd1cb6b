package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shellguard/shellguard/internal/base/hosts"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/templates"
)

// interpret holds an entry's text to its key's form, and fills in what follows from it.
func (e *Entry) interpret(values templates.Values) error {
	switch spec := &specs[e.Key]; spec.form {
	case choice, boolean:
		return checkChoice(e.Text, spec.strictestFirst)
	case duration:
		return checkDuration(e.Text)
	case byteSize:
		_, err := parseSize(e.Text)
		return err
	case presetName:
		return CheckPreset(e.Text)
	case path:
		return e.expandPath(values)
	case pathPattern:
		return e.expandPattern(values)
	case commandName:
		return checkCommandName(e.Text)
	case socketPath:
		return e.expandSocket(values)
	case branchPattern:
		return checkBranchPattern(e.Text)
	case rule:
		e.Text = strings.Join(strings.Fields(e.Text), " ")
		return e.checkRule()
	case workspaceGlob:
		return checkWorkspaceGlob(e.Text)
	case workspaceFile:
		return checkWorkspaceFile(e.Text)
	case keyword:
		return checkKeyword(e.Text)
	case toolName:
		return checkToolName(e.Text)
	case toolchain:
		return checkChoice(e.Text, toolchains.Names())
	case hostPattern:
		_, err := hosts.ParsePattern(e.Text)
		return err
	case variablePattern:
		if e.Text == SecretNames {
			return nil
		}
		return checkVariable(strings.ReplaceAll(e.Text, "*", "_"), e.Text)
	case credential:
		return e.checkCredential()
	}
	return errors.New("shellguard does not know this key's form")
}

func checkDuration(text string) error {
	if length, err := time.ParseDuration(text); err != nil || length < 0 {
		return fmt.Errorf("%q is not a duration such as 30s or 5m", text)
	}
	return nil
}

func parseSize(text string) (int64, error) {
	units := map[string]float64{"KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12, "KIB": 1 << 10, "MIB": 1 << 20, "GIB": 1 << 30, "TIB": 1 << 40}
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	size := number * units[strings.ToUpper(text[len(digits):])]
	if err != nil || size < 1 || size > 1<<60 {
		return 0, fmt.Errorf("%q is not a size such as 500MB or 2GiB", text)
	}
	return int64(size), nil
}

func (e *Entry) expandPath(values templates.Values) error {
	base, rest, err := values.Expand(e.Text)
	if err != nil {
		return fmt.Errorf("%q: %w", e.Text, err)
	}
	if strings.Contains(rest, "*") {
		return fmt.Errorf("%q: only denied_paths takes globs; name each file, or a directory, which includes all beneath it", e.Text)
	}
	e.Path = joinBase(base, rest)
	return nil
}

func (e *Entry) expandPattern(values templates.Values) error {
	text := e.Text
	if strings.HasPrefix(text, "**/") { // it matches anywhere
		text = "/" + text
	}
	base, rest, err := values.Expand(text)
	if err != nil {
		return fmt.Errorf("%q: %w", e.Text, err)
	}
	rest = strings.TrimRight(rest, "/")
	if strings.ContainsAny(rest, "*?[{") {
		fixed := strings.LastIndexByte(rest[:strings.IndexAny(rest, `*?[{\`)], '/') + 1
		rest, e.Glob = rest[:fixed], rest[fixed:]
		if !canMatchResolvedPath(e.Glob) {
			return fmt.Errorf("%q is not a glob that can match a path", e.Text)
		}
	}
	e.Path = joinBase(base, rest)
	return nil
}

func canMatchResolvedPath(glob string) bool {
	unclean := strings.Contains("/"+glob+"/", "/../") || strings.Contains("/"+glob, "/./") || strings.Contains(glob, "//")
	return !unclean && doublestar.ValidatePattern(glob)
}

// joinBase returns "" where the base is not set here, as {{runtime.venv}} may not be.
func joinBase(base, rest string) string {
	if base == "" {
		return ""
	}
	return strings.TrimSuffix(base, "/") + "/" + rest
}

func checkCommandName(name string) error {
	if name == "" || strings.ContainsAny(name, "/ \t") {
		return fmt.Errorf("%q is not a program's name; a path goes in executable_paths, a subcommand in an allow rule", name)
	}
	return nil
}

func (e *Entry) checkRule() error {
	program, _, _ := strings.Cut(e.Text, " ")
	// Such as "^git push" and "Bash(git push:*)", from other tools' rules.
	otherNotation := strings.ContainsAny(program, "()^$") || strings.Contains(e.Text, ":*")
	// Such as the long dash that a word processor makes of "--".
	oddCharacter := func(c rune) bool { return !unicode.IsPrint(c) || c != '-' && unicode.Is(unicode.Pd, c) }
	emptySpelling := func(word string) bool { return slices.Contains(strings.Split(word, "|"), "") }
	switch {
	case e.Text == "", e.Rule.Decision == "" && !e.lifts:
		return errors.New("a rule needs a command and a decision")
	case e.Rule.Unless != "" && e.Rule.Decision != "ask":
		return errors.New(`"unless" goes only with decision = "ask"`)
	case strings.Contains(program, "/"), strings.HasPrefix(program, "-"):
		return fmt.Errorf("the command %q must begin with a program's name, without a path", e.Text)
	case otherNotation, strings.ContainsFunc(e.Text, oddCharacter):
		return fmt.Errorf("the command %q would never match; write plain words and flags, as in \"git push -f|--force\"", e.Text)
	case slices.ContainsFunc(strings.Fields(e.Text), emptySpelling):
		return fmt.Errorf("the command %q has an empty spelling; write | without spaces round it, between spellings of one word: a rule cannot match a pipeline", e.Text)
	}
	return nil
}

func checkKeyword(text string) error {
	notInWord := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("_- ", r)
	}
	if strings.Trim(text, "- ") == "" || strings.ContainsFunc(text, notInWord) {
		return fmt.Errorf("%q is not a word or a phrase; use letters, digits, spaces and hyphens", text)
	}
	return nil
}

func checkToolName(text string) error {
	if !slices.Equal(strings.Fields(text), []string{text}) || strings.ContainsAny(text, "*,") {
		return fmt.Errorf("%q is not a tool's name; give one exact name an entry", text)
	}
	return nil
}

// neverMatches says why an entry that is well formed would do nothing, or returns "".
// Version 1 accepted these, so there they are problems and not errors.
func (e *Entry) neverMatches() string {
	form := specs[e.Key].form
	switch {
	case e.Key.IsList() && strings.HasPrefix(e.Text, "!"):
		return `one leading "!" lifts an entry, and in this list only with policy_version = 2`
	case form == rule && slices.ContainsFunc(strings.Fields(e.Text), isOperator):
		return "a rule is about one program, so write one for each"
	case form == commandName && strings.ContainsAny(e.Text, "*?|,;()$"):
		return "give one exact name an entry; a wildcard or several spellings go in an allow rule"
	case form == path, form == pathPattern, form == workspaceGlob, form == workspaceFile:
		return neverMatchesPath(e.Text, form == path || form == pathPattern && e.Glob == "")
	}
	return ""
}

func isOperator(word string) bool { return slices.Contains([]string{"&&", "&", ">", ">>", "<"}, word) }

func neverMatchesPath(text string, literal bool) string {
	switch {
	case slices.ContainsFunc(strings.Split(text, "/"), looksLikeVariable):
		return "variables are not expanded; use ~ or a template such as {{runtime.tmp}}"
	case strings.HasPrefix(text, "{runtime."), strings.HasPrefix(text, "{flow."), strings.HasPrefix(text, "{project."):
		return "a template has two braces on each side"
	case literal && strings.Contains(text, `\`):
		return "separate the names with /"
	}
	return ""
}

// looksLikeVariable is true of $HOME, ${home}, $(pwd) and %APPDATA%, but not of
// $id.tsx, which is how some web frameworks name a file.
func looksLikeVariable(name string) bool {
	if strings.Contains(name, "${") || strings.Contains(name, "$(") {
		return true
	}
	inner, marked := strings.CutPrefix(name, "$")
	if strings.HasPrefix(name, "%") && strings.HasSuffix(name, "%") {
		inner, marked = strings.Trim(name, "%"), true
	}
	return marked && inner != "" && strings.Trim(inner, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == ""
}

func checkBranchPattern(text string) error {
	pattern, _, _ := strings.Cut(text, " ")
	if pattern == "" || strings.ContainsAny(pattern, `:+?[\^~`) || strings.HasPrefix(pattern, "refs/") {
		return fmt.Errorf(`%q is not a branch's name; write it as in "agent/*"`, pattern)
	}
	return nil
}

// CutSocketProgram splits an entry of open_sockets, such as "docker:/run/docker.sock". program is "" for every command.
func CutSocketProgram(text string) (program, socket string) {
	if program, socket, ok := strings.Cut(text, ":"); ok && !strings.Contains(program, "/") {
		return program, socket
	}
	return "", text
}

func (e *Entry) expandSocket(values templates.Values) error {
	file := Entry{}
	_, file.Text = CutSocketProgram(e.Text)
	err := file.expandPath(values)
	e.Path = file.Path
	return err
}
