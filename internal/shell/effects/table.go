package effects

import (
	"iter"
	"slices"
)

// A table is a persistent map from names to variables: a copy is a fork, and
// two tables are compared by skipping the parts that they share.
// It is a hash trie of two levels.
type table struct{ root *[fanout]*[fanout]*bucket }

const fanout = 16

type bucket []binding

type binding struct {
	name string
	variable
}

// slot returns where name goes on each level, from its FNV-1a hash.
func slot(name string) (high, low uint32) {
	const offsetBasis, prime = 2166136261, 16777619
	hash := uint32(offsetBasis)
	for i := range len(name) {
		hash = (hash ^ uint32(name[i])) * prime
	}
	return hash / fanout % fanout, hash % fanout
}

func (t table) bucket(high, low uint32) *bucket {
	if t.root == nil || t.root[high] == nil {
		return nil
	}
	return t.root[high][low]
}

func (b *bucket) bindings() []binding {
	if b == nil {
		return nil
	}
	return *b
}

func (b *bucket) index(name string) int {
	return slices.IndexFunc(b.bindings(), func(e binding) bool { return e.name == name })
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

func (t *table) put(name string, v variable) {
	if old, ok := t.get(name); !ok || !old.equal(v) {
		t.update(name, &v)
	}
}

func (t *table) remove(name string) {
	if _, ok := t.get(name); ok {
		t.update(name, nil)
	}
}

// update copies the path to name's bucket, and binds name there to v, or to nothing if v is nil.
func (t *table) update(name string, v *variable) {
	high, low := slot(name)
	var changed bucket
	if old := t.bucket(high, low); old != nil {
		changed = slices.DeleteFunc(slices.Clone(*old), func(e binding) bool { return e.name == name })
	}
	if v != nil {
		changed = append(changed, binding{name, *v})
	}
	var root [fanout]*[fanout]*bucket
	var node [fanout]*bucket
	if t.root != nil {
		root = *t.root
	}
	if root[high] != nil {
		node = *root[high]
	}
	node[low] = &changed
	root[high] = &node
	t.root = &root
}

// keys yields every name that is bound.
func (t table) keys() iter.Seq[string] { return t.differences(table{}) }

// differences yields the names that the two tables bind differently.
func (t table) differences(o table) iter.Seq[string] {
	return func(yield func(string) bool) {
		if t.root == o.root {
			return
		}
		for high := range uint32(fanout) {
			if t.root != nil && o.root != nil && t.root[high] == o.root[high] {
				continue
			}
			for low := range uint32(fanout) {
				a, b := t.bucket(high, low), o.bucket(high, low)
				if a != b && !a.differences(b, yield) {
					return
				}
			}
		}
	}
}

// differences yields the names that the two buckets bind differently, and reports whether to go on.
func (b *bucket) differences(o *bucket, yield func(string) bool) bool {
	for _, e := range b.bindings() {
		i := o.index(e.name)
		differs := i < 0 || !e.equal((*o)[i].variable)
		if differs && !yield(e.name) {
			return false
		}
	}
	for _, e := range o.bindings() {
		if b.index(e.name) < 0 && !yield(e.name) {
			return false
		}
	}
	return true
}
