// Package secrets says what is secret, for hiding variables, masking output and redacting the log.
//
// It goes by where a value came from. Each value of a private file ([InFile]) or of a hidden
// variable ([InVariable]) is secret, unless it is plainly harmless. In any other text
// ([Find], [Logins]), only what a name or a URL marks as a login is.
package secrets

import (
	"bytes"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shellguard/shellguard/internal/base/files"
)

// A Secret is a value to hide, and the name to show in its place.
type Secret struct {
	Name, Value string
	Doubt       Doubt
}

// A Doubt says what would show that a value is only one of the project's ordinary words.
type Doubt int

// The doubts, from none to most.
const (
	Certain       Doubt = iota
	UnlessTracked       // a file that git tracks has it
	UnlessUsed          // any file that git does not ignore has it
)

// Marker returns what stands in the output for a secret with that name.
func Marker(name string) string { return "[hidden: " + name + "]" }

var marker = pattern(`\[hidden: ([^\]\s]+)\]`)

// MarkedNames returns the names in the markers that a text holds.
func MarkedNames(text string) (names []string) {
	if !strings.Contains(text, "[hidden: ") { // only to save time
		return nil
	}
	for _, match := range marker().FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// LargestFile is how much of a file is read for its secrets.
const LargestFile = 1 << 20

// InVariable returns the secrets in a variable of the environment.
func InVariable(name, value string, isHidden bool) []Secret {
	var found list
	if isHidden || IsName(name) {
		found.addValue(name, value)
	} else if !isPath(value) {
		found.addLogins(name, value)
	}
	return found
}

// InFile returns the secrets in a private file: dotenv, shell, JSON, YAML, TOML, INI, HCL or a key.
// A value comes both as grep would print it and as a program would.
func InFile(file string, content []byte) []Secret {
	name := path.Base(file)
	var found list
	for _, text := range readings(content) {
		switch {
		case isOnlyPublic(name, text):
		case holdsOnlyLogins(name):
			found = append(found, Logins(text)...)
		default:
			for _, a := range readAssignments(name, text) {
				found.addValue(a.name, a.value)
			}
			found.addRandomWords(name, text) // whatever the syntax was
		}
	}
	return found
}

// IsFullyMasked reports whether what [InFile] leaves of a file is known to be harmless.
func IsFullyMasked(file string, content []byte) bool {
	isBinary := bytes.IndexByte(content, 0) >= 0 || isKeyFile(file) && !utf8.Valid(content)
	return !isBinary && !isState(path.Base(file))
}

// MayHoldNone reports whether files of that name often hold only settings or certificates.
func MayHoldNone(file string) bool {
	return IsMostlySettings(file) || isKeyFile(file) || holdsOnlyLogins(path.Base(file))
}

// IsMostlySettings reports whether files of that name seldom hold a secret.
func IsMostlySettings(file string) bool {
	const endings = ".envrc .flaskenv .tfvars .tfvars.json .local.toml settings.local.json local.properties"
	return slices.ContainsFunc(strings.Fields(endings), func(ending string) bool { return strings.HasSuffix(file, ending) })
}

// Logins returns the passwords and tokens in a file of settings, such as pip's or git's.
func Logins(text string) []Secret {
	var found list
	for line := range strings.Lines(text) {
		name, _, isAssignment := cutName(line)
		if !isAssignment || !IsPlainName(name) {
			name = "login"
		}
		found.addLogins(name, line)
	}
	return found
}

// readings returns a file's text. A shell's >> appends UTF-8 even to a file that began as UTF-16.
func readings(content []byte) []string {
	decoded, _ := files.DecodeText(content) // what it cannot decode is still read as it is
	return slices.Compact([]string{string(decoded), string(content)})
}

// isOnlyPublic is true of a file of certificates.
func isOnlyPublic(name, text string) bool {
	isPublic := strings.Contains(text, "BEGIN CERTIFICATE") || strings.Contains(text, "PUBLIC KEY-----")
	return isKeyFile(name) && isPublic && !strings.Contains(text, "PRIVATE KEY")
}

func isKeyFile(name string) bool { return path.Ext(name) == ".pem" || path.Ext(name) == ".key" }
func isState(name string) bool   { return strings.Contains(name, ".tfstate") }

// holdsOnlyLogins is true of the files whose names are a tool's own, and so tell its secrets from its settings.
func holdsOnlyLogins(name string) bool {
	return name == ".npmrc" || name == ".yarnrc.yml" || isState(name)
}

type list []Secret

// addValue adds a value that is secret by its origin, or the secret parts of a URL or a command.
func (l *list) addValue(name, value string) {
	value = strings.TrimSpace(value)
	if !isURL(value) && !isCommandList(name) {
		l.add(name, value, isSurelySecret(name))
		l.addParts(name, value)
		l.addRandomParts(name, value, ",;|:= ")
		l.addBeginnings(name, value)
	}
	l.addLogins(name, value)
	if isURL(value) { // whoever knows a webhook's path may post to it
		_, afterScheme, _ := strings.Cut(value, "://")
		host := strings.IndexAny(afterScheme+"/", "/?;")
		login := afterScheme[:strings.LastIndexByte(afterScheme[:host], '@')+1]
		l.addRandomParts(name, login+afterScheme[host:], "/?&=:;@#")
	}
}

// addParts adds what grep, cut and the expansion of a variable leave of a value.
func (l *list) addParts(name, value string) {
	const shortestPart = 8
	parts := strings.Split(reference().ReplaceAllString(value, "\n$1\n"), "\n")
	beforeEquals, _, _ := strings.Cut(value, "=")
	for _, part := range append(parts, beforeEquals) {
		part = strings.TrimSpace(part)
		isLabel := strings.HasPrefix(part, "-----") // which every key shares
		if part != value && len(part) >= shortestPart && !isLabel && !isURL(part) {
			l.add(name, part, isSurelySecret(name) || strings.Contains(value, "PRIVATE KEY-----"))
		}
	}
}

// addRandomParts adds those between some separators, as a program that splits the value prints them.
func (l *list) addRandomParts(name, value, separators string) {
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if part != value && looksRandom(part) {
			l.add(name, part, true)
		}
	}
}

