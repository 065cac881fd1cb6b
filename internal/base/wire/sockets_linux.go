package wire

import "syscall"

const closeOnExec = syscall.MSG_CMSG_CLOEXEC
