package approvals

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestAnApprovalIsClaimedOnce(t *testing.T) {
	place := fixture.Place(t)
	token, err := LeaveWithToken(place, Approval{Call: "digest"})
	fixture.Must(t, err)
	if _, err := ClaimByToken(place, token+"x"); !errors.Is(err, ErrNoApproval) {
		t.Errorf("another token: %v", err)
	}
	var claims atomic.Int32
	var claimants sync.WaitGroup
	for range 8 {
		claimants.Go(func() {
			if approval, err := ClaimByToken(place, token); err == nil && approval.Call == "digest" {
				claims.Add(1)
			}
		})
	}
	claimants.Wait()
	if claims.Load() != 1 {
		t.Errorf("claimed %d times", claims.Load())
	}
}

func TestAStoppedCallIsNoApproval(t *testing.T) {
	place := fixture.Place(t)
	fixture.Must(t, Leave(place, Stopped, "id", Approval{}))
	for _, stage := range []Stage{byToken, AllowedOnce, Asked} {
		if _, err := Claim(place, stage, "id"); err == nil {
			t.Errorf("claimed at stage %q", stage)
		}
	}
	_, err := Claim(place, Stopped, "id")
	fixture.Must(t, err)
}

func TestAnApprovalExpires(t *testing.T) {
	place := fixture.Place(t)
	fixture.Must(t, Leave(place, byToken, "new", Approval{}))
	left, err := ClaimByToken(place, "new")
	fixture.Must(t, err)
	if life := time.Until(left.Expires); life > 72*time.Hour || life < 71*time.Hour {
		t.Errorf("it lives for %v", life)
	}
	for name, stored := range map[string]Approval{
		"expired":            {Version: version, Expires: time.Now().Add(-time.Second)},
		"of a later version": {Version: version + 1, Expires: left.Expires},
	} {
		fixture.Must(t, files.WriteRecord(approvalFile(place, byToken, name), stored))
		if _, err := ClaimByToken(place, name); !errors.Is(err, ErrNoApproval) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAStoredCommandMustMatchItsDigest(t *testing.T) {
	place := fixture.Place(t)
	digest, err := LeaveCommand(place, "echo a")
	fixture.Must(t, err)
	if command, err := ClaimCommand(place, digest); command != "echo a" || err != nil {
		t.Errorf("%q, %v", command, err)
	}
	fixture.Write(t, commandFile(place, digest), "rm -r .")
	if command, err := ClaimCommand(place, digest); err == nil {
		t.Errorf("claimed %q", command)
	}
}
