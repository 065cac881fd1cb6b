package secrets

import (
	"slices"
	"strings"
)

var (
	// secretWords mark a secret wherever they stand in a name, and at the end of a longer word: PGPASSWORD.
	secretWords = strings.Fields(`token secret password passwd passphrase mnemonic apikey accesskey secretkey privatekey
		accountkey sshpass requirepass storepass dbpass`)
	// lastWords mark one only at the end of a name.
	lastWords = strings.Fields("pass auth secrets credential credentials creds authorization cookie webhook")
	// laterWords do so only after another word. Alone, they are a column, a folder or a person.
	laterWords = strings.Fields("key pwd pw psk pin pat signature")
	// factWords, at the end of a name, mark a fact about a secret: TOKEN_FILE.
	factWords = strings.Fields("file path dir limit stdin")
	// The next are the last two words of a name.
	lastPairs, publicPairs = []string{"key_id", "webhook_url"}, []string{"public_key", "publishable_key"}
	// settingWords, at the end of a name, say that an ordinary value is a setting.
	settingWords = strings.Fields(`host hostname domain server port name user username type mode level env environment driver
		adapter connection engine backend store channel provider method algorithm header prefix region version model
		locale language timezone tz charset encoding format database db schema bucket queue table issuer audience ttl timeout`)
)

// IsName reports whether a variable, option, header or key is named like one that holds a secret.
func IsName(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 {
		return false
	}
	last, end := words[len(words)-1], strings.Join(words[max(0, len(words)-2):], "_")
	switch {
	case slices.Contains(factWords, last), slices.Contains(publicPairs, end):
		return false
	case name == "KEY", slices.Contains(lastPairs, end), slices.Contains(lastWords, last):
		return true
	}
	return slices.Contains(laterWords, last) && len(words) > 1 || slices.ContainsFunc(words, isSecretWord)
}

// NamePatterns is IsName for a program that knows only "*", and ignores case. An exception beats a match.
func NamePatterns() (matches, exceptions []string) {
	spell := func(forms string, words ...[]string) (patterns []string) {
		for _, word := range slices.Concat(words...) {
			patterns = append(patterns, strings.Fields(strings.ReplaceAll(forms, "@", strings.ToUpper(word)))...)
		}
		return patterns
	}
	matches = slices.Concat(spell("*@ *@_*", secretWords), spell("@ *_@", lastWords, lastPairs), spell("*_@", laterWords), []string{"KEY"})
	return matches, spell("*_@", factWords, publicPairs)
}

func isSecretWord(word string) bool {
	return slices.ContainsFunc(secretWords, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// isSurelySecret is IsName without SORT_KEY and TOKEN_TYPE, whose values may well be words.
func isSurelySecret(name string) bool {
	words := wordsOf(name)
	isColumn := endsIn(name, "key") && isAnyOf(words[max(0, len(words)-2)], strings.Fields("sort partition primary foreign cache routing range hash index")...)
	return IsName(name) && !isColumn && !endsIn(name, strings.Fields("type header prefix algorithm issuer audience ttl timeout name")...)
}

func isSetting(name string) bool  { return endsIn(name, settingWords...) || endsIn(name, factWords...) }
func isRevision(name string) bool { return endsIn(name, "sha", "commit", "revision") }

// isCommandList is true of the keys under which a harness's settings list commands and tools.
func isCommandList(name string) bool {
	return isAnyOf(name, "allow", "deny", "ask", "matcher", "command") && name == strings.ToLower(name)
}

func endsIn(name string, endings ...string) bool {
	words := wordsOf(name)
	return len(words) > 0 && slices.Contains(endings, words[len(words)-1])
}

// wordsOf splits API_KEY, --api-key and apiKey2 alike, into words in lower case.
func wordsOf(name string) (words []string) {
	start := 0
	for i := range len(name) + 1 {
		isInWord := i < len(name) && isLetter(name[i])
		if isInWord && (i == start || !isUpper(name[i]) || !isLower(name[i-1])) {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if start = i; !isInWord {
			start++
		}
	}
	return words
}

// IsOptionWithValue is true of --token, and false of --no-password and --with-token, which only speak of a secret.
func IsOptionWithValue(name string) bool {
	verb, _, _ := strings.Cut(strings.TrimLeft(name, "-"), "-")
	return strings.HasPrefix(name, "-") && IsPlainName(name) && !isAnyOf(verb, "no", "ask", "with", "show", "prompt", "skip")
}

// IsPlainName reports whether a name has only letters, digits, dots, dashes and underscores.
func IsPlainName(name string) bool { return name != "" && count(name, inWord) == len(name) }

func isScheme(word string) bool {
	return isAnyOf(word, "bearer", "basic", "token", "apikey", "bot", "negotiate")
}
