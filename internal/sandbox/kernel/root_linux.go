package kernel

import (
	"errors"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// replaceRoot gives the namespace a root that has only what is granted. Without Landlock, this is what holds reads.
func (p *Plan) replaceRoot() error {
	empty, err := newFileSystem("tmpfs", "mode", "755", 0)
	if err != nil {
		return err
	}
	defer release(empty)
	// Absolute paths still lead into the old root, and "." is now the new one.
	if err := errors.Join(unix.MoveMount(empty, "", unix.AT_FDCWD, "/", unix.MOVE_MOUNT_F_EMPTY_PATH), unix.Fchdir(empty)); err != nil {
		return os.NewSyscallError("move_mount", err)
	}
	root, err := os.OpenRoot(".")
	if err != nil {
		return err
	}
	defer root.Close()
	grants := slices.Concat(p.Readable, p.Writable)
	slices.Sort(grants)
	grants = slices.Compact(grants)
	names := slices.Concat(grants, p.Passages, []string{"/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr"})
	if err := each("imitate", names, func(name string, at int) error { return imitate(root, name, at) }); err != nil {
		return err
	}
	err = each("mount", grants, func(name string, from int) error {
		isCovered := slices.ContainsFunc(grants, func(other string) bool { return beneath(name, other) })
		if isCovered || typeOf(from) == unix.S_IFLNK {
			return nil
		}
		at, err := locate("." + name)
		if err != nil {
			return err
		}
		defer release(at)
		return bind(from, at, 0)
	})
	if err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return os.NewSyscallError("pivot_root", err)
	}
	return os.NewSyscallError("umount", errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/")))
}

// imitate makes the same link in the new root, or an empty directory or file to mount on.
func imitate(root *os.Root, name string, at int) error {
	err := root.MkdirAll("."+path.Dir(name), 0o755)
	if err != nil {
		return err
	}
	switch typeOf(at) {
	case unix.S_IFDIR:
		return root.MkdirAll("."+name, 0o755)
	case unix.S_IFLNK:
		target, err := os.Readlink(name)
		if err == nil {
			err = root.Symlink(target, "."+name)
		}
		if errors.Is(err, os.ErrExist) { // it was named twice
			return nil
		}
		return err
	}
	return root.WriteFile("."+name, nil, 0o600)
}
