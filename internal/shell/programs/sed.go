package programs

import (
	"runtime"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

const hasBSDSed = runtime.GOOS == "darwin"

// parseSed joins -i to the suffix that follows it on macOS, which would
// otherwise be taken for the script.
func parseSed(s *scanner, args []partial.Word) {
	isBSD := hasBSDSed && s.name.Text != "gsed"
	for i := 1; i < len(args); i++ {
		option, suffix := args[i-1], args[i]
		// No script begins with a dot, so "sed -i .bak s/a/b/ f" was written for BSD wherever it runs.
		isSuffix := isBSD || strings.HasPrefix(suffix.Text, ".") && !slices.ContainsFunc(args, mayGiveScript)
		if endsInInPlace(option.Text) && isSuffix && !suffix.Loose {
			option.Text += suffix.Text
			args = slices.Concat(args[:i-1], []partial.Word{option}, args[i+1:])
			break
		}
	}
	s.scan(withoutLineBuffering(args))
}

// withoutLineBuffering drops the -l of BSD sed, which takes no value. GNU's takes a number.
func withoutLineBuffering(args []partial.Word) []partial.Word {
	at := slices.IndexFunc(args, func(word partial.Word) bool { return word.Text == "-l" })
	if at < 0 || at+1 == len(args) || strings.Trim(args[at+1].Text, "0123456789") == "" {
		return args
	}
	isValue := at > 0 && mayGiveScript(args[at-1]) // sed -f -l
	if isValue || hasAnyWord(args[:at], "--") {
		return args
	}
	return slices.Concat(args[:at], args[at+1:])
}

// mayGiveScript is true of -e and -f, after which GNU sed takes every operand for a file.
func mayGiveScript(word partial.Word) bool {
	return mayBecomeOption(word.Text) || strings.HasPrefix(word.Text, "-") && strings.ContainsAny(word.Text, "ef")
}

// endsInInPlace is true of -i and -Ei.
func endsInInPlace(text string) bool {
	flags, ok := cutAround(text, "-", "i")
	return ok && strings.Trim(flags, "Eanrsuz") == ""
}

func finishSed(s *scanner) {
	s.add(readSed(joinLines(s.values("-e")))...) // sed reads all -e scripts as one
	s.markMisplacedSedScript()
	s.addSedBackups()
}

// joinLines returns one word that spans all the words, with each on a line.
func joinLines(words []partial.Word) partial.Word {
	if len(words) == 0 {
		return partial.Word{}
	}
	var lines []string
	for _, word := range words {
		lines = append(lines, word.Text)
	}
	joined := words[0].With(strings.Join(lines, "\n"))
	joined.End = words[len(words)-1].End
	return joined
}

// markMisplacedSedScript is for a command written for macOS and run with GNU sed,
// which looks for a file /a/d and finds none:
//
//	sed -i '' /a/d file
func (s *scanner) markMisplacedSedScript() {
	if len(s.Operands) <= 2 || s.Operands[0].Text != "" {
		return
	}
	for i := range s.Uses {
		s.Uses[i].IfExists = s.Uses[i].Word == s.Operands[1]
	}
}

// addSedBackups adds the file.bak of "sed -i.bak s/a/b/ file".
func (s *scanner) addSedBackups() {
	inPlace, _ := s.Option("-i")
	suffix := inPlace.Value.Text
	if suffix == "" {
		return
	}
	if strings.ContainsAny(suffix, "/*") || !partial.Tame(suffix) { // sed -i'/tmp/*'
		s.add(unknown(UnknownPath, inPlace.Value, whyBackupElsewhere))
		return
	}
	for _, u := range s.Uses {
		if u.Role == Replace {
			s.add(use(Replace, u.With(u.Text+suffix)))
		}
	}
}
