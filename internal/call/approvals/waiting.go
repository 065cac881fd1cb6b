package approvals

import (
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/call/audit"
)

// waitingLifetime outlasts a holiday.
const waitingLifetime = 30 * 24 * time.Hour

// A Waiting is a question that nobody could be asked. There is one for a call, however often that is made.
type Waiting struct {
	Version int    `json:"version"`
	Project string `json:"project"`
	// WhileAway says that it came up in an absence.
	WhileAway bool `json:"while_away,omitempty"`
	// Line is the latest attempt, redacted as for the log. Its call id is for "shellguard allow once".
	Line audit.Line `json:"line"`
	// Approval is what a yes gives.
	Approval Approval `json:"approval"`
}

func waitingDir(place dirs.Place) string { return place.StateDir() + "/questions" }

func waitingFile(place dirs.Place, call string) string {
	return waitingDir(place) + "/" + call + ".json"
}

// Keep stores a question until it is answered.
func Keep(place dirs.Place, w Waiting) error {
	files.Sweep(waitingDir(place), waitingLifetime)
	w.Version = version
	return files.WriteRecord(waitingFile(place, w.Approval.Call), w)
}

// Settle drops the question about the call with a digest, if one waits.
func Settle(place dirs.Place, call string) {
	_ = os.Remove(waitingFile(place, call)) // most calls have none
}

// IsWaiting reports whether there is a question about the call with a digest.
func IsWaiting(place dirs.Place, call string) bool {
	_, err := os.Stat(waitingFile(place, call))
	return err == nil
}

// AllWaiting returns the questions of every project, the latest first.
func AllWaiting(place dirs.Place) (all []Waiting) {
	entries, _ := os.ReadDir(waitingDir(place)) // it is absent until there is one
	for _, entry := range entries {
		var w Waiting
		text, _ := os.ReadFile(waitingDir(place) + "/" + entry.Name())
		if json.Unmarshal(text, &w) == nil && w.Version == version && time.Since(w.Line.Time) < waitingLifetime {
			all = append(all, w)
		}
	}
	slices.SortFunc(all, func(a, b Waiting) int { return b.Line.Time.Compare(a.Line.Time) })
	return all
}

// AllowOnce lets the stopped call with an id go ahead, the next time that it is made.
func AllowOnce(place dirs.Place, id string) (Approval, error) {
	stop, err := Claim(place, Stopped, id)
	if err != nil {
		waiting := AllWaiting(place)
		i := slices.IndexFunc(waiting, func(w Waiting) bool { return w.Line.CallID == id })
		if i < 0 {
			return stop, err
		}
		stop = waiting[i].Approval
	}
	if err := Leave(place, AllowedOnce, stop.Call, stop); err != nil {
		return stop, err
	}
	Settle(place, stop.Call)
	return stop, nil
}
