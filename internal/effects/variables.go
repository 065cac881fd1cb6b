package effects

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// A variable is a scalar, an array, or a function. It is never changed in place.
type variable struct {
	values []string // none if unset
	keys   []string // of an associative array
	vague  bool     // holds any number of elements, each like one of values
	attrs  attributes
	fn     *function
}

type attributes uint8

const (
	exported attributes = 1 << iota
	array
	associative
	integer
	readonly
	mangled // what is assigned is not what is stored
)

func scalar(text string) variable { return variable{values: []string{text}} }

var anything = variable{values: []string{partial.Any}, vague: true}

// first returns $name.
func (v variable) first() (text string, set bool) { return v.element("0") }

func (v variable) element(key string) (text string, set bool) {
	index, err := strconv.Atoi(key)
	switch {
	case len(v.values) == 0:
		return "", false
	case v.vague || !partial.Known(key) || slices.ContainsFunc(v.keys, func(k string) bool { return !partial.Known(k) }):
		return partial.Any, true
	case v.attrs&associative != 0:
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

func (v variable) with(key, text string) variable {
	index, err := strconv.Atoi(key)
	if v.attrs&associative != 0 {
		if index, err = slices.Index(v.keys, key), nil; index < 0 {
			index, v.keys = len(v.keys), append(slices.Clip(v.keys), key)
		}
	}
	switch {
	case v.vague && v.attrs&(array|associative) == 0 && key == "0":
		return variable{values: []string{text}, attrs: v.attrs}
	case v.vague || err != nil || index < 0 || index > len(v.values):
		return variable{values: union(v.values, []string{text}), vague: true, attrs: v.attrs | array}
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
	return v.vague == o.vague && v.attrs == o.attrs && v.fn == o.fn && slices.Equal(v.values, o.values) && slices.Equal(v.keys, o.keys)
}

func (v variable) join(o variable) variable {
	joined := anything
	joined.attrs = v.attrs | o.attrs
	switch {
	case v.equal(o):
		return v
	case len(v.values) == 0 && v.attrs == 0 && v.fn == nil && o.attrs == array:
		return variable{values: union(o.values, nil), vague: true, attrs: array}
	case len(o.values) == 0 && o.attrs == 0 && o.fn == nil && v.attrs == array:
		return o.join(v)
	case v.attrs != o.attrs:
		if (v.attrs^o.attrs)&(integer|readonly|associative) != 0 {
			joined.attrs = joined.attrs&^associative | mangled
		}
	case v.fn != nil || o.fn != nil:
	case v.attrs&array != 0 && !v.vague && !o.vague && len(v.values) == len(o.values) && partial.Numeric(strings.Join(v.values, "")):
		joined.values, joined.vague = make([]string, len(v.values)), false
		for i := range v.values {
			joined.values[i] = partial.Join(v.values[i], o.values[i])
		}
	case v.attrs&(array|associative) != 0:
		joined.values = union(v.values, o.values)
	default:
		a, _ := v.first()
		b, _ := o.first()
		if joined.values, joined.vague = []string{partial.Join(a, b)}, false; a == b {
			joined.values = []string{partial.Join(a, partial.Count)} // set in only one
		}
	}
	return joined
}

// A table is a persistent map from names to variables: a copy is a fork, and
// two tables are compared by skipping the parts that they share.
type table struct{ root *[16]*[16]*bucket }

type bucket []binding

type binding struct {
	name string
	variable
}

func slot(name string) (high, low uint32) {
	hash := uint32(2166136261)
	for i := range len(name) {
		hash = (hash ^ uint32(name[i])) * 16777619
	}
	return hash >> 4 & 15, hash & 15
}

func (t table) bucket(high, low uint32) *bucket {
	if t.root == nil || t.root[high] == nil {
		return nil
	}
	return t.root[high][low]
}

func (b *bucket) index(name string) int {
	if b == nil {
		return -1
	}
	return slices.IndexFunc(*b, func(e binding) bool { return e.name == name })
}

func (t table) get(name string) (variable, bool) {
	if t.root == nil {
		return variable{}, false
	}
	b := t.bucket(slot(name))
	if i := b.index(name); i >= 0 {
		return (*b)[i].variable, true
	}
	return variable{}, false
}

func (t *table) put(name string, v variable) { t.update(name, &v) }

func (t *table) remove(name string) { t.update(name, nil) }

func (t *table) update(name string, v *variable) {
	if old, ok := t.get(name); ok && v != nil && old.equal(*v) || !ok && v == nil {
		return
	}
	high, low := slot(name)
	var fresh bucket
	if old := t.bucket(high, low); old != nil {
		fresh = slices.DeleteFunc(slices.Clone(*old), func(e binding) bool { return e.name == name })
	}
	if v != nil {
		fresh = append(fresh, binding{name, *v})
	}
	var root [16]*[16]*bucket
	var branch [16]*bucket
	if t.root != nil {
		root = *t.root
	}
	if root[high] != nil {
		branch = *root[high]
	}
	branch[low], root[high] = &fresh, &branch
	t.root = &root
}

// differences yields the names that the two tables bind differently.
func (t table) differences(o table) iter.Seq[string] {
	return func(yield func(string) bool) {
		for high := uint32(0); high < 16 && t.root != o.root; high++ {
			if t.root != nil && o.root != nil && t.root[high] == o.root[high] {
				continue
			}
			for low := range uint32(16) {
				a, b := t.bucket(high, low), o.bucket(high, low)
				if a != b && (!a.differences(b, true, yield) || !b.differences(a, false, yield)) {
					return
				}
			}
		}
	}
}

func (b *bucket) differences(o *bucket, compare bool, yield func(string) bool) bool {
	for i := 0; b != nil && i < len(*b); i++ {
		e := (*b)[i]
		if j := o.index(e.name); (j < 0 || compare && !e.equal((*o)[j].variable)) && !yield(e.name) {
			return false
		}
	}
	return true
}

// Besides variables, a world's table holds these, under keys that no variable can have.
const (
	argumentsKey = "@"
	dirStackKey  = "@dirs"
	exitTrapKey  = "@exit"
	trapKey      = "@trap"
)

func functionKey(name string) string { return "()" + name }

// savedKey holds the value that a local of the function at this depth hides.
func savedKey(depth int, name string) string { return "@" + strconv.Itoa(depth) + name }

// A directory that was surely made is under its absolute path.
func isMadeKey(key string) bool { return strings.HasPrefix(key, "/") }

// dynamic returns the variables that the shell itself keeps changing.
func dynamic(name string) (variable, bool) {
	switch name {
	case "?", "$", "RANDOM", "SRANDOM", "SECONDS", "LINENO", "EPOCHSECONDS", "BASHPID",
		"OPTIND", "HISTCMD", "BASH_SUBSHELL", "SHLVL":
		return variable{values: []string{partial.Number}, attrs: integer}, true
	case "PPID", "UID", "EUID":
		return variable{values: []string{partial.Number}, attrs: integer | readonly}, true
	case "!":
		return scalar(partial.Count), true
	case "PIPESTATUS":
		return variable{values: []string{partial.Number}, vague: true, attrs: array | integer}, true
	case "EPOCHREALTIME":
		return variable{values: []string{partial.Number + "." + partial.Number}, attrs: mangled}, true
	case "-", "BASH", "BASHOPTS", "SHELLOPTS", "FUNCNAME", "DIRSTACK", "GROUPS", "OSTYPE", "HOSTTYPE", "MACHTYPE", "HOSTNAME":
		return variable{values: anything.values, vague: true, attrs: mangled}, true
	}
	if strings.HasPrefix(name, "BASH_") || strings.HasPrefix(name, "COMP_") {
		return variable{values: anything.values, vague: true, attrs: mangled}, true
	}
	return variable{}, false
}

// lookup returns what name holds in the world.
func (w *walker) lookup(in *world, name string) variable {
	if v, ok := dynamic(name); ok {
		return v
	}
	if v, ok := in.vars.get(name); ok {
		return v
	}
	switch {
	case name == "IFS":
		return scalar(defaultIFS)
	case name == "PWD":
		return variable{values: []string{in.pwd}, attrs: exported}
	case name == "_" || name == "0" || name == "PS4" || name == "OPTERR":
		return scalar(partial.Any)
	case strings.ContainsAny(name, "@(/"):
		return variable{}
	}
	if text, ok := w.in.LookupEnv(name); ok && !in.emptyEnv {
		return variable{values: []string{partial.FromOutside(text)}, attrs: exported}
	}
	// The shell gives the last three a value of its own.
	if (w.in.HiddenEnv && !in.emptyEnv || in.sourced) && name != "CDPATH" || name == "PATH" || name == "SHELL" || name == "TERM" {
		return variable{values: anything.values, attrs: exported}
	}
	return variable{}
}
