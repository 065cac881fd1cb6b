package kernel

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// surroundings are what a thread has found and made on its way into a plan.
type surroundings struct {
	mounted, ownNetwork bool
	// With guardedAttributes the supervisor judges chmod and its like, and with lentTerminals it opens pseudo-terminals.
	guardedAttributes, lentTerminals bool
}

// enter confines the calling thread. It returns the listener's descriptor, if there is one.
func (p *Plan) enter() (mounted bool, listener []int, err error) {
	if p.Namespaces {
		err := newMountNamespace()
		mounted = err == nil
		if mounted {
			err = p.mount()
		}
		// A system without namespaces is no error, but one mount that fails is.
		if err != nil && (mounted || p.NeedNamespaces) {
			return false, nil, err
		}
	}
	in := surroundings{mounted: mounted}
	in.ownNetwork = p.Offline && mounted && newNetworkNamespace() == nil
	in.guardedAttributes = !mounted && p.Inspected && p.Landlock.Has(Files)
	in.lentTerminals = in.guardedAttributes && slices.Contains(p.Writable, Terminals)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return false, nil, os.NewSyscallError("prctl", err)
	}
	if err := p.landlock(in); err != nil {
		return false, nil, err
	}
	listener, err = p.filterCalls(in)
	if err != nil {
		return false, nil, err
	}
	return mounted, listener, dropCapabilities()
}

// newNetworkNamespace leaves the thread a loopback interface of its own, so
// that a test can still talk to a server that it starts.
func newNetworkNamespace() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	loopback, err := unix.NewIfreq("lo")
	if err == nil {
		loopback.SetUint16(unix.IFF_UP)
		err = unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
	}
	return errors.Join(err, unix.Close(socket))
}

// rootKeeps are the capabilities that let root work on files, users and ports
// as usual. Among those that go are the ones to change mounts, to open a file
// by its handle, to make devices and to load modules.
const rootKeeps = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
	1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

// dropCapabilities is for good: under no_new_privs, exec gives none back.
func dropCapabilities() error {
	var keep [2]unix.CapUserData
	if os.Geteuid() == 0 {
		keep[0].Permitted = capabilities() & rootKeeps
		keep[0].Effective = keep[0].Permitted
	}
	return os.NewSyscallError("capset", unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &keep[0]))
}

// capabilities returns the thread's effective set, as far as the 32nd.
func capabilities() uint32 {
	var held [2]unix.CapUserData
	if unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0]) != nil {
		return 0
	}
	return held[0].Effective
}

// Privileged reports whether this process may mount without a user namespace.
func Privileged() bool { return capabilities()&(1<<unix.CAP_SYS_ADMIN) != 0 }

// locate opens a path without following any link, since one that has appeared
// after the plan was made could lead anywhere. A final link stands for itself.
func locate(path string) (fd int, err error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// unreachable reports whether locate failed because there is nothing there
// that the program could reach either.
func unreachable(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES)
}

// typeOf returns the S_IFMT bits of an open file, or 0.
func typeOf(fd int) uint32 {
	var stat unix.Stat_t
	_ = unix.Fstat(fd, &stat) // which leaves them 0
	return stat.Mode & unix.S_IFMT
}

// release closes a descriptor that nothing was written through.
func release(fd int) { _ = unix.Close(fd) }
