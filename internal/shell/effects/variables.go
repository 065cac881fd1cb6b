package effects

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A variable is a scalar, an array, or a function. It is never changed in place.
type variable struct {
	values    []string // none if unset
	keys      []string // of an associative array
	anyLength bool     // holds any number of elements, each like one of values
	attrs     attributes
	fn        *function
}

type attributes uint8

const (
	exported attributes = 1 << iota
	array
	associative
	integer
	readonly
	transformed // what is assigned is not what is stored, as after declare -u
)

// has reports whether any of the given attributes is set.
func (a attributes) has(some attributes) bool { return a&some != 0 }

func (v variable) isArray() bool { return v.attrs.has(array | associative) }

// isUndeclared reports whether v has no value, attribute or function.
func (v variable) isUndeclared() bool { return len(v.values) == 0 && v.attrs == 0 && v.fn == nil }

func scalar(text string) variable { return variable{values: []string{text}} }

var anything = variable{values: []string{partial.Any}, anyLength: true}

// first returns $name.
func (v variable) first() (text string, set bool) { return v.element("0") }

// element returns ${name[key]}.
func (v variable) element(key string) (text string, set bool) {
	index, err := strconv.Atoi(key)
	switch {
	case len(v.values) == 0:
		return "", false
	case v.anyLength || !partial.Known(key) || slices.ContainsFunc(v.keys, isUnknown):
		return partial.Any, true
	case v.attrs.has(associative):
		index = slices.Index(v.keys, key)
	case err != nil:
		return partial.Any, true
	case index < 0:
		index += len(v.values)
	}
	if index < 0 || index >= len(v.values) {
		return "", false
	}
	return v.values[index], true
}

// with returns the variable after name[key]=text.
func (v variable) with(key, text string) variable {
	index, err := strconv.Atoi(key)
	if v.attrs.has(associative) {
		index, err = slices.Index(v.keys, key), nil
		if index < 0 {
			index = len(v.keys)
			v.keys = append(slices.Clip(v.keys), key)
		}
	}
	leavesNoGap := err == nil && index >= 0 && index <= len(v.values)
	switch {
	case v.anyLength && !v.isArray() && key == "0":
		return variable{values: []string{text}, attrs: v.attrs}
	case v.anyLength || !leavesNoGap:
		return variable{values: union(v.values, []string{text}), anyLength: true, attrs: v.attrs | array}
	case index == len(v.values):
		v.values = append(slices.Clip(v.values), text)
	default:
		v.values = slices.Clone(v.values)
		v.values[index] = text
	}
	return v
}

// union returns the distinct texts of both, or Any if there are many.
func union(a, b []string) []string {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
	if len(all) > maxChoices || slices.Contains(all, partial.Any) {
		return anything.values
	}
	return all
}

func (v variable) equal(o variable) bool {
	sameKind := v.anyLength == o.anyLength && v.attrs == o.attrs && v.fn == o.fn
	return sameKind && slices.Equal(v.values, o.values) && slices.Equal(v.keys, o.keys)
}

// join returns a variable that covers both.
func (v variable) join(o variable) variable {
	joined := anything
	joined.attrs = v.attrs | o.attrs
	switch {
	case v.equal(o):
		return v
	case v.isUndeclared() && o.attrs == array: // test -f x && files+=(x)
		return variable{values: union(o.values, nil), anyLength: true, attrs: array}
	case o.isUndeclared() && v.attrs == array:
		return o.join(v)
	case v.attrs != o.attrs:
		differing := v.attrs ^ o.attrs
		if differing.has(integer | readonly | associative) { // so what an assignment does is not known
			joined.attrs = joined.attrs&^associative | transformed
		}
	case v.fn != nil || o.fn != nil:
	case v.attrs.has(array) && sameLength(v, o) && partial.Numeric(strings.Join(v.values, "")):
		joined.anyLength = false
		joined.values = make([]string, len(v.values))
		for i := range v.values {
			joined.values[i] = partial.Join(v.values[i], o.values[i])
		}
	case v.isArray():
		joined.values = union(v.values, o.values)
	default:
		a, _ := v.first()
		b, _ := o.first()
		if a == b { // it is set in only one
			b = partial.Count
		}
		joined.anyLength = false
		joined.values = []string{partial.Join(a, b)}
	}
	return joined
}

func sameLength(a, b variable) bool {
	return !a.anyLength && !b.anyLength && len(a.values) == len(b.values)
}
