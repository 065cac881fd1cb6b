// Package doctor examines a set-up, and words what it finds.
package doctor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
)

// reportVersion is that of the JSON form.
const reportVersion = 1

// A Report is all that doctor has found in one directory. Its text is still to be escaped.
type Report struct {
	Version   int       `json:"version"`
	Directory string    `json:"directory"`
	Verdict   Verdict   `json:"verdict"`
	Harnesses []Harness `json:"harnesses"`
	Problems  []Problem `json:"problems"`
	// Notes are worth knowing, and need no cure.
	Notes       []string    `json:"notes"`
	Policy      Policy      `json:"policy"`
	Confinement Confinement `json:"confinement"`
	Checkpoints Checkpoints `json:"checkpoints"`
	// AuditLog is the log's path, or "" if it is off.
	AuditLog string `json:"audit_log"`

	place dirs.Place
}

// A Verdict sums up the harnesses that the user has.
type Verdict string

// The verdicts.
const (
	Protected       Verdict = "protected" // every layer is on for each, and there is no problem
	PartlyProtected Verdict = "partly-protected"
	Unprotected     Verdict = "unprotected" // no harness has its calls checked
)

// A Problem is something that does not work as the set-up means it to.
type Problem struct {
	Harness string `json:"harness,omitempty"`
	Message string `json:"message"`
	// Cure is a command where there is one, and otherwise what to do.
	Cure string `json:"cure"`
}

// Confinement is what the kernel would enforce under the policy, unless Mode is off.
type Confinement struct {
	Mode        string       `json:"mode"`
	Protections []Protection `json:"protections"`
}

// A Protection is one thing that the kernel can enforce. Detail says how, or why not.
type Protection struct {
	Name   string `json:"name"`
	On     bool   `json:"on"`
	Detail string `json:"detail"`
}

// Checkpoints is the state of the store that rewind reads.
type Checkpoints struct {
	// Project is the folder that is saved, or "" if none is.
	Project    string `json:"project"`
	MaxSize    string `json:"max_size"`
	StoreBytes int64  `json:"store_bytes"`
}

// Examine reports on each layer. If the policy did not load, notLoaded says why.
func Examine(place dirs.Place, setup call.Setup, notLoaded error) *Report {
	r := &Report{Version: reportVersion, Directory: place.Dir, Problems: []Problem{}, Notes: []string{}, place: place}
	r.Harnesses = r.examineHarnesses()
	r.Confinement.Protections = []Protection{}
	r.examinePolicy(setup, notLoaded)
	if notLoaded == nil {
		r.examineConfinement(setup)
	}
	inForce := cmp.Or(setup.Config, config.Empty(place))
	r.examineCheckpoints(inForce)
	r.examineAuditLog(inForce)
	r.Verdict = r.verdict()
	return r
}

// AddFailedTrial records that a harness's hook did not do what its settings promise.
func (r *Report) AddFailedTrial(h *Harness, claim, failure string) {
	r.problem(Problem{h.Name, fmt.Sprintf("a trial of the hook did not show that %s: %s", claim, failure), setupCommand + " " + h.Name})
	h.Layers = noLayers("")
	r.Verdict = r.verdict()
}

func (r *Report) problem(p Problem) {
	if !slices.Contains(r.Problems, p) {
		r.Problems = append(r.Problems, p)
	}
}

func (r *Report) verdict() Verdict {
	present := r.present()
	switch {
	case !slices.ContainsFunc(present, func(h Harness) bool { return h.Checked.On }):
		return Unprotected
	case len(r.Problems) > 0, slices.ContainsFunc(present, Harness.hasGap):
		return PartlyProtected
	}
	return Protected
}

// present returns the harnesses that the user has.
func (r *Report) present() []Harness {
	return slices.DeleteFunc(slices.Clone(r.Harnesses), func(h Harness) bool { return !h.Present })
}

func (r *Report) examineConfinement(setup call.Setup) {
	terms := setup.SandboxTerms()
	r.Confinement.Mode = terms.Mode
	for _, p := range confine.Protections(terms) {
		found := Protection{Name: p.Name}
		switch {
		case !p.Wanted:
			found.Detail = "the policy does not have " + p.Means
		case p.Lack != nil:
			found.Detail = p.Lack.Error()
		default:
			found.On, found.Detail = true, p.Means
		}
		r.Confinement.Protections = append(r.Confinement.Protections, found)
	}
	for _, socket := range confine.Describe(terms).OpenedSockets() {
		r.Notes = append(r.Notes, fmt.Sprintf("Not protected: %s: %v", socket.Name, socket.Lack))
	}
	if _, err := confine.ForCommands(terms); err != nil {
		r.problem(refusedRuns(setup.Config, err))
	}
}

func refusedRuns(c *config.Config, lack error) Problem {
	return Problem{
		Message: fmt.Sprint("every run is refused: ", lack),
		Cure:    fmt.Sprintf(`use a system that has this, or set mode = "auto" in %s`, c.Value(config.ConfineMode).Origin),
	}
}

func (r *Report) examineCheckpoints(c *config.Config) {
	r.Checkpoints.MaxSize = c.Text(config.CheckpointsMaxSize)
	if c.Bool(config.CheckpointsEnabled) {
		r.Checkpoints.Project = c.ProjectRoot
	}
	size, err := call.Store(r.place).Size()
	if err != nil {
		r.problem(Problem{Message: fmt.Sprint("the store of checkpoints cannot be read: ", err), Cure: giveAccess(r.place.StateDir())})
	}
	if c.Bool(config.CheckpointsEnabled) && !isStoreWritable(r.place) {
		r.problem(Problem{Message: "no checkpoint can be taken, as the store cannot be written", Cure: giveAccess(r.place.StateDir())})
	}
	r.Checkpoints.StoreBytes = size
}

func (r *Report) examineAuditLog(c *config.Config) {
	if !c.Bool(config.AuditEnabled) {
		return
	}
	r.AuditLog = c.AuditFile()
	err := audit.Probe(c)
	if err == nil {
		return
	}
	consequence := "no command can run, as the log cannot be written"
	if audit.IsOptional(c, err) {
		consequence = "calls are not logged"
	}
	cure := giveAccess(r.place.StateDir())
	if path := c.Value(config.AuditPath); path.Text != "" {
		cure = "name a file that you can write in " + path.Origin.String()
	}
	r.problem(Problem{Message: fmt.Sprintf("%s: %v", consequence, err), Cure: cure})
}

func giveAccess(dir string) string {
	return "make " + dir + " a directory that you own and can write"
}
