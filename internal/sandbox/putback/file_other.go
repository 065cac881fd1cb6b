//go:build !linux

package putback

import "time"

// birthOf is unknown where there is no sandbox.
func birthOf(string) time.Time { return time.Time{} }

func startWriteBack(string) {}
