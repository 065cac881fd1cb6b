package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// addDownloads adds the files in dir that are named after the URLs.
func (s *scanner) addDownloads(dir string) {
	for _, address := range s.Operands {
		withoutQuery, _, _ := strings.Cut(address.Text, "?")
		name := strings.TrimPrefix(path.Base(withoutQuery), "..")
		s.add(use(Write, address.With(cmp.Or(dir, ".")+"/"+name)))
	}
}

// wgetOutputs adds the file that "wget -P dir URL" writes.
func wgetOutputs(s *scanner) {
	if !s.Has("-O", "--spider") {
		dir, _ := s.Option("-P")
		s.addDownloads(dir.Value.Text)
	}
}

// curlOutputs adds the file that "curl -O URL" writes, and those under --output-dir.
func curlOutputs(s *scanner) {
	dir, hasDir := s.Option("--output-dir")
	if s.Has("-O") {
		s.addDownloads(dir.Value.Text)
	}
	if hasDir {
		for _, file := range s.values("-o") {
			s.add(use(Write, file.With(dir.Value.Text+"/"+file.Text)))
		}
	}
	if s.Has("-T") {
		s.addFileUploads()
	}
	for _, option := range s.Options {
		if curlComputesFileName(option) {
			s.add(unknown(UnknownPath, option.Value, "has curl compute a file name"))
		}
	}
}

// addFileUploads adds the file that "curl -T a file:///b" writes.
func (s *scanner) addFileUploads() {
	for _, address := range slices.Concat(s.Operands, s.values("--url")) {
		for _, u := range fileURL(address) {
			if u.Role != Read {
				continue
			}
			s.add(use(Write, u.Word))
			if strings.HasSuffix(u.Text, "/") { // the file keeps its name
				for _, file := range s.values("-T") {
					s.add(use(Write, u.With(u.Text+path.Base(file.Text))))
				}
			}
		}
	}
}

// cookies reads the value of "curl -b", which is a file unless it has an equals sign.
func cookies(word partial.Word) []Use {
	if strings.Contains(word.Text, "=") {
		return nil
	}
	return []Use{use(Read, word)}
}

// parseSSH reads options after the host too, up to the first word of the remote command.
func parseSSH(s *scanner, args []partial.Word) {
	s.operandsAmongOptions = 1
	s.scan(args)
}

func curlComputesFileName(option Option) bool {
	switch option.name() {
	case "-w": // curl -w '%output{file}'
		return strings.Contains(option.Value.Text, "%output{")
	case "-T": // curl -T '{a,b}'
		return strings.ContainsAny(option.Value.Text, "{[")
	}
	return false
}

// uploadedFiles finds the file in curl's @file, name@file, name=@file and name=<file.
func uploadedFiles(word partial.Word) []Use {
	// A brace, a space or an ampersand shows that the word is data: {"to": "a@b"}
	name, rest := word.Text, ""
	if end := strings.IndexAny(word.Text, "@<{ &"); end >= 0 {
		name, rest = word.Text[:end], word.Text[end:]
	}
	if mayHideUpload(name) {
		return []Use{unknown(UnknownPath, word, "could begin with @ and name a file")}
	}
	if !startsUpload(name, rest) {
		return nil
	}
	file := rest[1:]
	uses := []Use{use(Read, word.With(file))}
	// curl -F 'name=@a,"b";type=text/plain'
	files, _, _ := strings.Cut(file, ";")
	for file := range strings.SplitSeq(files, ",") {
		uses = append(uses, use(Read, word.With(strings.Trim(file, `"`))))
	}
	return uses
}

// mayHideUpload reports whether an unknown part of text stands where an @ would
// count. It does in "$x" and "name=$x", but not in "name=a$x" or "Header: $x".
func mayHideUpload(text string) bool {
	if !partial.HasAny(text) || strings.Contains(text, ":") {
		return false
	}
	known := text[:partial.Index(text)]
	return !strings.Contains(strings.TrimSuffix(known, "="), "=")
}

// startsUpload reports whether rest, coming after name, is a file to upload.
func startsUpload(name, rest string) bool {
	name, hasEquals := strings.CutSuffix(name, "=")
	if strings.ContainsAny(name, "=:") { // to=me@example.com
		return false
	}
	if strings.HasPrefix(rest, "<") {
		return hasEquals
	}
	return strings.HasPrefix(rest, "@")
}
