package home

import (
	"os"
	"strconv"
	"strings"
)

// ofAccount reads /etc/passwd itself: os/user would link the C library, which slows every start.
func ofAccount() string {
	const idField, homeField = 2, 5
	accounts, _ := os.ReadFile("/etc/passwd") // unread, it has no account
	for line := range strings.Lines(string(accounts)) {
		fields := strings.Split(line, ":")
		if len(fields) > homeField && fields[idField] == strconv.Itoa(os.Getuid()) {
			return fields[homeField]
		}
	}
	return ""
}
