package snapshot

import (
	"maps"
	"slices"
	"strings"
)

// A scope is part of a tree: for each name in a directory, the part beneath
// that name. The nil scope is the whole.
type scope map[string]scope

// scopeOf returns the scope of paths relative to the root, with all beneath them.
func scopeOf(paths []Name) scope {
	top := scope{}
	for _, path := range paths {
		if path == "." {
			return nil
		}
		top.add(string(path))
	}
	return top
}

func (s scope) add(path string) {
	name, rest, deeper := strings.Cut(path, "/")
	inner, known := s[name]
	switch {
	case !deeper:
		s[name] = nil
	case !known:
		s[name] = scope{}
		s[name].add(rest)
	case inner != nil:
		inner.add(rest)
	}
}

func (s scope) names() []string { return slices.Sorted(maps.Keys(s)) }

// locate reports whether a path is in scope with all beneath it, and whether
// it is at least on the way to such a path.
func (s scope) locate(path string) (whole, onTheWay bool) {
	if path == "." {
		return s == nil, true
	}
	for name := range strings.SplitSeq(path, "/") {
		if s == nil {
			break
		}
		inner, known := s[name]
		if !known {
			return false, false
		}
		s = inner
	}
	return s == nil, true
}

func (s scope) covers(path string) bool {
	whole, _ := s.locate(path)
	return whole
}

func (s scope) coversAll(paths []Name) bool {
	return !slices.ContainsFunc(paths, func(path Name) bool { return !s.covers(string(path)) })
}
