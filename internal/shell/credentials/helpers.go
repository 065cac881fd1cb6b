// Package credentials knows the programs that a confined command reaches through
// a stand-in, and what their arguments amount to. It decides nothing.
//
// git runs a project's hooks and obeys its configuration, so git itself never
// gets credentials. They go to the helpers that git starts.
package credentials

import (
	"path"
	"slices"
	"strings"
)

// A Kind is what a program with a stand-in is for.
type Kind int

// The kinds.
const (
	Own       Kind = iota // it has credentials of its own, as gh does
	SSH                   // git's transport
	HTTP                  // git's transport
	SSHSigner             // ssh-keygen -Y
	GPG
	// An Inspector lists sockets. The sandbox hides from it whose they are.
	Inspector
)

// Git is the program in [[credentials]] whose entry is for its helpers.
const Git = "git"

var kinds = []struct {
	name string
	kind Kind
}{
	{"ssh", SSH}, {"git-remote-https", HTTP}, {"git-remote-http", HTTP},
	{"ssh-keygen", SSHSigner}, {"gpg", GPG}, {"gpg2", GPG},
	{"lsof", Inspector}, {"ss", Inspector},
}

// KindOf returns the kind of a program.
func KindOf(name string) Kind {
	for _, known := range kinds {
		if known.name == name {
			return known.kind
		}
	}
	return Own
}

// Names returns the programs of those kinds.
func Names(wanted ...Kind) (names []string) {
	for _, known := range kinds {
		if slices.Contains(wanted, known.kind) {
			names = append(names, known.name)
		}
	}
	return names
}

// Writes reports whether a helper needs to write to one of git's writable paths.
func (k Kind) Writes(file string) bool {
	isKnownHosts := strings.HasPrefix(path.Base(file), "known_hosts")
	return k == SSH && isKnownHosts || k == GPG && !isKnownHosts
}

// A Use is what a helper's arguments ask of it.
type Use struct {
	Pushes bool
	// LogsIn says that ssh is to run a command or a shell, and not to serve git.
	LogsIn bool
	// NamesUpdates says that git will tell the helper which references a push updates.
	NamesUpdates bool
	// URL is the repository that a transport is for.
	URL string
	// SSHOptions are ssh's arguments up to and with its destination.
	SSHOptions []string
	// Signs are the files whose content it would sign, and write a signature beside.
	Signs []string
	// Obeys are the files that could make it run a command.
	Obeys []string
}

// Parse reads a helper's arguments. It reports false for any that git does not give.
func Parse(kind Kind, args []string) (Use, bool) {
	switch kind {
	case SSH:
		return parseSSH(args)
	case HTTP:
		return parseHTTP(args)
	case SSHSigner:
		return parseSSHSigner(args)
	case GPG:
		return Use{}, isGitsGPG(args)
	case Inspector:
		return Use{}, onlyListsSockets(args)
	}
	return Use{}, false
}

