package workspace

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
)

// A node is an entry with all that lies beneath it. Nodes never change, and a
// scan shares those of the scan before it, so equal pointers mean no change.
type node struct {
	name string
	Entry
	children []*node // sorted by name
}

func (n *node) entry() *Entry {
	if n == nil {
		return nil
	}
	return &n.Entry
}

func (n *node) members() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) child(name string) *node {
	i, found := slices.BinarySearchFunc(n.members(), name, func(c *node, name string) int { return strings.Compare(c.name, name) })
	if !found {
		return nil
	}
	return n.children[i]
}

// find returns the node at a relative path, or nil.
func (n *node) find(path string) *node {
	if path != "." {
		for name := range strings.SplitSeq(path, "/") {
			n = n.child(name)
		}
	}
	return n
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

// A snapshot is a tree whose files are all in the store.
type snapshot struct {
	// generation is that of the objects when it was taken; see objects.generation.
	generation string
	tree       *node
}

const snapshotHeader = "shellguard snapshot 1\n"

var errDamagedSnapshot = errors.New("the snapshot is damaged")

func (s snapshot) encode() []byte {
	size := 0
	s.tree.walk(func(n *node) { size += len(n.name) + 80 })
	out := appendText(append(make([]byte, 0, size), snapshotHeader...), s.generation)
	s.tree.walk(func(n *node) {
		out = appendNumbers(appendText(out, n.name), uint64(n.statMode()), uint64(n.UID), uint64(n.GID))
		switch n.Kind {
		case File:
			out = append(appendNumbers(out, uint64(n.Size), uint64(n.Modified), n.inode, uint64(n.ctime)), n.Hash[:]...)
		case Dir:
			out = appendNumbers(out, uint64(len(n.children)))
		case Link:
			out = appendText(out, string(n.Target))
		default:
			out = appendNumbers(out, n.Device)
		}
	})
	return binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(out))
}

func appendNumbers(out []byte, numbers ...uint64) []byte {
	for _, number := range numbers {
		out = binary.AppendUvarint(out, number)
	}
	return out
}

func appendText(out []byte, text string) []byte {
	return append(appendNumbers(out, uint64(len(text))), text...)
}

func decodeSnapshot(data []byte) (snapshot, error) {
	end := len(data) - crc32.Size
	if end < len(snapshotHeader) || string(data[:len(snapshotHeader)]) != snapshotHeader ||
		crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return snapshot{}, errDamagedSnapshot
	}
	d := decoder{rest: data[len(snapshotHeader):end]}
	s := snapshot{generation: d.text(), tree: new(node)}
	if d.node(s.tree); d.failed || len(d.rest) > 0 {
		return snapshot{}, errDamagedSnapshot
	}
	return s, nil
}

type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) node(n *node) {
	n.name = d.text()
	mode := uint32(d.number())
	n.Kind, n.Mode, n.UID, n.GID = kindOf(mode), Mode(mode&0o7777), uint32(d.number()), uint32(d.number())
	switch n.Kind {
	case File:
		n.Size, n.Modified, n.inode, n.ctime = int64(d.number()), int64(d.number()), d.number(), int64(d.number())
		copy(n.Hash[:], d.bytes(len(n.Hash)))
	case Dir:
		children := make([]node, d.count())
		n.children = make([]*node, len(children))
		for i := 0; i < len(children) && !d.failed; i++ {
			n.children[i] = &children[i]
			d.node(&children[i])
		}
	case Link:
		n.Target = Name(d.text())
	default:
		n.Device = d.number()
	}
}

func (d *decoder) number() uint64 {
	number, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.failed = true
		return 0
	}
	d.rest = d.rest[size:]
	return number
}

// count reads a length, which cannot be more than the bytes that are left.
func (d *decoder) count() int {
	if count := d.number(); count <= uint64(len(d.rest)) {
		return int(count)
	}
	d.failed = true
	return 0
}

func (d *decoder) bytes(count int) (taken []byte) {
	if count > len(d.rest) {
		d.failed = true
		return nil
	}
	taken, d.rest = d.rest[:count], d.rest[count:]
	return taken
}

func (d *decoder) text() string { return string(d.bytes(d.count())) }
