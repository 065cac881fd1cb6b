//go:build !linux

package putback

func startWriteBack(string) {}
