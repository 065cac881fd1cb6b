package audit

import (
	"slices"
	"strings"
)

const mask = "[redacted]"

// A redactor masks what looks like a secret. It works on text and not on a
// syntax tree, since what does not parse is logged too.
type redactor struct {
	known []string // the secrets that it has met
}

// Redact returns text with what looks like a secret masked.
func Redact(text string) string { return new(redactor).redact(text) }

// A span is a part of the text being scanned. An empty one is nothing.
type span struct{ start, end int }

// A scan is one pass over a text, word by word.
type scan struct {
	text         string
	previous     string // word
	passwordFlag bool   // in this command, -p takes a password
	sorts        bool   // in this command, --key takes a column
	quotes       quoting
}

func (r *redactor) redact(text string) string {
	var out strings.Builder
	s, copied := scan{text: text}, 0
	for i := 0; i < len(text); {
		if !inWord(text[i]) {
			if strings.ContainsAny(text[i:i+1], ";|&\n") {
				s.passwordFlag, s.sorts = false, false
			}
			i++
			continue
		}
		word := span{i, s.wordEnd(i)}
		i = word.end
		if secret := s.secretAt(word); secret.start < secret.end {
			out.WriteString(text[copied:secret.start] + mask)
			r.known = append(r.known, text[secret.start:secret.end])
			copied, i = secret.end, secret.end
		}
		s.previous = text[word.start:word.end]
		s.passwordFlag = s.passwordFlag || takesPasswordFlag(s.previous)
		s.sorts = s.sorts || s.previous == "sort"
	}
	return out.String() + text[copied:]
}

// secretAt returns the secret that a word is, or introduces.
func (s *scan) secretAt(at span) span {
	word, rest := s.text[at.start:at.end], s.text[at.end:]
	switch {
	case looksLikeToken(word):
		return at
	case strings.HasPrefix(rest, "://"):
		return s.urlPassword(at.end + len("://"))
	case strings.HasSuffix(word, "-----BEGIN"):
		return s.privateKey(at.end)
	case word == "-u" || word == "--user" || word == "--proxy-user":
		return s.userPassword(s.skip(at.end, " ="))
	case s.passwordFlag && strings.HasPrefix(word, "-p"):
		s.passwordFlag = false
		if word == "-p" && strings.HasPrefix(rest, " -") { // it will prompt
			return span{}
		}
		return s.value(s.skip(at.start+len("-p"), " "))
	case word == "Bearer" && strings.HasPrefix(rest, " "):
		return s.value(s.skip(at.end, " "))
	case secretName(word), word == "--key" && !s.sorts:
		return s.namedValue(at)
	}
	return span{}
}

// namedValue returns the value in NAME=x, "name": "x", Name: Bearer x, --name x or set name x.
func (s *scan) namedValue(name span) span {
	i := s.skip(s.skip(name.end, `\"']`), " \t")
	switch rest := s.text[i:]; {
	case strings.HasPrefix(rest, "==") || strings.HasPrefix(rest, "::"):
		return span{}
	case strings.HasPrefix(rest, ":") && s.text[name.start:name.end] == "PASS": // a test's result
		return span{}
	case strings.HasPrefix(rest, "=") && i == name.end:
		return s.value(i + 1) // a space here would begin the command
	case strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":"):
		i = s.skip(i+1, "= \t")
		if end := s.wordEnd(i); isScheme(s.text[i:end]) && strings.HasPrefix(s.text[end:], " ") {
			i = s.skip(end, " ")
		}
		value := s.value(i)
		for strings.EqualFold(s.text[name.start:name.end], "cookie") && value.start < value.end && strings.HasPrefix(s.text[value.end:], "; ") {
			next := s.value(value.end + len("; "))
			if !strings.Contains(s.text[next.start:next.end], "=") {
				break
			}
			value.end = next.end
		}
		return value
	case s.text[name.start] == '-' || s.previous == "set":
		if i = s.skip(name.end, " \t"); i > name.end && !strings.HasPrefix(s.text[i:], "-") {
			return s.value(i)
		}
	}
	return span{}
}

