package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ShortestValue is the least that can be told from ordinary text.
const ShortestValue = 4

// judge says whether a value is plainly harmless, and if not, what could still show that it is.
func judge(name, value string, isSurelySecret bool) (doubt Doubt, isHarmless bool) {
	switch {
	case len(value) < ShortestValue, isOrdinary(value), isReference(value, isSurelySecret):
		return 0, true
	case isNumber(value):
		return UnlessTracked, isSmallNumber(value, isSurelySecret)
	case isPath(value):
		return 0, true
	case looksRandom(value):
		return Certain, isRevision(name) && !isSurelySecret
	case isSurelySecret && !simpleWord().MatchString(value):
		return Certain, false
	case isSurelySecret:
		return UnlessTracked, false
	case isSetting(name) && !looksLikePassword(value):
		return 0, true
	case identifier().MatchString(value):
		return UnlessUsed, false
	}
	return UnlessTracked, false
}

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	// simpleWord matches the passwords that projects give their development databases: minio123, dev-secret.
	simpleWord = pattern(`^[A-Za-z]{1,14}([-_. ][a-z]{1,14}){0,4}[0-9]{0,4}$`)
	// placeholder matches <token>, your-api-key-here and hello@example.com.
	placeholder = pattern(`(?i)^(<[a-z _-]+>|([a-z]+[-_ @.])*(your|example|placeholder|changeme)([-_ @.][a-z]+)*)$`)
	identifier  = pattern(`^[A-Za-z]{1,20}([-_./][A-Za-z]{1,14}){0,2}$`)
	// reference matches $NAME, $(command), ${NAME} and ${NAME:-default}, whose default is its group.
	reference = pattern(`\$[A-Z_][A-Z0-9_]*\b|\$\([^)]*\)|\$\{\w+(?::?[-=]([^}]*))?\}`)
)

// isReference reports whether a value only joins other variables: ${TOKEN}, or $PWD/bin:$PATH. Pa$$W0RD does not.
func isReference(value string, isSurelySecret bool) bool {
	rest := reference().ReplaceAllString(value, "")
	isOnlyJoints := !isSurelySecret && len(rest) < ShortestValue && count(rest, isLetter) == 0
	return rest != value && (rest == "" || isOnlyJoints || isPath(rest))
}

// ordinaryWords are settings and placeholders. Masking them would garble code and documents.
const ordinaryWords = `true false null none undefined auto default enabled disabled required optional local localhost
	development production staging test testing debug info warn warning error trace verbose json text file files sync
	http https smtp utf8 utf-8 public private cookie array database redis mysql mariadb postgres postgresql pgsql sqlite mongodb memcached
	root admin user guest pass password secret token example sample changeme placeholder todo`

func isOrdinary(value string) bool {
	isOneRepeatedByte := strings.Trim(value, value[:1]) == ""
	return isOneRepeatedByte || placeholder().MatchString(value) || isAnyOf(value, strings.Fields(ordinaryWords)...)
}

// isNumber is true of addresses, versions and durations too: 127.0.0.1:80, 1.2.3, 30000ms.
func isNumber(value string) bool {
	const longestUnit = 2
	digits := strings.TrimRight(value, "smhdkKMGBb")
	return len(value)-len(digits) <= longestUnit && strings.Trim(digits, "0123456789.:-") == ""
}

// isSmallNumber tells a size, a port or a date from a PIN or an account.
func isSmallNumber(value string, isSurelySecret bool) bool {
	const longestPort, longestSize = 5, 11
	return len(value) <= longestPort || !isSurelySecret && (len(value) <= longestSize || strings.ContainsAny(value, ".:"))
}

// looksRandom reports whether a value changes between digits and cases too often for words.
func looksRandom(value string) bool {
	const shortest, shortestInBothCases = 16, 12
	isLong := len(value) >= shortest || len(value) >= shortestInBothCases && looksLikePassword(value)
	if !isLong || strings.Contains(value, " ") {
		return false
	}
	return looksLikeToken(value) || changesOfKind(value)*4 >= len(value) && !isHostName(value)
}

func changesOfKind(word string) (changes int) {
	for i := 1; i < len(word); i++ {
		before, c := word[i-1], word[i]
		if isDigit(before) && isLetter(c) || isLetter(before) && isDigit(c) || isLower(before) && isUpper(c) {
			changes++
		}
	}
	return changes
}

// looksLikePassword is true of a value with symbols, or with both cases and a digit.
func looksLikePassword(value string) bool {
	hasBothCases := value != strings.ToLower(value) && value != strings.ToUpper(value)
	return hasBothCases && strings.ContainsAny(value, "0123456789") || strings.ContainsAny(value, "!#$%^&~?;")
}

// tokenPrefixes begin the credentials of well-known services.
var tokenPrefixes = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "pypi-", "hf_", "dop_v1_",
	"sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "xoxb-", "xoxp-", "xoxa-", "xapp-",
	"AKIA", "ASIA", "AIza", "ya29.", "SG.", "hvs.", "eyJ", "AGE-SECRET-KEY-",
}

// looksLikeToken reports whether a word is a secret by its shape alone. Hashes
// and UUIDs are not: they are in one case, and a log without them is of little use.
func looksLikeToken(word string) bool {
	if len(word) < 20 {
		return false
	}
	digits, upper, lower := count(word, isDigit), count(word, isUpper), count(word, isLower)
	if slices.ContainsFunc(tokenPrefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) }) {
		// Not npm_config_registry or sk-learn-tutorial-notes.
		return digits+upper > 0 || !strings.ContainsAny(word[len(word)-20:], "_-.")
	}
	return len(word) >= 32 && digits > 0 && min(upper, lower)*5 >= len(word) && changesOfKind(word)*4 >= len(word)
}

func count(word string, is func(byte) bool) (n int) {
	for i := range len(word) {
		if is(word[i]) {
			n++
		}
	}
	return n
}

// isHostName is true of db-1.c9a2k7.eu-1.example.com, and false of a token with dots in it.
func isHostName(value string) bool {
	dot := strings.LastIndexByte(value, '.')
	ending := value[dot+1:]
	return dot > 0 && count(ending, isLower) == len(ending) && count(value, isUpper) == 0
}

func isURL(value string) bool {
	scheme, _, found := strings.Cut(value, "://")
	return found && !strings.ContainsAny(scheme, " \n\"=")
}

// isPath is true of a list of them too. Base64 can begin with a slash, but has no dot.
func isPath(value string) bool {
	start, rest, hasSlash := strings.Cut(value, "/")
	top := rest[:strings.IndexAny(rest+"/", "/:")]
	isAbsolute := start == "" && identifier().MatchString(top) && (strings.Contains(value, ".") || !looksRandom(value))
	return hasSlash && (isAbsolute || isAnyOf(start, ".", "..", "~"))
}

// IsBoolean is true of the value in "primary_key=True," too.
func IsBoolean(word string) bool { return isAnyOf(strings.TrimRight(word, ",})"), "true", "false") }

// isAnyOf ignores the case.
func isAnyOf(word string, words ...string) bool {
	return slices.ContainsFunc(words, func(other string) bool { return len(word) == len(other) && strings.EqualFold(word, other) })
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool { return c >= 'a' && c <= 'z' }

func isLetter(c byte) bool { return isLower(c) || isUpper(c) }

func inWord(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '.'
}
