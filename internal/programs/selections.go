package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// searchSelection notes what every file that grep, rg or git grep lists has in common.
func searchSelection(s *scanner) {
	var patterns []string
	narrowed := true
	for _, option := range s.Options {
		switch name, value := option.Names[0], option.Value.Text; {
		case name == "-e":
			patterns = append(patterns, value)
		case name == "--include" || name == "-g" && value != "" && value[0] != '!':
			s.Selects.Names = append(s.Selects.Names, value)
			narrowed = narrowed && isNamePattern(value)
		case name == "--exclude-dir" || name == "-g":
			s.Selects.SkipsGit = s.Selects.SkipsGit || HasField(".git !.git", value)
		}
	}
	// After an exclusion, grep also takes the files that no pattern names.
	if !narrowed || s.Has("--exclude", "--exclude-from", "--iglob") {
		s.Selects.Names = nil
	}
	s.Selects.SkipsGit = s.Selects.SkipsGit || s.name.Text == "git" || s.name.Text == "rg" && !s.Has("-.", "-u", "--unrestricted", "-g", "--iglob")
	if len(patterns) == 0 && len(s.Operands) > 0 {
		patterns = []string{s.Operands[0].Text}
	}
	if len(patterns) == 1 && !s.Has("-v", "-L", "-f", "--files", "--files-without-match", "--invert-match", "--not", "--cached") && !s.misaligned {
		s.Selects.Containing = requiredText(patterns[0])
		if extensions, ok := strings.CutPrefix(patterns[0], `\.`); ok && len(s.Operands) <= 1 && strings.HasSuffix(extensions, "$") {
			s.LineEnds = lineEnds(strings.TrimSuffix(extensions, "$"))
		}
	}
}

// lineEnds turns the "py" or "(js|ts)" of a pattern like \.(js|ts)$ into name patterns.
func lineEnds(extensions string) (names []string) {
	list, grouped := strings.CutPrefix(extensions, "(")
	list, closed := strings.CutSuffix(list, ")")
	for extension := range strings.SplitSeq(list, "|") {
		if names = append(names, "*."+extension); !isIdentifier(extension) || grouped != closed || !grouped && extension != list {
			return nil
		}
	}
	return names
}

func isNamePattern(text string) bool {
	return text != "" && partial.Known(text) && !strings.ContainsAny(text, `/{\:`)
}

// requiredText returns text that every match of a simple pattern holds, or "".
func requiredText(pattern string) (longest string) {
	if !partial.Known(pattern) || strings.ContainsAny(pattern, "|*?{[\n") || strings.Contains(pattern, `\x`) || strings.Contains(pattern, `\p`) {
		return ""
	}
	start := 0
	for i := 0; i <= len(pattern); i++ {
		if i < len(pattern) && isWordByte(pattern[i]) {
			continue
		}
		if i-start > len(longest) {
			longest = pattern[start:i]
		}
		if i+1 < len(pattern) && pattern[i] == '\\' {
			if i++; isWordByte(pattern[i]) && !strings.ContainsAny(pattern[i:i+1], "bwsd") {
				return ""
			}
		}
		start = i + 1
	}
	return longest
}

// trackedSelection is for git's listings, which its pathspecs narrow.
func trackedSelection(s *scanner) {
	s.Selects.SkipsGit = true
	specs := s.Operands
	if s.Has("--name-only") { // revisions come first, and cannot hold a star
		specs = slices.DeleteFunc(slices.Clone(specs), func(w partial.Word) bool { return strings.HasPrefix(w.Text, "HEAD") })
	}
	for _, spec := range specs {
		extension, ok := strings.CutPrefix(spec.Text, "*.")
		if s.Selects.Names = append(s.Selects.Names, spec.Text); !ok || !isIdentifier(extension) {
			s.Selects.Names = nil
			return
		}
	}
}

// goFiles is for gofmt, which lists only Go files from a directory.
func goFiles(s *scanner) { s.Selects.Names = []string{"*.go"} }
