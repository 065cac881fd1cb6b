package programs

import (
	"runtime"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

const hasBSDSed = runtime.GOOS == "darwin"

// parseSed drops the empty suffix that follows -i on macOS, which would
// otherwise be taken for the script.
func parseSed(s *scanner, args []partial.Word) {
	if hasBSDSed {
		for i := 1; i < len(args); i++ {
			if args[i-1].Text == "-i" && args[i].Text == "" {
				args = slices.Concat(args[:i], args[i+1:])
			}
		}
	}
	s.scan(args)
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
