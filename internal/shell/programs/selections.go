package programs

import (
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A Selection narrows a listing. The zero value may hold any file.
type Selection struct {
	Names      []string // the name matches one of these patterns
	Containing string   // the content holds this text, in upper or lower case
	SkipsGit   bool     // it is not beneath .git
	// SkipsGuardFiles leaves the guard's own files to the rules for "git restore ." and
	// "git clean", and to the sandbox. Otherwise no project with a policy file could run those.
	SkipsGuardFiles bool
}

// searchSelection notes what every file that grep, rg or git grep lists has in
// common, so that "grep -rl old . | xargs sed -i ..." is not taken to edit them all.
func searchSelection(s *scanner) {
	s.Selects.Names = s.searchedNames()
	s.Selects.SkipsGit = s.searchSkipsGit()
	pattern, ok := s.onlySearchPattern()
	if !ok {
		return
	}
	s.Selects.Containing = requiredText(pattern)
	if len(s.Operands) <= 1 { // ls | grep '\.go$'
		s.LineEnds = extensionPatterns(pattern)
	}
}

// searchedNames returns the patterns of "grep --include" and "rg -g", or nil if
// other files may be searched too.
func (s *scanner) searchedNames() (names []string) {
	// After an exclusion, grep also takes the files that no pattern names.
	if s.Has("--exclude", "--exclude-from", "--iglob") {
		return nil
	}
	for _, option := range s.Options {
		if !includesFiles(option) {
			continue
		}
		if !isNamePattern(option.Value.Text) {
			return nil
		}
		names = append(names, option.Value.Text)
	}
	return names
}

func includesFiles(option Option) bool {
	glob := option.Value.Text
	if option.name() == "-g" {
		return glob != "" && glob[0] != '!' // rg -g '!*.md' excludes
	}
	return option.name() == "--include"
}

func isNamePattern(text string) bool {
	return text != "" && partial.Known(text) && !strings.ContainsAny(text, `/{\:`)
}

func (s *scanner) searchSkipsGit() bool {
	for _, option := range s.Options {
		excludesFiles := HasField("--exclude-dir -g", option.name()) && !includesFiles(option)
		if excludesFiles && HasField(".git !.git", option.Value.Text) {
			return true
		}
	}
	if s.name.Text == "rg" { // skips hidden files unless told otherwise
		return !s.Has("-.", "-u", "--unrestricted", "-g", "--iglob")
	}
	return s.name.Text == "git"
}

// onlySearchPattern returns the pattern that every result matches, if there is just one.
func (s *scanner) onlySearchPattern() (pattern string, ok bool) {
	isInverted := s.Has("-v", "--invert-match", "-L", "--files-without-match", "--not")
	searchesOtherwise := s.Has("-f", "--files", "--cached")
	if isInverted || searchesOtherwise || s.mayBeMisaligned {
		return "", false
	}
	patterns := s.values("-e")
	if len(patterns) == 0 && len(s.Operands) > 0 {
		patterns = s.Operands[:1]
	}
	if len(patterns) != 1 {
		return "", false
	}
	return patterns[0].Text, true
}

// extensionPatterns turns \.py$ or \.(js|ts)$ into name patterns, and anything else into nil.
func extensionPatterns(regexp string) (names []string) {
	body, ok := cutAround(regexp, `\.`, "$")
	if !ok {
		return nil
	}
	extensions := []string{body}
	if group, ok := cutAround(body, "(", ")"); ok {
		extensions = strings.Split(group, "|")
	}
	for _, extension := range extensions {
		if !isIdentifier(extension) {
			return nil
		}
		names = append(names, "*."+extension)
	}
	return names
}

// cutAround returns what lies between prefix and suffix, and whether text has both.
func cutAround(text, prefix, suffix string) (middle string, ok bool) {
	middle, hasPrefix := strings.CutPrefix(text, prefix)
	middle, hasSuffix := strings.CutSuffix(middle, suffix)
	return middle, hasPrefix && hasSuffix
}

// requiredText returns the longest word that every match of a simple regular
// expression holds, or "". For `\bfunc Example\b` it is "Example".
func requiredText(pattern string) (longest string) {
	hasChoices := strings.ContainsAny(pattern, "|*?{[\n")
	hasLongEscapes := strings.Contains(pattern, `\x`) || strings.Contains(pattern, `\p`)
	if !partial.Known(pattern) || hasChoices || hasLongEscapes {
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
			i++
			// An escape other than \b, \w, \s or \d may give the next letters another meaning.
			if isWordByte(pattern[i]) && !isOneOf(pattern[i], "bwsd") {
				return ""
			}
		}
		start = i + 1
	}
	return longest
}

// trackedSelection is for git's listings, which their operands narrow: git ls-files '*.go'
func trackedSelection(s *scanner) {
	s.Selects.SkipsGit = true
	takesRevisions := s.Has("--name-only") // git diff --name-only HEAD~1 '*.go'
	var names []string
	for _, operand := range s.Operands {
		if takesRevisions && strings.HasPrefix(operand.Text, "HEAD") {
			continue
		}
		extension, ok := strings.CutPrefix(operand.Text, "*.")
		if !ok || !isIdentifier(extension) {
			return
		}
		names = append(names, operand.Text)
	}
	s.Selects.Names = names
}

// goFileSelection is for "gofmt -l .", which lists only Go files.
func goFileSelection(s *scanner) { s.Selects.Names = []string{"*.go"} }
