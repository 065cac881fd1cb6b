package call

import (
	"cmp"
	"slices"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/call/supervisor"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/internal/snapshot"
	"github.com/shellguard/shellguard/policy"
)

// The statuses that are shellguard's own and not the command's.
const (
	StatusFailed  = supervisor.StatusFailed
	StatusRefused = supervisor.StatusRefused
)

// A Result is the verdict and, if the command ran, what came of it.
type Result struct {
	policy.Verdict
	OK          bool   `json:"ok"`
	ExitCode    int    `json:"exit_code"`
	Stdout      string `json:"stdout"`
	Stderr      string `json:"stderr"`
	TimedOut    bool   `json:"timed_out"`
	Truncated   bool   `json:"truncated"`
	InvalidUTF8 bool   `json:"invalid_utf8"`
	DurationMS  int64  `json:"duration_ms"`
	Confined    bool   `json:"confined"`
	// Refusals are what the sandbox had refused by the time that the command ended.
	Refusals []supervisor.Refusal `json:"refusals"`
	// Checkpoint is nil unless rewind has a record of the call.
	Checkpoint *Recorded `json:"checkpoint,omitempty"`

	// Refused says that the command did not start because of the verdict.
	Refused bool `json:"-"`
	// Signal, if it is not 0, is what ended the command, and should end this process.
	Signal int `json:"-"`
	// Notes are lines for stderr from shellguard itself. A captured run has them in Stderr.
	Notes []string `json:"-"`
}

// Recorded says what a call has changed, and under which number rewind lists it.
type Recorded struct {
	Number int `json:"number"`
	// Changed has a .git as one path.
	Changed []string `json:"changed"`
}

func recordedOf(record *snapshot.Record) *Recorded {
	if record == nil {
		return nil
	}
	recorded := &Recorded{Number: record.Number, Changed: []string{}}
	for _, change := range record.Changes {
		recorded.Changed = append(recorded.Changed, cmp.Or(gitlayout.EnclosingGitDir(string(change.Path)), string(change.Path)))
	}
	recorded.Changed = slices.Compact(recorded.Changed)
	return recorded
}

// record notes how a process ended.
func (r *Result) record(ended confine.Outcome, o runner.Options) {
	r.Confined, r.ExitCode, r.TimedOut, r.DurationMS = ended.Confined, ended.Status, ended.TimedOut, ended.Duration.Milliseconds()
	if o.IsPlain() {
		r.Signal = ended.Signal
	}
	if o.Capture {
		r.Stdout, r.Stderr = ended.Stdout.Text, ended.Stderr.Text
	}
	r.Truncated = ended.Stdout.Truncated || ended.Stderr.Truncated
	r.InvalidUTF8 = ended.Stdout.InvalidUTF8 || ended.Stderr.InvalidUTF8
	if ended.TimedOut && !o.Capture {
		r.Notes = append(r.Notes, "timed out after "+o.Timeout.String())
	}
	if err := ended.Lost(); err != nil {
		r.Notes = append(r.Notes, "cannot write the command's output: "+err.Error())
	}
	r.Notes = append(r.Notes, ended.Notes...)
}

func (r *Result) moveNotesToStderr() {
	for _, note := range r.Notes {
		r.Stderr += "shellguard: " + note + "\n"
	}
	r.Notes = nil
}
