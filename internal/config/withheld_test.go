package config_test

import (
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestALockHoldsAgainstTheUsersException(t *testing.T) {
	if !fixture.AsRoot(t) {
		return
	}
	const user = v2 + coding + "denied_paths = ['!.env']"
	newSite(t, files{user: user, admin: "locked = ['denied_paths']"}).expect("deny cat .env")
	newSite(t, files{user: user, admin: "locked = ['confine.writable']"}).expect("allow cat .env")
}

func TestASandboxsLimitOnProgramsTakesNoneOfTheUsers(t *testing.T) {
	const user = v2 + coding + "allowed_commands = ['deployer']"
	const project = v1 + "allowed_paths = ['.']\nallowed_commands = ['ls']\n[confine]\nonly_allowed_commands = "
	newSite(t, files{user: user, project: project + "true"}).expect("allow ls", "deny deployer")
	newSite(t, files{user: user, project: project + "false"}).expect("allow ls", "allow deployer")
}
