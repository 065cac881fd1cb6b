package snapshot

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Xattrs are extended attributes, sorted by name: each name and each value after its length.
// Their text is base64.
type Xattrs string

// MarshalText implements [encoding.TextMarshaler].
func (x Xattrs) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(x)), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (x *Xattrs) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	*x = Xattrs(packed)
	return err
}

func (x Xattrs) with(name string, value []byte) Xattrs {
	return Xattrs(appendText(appendText([]byte(x), name), string(value)))
}

func (x Xattrs) all() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for d := (decoder{rest: []byte(x)}); len(d.rest) > 0; {
			name, value := d.text(), d.bytes(d.count())
			if d.failed || !yield(name, value) {
				return
			}
		}
	}
}

// Linux keeps ACLs in these attributes.
const (
	accessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
)

// withOwnerRights returns ACLs as they are after the owner's bits are set to those of mode.
func (x Xattrs) withOwnerRights(mode Mode) (changed Xattrs) {
	const ownerRightsAt = 6 // after the version, and the tag of the first entry
	for name, value := range x.all() {
		if name == accessACL && len(value) >= ownerRightsAt+2 {
			binary.LittleEndian.PutUint16(value[ownerRightsAt:], uint16(mode>>6&7))
		}
		changed = changed.with(name, value)
	}
	return changed
}

// maxXattrBytes is the most that Linux allows for a value, or for all the names.
const maxXattrBytes = 64 << 10

func readXattrs(fd int, entry *FileState) error {
	names, err := xattrNames(fd)
	for _, name := range names {
		isACL := name == accessACL || name == defaultACL
		if !isACL && !isUserXattr(name) {
			continue
		}
		value := make([]byte, maxXattrBytes)
		size, err := unix.Fgetxattr(fd, name, value)
		switch {
		case err != nil && isACL:
			return fmt.Errorf("cannot read its ACL: %w", err)
		case err != nil: // it has just gone, or is a large resource fork
		case isACL:
			entry.ACL = entry.ACL.with(name, value[:size])
		default:
			entry.Xattrs = entry.Xattrs.with(name, value[:size])
		}
	}
	return err
}

func xattrNames(fd int) ([]string, error) {
	size, err := unix.Flistxattr(fd, nil)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	if err != nil || size == 0 {
		return nil, err
	}
	list := make([]byte, 2*size) // it may grow meanwhile
	size, err = unix.Flistxattr(fd, list)
	if err != nil {
		return nil, err
	}
	names := strings.Split(strings.TrimSuffix(string(list[:size]), "\x00"), "\x00")
	slices.Sort(names)
	return names, nil
}

// writeXattrs gives a file or directory exactly the entry's ACLs, and its other
// attributes where that is possible. The mode must be set afterwards.
func writeXattrs(dir *os.Root, name string, entry *FileState) error {
	const flags = os.O_RDONLY | unix.O_NONBLOCK
	file, err := dir.OpenFile(name, flags, 0)
	if errors.Is(err, fs.ErrPermission) && dir.Chmod(name, 0o700) == nil {
		file, err = dir.OpenFile(name, flags, 0)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	fd := int(file.Fd())
	for name, value := range entry.Xattrs.all() {
		_ = unix.Fsetxattr(fd, name, value, 0) // they grant nothing, and the content matters more
	}
	var now FileState
	if err := readXattrs(fd, &now); err != nil || now.ACL == entry.ACL {
		return err
	}
	for name := range now.ACL.all() { // a new file inherits one from its directory
		err = errors.Join(err, unix.Fremovexattr(fd, name))
	}
	for name, value := range entry.ACL.all() {
		err = errors.Join(err, unix.Fsetxattr(fd, name, value, 0))
	}
	if err != nil {
		return fmt.Errorf("cannot set its ACL: %w", err)
	}
	return nil
}
