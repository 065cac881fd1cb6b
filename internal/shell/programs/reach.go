package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A form is one way to call a program: its name, its subcommands in order, and
// an option that must be given, if any. "|" separates the spellings of a word.
type form struct{ command, option string }

// operandsAfter reports whether a call has the form, and returns the operands after its subcommands.
func (f form) operandsAfter(name string, call *Invocation) (operands []partial.Word, ok bool) {
	words := strings.Fields(f.command)
	isAmong := func(spellings, word string) bool { return slices.Contains(strings.Split(spellings, "|"), word) }
	if !isAmong(words[0], name) || len(call.Positionals) < len(words)-1 {
		return nil, false
	}
	for i, positional := range call.Positionals {
		if i+1 >= len(words) {
			operands = append(operands, positional.Word)
		} else if !isAmong(words[i+1], positional.Text) {
			return nil, false
		}
	}
	return operands, f.option == "" || call.Has(f.option)
}

func hasForm(forms []form, name string, call *Invocation) bool {
	return slices.ContainsFunc(forms, func(f form) bool {
		if !strings.Contains(f.command, name) { // only to save time
			return false
		}
		_, ok := f.operandsAfter(name, call)
		return ok
	})
}

// NeverOpensFiles reports whether a program only ever looks at its operands' names and attributes.
func NeverOpensFiles(name string) bool {
	return slices.Contains([]string{"test", "[", "ls", "stat", "readlink", "realpath"}, name)
}

// showAllTheyDo has the programs whose arguments say all that they open and start. git is
// not here, since its settings can run any program, and nor are the shells, kill, or export.
const showAllTheyDo = `: [ test true false echo printf cd pwd sleep date uname whoami basename dirname realpath readlink
	ls stat du find cat head tail wc grep cut tr nl sort uniq cmp sed tee touch mkdir rmdir rm cp mv chmod`

// readWholeFolders open files that they do not name, and so may meet a denied one or a link.
var readWholeFolders = []form{
	{command: "grep", option: "-r"},
	{command: "grep", option: "-d"},
	{command: "grep", option: "--dereference-recursive"},
	{command: "cp", option: "-r"},
	{command: "cp", option: "-a"},
}

// ShowsAllItDoes reports whether every effect of a call shows among its uses.
func ShowsAllItDoes(name string, call *Invocation) bool {
	return HasField(showAllTheyDo, name) && !hasForm(readWholeFolders, name, call)
}

const textFilters = "cat head tail wc grep egrep fgrep cut tr nl sort uniq sed tee jq column"

// FiltersText reports whether a call only passes its input on, but for what shows among its uses.
func FiltersText(name string, call *Invocation) bool {
	return HasField(textFilters, name) && len(call.Commands) == 0 && !hasForm(readWholeFolders, name, call)
}

var leaveOperandsUnopened = []form{
	{command: "git check-ignore|check-attr|ls-files|status"},
	{command: "git rm", option: "--cached"},
	{command: "du"},
}

// LeavesOperandsUnopened reports whether a call shows nothing of its operands' content.
func LeavesOperandsUnopened(name string, call *Invocation) bool {
	return hasForm(leaveOperandsUnopened, name, call)
}

var updateCheckout = []form{
	{command: "git pull|rebase|merge|checkout|switch|stash|reset|cherry-pick|revert|am|worktree|submodule|bisect"},
	{command: "gh pr checkout|co"},
	{command: "gh co"},
}

// UpdatesCheckout reports whether a call may replace or remove tracked files that it does not name.
func UpdatesCheckout(name string, call *Invocation) bool { return hasForm(updateCheckout, name, call) }

// RestoresStash reports whether a call may bring back files that no commit has.
func RestoresStash(name string, call *Invocation) bool {
	return hasForm([]form{{command: "git stash pop|apply|branch"}}, name, call)
}

// A hostPlace says which of a call's operands name a host.
type hostPlace struct {
	form
	firstOnly bool
	// needsColon says that an operand without one is a local path or a remote's name.
	needsColon bool
}

var hostPlaces = []hostPlace{
	{form: form{command: "curl|wget"}},
	{form: form{command: "ssh"}, firstOnly: true},
	{form: form{command: "scp|sftp|rsync"}, needsColon: true},
	{form: form{command: "git clone|fetch|pull|push|ls-remote"}, firstOnly: true, needsColon: true},
	{form: form{command: "git submodule add"}, firstOnly: true, needsColon: true},
}

// Hosts returns the words of a call that name a host to connect to: a URL, or [user@]host[:path].
func Hosts(name string, call *Invocation) (words []partial.Word) {
	for _, place := range hostPlaces {
		operands, ok := place.operandsAfter(name, call)
		if !ok || call.Has("--unix-socket") {
			continue
		}
		if url, given := call.Option("--url"); given {
			words = append(words, url.Value)
		}
		operands = slices.DeleteFunc(operands, func(word partial.Word) bool { return !looksLikeHost(word.Text, place.needsColon) })
		if place.firstOnly {
			operands = operands[:min(1, len(operands))]
		}
		words = append(words, operands...)
	}
	return words
}

// looksLikeHost passes over the value of an option that the table lacks, as in
// "curl --retry-max-time 5", and ssh's aliases, which only its configuration knows.
func looksLikeHost(word string, needsColon bool) bool {
	if strings.Contains(word, "://") {
		return !strings.HasPrefix(word, "file:")
	}
	host, _, hasColon := strings.Cut(word, ":")
	if hasColon && strings.Contains(host, "/") || needsColon && !hasColon {
		return false
	}
	host, _, _ = strings.Cut(host, "/")
	isNumber := strings.Count(host, ".") == 1 && strings.Trim(host, "0123456789.") == ""
	return host == "localhost" || strings.Contains(host, ".") && !isNumber
}

// LoadsEnvFile reports whether a word only names the file from which a program takes its variables.
func LoadsEnvFile(name string, args []partial.Word, word partial.Span) bool {
	options := []string{"--env-file", "--env-file-if-exists", "--dotenv"}
	if name == "dotenv" {
		options = append(options, "-e", "-f")
	}
	traits := TraitsOf(name)
	if !traits.Has(RunsAnything) && !traits.Has(Untabled) && name != "dotenv" {
		return false
	}
	for i, arg := range args {
		option, _, hasValue := strings.Cut(arg.Text, "=")
		if !hasValue && i > 0 {
			option = args[i-1].Text
		}
		if arg.Start <= word.Start && word.End <= arg.End && slices.Contains(options, option) {
			return true
		}
	}
	return false
}
