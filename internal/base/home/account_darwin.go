package home

import "os/user"

func ofAccount() string {
	account, err := user.Current()
	if err != nil {
		return ""
	}
	return account.HomeDir
}