func isAmong(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

// parseHTTP reads "git-remote-https REMOTE URL".
func parseHTTP(args []string) (Use, bool) {
	if len(args) != 2 || strings.HasPrefix(args[0], "-") {
		return Use{}, false
	}
	return Use{URL: args[1], NamesUpdates: true}, strings.HasPrefix(args[1], "https://") || strings.HasPrefix(args[1], "http://")
}

// plainSSHOptions are those of "ssh -o" that run nothing, forward nothing and load no library.
const plainSSHOptions = `sendenv identitiesonly identityfile batchmode stricthostkeychecking userknownhostsfile
	globalknownhostsfile checkhostip connecttimeout connectionattempts loglevel port user serveraliveinterval
	serveralivecountmax preferredauthentications passwordauthentication pubkeyauthentication compression`

func parseSSH(args []string) (use Use, ok bool) {
	i := 0
	for ; i < len(args) && strings.HasPrefix(args[i], "-"); i++ {
		if len(args[i]) > 1 && strings.Trim(args[i], "-46TtnvqxC") == "" && args[i] != "--" {
			continue
		}
		option, value := args[i][:min(2, len(args[i]))], args[i][min(2, len(args[i])):]
		if value == "" && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch {
		case option == "-F":
			use.Obeys = append(use.Obeys, value)
		case option == "-o" && isPlainSSHOption(value), isAmong("-p -l -i", option):
		default:
			return use, false
		}
	}
	// ssh takes options after the destination too.
	if len(args) == i || len(args) > i+1 && strings.HasPrefix(args[i+1], "-") {
		return use, false
	}
	use.SSHOptions = args[:i+1]
	if len(args) != i+2 || !strings.HasPrefix(args[i+1], "git-") {
		use.LogsIn = true
		return use, true
	}
	service, repository, _ := strings.Cut(args[i+1], " ")
	if service == "git-lfs-authenticate" || service == "git-lfs-transfer" {
		name, operation, _ := strings.Cut(repository, " ")
		use.Pushes, use.URL = operation != "download", args[i]+":"+name
		return use, isPlainWord(name) && isAmong("upload download", operation)
	}
	use.Pushes, use.NamesUpdates, use.URL = service == "git-receive-pack", true, args[i]+":"+strings.Trim(repository, "'")
	// The server's shell reads this, so it must be one quoted word.
	isQuoted := strings.HasPrefix(repository, "'") && strings.IndexByte(repository[1:], '\'') == len(repository)-2
	return use, isQuoted && isAmong("git-upload-pack git-receive-pack git-upload-archive", service)
}

func isPlainSSHOption(text string) bool {
	name := text[:strings.IndexAny(text+"=", "= \t")]
	// Any other variable would take a token to the server.
	if strings.EqualFold(name, "SendEnv") {
		return text[len(name):] == "=GIT_PROTOCOL"
	}
	// ssh expands ${NAME} in a file's name, and shows the result in its errors.
	return isAmong(plainSSHOptions, strings.ToLower(name)) && !strings.ContainsAny(text, "\n$")
}

func isPlainWord(word string) bool {
	return word != "" && !strings.ContainsAny(word, " \t\n;&|<>()$`\"'\\*?")
}

// parseSSHSigner reads "ssh-keygen -Y sign -n git -f KEY FILE", and the forms that verify.
func parseSSHSigner(args []string) (use Use, ok bool) {
	given := map[string]string{}
	for ; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg == "-U", strings.HasPrefix(arg, "-Overify-time="):
		case isAmong("-Y -n -f -s -I -r", arg) && len(args) > 1:
			given[arg], args = args[1], args[1:]
		case strings.HasPrefix(arg, "-"):
			return use, false
		default:
			use.Signs = append(use.Signs, arg)
		}
	}
	if given["-Y"] == "sign" {
		return use, given["-n"] == "git" && len(use.Signs) == 1
	}
	return use, isAmong("verify find-principals check-novalidate", given["-Y"]) && use.Signs == nil
}

// isGitsGPG knows "gpg --status-fd=2 -bsau KEY" and "gpg --status-fd=1 --verify FILE -".
func isGitsGPG(args []string) bool {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return isAmong("--status-fd=1 --status-fd=2 --keyid-format=long", arg)
	})
	if len(args) < 2 || strings.HasPrefix(args[1], "-") {
		return false
	}
	return slices.Equal(args, []string{"-bsau", args[1]}) || slices.Equal(args, []string{"--verify", args[1], "-"})
}

// onlyListsSockets knows "lsof -ti:3000", "lsof -nP -iTCP -sTCP:LISTEN" and
// "ss -ltnp". No form names a file or a host, or closes a socket.
func onlyListsSockets(args []string) bool {
	isPort := func(text string) bool {
		for _, word := range []string{"tcp", "udp", "listen", "established"} {
			text = strings.ReplaceAll(strings.ToLower(text), word, "")
		}
		return strings.Trim(text, "0123456789:,-") == ""
	}
	selects := false
	for _, arg := range args {
		letters := strings.TrimLeft(arg, "-tnPawlupH46")
		switch {
		case strings.HasPrefix(arg, "--"):
			return false
		case arg != "" && arg[0] != '-':
			letters = arg
		case strings.HasPrefix(letters, "i"), strings.HasPrefix(letters, "s"):
			letters, selects = letters[1:], true
		case letters == "" && strings.Contains(arg, "l"):
			selects = true
		}
		if !isPort(letters) {
			return false
		}
	}
	return selects
}
