package kernel

import (
	"errors"
	"os"
	"slices"
	"unsafe"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The rules are made with go-landlock's lower layer. The upper one restricts
// every thread, and opens paths through their links.
const (
	readRights  = ll.AccessFSReadFile | ll.AccessFSReadDir | ll.AccessFSExecute
	writeRights = ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym |
		ll.AccessFSRefer | ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
	// fileRights are those that mean something for what is not a directory.
	fileRights = ll.AccessFSReadFile | ll.AccessFSExecute | ll.AccessFSWriteFile | ll.AccessFSTruncate |
		ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
)

// features has the ABI that brought each, and what a ruleset says in order to use it.
var features = []struct {
	feature Features
	abi     int
	attr    ll.RulesetAttr
}{
	{Files, 1, ll.RulesetAttr{HandledAccessFS: ll.AccessFSRefer - 1}}, // every right below that one
	{Rename, 2, ll.RulesetAttr{HandledAccessFS: ll.AccessFSRefer}},
	{Truncate, 3, ll.RulesetAttr{HandledAccessFS: ll.AccessFSTruncate}},
	{TCP, 4, ll.RulesetAttr{HandledAccessNet: ll.AccessNetConnectTCP}},
	{DeviceControl, 5, ll.RulesetAttr{HandledAccessFS: ll.AccessFSIoctlDev}},
	{Signals, 6, ll.RulesetAttr{Scoped: ll.ScopeSignal}},
	{AbstractSockets, 6, ll.RulesetAttr{Scoped: ll.ScopeAbstractUnixSocket}},
	{SocketPaths, 9, ll.RulesetAttr{HandledAccessFS: ll.AccessFSResolveUnix}},
}

// ProbeLandlock returns what the kernel's Landlock can do, or why there is none.
// It tries each feature that the ABI promises, since RHEL 9.7 refuses one.
func ProbeLandlock() (Landlock, error) {
	abi, err := ll.LandlockGetABIVersion()
	if errors.Is(err, unix.EOPNOTSUPP) {
		return Landlock{}, errors.New("Landlock is switched off (add it to the lsm= boot option)")
	}
	found := Landlock{ABI: abi}
	for _, f := range features {
		if err != nil || f.abi > abi {
			break
		}
		if fd, err := newRuleset(f.attr); err == nil {
			release(fd)
			found.Features |= f.feature
		}
	}
	if !found.Has(Files) {
		return Landlock{}, errors.New("the kernel has no Landlock (Linux 5.13 does), or a container hides it")
	}
	return found, nil
}

// newRuleset passes only as much of attr as is in use.
func newRuleset(attr ll.RulesetAttr) (int, error) {
	size := unsafe.Sizeof(attr.HandledAccessFS)
	switch {
	case attr.Scoped != 0:
		size *= 3
	case attr.HandledAccessNet != 0:
		size *= 2
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), size, 0)
	if errno != 0 {
		return 0, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return int(fd), nil
}

// A ruleset is a Landlock ruleset being filled.
type ruleset struct {
	fd      int
	handled uint64 // the rights that are denied unless granted
	hidden  []string
}

func (p *Plan) restrictions() (attr ll.RulesetAttr) {
	used := p.Landlock
	if !p.Offline {
		used.Features &^= SocketPaths
	}
	if !p.SupervisedNetwork { // with no port granted, only the supervisor can connect
		used.Features &^= TCP
	}
	for _, f := range features {
		if used.Has(f.feature) {
			attr.HandledAccessFS |= f.attr.HandledAccessFS
			attr.HandledAccessNet |= f.attr.HandledAccessNet
			attr.Scoped |= f.attr.Scoped
		}
	}
	return attr
}

func (p *Plan) landlock(in surroundings) error {
	if !p.Landlock.Has(Files) {
		return nil
	}
	attr := p.restrictions()
	fd, err := newRuleset(attr)
	if err != nil {
		return err
	}
	defer release(fd)
	rules, read := ruleset{fd: fd, handled: attr.HandledAccessFS}, uint64(readRights)
	if len(p.Executable) > 0 {
		read &^= ll.AccessFSExecute
	}
	writable := slices.DeleteFunc(slices.Clone(p.Writable), func(path string) bool { return path == Terminals && in.lentTerminals })
	err = errors.Join(rules.grant(writable, read|writeRights), rules.grant(p.Listable, ll.AccessFSReadDir), rules.grantStreams())
	if !in.mounted {
		// What the user cannot read anyway needs no rules to go round it.
		rules.hidden = slices.DeleteFunc(slices.Clone(p.Hidden), func(path string) bool {
			return unix.Access(path, unix.R_OK) != nil && unix.Access(path+"/.", unix.X_OK) != nil
		})
	}
	if err := errors.Join(err, rules.grant(p.Readable, read), rules.grant(p.Executable, ll.AccessFSExecute)); err != nil {
		return err
	}
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(fd, 0))
}

func (r *ruleset) grant(paths []string, rights uint64) error {
	for _, path := range paths {
		var err error
		switch {
		case slices.Contains(r.hidden, path):
		case rights&ll.AccessFSReadFile != 0 && slices.ContainsFunc(r.hidden, func(hidden string) bool { return beneath(hidden, path) }):
			err = r.grantAround(path, rights)
		default:
			err = r.grantPath(path, rights)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// grantAround grants a directory entry by entry, to leave out something hidden
// in it: Landlock has no rule that takes a right away.
func (r *ruleset) grantAround(dir string, rights uint64) error {
	entries, _ := os.ReadDir(dir) // what cannot be listed is not granted
	var dirs, files []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, dir+"/"+entry.Name())
		} else if entry.Type() != os.ModeSymlink {
			files = append(files, dir+"/"+entry.Name())
		}
	}
	return errors.Join(r.grantPath(dir, ll.AccessFSReadDir), r.grant(dirs, rights), r.grant(files, rights&fileRights))
}

func (r *ruleset) grantPath(path string, rights uint64) error {
	fd, err := locate(path)
	if unreachable(err) || errors.Is(err, unix.ELOOP) {
		return nil
	}
	if err == nil {
		defer release(fd)
		if err = r.add(fd, rights); errors.Is(err, unix.EINVAL) {
			err = r.add(fd, rights&fileRights)
		}
	}
	if err != nil {
		return &os.PathError{Op: "grant", Path: path, Err: err}
	}
	return nil
}

// grantStreams keeps /dev/stdout and its kin working when they are a terminal,
// or a file outside the roots.
func (r *ruleset) grantStreams() error {
	for fd := range 3 {
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			continue
		}
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		if err != nil || flags&unix.O_PATH != 0 {
			continue
		}
		rights := uint64(ll.AccessFSIoctlDev)
		if flags&unix.O_ACCMODE != unix.O_WRONLY {
			rights |= ll.AccessFSReadFile
		}
		if flags&unix.O_ACCMODE != unix.O_RDONLY {
			rights |= ll.AccessFSWriteFile | ll.AccessFSTruncate
		}
		// A pipe or a socket takes no rule, and needs none.
		if err := r.add(fd, rights); err != nil && !errors.Is(err, unix.EBADFD) {
			return os.NewSyscallError("landlock_add_rule", err)
		}
	}
	return nil
}

func (r *ruleset) add(fd int, rights uint64) error {
	if rights &= r.handled; rights == 0 {
		return nil
	}
	return ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{ParentFd: fd, AllowedAccess: rights}, 0)
}
