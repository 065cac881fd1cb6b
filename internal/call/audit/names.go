package audit

import (
	"slices"
	"strings"
)

// secretName reports whether a variable, option, header or key is named like one that holds a secret.
func secretName(name string) bool {
	if name == "KEY" {
		return true
	}
	name = strings.ToLower(strings.TrimRight(strings.TrimLeft(name, "-"), "0123456789_"))
	ends := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	if slices.ContainsFunc(secretEndings, ends) {
		return true
	}
	// These end innocent words too: bypass, monkey, compat, OLDPWD.
	last := name[strings.LastIndexAny(name, "_-.")+1:]
	return last == "pass" || last == "auth" || last != name && (last == "key" || last == "pwd" || last == "pat")
}

var secretEndings = []string{
	"token", "secret", "password", "passwd", "passphrase", "credential", "credentials", "authorization", "cookie",
	"apikey", "accesskey", "secretkey", "privatekey", "accountkey", "secret_key_base", "sshpass", "-signature",
	"requirepass", "storepass", "dbpass",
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
	var digits, upper, lower, changes int
	for i := range len(word) {
		switch c := word[i]; {
		case isDigit(c):
			digits++
		case isUpper(c):
			upper++
		case isLower(c):
			lower++
		}
		if i > 0 && (isDigit(word[i]) != isDigit(word[i-1]) || isUpper(word[i]) && isLower(word[i-1])) {
			changes++
		}
	}
	if slices.ContainsFunc(tokenPrefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) }) {
		// Not npm_config_registry or sk-learn-tutorial-notes.
		return digits+upper > 0 || !strings.ContainsAny(word[len(word)-20:], "_-.")
	}
	return len(word) >= 32 && digits > 0 && min(upper, lower)*5 >= len(word) && changes*4 >= len(word)
}

// isTokenAsUser reports whether a URL's user is too long and odd for a name. There, even hex is no hash.
func isTokenAsUser(user string) bool {
	return len(user) >= 20 && strings.ContainsAny(user, "0123456789")
}

// isOptionWithValue is true of --token, and false of --no-password and --with-token, which only speak of a secret.
func isOptionWithValue(name string) bool {
	verb, _, _ := strings.Cut(strings.TrimLeft(name, "-"), "-")
	return strings.HasPrefix(name, "-") && isPlainName(name) && !isAnyOf(verb, "no", "ask", "with", "show", "prompt", "skip")
}

func isPlainName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r > 'z' || !inWord(byte(r)) })
}

func isScheme(word string) bool {
	return isAnyOf(word, "bearer", "basic", "token", "apikey", "bot", "negotiate")
}

// isBoolean is true of the value in "primary_key=True," too.
func isBoolean(word string) bool { return isAnyOf(strings.TrimRight(word, ",})"), "true", "false") }

// isAnyOf ignores the case.
func isAnyOf(word string, words ...string) bool {
	return slices.ContainsFunc(words, func(other string) bool { return len(word) == len(other) && strings.EqualFold(word, other) })
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool { return c >= 'a' && c <= 'z' }

func inWord(c byte) bool {
	return isLower(c) || isUpper(c) || isDigit(c) || c == '_' || c == '-' || c == '.'
}
