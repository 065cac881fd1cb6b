package mask

import (
	"net/url"
	"slices"
	"strings"
)

const (
	minRandomLength = 24
	minLineLength   = 16
)

// secretWords mark a secret when one is a whole word of a name.
var secretWords = []string{
	"token", "secret", "key", "password", "pass", "passwd", "passphrase", "pwd", "pat", "dsn", "salt", "auth",
	"credential", "credentials", "authorization", "apikey", "authtoken", "secretkey", "accesskey", "privatekey",
	"pgpassword", "sshpass", "webhook",
}

// publicWords mark a value that is shipped to browsers or published.
var publicWords = []string{"public", "publishable"}

// settingWords, at the end of a name, mark a fact about a secret: TOKEN_URL, KEY_FILE, AUTH_PROVIDER.
var settingWords = []string{
	"url", "uri", "endpoint", "host", "hostname", "domain", "port", "path", "file", "dir", "name", "user", "username",
	"email", "id", "type", "mode", "method", "provider", "algorithm", "header", "prefix", "region", "version",
	"issuer", "audience", "ttl", "timeout", "expiry", "length", "sha", "commit", "revision", "digest", "checksum",
}

// secretsIn returns the parts of an assignment's value that should be hidden.
func secretsIn(a assignment) []string {
	words := wordsOf(a.name)
	if len(words) == 0 || isReference(a.value) {
		return nil
	}
	if isURL(a.value) {
		return secretsInURL(a.value, words)
	}
	secrets := passwordsInSettings(a.value)
	if !isSecret(a.value, words) {
		return secrets
	}
	plain := strings.TrimSpace(unescape(a.value))
	secrets = append(secrets, a.value, plain)
	for line := range strings.Lines(plain) {
		line = strings.TrimSpace(line)
		// Not "-----BEGIN PRIVATE KEY-----", which every key shares.
		if len(line) >= minLineLength && !strings.Contains(line, " ") {
			secrets = append(secrets, line)
		}
	}
	return secrets
}

func isSecret(value string, words []string) bool {
	isSetting := slices.Contains(settingWords, words[len(words)-1])
	switch {
	case strings.Contains(value, "PRIVATE KEY-----"):
		return true
	case isSetting, isPublic(words), isPath(value):
		return false
	}
	return hasAny(words, secretWords) || looksRandom(value)
}

// isPublic is true of STRIPE_PUBLIC_KEY, and false of PUBLIC_API_SECRET.
func isPublic(words []string) bool {
	return hasAny(words, publicWords) && !hasAny(words, []string{"secret", "password", "private"})
}

// secretsInURL returns a URL's password and tokens. The rest stays in sight, as it helps to debug.
func secretsInURL(address string, words []string) []string {
	_, rest, _ := strings.Cut(address, "://")
	rest, query, _ := strings.Cut(rest, "?")
	secrets := passwordsInSettings(query)
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		if looksRandom(user) && !isPublic(words) {
			secrets = append(secrets, user)
		}
		// With a slash and a number before it, the @ is in a path: host:8080/@scope.
		if !isPortAndPath(password) && !isReference(password) {
			secrets = append(secrets, withDecoded(password)...)
		}
		rest = rest[at+1:]
	}
	// Whoever knows a webhook's path may post to it.
	if hasAny(words, secretWords) && !isPublic(words) {
		last := rest[strings.LastIndexByte(rest, '/')+1:]
		if looksRandom(last) {
			secrets = append(secrets, last)
		}
	}
	return secrets
}

func isPortAndPath(text string) bool {
	port, _, hasPath := strings.Cut(text, "/")
	return hasPath && strings.TrimFunc(port, isDigit) == ""
}

// passwordsInSettings reads a query or a connection string: "Server=db;Password=value".
func passwordsInSettings(text string) []string {
	var secrets []string
	isSeparator := func(r rune) bool { return strings.ContainsRune("&; ", r) }
	for setting := range strings.FieldsFuncSeq(text, isSeparator) {
		name, value, _ := strings.Cut(setting, "=")
		words := wordsOf(name)
		if isName(name) && hasAny(words, secretWords) && isSecret(value, words) && !isReference(value) {
			secrets = append(secrets, withDecoded(value)...)
		}
	}
	return secrets
}

func withDecoded(text string) []string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return []string{text, decoded}
	}
	return []string{text}
}

// wordsOf splits API_KEY, api-key and apiKey alike, into words in lower case.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if !isLetter(r) || isUpper(r) && isLower(previous) {
			spaced.WriteByte(' ')
		}
		if isLetter(r) {
			spaced.WriteRune(r)
		}
		previous = r
	}
	return strings.Fields(strings.ToLower(spaced.String()))
}

func hasAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// looksRandom reports whether a value is long, and changes between digits and cases too often for words.
func looksRandom(value string) bool {
	if len(value) < minRandomLength {
		return false
	}
	var changes int
	previous := rune(value[0])
	for _, r := range value {
		if !isLetter(r) && !isDigit(r) && !strings.ContainsRune("+/=_-.", r) {
			return false
		}
		if isDigit(r) != isDigit(previous) || isUpper(r) && isLower(previous) {
			changes++
		}
		previous = r
	}
	return changes*4 >= len(value) && !isHostName(value)
}

// isHostName is true of db-1.c9a2k7.eu-1.example.com, and false of a token with dots in it.
func isHostName(value string) bool {
	dot := strings.LastIndexByte(value, '.')
	return dot > 0 && strings.TrimFunc(value[dot+1:], isLower) == "" && !strings.ContainsFunc(value, isUpper)
}

func isURL(value string) bool {
	scheme, _, found := strings.Cut(value, "://")
	return found && !strings.ContainsAny(scheme, " \n\"=")
}

func isPath(value string) bool {
	if strings.HasPrefix(value, "/") {
		return !looksRandom(value) // Base64 can begin with a slash too
	}
	start, _, hasSlash := strings.Cut(value, "/")
	return hasSlash && slices.Contains([]string{".", "..", "~"}, start)
}

// isReference reports whether a value only names another variable: ${TOKEN} or $TOKEN.
func isReference(value string) bool {
	if strings.HasPrefix(value, "${") {
		return strings.HasSuffix(value, "}")
	}
	name, hasDollar := strings.CutPrefix(value, "$")
	return hasDollar && isName(name) && !strings.ContainsFunc(name, isLower)
}

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLower(r rune) bool  { return 'a' <= r && r <= 'z' }
func isUpper(r rune) bool  { return 'A' <= r && r <= 'Z' }
func isLetter(r rune) bool { return isLower(r) || isUpper(r) }
