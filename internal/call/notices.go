package call

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
)

// FirstTime reports whether this is the first call with these words today, so
// that a notice need not be repeated. In doubt it reports true.
func FirstTime(place dirs.Place, words string) bool {
	dir := place.StateDir() + "/notices"
	files.Sweep(dir, 24*time.Hour)
	if os.MkdirAll(dir, 0o700) != nil {
		return true
	}
	marker, err := os.OpenFile(dir+"/"+files.Digest([]byte(words)), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		_ = marker.Close() // it stays empty
	}
	return !errors.Is(err, fs.ErrExist)
}
