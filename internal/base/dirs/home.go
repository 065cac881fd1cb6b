package dirs

import (
	"errors"
	"os/user"
	"path/filepath"
)

// Home returns $HOME, or else the account's home directory, as a shell does for "~".
func Home(getenv func(name string) string) (string, error) {
	if dir := getenv("HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	account, err := user.Current()
	if err != nil || !filepath.IsAbs(account.HomeDir) {
		return "", errors.New("HOME is not set to an absolute path, and the account has no home directory; set HOME")
	}
	return account.HomeDir, nil
}
