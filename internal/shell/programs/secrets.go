package programs

import (
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// secretIn returns the end of text that is a secret in a word of the given kind, or "".
func secretIn(k kind, text string) string {
	switch k {
	case kindSecret:
		return text
	case kindLogin: // smbclient has USER%PASSWORD, and lftp USER,PASSWORD
		return after(text, ":%,")
	case kindSecretPair:
		return after(text, "=")
	case kindCertificate:
		return after(text, ":")
	case kindPassSource:
		if password, ok := strings.CutPrefix(text, "pass:"); ok {
			return password
		}
	case kindCookies:
		if strings.Contains(text, "=") {
			return text
		}
	}
	return ""
}

// after returns what follows the first of the separators in text, or "".
func after(text, separators string) string {
	if at := strings.IndexAny(text, separators); at >= 0 {
		return text[at+1:]
	}
	return ""
}

// passSource finds the file in the value of "openssl -passin".
func passSource(word partial.Word) []Use {
	if file, ok := strings.CutPrefix(word.Text, "file:"); ok {
		return []Use{use(Read, word.With(file))}
	}
	if source, _, _ := strings.Cut(word.Text, ":"); !partial.Known(source) {
		return []Use{use(Read, word)}
	}
	return nil
}

// certificate finds the file in the value of "curl -E". A backslash before a colon makes that part of the name.
func certificate(word partial.Word) []Use {
	const escapedColon = "\x00"
	file, _, _ := strings.Cut(strings.ReplaceAll(word.Text, `\:`, escapedColon), ":")
	return []Use{use(Read, word.With(strings.ReplaceAll(file, escapedColon, ":")))}
}

// secretAfter returns a finish function for a program whose secret is the operand
// after one of the given words: mysqladmin password PASSWORD
func secretAfter(words string) func(*scanner) {
	return func(s *scanner) {
		for i := 1; i < len(s.Operands); i++ {
			if HasField(words, s.Operands[i-1].Text) {
				s.Secrets = append(s.Secrets, s.Operands[i])
			}
		}
	}
}

// finishRedis also finds the password in "redis-cli AUTH [USER] PASSWORD" and "CONFIG SET requirepass PASSWORD".
func finishRedis(s *scanner) {
	noteWipingArguments(s)
	if len(s.Operands) > 1 && strings.EqualFold(s.Operands[0].Text, "auth") {
		s.Secrets = append(s.Secrets, s.Operands[len(s.Operands)-1])
	}
	secretAfter("requirepass masterauth")(s)
}

// htpasswdPassword is for "htpasswd -b FILE USER PASSWORD", where -n leaves the file out.
func htpasswdPassword(s *scanner) {
	if s.Has("-b") && len(s.Operands) > 1 {
		s.Secrets = append(s.Secrets, s.Operands[len(s.Operands)-1])
	}
}

// ReadsPassword reports whether a call takes a password or a token from its stdin.
func ReadsPassword(name string, call *Invocation) bool { return hasForm(readPassword, name, call) }

var readPassword = []form{
	{command: "docker|podman|helm|oras|crane|skopeo", option: "--password-stdin"},
	{command: "gh auth login", option: "--with-token"},
	{command: "gh secret set"},
	{command: "sudo", option: "-S"},
	{command: "htpasswd", option: "-i"},
	{command: "gpg", option: "--passphrase-fd"},
	{command: "chpasswd|passwd|smbpasswd|kinit"},
	{command: "cargo|vault login"},
	{command: "docker secret create"},
	{command: "wrangler secret put"},
}

// keychainPassword is for "security add-generic-password -w PASSWORD". To the find commands, -w is a flag.
func keychainPassword(s *scanner) {
	if len(s.Operands) == 0 || strings.HasPrefix(s.Operands[0].Text, "find-") {
		return
	}
	for i := 1; i < len(s.args); i++ {
		if HasField("-w -p -P", s.args[i-1].Text) && !isOption(s.args[i].Text) {
			s.Secrets = append(s.Secrets, s.args[i])
		}
	}
}

// poetryPassword is for "poetry publish -p PASSWORD". To the programs that share its entry, -p is a path.
func poetryPassword(s *scanner) {
	if s.name.Text == "poetry" {
		s.Secrets = append(s.Secrets, s.values("-p")...)
	}
}

// takeSecrets has every program whose entry marks a secret, or that reads one from stdin.
const takeSecrets = `curl wget http https xh gh openssl zip unzip security npm pnpm yarn bun cargo poetry twine
	mysql mariadb mysqladmin mysqldump mariadb-dump mysqlimport mysqlcheck redis-cli valkey-cli sqlcmd cqlsh
	clickhouse-client mongo mongosh mongodump mongorestore mongoexport mongoimport
	kubectl oc helm kind minikube k3d eksctl docker-compose vault docker podman oras crane skopeo wrangler
	sshpass ssh-keygen htpasswd keytool jarsigner gpg sudo useradd usermod chpasswd passwd smbpasswd kinit
	ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami mosquitto_pub mosquitto_sub smbclient rpcclient lftp
	7z 7za 7zz rar unrar`

// TakesSecrets reports whether a call of the program may hold a secret. It is much
// quicker than Scan, so that it can be asked of every word of a text.
func TakesSecrets(name string) bool { return len(name) > 1 && HasField(takeSecrets, name) }
