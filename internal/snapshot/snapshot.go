package snapshot

import (
	"cmp"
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
	FileState
	children []*node // sorted by name
	// skipped are the sorted names in a directory that were left out.
	skipped []string
	// unreached says that time ran out first, so all here is from an earlier scan.
	unreached bool
	// slow says that the file could not be saved within a deadline.
	slow bool
	// isClaimed is set during a scan, while git is asked about the file.
	isClaimed bool
}

func (n *node) equals(other *node) bool {
	if other == nil || n.FileState != other.FileState {
		return false
	}
	sameMembers := slices.Equal(n.children, other.children) && slices.Equal(n.skipped, other.skipped)
	return sameMembers && n.unreached == other.unreached && n.slow == other.slow
}

// names returns all the names that a directory had, sorted.
func (n *node) names() []string {
	names := make([]string, 0, len(n.children)+len(n.skipped))
	for _, child := range n.children {
		names = append(names, child.name)
	}
	if len(n.skipped) > 0 {
		names = append(names, n.skipped...)
		slices.Sort(names)
	}
	return names
}

func (n *node) skips(name string) bool { return n != nil && slices.Contains(n.skipped, name) }

func (n *node) entry() *FileState {
	if n == nil {
		return nil
	}
	return &n.FileState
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

// A snapshot is a tree as the store keeps it.
type snapshot struct {
	version int
	tree    *node
}

// Version 1 had no flags, ACLs, attributes or directory times, and trusted the ctime of a mapped file.
// Version 2 left no file to git.
const (
	snapshotVersion = 3
	snapshotHeader  = "shellguard snapshot 3\n"
	secondHeader    = "shellguard snapshot 2\n"
	firstHeader     = "shellguard snapshot 1\n"
)

// The flags of a stored node.
const (
	flagUnsaved = 1 << iota
	flagUnreached
	flagSlow
	flagXattrs
	flagInGit
)

var errDamagedSnapshot = errors.New("the snapshot is damaged")

func (n *node) flags() (flags uint64) {
	for i, set := range [...]bool{n.Unsaved, n.unreached, n.slow, n.ACL != "" || n.Xattrs != "", n.blobIn != ""} {
		if set {
			flags |= 1 << i
		}
	}
	return flags
}

func encodeSnapshot(tree *node) []byte {
	size := 0
	tree.walk(func(n *node) { size += len(n.name) + 80 })
	out := append(make([]byte, 0, size), snapshotHeader...)
	var blobIn Name
	tree.walk(func(n *node) {
		out = appendNode(out, n, blobIn)
		blobIn = cmp.Or(n.blobIn, blobIn)
	})
	return binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(out))
}

// appendNode writes where a blob is only if that is not where the last one was.
func appendNode(out []byte, n *node, lastBlobIn Name) []byte {
	flags := n.flags()
	out = appendNumbers(appendText(out, n.name), uint64(n.statMode()), uint64(n.UID), uint64(n.GID), flags)
	if flags&flagXattrs != 0 {
		out = appendText(appendText(out, string(n.ACL)), string(n.Xattrs))
	}
	switch n.blobIn {
	case "":
	case lastBlobIn:
		out = appendText(out, "")
	default:
		out = appendText(out, string(n.blobIn))
	}
	switch n.Kind {
	case File:
		out = appendNumbers(out, uint64(n.Size), uint64(n.Modified), n.inode, uint64(n.ctime))
		return append(out, n.Hash[:]...)
	case Dir:
		out = appendNumbers(out, n.inode, uint64(n.ctime), uint64(len(n.skipped)))
		for _, name := range n.skipped {
			out = appendText(out, name)
		}
		return appendNumbers(out, uint64(len(n.children)))
	case Link:
		return appendText(out, string(n.Target))
	}
	return appendNumbers(out, n.Device)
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
	if end < len(snapshotHeader) || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return snapshot{}, errDamagedSnapshot
	}
	d := decoder{rest: data[len(snapshotHeader):end]}
	s := snapshot{version: snapshotVersion, tree: new(node)}
	switch string(data[:len(snapshotHeader)]) {
	case snapshotHeader:
	case secondHeader:
		s.version = 2
	case firstHeader:
		s.version = 1
		d.text() // a token that is no longer used
	default:
		return snapshot{}, errors.New("the snapshot is from a later version of shellguard")
	}
	d.node(s.tree, s.version)
	if d.failed || len(d.rest) > 0 {
		return snapshot{}, errDamagedSnapshot
	}
	return s, nil
}

type decoder struct {
	rest   []byte
	failed bool
	blobIn Name // of the last file that was left to git
}

func (d *decoder) node(n *node, version int) {
	n.name = d.text()
	mode := uint32(d.number())
	n.Kind, n.Mode, n.UID, n.GID = kindOf(mode), Mode(mode&0o7777), uint32(d.number()), uint32(d.number())
	if version > 1 {
		d.extras(n)
	}
	switch n.Kind {
	case File:
		n.Size, n.Modified, n.inode, n.ctime = int64(d.number()), int64(d.number()), d.number(), int64(d.number())
		copy(n.Hash[:], d.bytes(len(n.Hash)))
	case Dir:
		children := make([]node, d.count())
		n.children = make([]*node, len(children))
		for i := 0; i < len(children) && !d.failed; i++ {
			n.children[i] = &children[i]
			d.node(&children[i], version)
		}
	case Link:
		n.Target = Name(d.text())
	default:
		n.Device = d.number()
	}
}

// extras reads what versions 2 and 3 added to a node.
func (d *decoder) extras(n *node) {
	flags := d.number()
	n.Unsaved, n.unreached, n.slow = flags&flagUnsaved != 0, flags&flagUnreached != 0, flags&flagSlow != 0
	if flags&flagXattrs != 0 {
		n.ACL, n.Xattrs = Xattrs(d.text()), Xattrs(d.text())
	}
	if flags&flagInGit != 0 {
		d.blobIn = cmp.Or(Name(d.text()), d.blobIn)
		n.blobIn = d.blobIn
	}
	if n.Kind != Dir {
		return
	}
	n.inode, n.ctime = d.number(), int64(d.number())
	for range d.count() {
		n.skipped = append(n.skipped, d.text())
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
