package kernel

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// newMountNamespace gives the thread mounts of its own. It uses both the old
// and the new mount calls, so that a system that forbids either is found out here.
func newMountNamespace() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	return os.NewSyscallError("mount_setattr", unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Propagation: unix.MS_PRIVATE}))
}

// mount arranges the namespace. Every mount goes on something that exists, so
// nothing is left behind.
func (p *Plan) mount() error {
	if p.OwnRoot {
		if err := p.replaceRoot(); err != nil {
			return err
		}
	}
	// These copies are taken first, while they are writable and hold no pins.
	writable := make(map[string]int, len(p.WritableMounts))
	err := each("copy", p.WritableMounts, func(path string, at int) (err error) {
		writable[path], err = copyTree(at, 0)
		return err
	})
	if err != nil {
		return err
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return os.NewSyscallError("mount_setattr", err)
	}
	// A name that is mounted on anywhere in the namespace cannot be moved. The
	// pins end up beneath the copies, where a rename does not have to cross them.
	if err := each("pin", p.Pinned, func(_ string, at int) error { return bind(at, at, 0) }); err != nil {
		return err
	}
	layers := slices.Concat(p.WritableMounts, p.ReadOnlyMounts)
	slices.Sort(layers) // parents first
	err = each("mount", layers, func(path string, at int) error {
		if tree, ok := writable[path]; ok {
			return attach(tree, at)
		}
		return bind(at, at, unix.MOUNT_ATTR_RDONLY)
	})
	if err != nil {
		return err
	}
	if within(Terminals, p.Writable) {
		if err := mountTerminals(); err != nil {
			return err
		}
	}
	return each("hide", p.Hidden, hide)
}

// each acts on those of the paths that exist.
func each(verb string, paths []string, act func(path string, at int) error) error {
	for _, path := range paths {
		at, err := locate(path)
		if unreachable(err) {
			continue
		}
		if err == nil {
			err = act(path, at)
			release(at)
		}
		if err != nil {
			return &os.PathError{Op: verb, Path: path, Err: err}
		}
	}
	return nil
}

// hide covers a directory with an empty one, which find and tar can list, and anything else with a device
// that no one may open. An unreadable file would not stop root.
func hide(_ string, at int) error {
	if typeOf(at) == unix.S_IFDIR {
		return mountNew(at, "tmpfs", "mode", "555", unix.MOUNT_ATTR_RDONLY)
	}
	null, err := locate("/dev/null")
	if err != nil {
		return err
	}
	defer release(null)
	return bind(null, at, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV)
}

func mountNew(at int, kind, option, value string, attributes int) error {
	tree, err := newFileSystem(kind, option, value, attributes)
	if err != nil {
		return err
	}
	return attach(tree, at)
}

// newFileSystem returns a mount that is not yet attached.
func newFileSystem(kind, option, value string, attributes int) (tree int, err error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer release(config)
	if err := unix.FsconfigSetString(config, option, value); err != nil {
		return 0, err
	}
	if err := unix.FsconfigCreate(config); err != nil {
		return 0, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, attributes)
}

func bind(from, at int, attributes uint64) error {
	tree, err := copyTree(from, attributes)
	if err != nil {
		return err
	}
	return attach(tree, at)
}

// copyTree returns a mount of from, and of all beneath it, that is not yet attached.
func copyTree(from int, attributes uint64) (tree int, err error) {
	tree, err = unix.OpenTree(from, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if err == nil && attributes != 0 {
		err = unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
	}
	return tree, err
}

func attach(tree, at int) error {
	defer release(tree)
	return unix.MoveMount(tree, "", at, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}