// value returns the word or quoted string at i. What may run is left in
// sight, or a command could hide from the log by posing as a password.
func (s *scan) value(i int) span {
	quote := ""
	for _, opening := range []string{`"`, `'`, `\"`, `$'`} {
		if strings.HasPrefix(s.text[i:], opening) {
			quote, i = strings.TrimPrefix(opening, "$"), i+len(opening)
			break
		}
	}
	value := span{i, s.until(i, " \t\n;|&<>()'\"`")}
	if quote != "" {
		end := s.closing(i, quote)
		if quoted := s.text[i:end]; !strings.ContainsAny(quoted, " \t\n") || !strings.ContainsAny(quoted, ";|&\n") || s.isString(span{i, end}, quote) {
			value.end = end
		}
	}
	text := s.text[value.start:value.end]
	if isBoolean(strings.TrimRight(text, ",}")) { // as in primary_key=True
		return span{}
	}
	if quote != "'" && (strings.HasPrefix(text, "$") || strings.Contains(text, "$(") || strings.Contains(text, "`")) {
		return span{}
	}
	return value
}

func (s *scan) closing(i int, quote string) int {
	for ; i < len(s.text) && !strings.HasPrefix(s.text[i:], quote); i++ {
		if s.text[i] == '\\' && quote == `"` {
			i++
		}
	}
	return min(i, len(s.text))
}

// urlPassword returns the password in user:password@host at i, with the user if that is a token.
func (s *scan) urlPassword(i int) span {
	authority := s.text[i:s.until(i, "/ \t\n'\"`(")]
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return span{}
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	switch {
	case isTokenAsUser(user) && s.wordEnd(i) == i+len(user):
		return span{i, i + at}
	case strings.HasPrefix(password, "$"):
		return span{}
	}
	return span{i + at - len(password), i + at}
}

// userPassword returns the password in user:password at i, but not the group in 1000:1000.
func (s *scan) userPassword(i int) span {
	value := s.value(i)
	user, password, ok := strings.Cut(s.text[value.start:value.end], ":")
	if !ok || strings.Trim(user, "0123456789") == "" && user != "" || strings.HasPrefix(password, "$") || strings.ContainsAny(user, "%/") || strings.HasPrefix(password, "//") {
		return span{}
	}
	return span{value.end - len(password), value.end}
}

// privateKey returns the body of the PEM block whose label is at i.
func (s *scan) privateKey(i int) span {
	label, _, ok := strings.Cut(s.text[i:], "-----")
	if !ok || len(label) > 40 || !strings.Contains(label, "PRIVATE KEY") {
		return span{}
	}
	start := i + len(label) + len("-----")
	body, _, _ := strings.Cut(s.text[start:s.until(start, ";|&$`'\"<>")], "-----END")
	return span{start, start + len(body)}
}

func (s *scan) wordEnd(i int) int {
	for i < len(s.text) && inWord(s.text[i]) {
		i++
	}
	return i
}

func (s *scan) skip(i int, chars string) int {
	return len(s.text) - len(strings.TrimLeft(s.text[i:], chars))
}

func (s *scan) until(i int, chars string) int {
	if n := strings.IndexAny(s.text[i:], chars); n >= 0 {
		return i + n
	}
	return len(s.text)
}

// variable returns what may be logged of a variable's value.
func (r *redactor) variable(name, value string) string {
	if secretName(name) && value != "" {
		return mask
	}
	return r.redact(value)
}

// learn adds the values of variables that are named like secrets to those known.
func (r *redactor) learn(environ []string, added map[string]string) {
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); secretName(name) {
			r.known = append(r.known, value)
		}
	}
	for name, value := range added {
		if secretName(name) {
			r.known = append(r.known, value)
		}
	}
	// The longest first, as one may contain another.
	slices.SortFunc(r.known, func(a, b string) int { return len(b) - len(a) })
}

// withoutKnown masks the known secrets, which a message quotes without the names that gave them away.
func (r *redactor) withoutKnown(text string) string {
	const shortest = 6 // TOKEN=1 must not mask every 1
	for _, secret := range r.known {
		if len(secret) >= shortest && !strings.Contains(mask, secret) {
			text = strings.ReplaceAll(text, secret, mask)
		}
	}
	return text
}
