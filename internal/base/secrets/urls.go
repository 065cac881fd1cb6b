package secrets

import "strings"

// longestLogin bounds the search for the @ that ends a URL's password.
const longestLogin = 512

// urlSecret returns the secret in a URL whose authority begins at i: the password
// in user:password@host, with the user if that is a token, or the path of a webhook.
func (s *scan) urlSecret(scheme string, i int) Span {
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
		return Span{}
	}
	user, password, _ := strings.Cut(rest[:at], ":")
	switch {
	case strings.ContainsAny(user, "/?#["), isPort(scheme, user, password): // the @ is in the path
		return Span{}
	case isTokenAsUser(user) && s.wordEnd(i) == i+len(user):
		return Span{i, i + at}
	case s.mayExpand(password):
		return Span{}
	}
	return Span{i + at - len(password), i + at}
}

// isTokenAsUser reports whether a URL's user is too long and odd for a name. There, even hex is no hash.
func isTokenAsUser(user string) bool {
	return len(user) >= 20 && strings.ContainsAny(user, "0123456789")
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
func (s *scan) queryKey(name Span) Span {
	const shortestKey, longestPlainWord = 6, 15
	value := s.value(name.End + len("="))
	text := s.text[value.Start:value.End]
	if len(text) > longestPlainWord || len(text) >= shortestKey && strings.ContainsAny(text, "0123456789") {
		return value
	}
	return Span{}
}

// oraclePassword returns the password in jdbc:oracle:thin:user/password@host.
func (s *scan) oraclePassword(i int) Span {
	end := s.until(i, "@ \t\n'\"`")
	_, password, _ := strings.Cut(s.text[i:end], "/")
	if s.mayExpand(password) {
		return Span{}
	}
	return Span{end - len(password), end}
}

// dsnPassword returns the password in user:password@tcp(host)/db, where i follows the colon.
func (s *scan) dsnPassword(i int) Span {
	rest := s.text[i:min(i+longestLogin, len(s.text))]
	password, _, ok := strings.Cut(rest, "@tcp(")
	if !ok || strings.ContainsAny(password, " \t\n'\"`") || s.mayExpand(password) {
		return Span{}
	}
	return Span{i, i + len(password)}
}
