package audit

import "strings"

// longestLogin bounds the search for the @ that ends a URL's password.
const longestLogin = 512

// urlSecret returns the secret in a URL whose authority begins at i: the password
// in user:password@host, with the user if that is a token, or the path of a webhook.
func (s *scan) urlSecret(scheme string, i int) span {
	rest := s.text[i:min(i+longestLogin, len(s.text))]
	if end := strings.IndexAny(rest, " \t\n'\"`"); end >= 0 {
		rest = rest[:end]
	}
	for _, prefix := range webhookPrefixes {
		if strings.HasPrefix(rest, prefix) {
			return s.value(i + len(prefix))
		}
	}
	at := loginEnd(rest)
	if at < 0 {
		return span{}
	}
	user, password, _ := strings.Cut(rest[:at], ":")
	switch {
	case strings.ContainsAny(user, "/?#["), isPort(scheme, user, password): // the @ is in the path
		return span{}
	case isTokenAsUser(user) && s.wordEnd(i) == i+len(user):
		return span{i, i + at}
	case s.mayExpand(password):
		return span{}
	}
	return span{i + at - len(password), i + at}
}

// Whoever knows the rest of such a URL may post to it.
var webhookPrefixes = []string{"hooks.slack.com/services/", "discord.com/api/webhooks/"}

// loginEnd returns the index of the @ before a URL's host, or -1. Both a password and a path
// may hold @ and /. So it is the first @ that a name with a dot or a port follows, or else the last.
func loginEnd(url string) int {
	last := -1
	for at := range len(url) {
		if url[at] != '@' {
			continue
		}
		host := url[at+1:]
		if end := strings.IndexAny(host, "/?#"); end >= 0 {
			host = host[:end]
		}
		beginsPathElement := last >= 0 && url[at-1] == '/' // host/@scope
		if strings.Contains(host, "@") || beginsPathElement {
			continue
		}
		if strings.ContainsAny(host, ".:") {
			return at
		}
		last = at
	}
	return last
}

// isPort is true of the parts of http://host:8080/a@b, and false of those of postgres://app:12/ab@db.
func isPort(scheme, user, password string) bool {
	end := strings.IndexAny(password, "/?#")
	if end < 0 || strings.Trim(password[:end], "0123456789") != "" {
		return false
	}
	return strings.HasPrefix(scheme, "http") || user == "localhost" || strings.Contains(user, ".")
}

// queryKey returns the value in ?key=x or &sig=x, unless it is a plain word as in ?key=name.
func (s *scan) queryKey(name span) span {
	const longestPlainWord = 15
	value := s.value(name.end + len("="))
	text := s.text[value.start:value.end]
	if len(text) > longestPlainWord || len(text) >= shortestValue && strings.ContainsAny(text, "0123456789") {
		return value
	}
	return span{}
}

// dsnPassword returns the password in user:password@tcp(host)/db, where i follows the colon.
func (s *scan) dsnPassword(i int) span {
	rest := s.text[i:min(i+longestLogin, len(s.text))]
	password, _, ok := strings.Cut(rest, "@tcp(")
	if !ok || strings.ContainsAny(password, " \t\n'\"`") || s.mayExpand(password) {
		return span{}
	}
	return span{i, i + len(password)}
}
