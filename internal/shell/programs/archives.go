package programs

import (
	"path"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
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
	if s.Has("-P", "--transform", "-s") {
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

// tarInput reads a file to put in an archive. bsdtar takes @FILE for an archive whose members it copies.
func tarInput(word partial.Word) []Use {
	uses := []Use{use(Read, word)}
	if archive, ok := strings.CutPrefix(word.Text, "@"); ok {
		uses = append(uses, use(Read, word.With(archive)))
	}
	return uses
}

// compressorOptions reads XZ_OPT and its kin, in which a level or a thread count is harmless.
func compressorOptions(word partial.Word) []Use {
	withoutNumbers := strings.NewReplacer(partial.Number, "", partial.Count, "") // -T$(nproc)
	for field := range strings.FieldsSeq(word.Text) {
		name := strings.TrimRight(withoutNumbers.Replace(field), "0123456789=%KMGiB")
		isLevel := strings.HasPrefix(name, "-") && strings.Trim(name, "-0123456789eTnqv") == ""
		if !isLevel && !HasField("--best --fast --extreme --threads --rsyncable --no-name --memlimit", name) {
			return []Use{unknown(UnknownPath, word, "holds options that could name a file")}
		}
	}
	return nil
}

// parseZip drops the further patterns of "zip a.zip dir -x one two", which are not files to pack.
func parseZip(s *scanner, args []partial.Word) {
	var kept []partial.Word
	patterns := -1 // how many have been seen since -x; negative elsewhere
	for _, word := range args {
		switch {
		case word.Text == "-x" || word.Text == "--exclude":
			patterns = 0
		case patterns < 0:
		case strings.HasPrefix(word.Text, "-") || strings.HasPrefix(word.Text, "@") || partial.HasAny(word.Text):
			patterns = -1
		default:
			patterns++
		}
		if patterns <= 1 {
			kept = append(kept, word)
		}
	}
	s.scan(kept)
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
		if (u.Role == Replace || u.Role == Rewrite) && HasField(".gz .bz2 .xz .zst .lz4", extension) {
			s.add(use(Write, u.With(strings.TrimSuffix(u.Text, extension))))
		}
	}
}
