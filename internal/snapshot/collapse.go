package snapshot

import (
	"fmt"
	"strings"
)

const (
	// mostLines is how many changes are named one by one.
	mostLines = 50
	// smallGroup is how many changes in a directory are named even so.
	smallGroup = 5
)

// Collapse describes each change or, if there are many, counts them by
// directory, as deep down as keeps the list short.
func Collapse(changes []Change, describe func(Change) string) (lines []string) {
	if len(changes) <= mostLines {
		for _, c := range changes {
			lines = append(lines, describe(c))
		}
		return lines
	}
	for depth := 4; ; depth-- {
		if lines = linesAtDepth(changes, depth, describe); len(lines) <= mostLines || depth == 0 {
			return lines
		}
	}
}

func linesAtDepth(changes []Change, depth int, describe func(Change) string) (lines []string) {
	type group struct{ dir, what string }
	groups, counts := make([]group, len(changes)), map[group]int{}
	for i, c := range changes {
		dir := string(c.Path)
		if !c.Before.is(Dir) && !c.After.is(Dir) {
			dir = parentOf(dir)
		}
		names := strings.SplitN(dir, "/", depth+1)
		if dir = strings.Join(names[:min(depth, len(names))], "/"); dir == "" {
			dir = "."
		}
		groups[i] = group{dir, c.What}
		counts[groups[i]]++
	}
	for i, g := range groups {
		if count := counts[g]; count > smallGroup {
			lines = append(lines, fmt.Sprintf("%d paths in %s/ (%s)", count, Name(g.dir), g.what))
			counts[g] = 0
		} else if count > 0 {
			lines = append(lines, describe(changes[i]))
		}
	}
	return lines
}
