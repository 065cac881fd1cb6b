package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// A FileState is what lay at one path at one time.
type FileState struct {
	Kind     Kind   `json:"type"`
	Mode     Mode   `json:"mode"`
	UID      uint32 `json:"uid"`
	GID      uint32 `json:"gid"`
	Size     int64  `json:"size,omitempty"`
	Modified int64  `json:"mtime_ns,omitempty"`
	Hash     Hash   `json:"sha256,omitzero"`
	Target   Name   `json:"target,omitempty"`
	Device   uint64 `json:"device,omitempty"`
	// ACL counts as part of the mode. Xattrs come back with a file, but a change to them alone is none.
	ACL    Xattrs `json:"acl,omitempty"`
	Xattrs Xattrs `json:"xattrs,omitempty"`
	// Unsaved says that the content could not be read or stored, so that
	// nothing may remove or overwrite it.
	Unsaved bool `json:"unsaved,omitempty"`

	// blobIn is set for a file that is left to git, as no file in a record is. It is
	// the directory of objects, in the same tree, that has the blob whose id is in Hash.
	blobIn Name
	inode  uint64
	// ctime is 0 where it cannot vouch for the content.
	ctime int64
}

// A Kind is a type of file.
type Kind string

// The kinds.
const (
	File        Kind = "file"
	Dir         Kind = "directory"
	Link        Kind = "link"
	Pipe        Kind = "pipe"
	Socket      Kind = "socket"
	CharDevice  Kind = "character device"
	BlockDevice Kind = "block device"
)

var kinds = [...]struct {
	kind Kind
	bits uint32
}{
	{File, unix.S_IFREG}, {Dir, unix.S_IFDIR}, {Link, unix.S_IFLNK}, {Pipe, unix.S_IFIFO},
	{Socket, unix.S_IFSOCK}, {CharDevice, unix.S_IFCHR}, {BlockDevice, unix.S_IFBLK},
}

func kindOf(statMode uint32) Kind {
	for _, k := range kinds {
		if k.bits == statMode&unix.S_IFMT {
			return k.kind
		}
	}
	return ""
}

// statMode returns the type and mode as stat(2) has them.
func (e *FileState) statMode() uint32 {
	for _, k := range kinds {
		if k.kind == e.Kind {
			return k.bits | uint32(e.Mode)
		}
	}
	return uint32(e.Mode)
}

// entryOf fills in all but a file's hash and a link's target.
func entryOf(stat *unix.Stat_t) FileState {
	mode := uint32(stat.Mode) //nolint:unconvert // 16 bits on macOS
	e := FileState{Kind: kindOf(mode), Mode: Mode(mode & 0o7777), UID: stat.Uid, GID: stat.Gid}
	switch e.Kind {
	case File:
		e.Size, e.Modified, e.inode, e.ctime = stat.Size, stat.Mtim.Nano(), stat.Ino, stat.Ctim.Nano()
	case CharDevice, BlockDevice:
		e.Device = uint64(stat.Rdev) //nolint:unconvert // 32 bits on macOS
	}
	return e
}

func (e *FileState) is(kind Kind) bool { return e != nil && e.Kind == kind }

// sameContent compares all but the mode, the owner and times. Nil is an absent entry.
func sameContent(a, b *FileState) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && sameBytes(a, b) && a.Target == b.Target && a.Device == b.Device && !a.Unsaved && !b.Unsaved
}

// same reports whether going from a to b is no change. Times alone are none.
func same(a, b *FileState) bool {
	if a == nil || b == nil {
		return a == b
	}
	sameOwner := a.UID == b.UID && a.GID == b.GID
	sameRights := a.Kind == Link || a.Mode == b.Mode && a.ACL == b.ACL
	return sameContent(a, b) && sameOwner && sameRights
}

// A Mode is the permission bits, with setuid, setgid and sticky. Its text is octal.
type Mode uint16

func (m Mode) String() string { return fmt.Sprintf("%04o", uint16(m)) }

// MarshalText implements [encoding.TextMarshaler].
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *Mode) UnmarshalText(text []byte) error {
	bits, err := strconv.ParseUint(string(text), 8, 12)
	*m = Mode(bits)
	return err
}

func (m Mode) fileMode() fs.FileMode {
	mode := fs.FileMode(m & 0o777)
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if m&(0o1000<<i) != 0 {
			mode |= special
		}
	}
	return mode
}

// A Hash is the SHA-256 of a file's content, and its name in the store.
// For a file with long runs of zeros, see maxHashedZeros, and for one that is not copied, cloneMark.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return fmt.Errorf("%q is not a SHA-256", text)
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// A Name is a path, which may hold any bytes. JSON cannot, so the text of one
// that is not UTF-8, or that begins with a quote, is a quoted Go string.
type Name string

// MarshalText implements [encoding.TextMarshaler].
func (n Name) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(n)) && !strings.HasPrefix(string(n), `"`) {
		return []byte(n), nil
	}
	return strconv.AppendQuote(nil, string(n)), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (n *Name) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.HasPrefix(name, `"`) {
		name, err = strconv.Unquote(name)
	}
	*n = Name(name)
	return err
}

// String returns the name as it is safe to show on one line of a terminal.
func (n Name) String() string {
	if quoted := strconv.Quote(string(n)); quoted[1:len(quoted)-1] != string(n) {
		return quoted
	}
	return string(n)
}

// join and split work on paths relative to a root, which is itself ".".
func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

func split(path string) (dir, name string) {
	if slash := strings.LastIndexByte(path, '/'); slash >= 0 {
		return path[:slash], path[slash+1:]
	}
	return ".", path
}

func parentOf(path string) string {
	dir, _ := split(path)
	return dir
}
