package config

import (
	"slices"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestAGrantHoldsInItsProjectUntilItExpires(t *testing.T) {
	place := fixture.Place(t)
	later := time.Now().Add(time.Hour)
	revoked := Grant{Key: AllowedCommands, Text: "revoked", Expires: later}
	for _, g := range []Grant{
		{Key: AllowedCommands, Text: "in a", Project: "/a", Expires: later},
		{Key: AllowedCommands, Text: "in b", Project: "/b", Expires: later},
		{Key: AllowedCommands, Text: "everywhere", Expires: later},
		{Key: AllowedCommands, Text: "expired", Project: "/a", Expires: time.Now().Add(-time.Second)},
		{Key: DeniedPaths, Text: "of another list", Expires: later},
		revoked,
	} {
		fixture.Must(t, StoreGrant(place, g))
	}
	fixture.Must(t, RemoveGrant(place, revoked))
	fixture.Write(t, grantsDir(place)+"/damaged.json", "{")
	fixture.Must(t, files.WriteRecord(grantsDir(place)+"/later.json", storedGrant{grantVersion + 1, Grant{Key: AllowedCommands, Text: "of a later version", Expires: later}}))

	for project, want := range map[string][]string{"/a": {"everywhere", "in a"}, "/b": {"everywhere", "in b"}, "/a/nested": {"everywhere"}} {
		var got []string
		for _, g := range StoredGrants(place, project) {
			got = append(got, g.Text)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("in %s: got %q, want %q", project, got, want)
		}
	}
}
