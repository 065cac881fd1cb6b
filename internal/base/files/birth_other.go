//go:build !linux

package files

import "time"

// Birth is known only on Linux.
func Birth(string) time.Time { return time.Time{} }
