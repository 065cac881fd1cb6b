package kernel

import (
	"errors"
	"fmt"
	"os"
	"slices"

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
	deviceRights = ll.AccessFSMakeChar | ll.AccessFSMakeBlock // never granted
	// fileRights are those that mean something for what is not a directory.
	fileRights = ll.AccessFSReadFile | ll.AccessFSExecute | ll.AccessFSWriteFile | ll.AccessFSTruncate |
		ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
)

// Landlock returns the version of the kernel's ABI, or 0 and why there is none.
func Landlock() (abi int, err error) {
	switch abi, err = ll.LandlockGetABIVersion(); {
	case errors.Is(err, unix.EOPNOTSUPP):
		return 0, errors.New("the kernel has Landlock, but it is not among the lsm= boot options")
	case err != nil:
		return 0, fmt.Errorf("the kernel has no Landlock, or a container hides it (%w)", err)
	}
	return abi, nil
}

// A ruleset is a Landlock ruleset being filled.
type ruleset struct {
	fd      int
	handled uint64 // the rights that are denied unless granted
	hidden  []string
}

func (p *Plan) restrictions() ll.RulesetAttr {
	attr := ll.RulesetAttr{HandledAccessFS: readRights | writeRights | deviceRights}
	if p.ABI < ABITruncate {
		attr.HandledAccessFS &^= ll.AccessFSTruncate
	}
	if p.ABI < abiIoctl {
		attr.HandledAccessFS &^= ll.AccessFSIoctlDev
	}
	if p.ABI < ABISockets || !p.Offline {
		attr.HandledAccessFS &^= ll.AccessFSResolveUnix
	}
	if p.SupervisedNetwork { // with no port granted, only the supervisor can connect
		attr.HandledAccessNet = ll.AccessNetConnectTCP
	}
	if p.ABI >= ABIScopes {
		attr.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	return attr
}

func (p *Plan) landlock(mounted bool) error {
	if p.ABI == 0 {
		return nil
	}
	attr := p.restrictions()
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return os.NewSyscallError("landlock_create_ruleset", err)
	}
	defer release(fd)
	rules, read := ruleset{fd: fd, handled: attr.HandledAccessFS}, uint64(readRights)
	if len(p.Executable) > 0 {
		read &^= ll.AccessFSExecute
	}
	err = errors.Join(rules.grant(p.Writable, read|writeRights), rules.grant(p.Listable, ll.AccessFSReadDir), rules.grantStreams())
	if !mounted {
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
