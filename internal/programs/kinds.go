package programs

import (
	"net/url"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// usesOf says what each kind of word in the tables means.
func usesOf(kind string, word partial.Word) []Use {
	if role := roleOf(kind); role != 0 {
		return []Use{use(role, word)}
	}
	if rest, ok := strings.CutPrefix(kind, "top"); ok {
		return fromTop(usesOf(rest, word))
	}
	switch kind {
	case "text":
		return nil
	case "path": // may be a path or hold one
		return possiblePaths(word)
	case "paths": // a list like PYTHONPATH
		return pathList(word)
	case "names": // a file that names the files to work on
		return []Use{use(Read, word), unknown(UnknownPath, word, "is a list of files that only the program reads")}
	case "opaque":
		return []Use{unknown(UnknownCode, word, "makes the program run code that cannot be checked")}
	case "output": // a file, or a command after | or !
		if strings.IndexAny(word.Text, "|!") == 0 {
			return []Use{use(Shell, word.With(word.Text[1:]))}
		}
		return []Use{use(Write, word)}
	case "guarded": // the command of shellguard run, where "-" is stdin
		if word.Text == "-" {
			return usesOf("opaque", word)
		}
		return []Use{use(Shell, word)}
	case "volume": // HOST:CONTAINER
		host, _, _ := strings.Cut(word.Text, ":")
		return []Use{use(Read, word.With(host))}
	case "url":
		return fileURL(word)
	case "data":
		return uploadedFiles(word)
	case "revision":
		return revision(word)
	case "linerange": // START,END:file
		return []Use{use(Read, word.With(word.Text[strings.LastIndexByte(word.Text, ':')+1:]))}
	case "remote":
		return remote(word)
	case "gitconfig":
		key, value, _ := strings.Cut(word.Text, "=")
		return fromTop(gitSetting(word.With(key), word.With(value)))
	case "checkpoint":
		return checkpointAction(word)
	case "setting": // make's NAME=value, or a target
		if name, value, ok := strings.Cut(word.Text, "="); ok && variableKind(name) != "" {
			return Variable(name, word.With(value))
		}
		return possiblePaths(word)
	case "sed":
		return readSed(word)
	case "awk":
		return readAwk(word)
	case "awkinput":
		if name, _, ok := strings.Cut(word.Text, "="); ok && isIdentifier(name) {
			return nil
		}
		return []Use{use(Read, word)}
	case "jq":
		return readJQ(word)
	case "sql":
		return readSQL(word)
	case "database":
		return database(word)
	case "sedfile":
		return scriptIn(readSed, word)
	case "awkfile":
		return scriptIn(readAwk, word)
	case "sqlfile":
		return scriptIn(readSQL, word)
	}
	panic("programs: the tables name an unknown kind " + kind)
}

var roleNames = [...]string{
	Read: "read", Write: "write", Replace: "replace", Alter: "alter", Rewrite: "rewrite", Remove: "remove",
	Mkdir: "mkdir", Chdir: "dir", Script: "script", Copy: "copy", CopyTree: "copytree", Move: "move",
	HardLink: "hardlink", Symlink: "symlink", Dest: "dest", Target: "target", Into: "into", Under: "under",
	Shell: "shell", Hook: "hook", Env: "env", Unset: "unset", Loader: "loader", Startup: "startup",
	SearchPath: "searchpath", Prompt: "prompt",
}

func roleOf(kind string) Role {
	for role := Read; int(role) < len(roleNames); role++ {
		if roleNames[role] == kind {
			return role
		}
	}
	return 0
}

func scriptIn(language func(partial.Word) []Use, word partial.Word) []Use {
	script := use(Script, word)
	script.Language = language
	return []Use{script}
}

// possiblePaths reads a word of unknown meaning as each path that it could
// hold: itself, the value of key=value or @file, and the members of a list.
func possiblePaths(word partial.Word) []Use {
	text := word.Text
	if key, value, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(key, " \n/"+`"'`) && !partial.HasAny(key) {
		word = word.With(strings.TrimLeft(value, "="))
		return append(possiblePaths(word.With(key)), listedPaths(word)...)
	}
	return listedPaths(word)
}

func listedPaths(word partial.Word) []Use {
	text := word.Text
	if text == "" || isURL(text) {
		return fileURL(word)
	}
	uses := []Use{use(Read, word)}
	if text[0] == '@' && !strings.HasSuffix(text, "*") {
		uses = append(uses, use(Read, word.With(text[1:])))
	}
	if strings.ContainsAny(text, ":,") && !strings.ContainsAny(text, " \n") && !strings.Contains(text, "://") {
		for member := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ':' || r == ',' }) {
			if member[0] == '/' || strings.HasPrefix(member, "../") || member == ".." {
				uses = append(uses, use(Read, word.With(member)))
			}
		}
	}
	return uses
}

