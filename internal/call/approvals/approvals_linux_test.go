package approvals

import (
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// obeyFileModes drops the capabilities of the test's thread, which ends with the test. Root would write anywhere.
func obeyFileModes(t *testing.T) {
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	fixture.Must(t, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
}

func TestOnlyATokenCountsWhereItCannotBeUsedUp(t *testing.T) {
	obeyFileModes(t)
	for stage, counts := range map[Stage]bool{byToken: true, Stopped: false, AllowedOnce: false, Asked: false} {
		place := fixture.Place(t)
		fixture.Must(t, Leave(place, stage, "name", Approval{}))
		fixture.Must(t, os.Chmod(dir(place), 0o500))
		if _, err := Claim(place, stage, "name"); (err == nil) != counts {
			t.Errorf("stage %q: got the error %v, want a claim: %v", stage, err, counts)
		}
		fixture.Must(t, os.Chmod(dir(place), 0o700))
	}
}
