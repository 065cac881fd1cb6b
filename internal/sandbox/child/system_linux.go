package child

import "syscall"

const closeOnExec = syscall.MSG_CMSG_CLOEXEC

// executable stays this very binary, even if its file is replaced.
func executable() (string, error) { return "/proc/self/exe", nil }
