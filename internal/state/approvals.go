package state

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

	"github.com/shellguard/shellguard/internal/atomicfile"
)

// An Approval lets one call go ahead despite an ask. A hook that wraps a command
// leaves one, and puts its token in the command that the person is asked about.
type Approval struct {
	Version int       `json:"version"`
	Expires time.Time `json:"expires"`
	// Call is a digest of the command, its directory and its variables.
	Call string `json:"call"`
	// Questions are the findings that the person was shown.
	Questions []Question `json:"questions"`
}

// A Question is what one finding asked about.
type Question struct {
	Code    string `json:"code"`
	Subject string `json:"subject,omitempty"`
	Start   int    `json:"start"`
	End     int    `json:"end"`
}

const (
	approvalVersion = 1
	// A prompt may wait for its answer over a weekend.
	approvalLifetime = 72 * time.Hour
)

// ErrNoApproval says that a token is unknown, used up or expired.
var ErrNoApproval = errors.New("the approval is unknown, used up or expired; make the call again")

func (p Place) approvalsDir() string { return p.StateDir() + "/approvals" }

// approvalFile is named by a digest, so that a listing gives no token away.
func (p Place) approvalFile(token string) string {
	return p.approvalsDir() + "/" + Digest([]byte(token)) + ".json"
}

// LeaveApproval stores an approval, and returns the token that claims it.
func (p Place) LeaveApproval(a Approval) (token string, err error) {
	sweep(p.approvalsDir(), approvalLifetime)
	a.Version, a.Expires = approvalVersion, time.Now().Add(approvalLifetime)
	token = strings.ToLower(rand.Text())
	return token, writeRecord(p.approvalFile(token), a)
}

// ClaimApproval returns an approval, and uses it up.
func (p Place) ClaimApproval(token string) (Approval, error) {
	var a Approval
	stored, err := os.ReadFile(p.approvalFile(token))
	if err != nil || json.Unmarshal(stored, &a) != nil {
		return Approval{}, ErrNoApproval
	}
	if a.Version != approvalVersion || time.Now().After(a.Expires) {
		return Approval{}, ErrNoApproval
	}
	// Of two claims, only one removes the file. A harness's own sandbox lets
	// neither, and there the approval is still good for that one command only.
	err = os.Remove(p.approvalFile(token))
	inSandbox := errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
	if err != nil && !inSandbox {
		return Approval{}, ErrNoApproval
	}
	return a, nil
}

func (p Place) commandFile(digest string) string { return p.approvalsDir() + "/" + digest + ".command" }

// LeaveCommand stores a command that is too long to be an argument, and returns its digest.
func (p Place) LeaveCommand(command string) (digest string, err error) {
	sweep(p.approvalsDir(), approvalLifetime)
	if err := os.MkdirAll(p.approvalsDir(), 0o700); err != nil {
		return "", err
	}
	digest = Digest([]byte(command))
	return digest, atomicfile.Write(p.commandFile(digest), []byte(command), 0o600)
}

// ClaimCommand returns what LeaveCommand stored.
func (p Place) ClaimCommand(digest string) (string, error) {
	command, err := os.ReadFile(p.commandFile(filepath.Base(digest)))
	if err != nil || Digest(command) != digest {
		return "", errors.New("the stored command is gone; make the call again")
	}
	_ = os.Remove(p.commandFile(digest)) // otherwise the sweep does
	return string(command), nil
}