// addBeginnings adds those of a random value, as "echo ${KEY:0:20}" shows them. Many keys share a first part, such as sk-proj-.
func (l *list) addBeginnings(name, value string) {
	const shortest, longest, step, leastChanges = 8, 64, 4, 3
	isEncodedHeader := strings.HasPrefix(value, "eyJ") || strings.HasPrefix(value, "MII")
	if !looksRandom(value) || isEncodedHeader || isPath(value) || isRevision(name) {
		return
	}
	for length := shortest; length < min(len(value), longest); length += step {
		if changesOfKind(value[:length]) >= leastChanges {
			*l = append(*l, Secret{name, value[:length], Certain})
		}
	}
}

func (l *list) addLogins(name, text string) {
	for _, login := range FindInWord(text) {
		value := text[login.Start:login.End]
		l.add(name, value, true)
		if decoded, err := url.PathUnescape(value); err == nil {
			l.add(name, decoded, true)
		}
	}
}

func (l *list) addRandomWords(name, text string) {
	isSeparator := func(r rune) bool { return r > 'z' || !inWord(byte(r)) && r != '+' && r != '/' }
	isKnown := map[string]bool{}
	for _, secret := range *l {
		for word := range strings.FieldsFuncSeq(secret.Value, isSeparator) {
			isKnown[word] = true
		}
	}
	for line := range strings.Lines(text) {
		if lineName, value, isAssignment := cutName(line); isAssignment {
			if line = value; isRevision(lineName) || strings.Contains(value, "://") {
				continue
			}
		}
		for word := range strings.FieldsFuncSeq(line, isSeparator) {
			if looksRandom(word) && !isKnown[word] {
				l.add(name, word, true)
			}
		}
	}
}

// add adds a value unless it is plainly harmless, and a password also as a URL, JSON or a stack trace would spell it.
func (l *list) add(name, value string, isSurelySecret bool) {
	doubt, isHarmless := judge(name, value, isSurelySecret)
	if isHarmless {
		return
	}
	spellings := []string{value}
	if doubt == Certain || looksLikePassword(value) {
		inURL, quoted, inASCII := url.QueryEscape(value), strconv.Quote(value), strconv.QuoteToASCII(value)
		spellings = append(spellings, inURL, strings.ReplaceAll(inURL, "+", "%20"),
			quoted[1:len(quoted)-1], inASCII[1:len(inASCII)-1], strings.ReplaceAll(value, `\`, `\\`))
	}
	for _, spelling := range spellings {
		if s := (Secret{name, spelling, doubt}); !slices.Contains((*l)[max(0, len(*l)-8):], s) {
			*l = append(*l, s)
		}
	}
}
