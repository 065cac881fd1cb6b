package policy

import (
	"slices"

	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
)

// maxLookBack bounds the search for a repeat, which a loop over many files would make quadratic.
const maxLookBack = 100

func latest[T any](list []T) []T { return list[max(0, len(list)-maxLookBack):] }

// segment returns the explanation of the segment at a span.
func (c *checker) segment(at partial.Span) *Segment {
	if c.segments == nil {
		c.segments = map[partial.Span]int{}
	}
	if _, ok := c.segments[at]; !ok {
		c.segments[at] = len(c.verdict.Segments)
		c.verdict.Segments = append(c.verdict.Segments, Segment{at.Start, at.End, []string{}, []PathUse{}, [][]string{}})
	}
	return &c.verdict.Segments[c.segments[at]]
}

func (c *checker) explainRun(r effects.Run) {
	if !c.request.Explain {
		return
	}
	segment, name := c.segment(r.Segment), partial.Show(r.Name.Text)
	if !slices.Contains(segment.Executables, name) {
		segment.Executables = append(segment.Executables, name)
	}
	words := []string{name}
	for _, arg := range r.Args {
		words = append(words, partial.Show(arg.Text))
	}
	if !slices.ContainsFunc(latest(segment.Arguments), func(seen []string) bool { return slices.Equal(seen, words) }) {
		segment.Arguments = append(segment.Arguments, words)
	}
}

func (c *checker) explainAccess(a effects.Access, file, root string) {
	if !c.request.Explain {
		return
	}
	segment := c.segment(a.Segment)
	use := PathUse{Word: partial.Show(a.Path.Text), Access: opNames[a.Op], Resolved: partial.Show(file), Root: root}
	if !slices.Contains(latest(segment.Paths), use) {
		segment.Paths = append(segment.Paths, use)
	}
}
