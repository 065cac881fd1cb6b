// Package approvals stores what a person has said yes to, or is being asked about, between two processes of one call.
// It also keeps the questions that wait for them, and whether they are away.
package approvals

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/config"
)

// An Approval lets one call go ahead despite an ask. A hook that wraps a command
// leaves one, and puts its token in the command that the person is asked about.
type Approval struct {
	Version int       `json:"version"`
	Expires time.Time `json:"expires"`
	// Call is a digest of the command, its directory and its variables.
	Call string `json:"call"`
	// CallID is the call's in the log.
	CallID string `json:"call_id,omitempty"`
	// Questions are the findings that the person was shown.
	Questions []Question `json:"questions"`
	// Grants are what a yes adds to the policy.
	Grants []config.Grant `json:"grants,omitempty"`
	// Once says that it comes from "shellguard allow once", and is not to be remembered.
	Once bool `json:"once,omitempty"`
	// Command and Dir show the person which call it is.
	Command string `json:"command,omitempty"`
	Dir     string `json:"cwd,omitempty"`
}

// A Question is what one finding asked about.
type Question struct {
	Code    string `json:"code"`
	Subject string `json:"subject,omitempty"`
	Access  string `json:"access,omitempty"`
	Start   int    `json:"start"`
	End     int    `json:"end"`
}

const (
	version = 1
	// A prompt may wait for its answer over a weekend.
	lifetime = 72 * time.Hour
)

// ErrNoApproval says that a token is unknown, used up or expired.
var ErrNoApproval = errors.New("the approval is unknown, used up or expired; make the call again")

func dir(place dirs.Place) string { return place.StateDir() + "/approvals" }

// A Stage is how far an approval has come. A name that is known at one stage claims nothing at another.
type Stage string

// The stages.
const (
	byToken Stage = ""
	// Stopped is a call that waits for "shellguard allow once", by its id.
	Stopped Stage = "stopped-"
	// AllowedOnce is one that has had it, by the call's digest.
	AllowedOnce Stage = "once-"
	// Asked is one that a harness is asking the person about.
	Asked Stage = "asked-"
)

// approvalFile is named by a digest, so that a listing gives no token away.
func approvalFile(place dirs.Place, stage Stage, name string) string {
	return dir(place) + "/" + string(stage) + files.Digest([]byte(name)) + ".json"
}

// LeaveWithToken stores an approval, and returns the token that claims it.
func LeaveWithToken(place dirs.Place, a Approval) (token string, err error) {
	token = strings.ToLower(rand.Text())
	return token, Leave(place, byToken, token, a)
}

// ClaimByToken returns an approval, and uses it up.
func ClaimByToken(place dirs.Place, token string) (Approval, error) {
	return Claim(place, byToken, token)
}

// Leave stores an approval under a name.
func Leave(place dirs.Place, stage Stage, name string, a Approval) error {
	return leaveFor(lifetime, place, stage, name, a)
}

// LeaveBriefly is Leave for the next step of a call that is under way.
func LeaveBriefly(place dirs.Place, stage Stage, name string, a Approval) error {
	return leaveFor(time.Minute, place, stage, name, a)
}

func leaveFor(length time.Duration, place dirs.Place, stage Stage, name string, a Approval) error {
	files.Sweep(dir(place), lifetime)
	a.Version, a.Expires = version, time.Now().Add(length)
	return files.WriteRecord(approvalFile(place, stage, name), a)
}

// Peek returns what Leave stored.
func Peek(place dirs.Place, stage Stage, name string) (Approval, error) {
	return read(approvalFile(place, stage, name))
}

func read(file string) (Approval, error) {
	var a Approval
	stored, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(stored, &a) != nil {
		return Approval{}, ErrNoApproval
	}
	if a.Version != version || time.Now().After(a.Expires) {
		return Approval{}, ErrNoApproval
	}
	return a, nil
}

// AllowedCalls returns the ids of the calls that are allowed once, and have not been made again yet.
func AllowedCalls(place dirs.Place) (ids []string) {
	entries, _ := os.ReadDir(dir(place)) // it is absent until there is an approval
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), string(AllowedOnce)) {
			continue
		}
		if a, err := read(dir(place) + "/" + entry.Name()); err == nil && a.CallID != "" {
			ids = append(ids, a.CallID)
		}
	}
	return ids
}

// Claim returns what Leave stored, and uses it up.
func Claim(place dirs.Place, stage Stage, name string) (Approval, error) {
	a, err := Peek(place, stage, name)
	if err != nil {
		return a, err
	}
	if err := os.Remove(approvalFile(place, stage, name)); err != nil && (stage != byToken || !isInHarnessSandbox(err)) {
		return Approval{}, ErrNoApproval
	}
	return a, nil
}

// isInHarnessSandbox is about a claim's failure to remove its file. Of two claims only one can,
// but a harness's own sandbox lets neither. There a claim is still good, for that one command.
func isInHarnessSandbox(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

func commandFile(place dirs.Place, digest string) string {
	return dir(place) + "/" + digest + ".command"
}

// LeaveCommand stores a command that is too long to be an argument, and returns its digest.
func LeaveCommand(place dirs.Place, command string) (digest string, err error) {
	files.Sweep(dir(place), lifetime)
	if err := os.MkdirAll(dir(place), 0o700); err != nil {
		return "", err
	}
	digest = files.Digest([]byte(command))
	return digest, files.Write(commandFile(place, digest), []byte(command), 0o600)
}

// ClaimCommand returns what LeaveCommand stored.
func ClaimCommand(place dirs.Place, digest string) (string, error) {
	command, err := os.ReadFile(commandFile(place, filepath.Base(digest)))
	if err != nil || files.Digest(command) != digest {
		return "", errors.New("the stored command is gone; make the call again")
	}
	_ = os.Remove(commandFile(place, digest)) // otherwise the sweep does
	return string(command), nil
}
