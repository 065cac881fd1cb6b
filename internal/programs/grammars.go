package programs

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

const bsd = runtime.GOOS == "darwin"

// ddOperands reads dd's if=FILE and of=FILE.
func ddOperands(s *scanner) {
	for _, word := range s.Operands {
		switch key, value, _ := strings.Cut(word.Text, "="); {
		case key == "if":
			s.add(use(Read, word.With(value)))
		case key == "of":
			s.add(use(Write, word.With(value)))
		case !partial.Tame(key) || word.Loose && partial.HasAny(value):
			s.add(unknown(UnknownPath, word, "could be if= or of="))
		}
	}
}

// killArguments takes only the first word for a signal, so that the -1 of
// "kill -9 -1" is an operand, as it is to kill.
func killArguments(s *scanner, args []partial.Word) {
	for i, word := range args {
		switch {
		case partial.HasAny(word.Text):
			if i == 0 && (word.Loose || len(args) > 1) || i == 1 && (args[0].Text == "-s" || args[0].Text == "-n") {
				s.Unsure = append(s.Unsure, word)
			}
			s.Positionals = append(s.Positionals, Positional{Word: word})
		case i == 0 && len(args) > 1 && strings.HasPrefix(word.Text, "-"):
			s.Options = append(s.Options, Option{Names: []string{strings.ToUpper(word.Text)}, Known: true})
		case i == 1 && (args[0].Text == "-s" || args[0].Text == "-n"):
			s.Options = append(s.Options, Option{Names: []string{"-" + strings.ToUpper(word.Text)}, Known: true})
		default:
			s.Positionals = append(s.Positionals, Positional{Word: word})
		}
	}
}

// chmodArguments keeps a mode such as -x from being taken for options.
func chmodArguments(s *scanner, args []partial.Word) {
	isMode := func(w partial.Word) bool {
		return len(w.Text) > 1 && w.Text[0] == '-' && w.Text[1] != '-' && strings.Trim(w.Text, "-+=,ugoarwxXst01234567") == ""
	}
	if slices.ContainsFunc(args, isMode) {
		args = append([]partial.Word{s.name.With("mode")}, slices.DeleteFunc(slices.Clone(args), isMode)...)
	}
	s.scan(args)
}

// emptyEnvironment is env's -i.
func emptyEnvironment(s *scanner) {
	if s.Has("-i") || len(s.Operands) > 0 && s.Operands[0].Text == "-" {
		s.Uses = slices.Insert(s.Uses, 0, use(Unset, s.name.With("")))
	}
}

// splitString has env take the value of -S as further arguments.
func (s *scanner) splitString(word partial.Word) {
	if strings.ContainsAny(word.Text, `\'"$#`) || !partial.Tame(word.Text) || s.splits > 8 {
		s.add(unknown(UnknownCode, word, "has quotes or variables that only env would read"))
		return
	}
	s.splits++
	var words []partial.Word
	for field := range strings.FieldsSeq(word.Text) {
		words = append(words, word.With(field))
	}
	s.rest = append(words, s.rest...)
}

// pythonModule treats "python -m NAME ARGS" as the tool of that name, and the
// module's file as the script that it may be.
func pythonModule(s *scanner) {
	module, ok := s.Option("-m")
	if !ok {
		return
	}
	tool := module.Value
	if found := lookup(tool.Text); found != &untabled && !HasField(pythonTools, tool.Text) {
		tool.Text += ".py" // a module that only shares its name with a program
	}
	s.Commands = append(s.Commands, Command{Words: append([]partial.Word{tool}, s.Operands...), Tool: true})
	s.add(use(Script, module.Value.With(strings.ReplaceAll(module.Value.Text, ".", "/")+".py")))
}

// joinedCommand is for watch, which hands its joined words to sh.
func joinedCommand(s *scanner) {
	if len(s.Commands) == 0 || s.Has("-x") {
		return
	}
	words := s.Commands[0].Words
	script := words[0]
	for _, word := range words[1:] {
		script.Text += " " + word.Text
		script.End = word.End
	}
	s.Commands = nil
	s.add(use(Shell, script))
}

