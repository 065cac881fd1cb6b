package hook

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// searched returns where a search starts, by which a recursive read is judged,
// and the files that its patterns name.
func (t tool) searched(input jsonobject.Object) (files []policy.File, err error) {
	dirs, dirsErr := paths(input, t.Searches)
	patterns, patternsErr := paths(input, t.Globs)
	filters, filtersErr := paths(input, t.Filters)
	if err := errors.Join(dirsErr, patternsErr, filtersErr); err != nil {
		return nil, err
	}
	globbed, globbedErr := spelledOut(patterns, func(glob string) []string { return []string{glob} })
	filtered, filteredErr := spelledOut(filters, filterParts)
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	if globbedErr != nil || filteredErr != nil || len(dirs)*(1+len(patterns)+len(globbed)+len(filtered)) > maxPaths {
		return nil, errTooManyPaths
	}
	for _, dir := range dirs {
		files = append(files, policy.File{Path: dir})
		for _, pattern := range slices.Concat(patterns, globbed) {
			start, err := globStart(dir, pattern)
			if err != nil {
				return nil, err
			}
			files = append(files, policy.File{Path: start})
		}
		for _, name := range filtered { // a leading slash only anchors a filter
			files = append(files, policy.File{Path: dir + "/" + strings.TrimLeft(name, "/")})
		}
	}
	return files, nil
}

// globStart returns the path beneath which all that pattern matches from dir lies.
func globStart(dir, pattern string) (string, error) {
	fixed, rest := pattern, ""
	if wild := strings.IndexAny(pattern, `*?[{(\`); wild >= 0 {
		cut := strings.LastIndexByte(pattern[:wild], '/') + 1
		fixed, rest = pattern[:cut], withoutBackslashes(pattern[cut:])
	}
	words := strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune("/{,}(|)", r) })
	rooted := slices.ContainsFunc([]string{"{/", ",/", "(/", "|/"}, func(s string) bool { return strings.Contains(rest, s) })
	if slices.Contains(words, "..") || strings.HasPrefix(rest, "/") || rooted && fixed == "" {
		return "", fmt.Errorf("the pattern %.200q may lead out of its directory; name the directory, and match beneath it", pattern)
	}
	if withHome(fixed) != fixed {
		return fixed, nil
	}
	return from(dir, fixed), nil
}

// spelledOut returns a path for each pattern that ends in a literal name: the
// pattern without its wild components, so that src/**/.env is src/.env.
func spelledOut(patterns []string, parts func(string) []string) (names []string, err error) {
	if patterns, err = withoutBraces(patterns); err != nil {
		return nil, err
	}
	wild := func(component string) bool { return strings.ContainsAny(component, "*?[{(") }
	for _, pattern := range patterns {
		for _, part := range parts(pattern) {
			components := strings.Split(withoutBackslashes(part), "/")
			if last := components[len(components)-1]; last != "" && !wild(last) && !strings.HasPrefix(part, "!") {
				names = append(names, strings.Join(slices.DeleteFunc(components, wild), "/"))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// filterParts returns a filter whole and as a list, since a harness may read it either way.
func filterParts(filter string) []string {
	return append(strings.FieldsFunc(filter, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }), strings.TrimSpace(filter))
}

// withoutBraces returns a pattern for each choice among {a,b}.
func withoutBraces(patterns []string) (plain []string, err error) {
	for pending := slices.Clone(patterns); len(pending) > 0; {
		pattern := pending[0]
		pending = pending[1:]
		open := strings.LastIndexByte(pattern[:max(0, strings.LastIndexByte(pattern, '}'))], '{')
		if open < 0 {
			plain = append(plain, pattern)
			continue
		}
		choices, rest, _ := strings.Cut(pattern[open+1:], "}")
		for choice := range strings.SplitSeq(choices, ",") {
			pending = append(pending, pattern[:open]+choice+rest)
		}
		if len(plain)+len(pending) > maxPaths {
			return nil, errTooManyPaths
		}
	}
	return plain, nil
}
