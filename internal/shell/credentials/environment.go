package credentials

import (
	"slices"
	"strings"
)

// chosenVariables are those that a command may set for a program with
// credentials. All others are the user's own: PAGER, LD_PRELOAD or GIT_TRACE_CURL
// would hand the credentials over.
const chosenVariables = `TERM COLORTERM COLUMNS LINES NO_COLOR CLICOLOR CLICOLOR_FORCE LANG LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES TZ
	GIT_PROTOCOL GIT_TERMINAL_PROMPT GH_REPO GH_HOST GH_PROMPT_DISABLED GH_NO_UPDATE_NOTIFIER
	AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION CLOUDSDK_CORE_PROJECT`

// Chosen returns the variables of a command's environment that it may pass on.
func Chosen(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		turnsPagerOff := strings.HasSuffix(name, "PAGER") && (value == "" || value == "cat")
		return !turnsPagerOff && !isAmong(chosenVariables, name)
	})
}

// repositoryKeys are the last names of the settings that git's HTTP transport may
// take from a repository. The others could run a command or redirect a token.
const repositoryKeys = "extraheader postbuffer version lowspeedlimit lowspeedtime useragent username usehttppath"

// TransportConfig returns the settings for git's HTTP transport, as keys and
// values in turn. listing is what "git config --list --show-scope -z" printed.
// gh is that program's path, or "".
func TransportConfig(listing, gh string) (settings []string) {
	for pair := range slices.Chunk(strings.Split(strings.TrimSuffix(listing, "\x00"), "\x00"), 2) {
		if len(pair) < 2 {
			break
		}
		key, value, hasValue := strings.Cut(pair[1], "\n")
		if !hasValue {
			value = "true"
		}
		section, _, _ := strings.Cut(key, ".")
		name := key[strings.LastIndexByte(key, '.')+1:]
		isUsers := isAmong("system global", pair[0])
		switch {
		case key == "protocol.version":
		case section != "http" && section != "credential":
			continue
		case name == "helper" && isUsers:
			value = onlyForReading(value)
		case name == "helper" && gh != "" && strings.HasSuffix(value, " auth git-credential"): // as gh gives it to git
			value = onlyForReading("!'" + gh + "' auth git-credential")
		case !isUsers && !isAmong(repositoryKeys, name):
			continue
		}
		settings = append(settings, key, value)
	}
	return settings
}

// onlyForReading keeps a credential helper from storing or erasing anything.
func onlyForReading(helper string) string {
	command, isShell := strings.CutPrefix(helper, "!")
	switch {
	case helper == "": // it empties the list
		return ""
	case !isShell && !strings.HasPrefix(helper, "/"):
		command = "git credential-" + helper
	}
	return `!only_get() { if [ "$1" = get ]; then ` + command + ` "$@"; fi; }; only_get`
}