// commandOrShell is for wrappers that start a shell when given no command.
func commandOrShell(s *scanner) {
	if s.Has("-s", "-i", "-e") || len(s.Commands) == 0 && !s.Has("-c", "-l", "-v", "-k", "--help", "--version") {
		s.add(unknown(UnknownCode, s.name, "starts a shell whose input cannot be seen"))
	}
}

// flockCommand handles "flock FILE -c TEXT", whose option follows the operand.
func flockCommand(s *scanner) {
	if len(s.Commands) == 1 {
		if words := s.Commands[0].Words; len(words) == 2 && HasField("-c --command", words[0].Text) {
			s.Commands = nil
			s.add(use(Shell, words[1]))
		}
	}
}

// tarArchive gives the archive and the members their roles, which depend on the mode.
func tarArchive(s *scanner) {
	role := Read
	if s.Has("-c", "-r", "--delete") {
		role = Write
	}
	for _, option := range s.Options {
		if option.Names[0] == "-f" && option.Value.Text != "-" {
			s.add(Use{Role: role, Word: option.Value})
			if host, _, remote := strings.Cut(option.Value.Text, ":"); remote && !strings.Contains(host, "/") && !s.Has("--force-local") {
				s.add(unknown(UnknownCode, option.Value, "makes tar start a remote shell"))
			}
		}
	}
	if s.Has("-x") && s.Has("-P", "--transform") {
		s.add(unknown(UnknownPath, s.name, "extracts to names that could lead anywhere"))
	}
	for i := range s.Operands { // members go to the directory in force at their place
		if s.Has("-x") && !s.Has("-O") {
			s.add(Use{Role: Write, Word: s.Operands[i].With("./" + strings.TrimLeft(s.Operands[i].Text, "/")), Dirs: s.dirsAt[i]})
		}
	}
}

// downloads adds the files in dir that are named after the URLs.
func (s *scanner) downloads(dir string) {
	for _, url := range s.Operands {
		name, _, _ := strings.Cut(url.Text, "?")
		s.add(use(Write, url.With(cmp.Or(dir, ".")+"/"+strings.TrimPrefix(path.Base(name), ".."))))
	}
}

func wgetOutputs(s *scanner) {
	if dir, _ := s.Option("-P"); !s.Has("-O", "--spider") {
		s.downloads(dir.Value.Text)
	}
}

// unpackedNames adds the file that gunzip makes of each.
func unpackedNames(s *scanner) {
	for _, u := range s.Uses {
		if extension := path.Ext(u.Text); u.Role == Replace && HasField(".gz .bz2 .xz .zst .lz4", extension) {
			s.add(use(Write, u.With(strings.TrimSuffix(u.Text, extension))))
		}
	}
}

// diffInDirectory adds DIR/FILE, which "diff FILE DIR" reads.
func diffInDirectory(s *scanner) {
	for i := 0; len(s.Operands) == 2 && i < 2; i++ {
		file, dir := s.Operands[i], s.Operands[1-i]
		if base := path.Base(file.Text); base != ".." && partial.Known(base) && !strings.HasPrefix(dir.Text, "/dev/") && dir.Text != "-" {
			s.add(use(Read, dir.With(dir.Text+"/"+base)))
		}
	}
}

// curlOutputs puts curl's files under --output-dir.
func curlOutputs(s *scanner) {
	dir, ok := s.Option("--output-dir")
	if s.Has("-O") {
		s.downloads(dir.Value.Text)
	}
	if ok {
		for _, option := range s.Options {
			if option.Names[0] == "-o" {
				s.add(use(Write, option.Value.With(dir.Value.Text+"/"+option.Value.Text)))
			}
		}
	}
	for _, option := range s.Options {
		if option.Names[0] == "-w" && strings.Contains(option.Value.Text, "%output{") ||
			option.Names[0] == "-T" && strings.ContainsAny(option.Value.Text, "{[") {
			s.add(unknown(UnknownPath, option.Value, "has curl compute a file name"))
		}
	}
}

// backupSuffix refuses a suffix that would put a backup in another directory.
func backupSuffix(s *scanner) {
	if suffix, ok := s.Option("-S"); ok && (strings.Contains(suffix.Value.Text, "/") || !partial.Tame(suffix.Value.Text)) {
		s.add(unknown(UnknownPath, suffix.Value, "puts the backup in another place"))
	}
}
