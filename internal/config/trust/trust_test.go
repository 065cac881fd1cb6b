package trust

import (
	"os"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestTrustIsInOneContentOfOneFile(t *testing.T) {
	place := fixture.Place(t)
	file := place.Dir + "/shellguard.toml"
	accepts := func(file, content string) bool {
		trust, err := In(place, file)
		fixture.Must(t, err)
		return trust.Accepts([]byte(content))
	}
	fixture.Must(t, Accept(place, file, []byte("first")))
	fixture.Must(t, Accept(place, file, []byte("second")))
	if !accepts(file, "first") || !accepts(file, "second") {
		t.Error("an accepted content is not trusted")
	}
	if accepts(file, "third") || accepts(place.Dir+"/other/shellguard.toml", "first") {
		t.Error("trust has spread")
	}
	fixture.Must(t, Revoke(place, file))
	if accepts(file, "second") {
		t.Error("trust has outlived its revocation")
	}
	fixture.Must(t, os.Mkdir(recordFile(place, file), 0o700))
	if _, err := In(place, file); err == nil {
		t.Error("an unreadable record passed for none")
	}
}
