package kernel

import (
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// UserNamespace returns how to start a [Helper] so that it may mount. Ids stand
// for themselves, so that files keep their owners.
func UserNamespace() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		// The last lets it reach what it must cover in a directory that its owner has closed.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_READ_SEARCH},
	}
	// Root in a container may not mount, but may map every id that it has.
	const mapsAny = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	if capabilities()&mapsAny == mapsAny {
		if users, groups := knownIDs("uid_map"), knownIDs("gid_map"); users != nil && groups != nil {
			setgroups, _ := os.ReadFile("/proc/self/setgroups") // unread, it stays forbidden
			attr.UidMappings, attr.GidMappings, attr.GidMappingsEnableSetgroups = users, groups, string(setgroups) == "allow\n"
		}
	}
	return attr
}

// knownIDs maps each id of the present user namespace to itself.
func knownIDs(file string) (ranges []syscall.SysProcIDMap) {
	text, _ := os.ReadFile("/proc/self/" + file) // unread, there are none
	for fields := strings.Fields(string(text)); len(fields) >= 3; fields = fields[3:] {
		first, _ := strconv.Atoi(fields[0])
		count, _ := strconv.Atoi(fields[2])
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
	}
	return ranges
}
