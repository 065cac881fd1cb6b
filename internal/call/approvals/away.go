package approvals

import (
	"encoding/json"
	"os"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
)

// An Absence is a time in which the person answers no question, in any project.
type Absence struct {
	Since time.Time `json:"since,omitzero"`
	// Until is zero if only "away off" ends it.
	Until time.Time `json:"until,omitzero"`
}

type storedAbsence struct {
	Version int `json:"version"`
	Absence
}

func absenceFile(place dirs.Place) string { return place.StateDir() + "/away.json" }

// IsOver reports whether the person is back.
func (a Absence) IsOver() bool { return !a.Until.IsZero() && !time.Now().Before(a.Until) }

// LastAbsence returns the present absence or else the latest, if there has been one.
// A record that is not understood counts as an absence with no end.
func LastAbsence(place dirs.Place) (_ Absence, found bool) {
	text, err := os.ReadFile(absenceFile(place))
	if err != nil {
		return Absence{}, false
	}
	var stored storedAbsence
	if json.Unmarshal(text, &stored) != nil || stored.Version != version {
		return Absence{}, true
	}
	return stored.Absence, true
}

// IsAway reports whether the person is away now.
func IsAway(place dirs.Place) bool {
	absence, found := LastAbsence(place)
	return found && !absence.IsOver()
}

// SetAwayUntil begins an absence, or moves the end of the present one.
func SetAwayUntil(place dirs.Place, until time.Time) error {
	absence, _ := LastAbsence(place)
	if absence.Since.IsZero() || absence.IsOver() {
		absence.Since = time.Now()
	}
	absence.Until = until
	return files.WriteRecord(absenceFile(place), storedAbsence{Version: version, Absence: absence})
}
