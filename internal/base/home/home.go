// Package home finds the user's home directory.
package home

import (
	"errors"
	"path/filepath"
)

// ErrUnknown says that there is no home directory to be found.
var ErrUnknown = errors.New("HOME is not set to an absolute path, and the account has no home directory; set HOME")

// Dir returns $HOME, or else the account's home directory, as a shell does for "~".
func Dir(getenv func(name string) string) (string, error) {
	dir := getenv("HOME")
	if !filepath.IsAbs(dir) {
		dir = ofAccount()
	}
	if !filepath.IsAbs(dir) {
		return "", ErrUnknown
	}
	return dir, nil
}
