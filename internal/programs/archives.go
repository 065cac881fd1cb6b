package programs

import (
	"path"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// tarFiles gives the archive and the members their roles, which depend on the mode.
func tarFiles(s *scanner) {
	for _, archive := range s.values("-f") {
		if archive.Text != "-" {
			s.tarArchive(archive)
		}
	}
	if !s.Has("-x") {
		return
	}
	if s.Has("-P", "--transform") {
		s.add(unknown(UnknownPath, s.name, "extracts to names that could lead anywhere"))
	}
	if s.Has("-O") { // extracts to stdout
		return
	}
	// "tar -xf t -C a /one -C b two" writes a/one and a/b/two.
	for i, member := range s.Operands {
		relative := "./" + strings.TrimLeft(member.Text, "/")
		s.add(Use{Role: Write, Word: member.With(relative), Dirs: s.chdirsBefore[i]})
	}
}

func (s *scanner) tarArchive(archive partial.Word) {
	role := Read
	if s.Has("-c", "-r", "--delete") {
		role = Write
	}
	s.add(Use{Role: role, Word: archive, Dirs: 0}) // -C does not move the archive
	_, isRemote := cutHost(archive.Text)
	if isRemote && !s.Has("--force-local") { // tar -f host:file
		s.add(unknown(UnknownCode, archive, "makes tar start a remote shell"))
	}
}

// checkpointAction reads the value of "tar --checkpoint-action=exec=COMMAND".
func checkpointAction(word partial.Word) []Use {
	if command, ok := strings.CutPrefix(word.Text, "exec="); ok {
		return []Use{use(Shell, word.With(command))}
	}
	if !partial.Tame(word.Text) {
		return unknownCode(word)
	}
	return nil
}

// decompressedFiles adds the file that "gunzip file.gz" writes.
func decompressedFiles(s *scanner) {
	for _, u := range s.Uses {
		extension := path.Ext(u.Text)
		if u.Role == Replace && HasField(".gz .bz2 .xz .zst .lz4", extension) {
			s.add(use(Write, u.With(strings.TrimSuffix(u.Text, extension))))
		}
	}
}
