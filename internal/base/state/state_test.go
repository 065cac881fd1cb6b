package state

import (
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func newPlace(t *testing.T) Place {
	dir := fixture.Dir(t)
	place, err := NewPlace(dir, []string{"HOME=" + dir})
	fixture.Must(t, err)
	return place
}

func TestAnApprovalIsClaimedOnce(t *testing.T) {
	place := newPlace(t)
	token, err := place.LeaveApproval(Approval{Call: "digest"})
	fixture.Must(t, err)
	if _, err := place.ClaimApproval(token + "x"); !errors.Is(err, ErrNoApproval) {
		t.Errorf("another token: %v", err)
	}
	var claims atomic.Int32
	var claimants sync.WaitGroup
	for range 8 {
		claimants.Go(func() {
			if approval, err := place.ClaimApproval(token); err == nil && approval.Call == "digest" {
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
	place := newPlace(t)
	fixture.Must(t, place.Leave(Stopped, "id", Approval{}))
	for _, stage := range []Stage{byToken, AllowedOnce, Asked} {
		if _, err := place.Claim(stage, "id"); err == nil {
			t.Errorf("claimed at stage %q", stage)
		}
	}
	_, err := place.Claim(Stopped, "id")
	fixture.Must(t, err)
}

func TestAnApprovalExpires(t *testing.T) {
	place := newPlace(t)
	fixture.Must(t, place.Leave(byToken, "new", Approval{}))
	left, err := place.ClaimApproval("new")
	fixture.Must(t, err)
	if life := time.Until(left.Expires); life > 72*time.Hour || life < 71*time.Hour {
		t.Errorf("it lives for %v", life)
	}
	for name, stored := range map[string]Approval{
		"expired":            {Version: approvalVersion, Expires: time.Now().Add(-time.Second)},
		"of a later version": {Version: approvalVersion + 1, Expires: left.Expires},
	} {
		fixture.Must(t, writeRecord(place.approvalFile(byToken, name), stored))
		if _, err := place.ClaimApproval(name); !errors.Is(err, ErrNoApproval) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAStoredCommandMustMatchItsDigest(t *testing.T) {
	place := newPlace(t)
	digest, err := place.LeaveCommand("echo a")
	fixture.Must(t, err)
	if command, err := place.ClaimCommand(digest); command != "echo a" || err != nil {
		t.Errorf("%q, %v", command, err)
	}
	fixture.Write(t, place.commandFile(digest), "rm -r .")
	if command, err := place.ClaimCommand(digest); err == nil {
		t.Errorf("claimed %q", command)
	}
}

func TestAGrantHoldsInItsProjectUntilItExpires(t *testing.T) {
	place := newPlace(t)
	later := time.Now().Add(time.Hour)
	revoked := Grant{Text: "revoked", Expires: later}
	for _, g := range []Grant{
		{Text: "in a", Project: "/a", Expires: later},
		{Text: "in b", Project: "/b", Expires: later},
		{Text: "everywhere", Expires: later},
		{Text: "expired", Project: "/a", Expires: time.Now().Add(-time.Second)},
		revoked,
	} {
		fixture.Must(t, place.AddGrant(g))
	}
	fixture.Must(t, place.RemoveGrant(revoked))
	fixture.Write(t, place.grantsDir()+"/damaged.json", "{")
	fixture.Must(t, writeRecord(place.grantsDir()+"/later.json", Grant{Version: grantVersion + 1, Text: "of a later version", Expires: later}))

	for project, want := range map[string][]string{"/a": {"everywhere", "in a"}, "/b": {"everywhere", "in b"}, "/a/nested": {"everywhere"}} {
		var got []string
		for _, g := range place.Grants(project) {
			got = append(got, g.Text)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("in %s: got %q, want %q", project, got, want)
		}
	}
}

func TestTrustIsInOneContentOfOneFile(t *testing.T) {
	place := newPlace(t)
	file := place.Dir + "/shellguard.toml"
	accepts := func(file, content string) bool {
		trust, err := place.TrustIn(file)
		fixture.Must(t, err)
		return trust.Accepts([]byte(content))
	}
	fixture.Must(t, place.Accept(file, []byte("first")))
	fixture.Must(t, place.Accept(file, []byte("second")))
	if !accepts(file, "first") || !accepts(file, "second") {
		t.Error("an accepted content is not trusted")
	}
	if accepts(file, "third") || accepts(place.Dir+"/other/shellguard.toml", "first") {
		t.Error("trust has spread")
	}
	fixture.Must(t, place.Revoke(file))
	if accepts(file, "second") {
		t.Error("trust has outlived its revocation")
	}
	fixture.Must(t, os.Mkdir(place.trustFile(file), 0o700))
	if _, err := place.TrustIn(file); err == nil {
		t.Error("an unreadable record passed for none")
	}
}