func pathList(word partial.Word) (uses []Use) {
	for member := range strings.SplitSeq(word.Text, ":") {
		uses = append(uses, use(Read, word.With(member)))
	}
	return uses
}

func isURL(text string) bool {
	scheme, _, ok := strings.Cut(text, "://")
	return ok && isIdentifier(strings.NewReplacer("+", "", "-", "").Replace(scheme))
}

// fileURL finds the local file, if any, that a URL names.
func fileURL(word partial.Word) []Use {
	scheme, path, found := strings.Cut(word.Text, ":")
	switch {
	case partial.HasAny(scheme) && !strings.ContainsAny(scheme[:partial.Index(scheme)], "./"), found && strings.ContainsAny(scheme, "{["):
		return []Use{unknown(UnknownPath, word, "could be a file: URL")}
	case !found || !strings.HasSuffix(strings.ToLower(scheme), "file"):
		return nil
	}
	if host, ok := strings.CutPrefix(path, "//"); ok {
		path = host[strings.IndexByte(host+"/", '/'):]
	}
	path, err := url.PathUnescape(path)
	if err != nil || strings.ContainsAny(path, "{[?#") || strings.Contains(path, "..") {
		return []Use{unknown(UnknownPath, word, "is a file: URL that is not a plain path")}
	}
	return []Use{use(Read, word.With(path))}
}

// uploadedFiles finds the file in curl's @file, name@file, name=@file and name=<file.
func uploadedFiles(word partial.Word) []Use {
	text := word.Text
	at := strings.IndexFunc(text+"@", func(r rune) bool { return r == '@' || r == '<' || r == '{' || r == ' ' || r == '&' })
	switch before := text[:at]; {
	case partial.HasAny(before) && !strings.Contains(strings.TrimSuffix(before[:partial.Index(before)], "="), "=") &&
		!strings.Contains(before, ":"):
		return []Use{unknown(UnknownPath, word, "could begin with @ and name a file")}
	case at == len(text) || text[at] != '@' && text[at] != '<',
		strings.ContainsAny(strings.TrimSuffix(before, "="), "=:"), text[at] == '<' && !strings.HasSuffix(before, "="):
		return nil
	}
	files, _, _ := strings.Cut(text[at+1:], ";")
	uses := []Use{use(Read, word.With(text[at+1:]))}
	for file := range strings.SplitSeq(files, ",") {
		uses = append(uses, use(Read, word.With(strings.Trim(file, `"`))))
	}
	return uses
}

func checkpointAction(word partial.Word) []Use {
	if command, ok := strings.CutPrefix(word.Text, "exec="); ok {
		return []Use{use(Shell, word.With(command))}
	}
	if !partial.Tame(word.Text) {
		return usesOf("opaque", word)
	}
	return nil
}

func isIdentifier(text string) bool {
	for i := range len(text) {
		if !isWordByte(text[i]) || i == 0 && text[0] <= '9' {
			return false
		}
	}
	return text != ""
}

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}
