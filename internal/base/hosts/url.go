package hosts

import "strings"

// FromURL returns the host in scheme://[user@]host[:port]/... or in git's user@host:path.
// A scheme with no well-known port leaves the port unknown.
//
// False means that no host could be read, not that the word reaches none:
// curl also takes a bare "example.com", and "http://127.1/", which Parse refuses.
func FromURL(word string) (Target, bool) {
	scheme, rest, hasScheme := strings.Cut(word, "://")
	if !hasScheme || !isScheme(scheme) {
		return fromSCP(word)
	}
	scheme = strings.ToLower(scheme)
	if scheme == "file" || strings.HasSuffix(scheme, "+file") {
		return Target{}, false
	}
	port := portOf(scheme)
	ends := "/?#"
	if port == sshPort || port == gitPort {
		ends = "/" // git hands ssh://a#@b/ to b
	}
	authority := rest
	if end := strings.IndexAny(rest, ends); end >= 0 {
		authority = rest[:end]
	}
	// Clients disagree on which host http://a\@b names.
	if strings.Contains(authority, `\`) {
		return Target{}, false
	}
	hostport := authority[strings.LastIndexByte(authority, '@')+1:]
	t, err := Parse(strings.TrimSuffix(hostport, ":"), port)
	return t, err == nil
}

// FromLogin returns the host in [user@]host[:path], for a word that is known to be meant for ssh.
func FromLogin(word string) (Target, bool) {
	return fromSCP("user@" + word + ":")
}

// fromSCP reads user@host:path. As in git, a slash before the colon makes it a local path.
func fromSCP(word string) (Target, bool) {
	login, _, hasColon := strings.Cut(word, ":")
	at := strings.LastIndexByte(login, '@')
	if !hasColon || at <= 0 || strings.Contains(login, "/") {
		return Target{}, false
	}
	host := login[at+1:]
	if strings.HasPrefix(host, "[") {
		address, _, _ := strings.Cut(word[at+1:], "]:")
		host = address + "]"
	}
	t, err := Parse(host, sshPort)
	return t, err == nil
}

func isScheme(text string) bool {
	for i := range len(text) {
		if !isNameByte(text[i]) && text[i] != '+' {
			return false
		}
	}
	return text != ""
}

const (
	sshPort = 22
	gitPort = 9418
)

func portOf(scheme string) int {
	// In git+https the second half is the transport.
	switch scheme[strings.IndexByte(scheme, '+')+1:] {
	case "http", "ws":
		return 80
	case "https", "wss":
		return 443
	case "ssh", "sftp", "scp":
		return sshPort
	case "git":
		if scheme == "ssh+git" {
			return sshPort
		}
		return gitPort
	case "ftp":
		return 21
	case "ftps":
		return 990
	case "rsync":
		return 873
	default:
		return 0
	}
}
