package programs

import (
	"net/url"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// possiblePaths reads a word of unknown meaning as each path that it could
// hold: itself, or both sides of key=value.
func possiblePaths(word partial.Word) []Use {
	key, value, hasValue := strings.Cut(word.Text, "=")
	isPlainKey := !strings.ContainsAny(key, " \n/\"'") && !partial.HasAny(key)
	if hasValue && isPlainKey {
		value = strings.TrimLeft(value, "=")
		return append(pathsInValue(word.With(key)), pathsInValue(word.With(value))...)
	}
	return pathsInValue(word)
}

// pathsInValue reads a word as a path, as @file, and as a list such as a:/b,../c.
func pathsInValue(word partial.Word) []Use {
	text := word.Text
	if text == "" || isURL(text) {
		return fileURL(word)
	}
	uses := []Use{guess(word)}
	if text[0] == '@' && !strings.HasSuffix(text, "*") { // @args.txt, but not the packages @scope/*
		uses = append(uses, guess(word.With(text[1:])))
	}
	if !isList(text) {
		return uses
	}
	isSeparator := func(r rune) bool { return r == ':' || r == ',' }
	for member := range strings.FieldsFuncSeq(text, isSeparator) {
		leadsElsewhere := member[0] == '/' || strings.HasPrefix(member, "../") || member == ".."
		if leadsElsewhere {
			uses = append(uses, guess(word.With(member)))
		}
	}
	return uses
}

// guess returns the read of a word that may not be a path at all.
func guess(word partial.Word) Use {
	u := use(Read, word)
	u.Guessed = true
	return u
}

// isList reports whether text has colons or commas, and is neither prose nor a URL.
func isList(text string) bool {
	return strings.ContainsAny(text, ":,") && !strings.ContainsAny(text, " \n") && !strings.Contains(text, "://")
}

// pathList reads a list like PYTHONPATH.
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

const whyComplexFileURL = "is a file: URL that is not a plain path"

// fileURL finds the local file, if any, that a URL names.
func fileURL(word partial.Word) []Use {
	scheme, file, hasScheme := strings.Cut(word.Text, ":")
	// "$url" could have any scheme, but "example.com/$page" has none.
	schemeIsUnknown := partial.HasAny(scheme) && !strings.ContainsAny(scheme[:partial.Index(scheme)], "./")
	schemeIsPattern := hasScheme && strings.ContainsAny(scheme, "{[") // curl '{file,http}:///x'
	if schemeIsUnknown || schemeIsPattern {
		return []Use{unknown(UnknownPath, word, "could be a file: URL")}
	}
	if !hasScheme || !strings.HasSuffix(strings.ToLower(scheme), "file") { // git+file: counts too
		return nil
	}
	if hostAndFile, ok := strings.CutPrefix(file, "//"); ok {
		host, _, _ := strings.Cut(hostAndFile, "/")
		file = hostAndFile[len(host):]
	}
	file, err := url.PathUnescape(file)
	if err != nil || strings.ContainsAny(file, "{[?#") || strings.Contains(file, "..") {
		return []Use{unknown(UnknownPath, word, whyComplexFileURL)}
	}
	return []Use{use(Read, word.With(file))}
}

// remote reads a word that is a URL, host:path, or a local path.
func remote(word partial.Word) []Use {
	host, isRemote := cutHost(word.Text)
	switch {
	case strings.HasPrefix(word.Text, host+"::"): // git clone 'ext::sh -c ...'
		return unknownCode(word)
	case isRemote && partial.Known(host):
		return fileURL(word)
	}
	return []Use{use(Read, word)}
}

// cutHost returns what precedes the first colon, and whether that makes text
// remote: host:file is, and ./a:b is not.
func cutHost(text string) (host string, isRemote bool) {
	host, _, hasColon := strings.Cut(text, ":")
	return host, hasColon && !strings.Contains(host, "/")
}

// output reads a file to write, where "-" is stdout.
func output(word partial.Word) []Use {
	if word.Text == "-" {
		return nil
	}
	return []Use{use(Write, word)}
}

// label reads an operand of bazel, for which // is the top of the workspace.
func label(word partial.Word) []Use {
	if strings.HasPrefix(word.Text, "//") && partial.Known(word.Text) && !strings.Contains(word.Text+"/", "/../") {
		return nil
	}
	return possiblePaths(word)
}

// traceTarget reads the value of GIT_TRACE and its kin. Only an absolute path is a file.
func traceTarget(word partial.Word) []Use {
	if partial.Known(word.Text) && !strings.Contains(word.Text, "/") {
		return nil
	}
	return []Use{use(Write, word)}
}
