package call

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/mask"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/policy"
)

// IDLength is that of a call's id, which a person may have to type.
const IDLength = 10

// A Call is a request that is to be judged. An [Order] runs one too.
type Call struct {
	Setup
	Request policy.Request
	Caller  audit.Caller
	// Unconfined says that the caller will run the command itself, as after a plain
	// hook. The verdict then counts on no confinement, whatever the policy's mode.
	Unconfined bool
	// MayRunRaw says that another hook might keep the command from shellguard, so that nothing masks its output.
	MayRunRaw bool
	// Outer is set if the harness's own sandbox runs the command.
	Outer Outer
	// Folders are the further roots of the harness's workspace.
	Folders []string
	// ID joins the call's lines in the log. If it is empty, Admit makes one up.
	ID string
	// Pairing is what a harness's report of the call's end will be known by, if not by ID.
	Pairing string
	// Deadline, if set, is when a checkpoint gives up.
	Deadline time.Time
	// IsAsked says that a question is put to the person, unless they are away.
	IsAsked bool

	// approve, if set, is asked about a verdict that a person may approve.
	approve    func(policy.Verdict) (bool, error)
	sandbox    *confine.Sandbox
	secrets    *mask.Source
	checkpoint checkpoint
	// pushedHead is that of the last verdict.
	pushedHead    string
	isAllowedOnce bool
	// isUnrecorded leaves the log and the checkpoint to the hook.
	isUnrecorded bool
	// isAnsweredLater says that a yes is remembered only when the harness reports that this very call ran.
	isAnsweredLater bool
	// carried are the findings that the person approved before the command was rewritten.
	carried []policy.Finding
	// prompt is set if what is to be answered is the harness's own prompt about the call.
	prompt *prompt
}

// Decide returns the verdict. It neither logs nor runs anything. An error says
// what confinement that is required lacks.
func (c *Call) Decide() (policy.Verdict, error) {
	trial := *c
	trial.ID = newID()
	if !c.Unconfined { // a plain check saves nothing
		trial.checkpoint = checkpoint{call: &trial, isAttended: true}
	}
	defer trial.checkpoint.abandon()
	return trial.decide()
}

func (c *Call) decide() (policy.Verdict, error) {
	harness := harnessfiles.Named(c.Caller.Harness)
	c.Setup = c.InSession(c.Caller.Session)
	c.Setup = c.withGrants(c.Policy.GrantsForFolders(slices.Concat(c.Folders, harness.ExtraDirs(c.Config.Place))))
	c.Setup = c.withGrants(c.Policy.GrantsForHarness(harness, c.Request.Command))
	if !c.Unconfined {
		sandbox, err := c.sandboxFor(c.Setup)
		if err != nil {
			return policy.Verdict{}, err
		}
		c.sandbox = sandbox
	}
	verdict := c.Policy.Check(c.fullRequest())
	c.pushedHead = verdict.Reach.PushedHead
	return verdict, nil
}

// fullRequest adds what will run and guard the command.
func (c *Call) fullRequest() policy.Request {
	request := c.Request
	shell, _ := c.shell() // with no shell at all, it is judged as bash
	request.Dialect = shell.Dialect
	if c.checkpoint.call != nil {
		request.Checkpoint = &c.checkpoint
	}
	request.Masked = request.Masked || !c.Unconfined && !c.MayRunRaw
	if request.Masked && c.sandbox != nil {
		request.PrivateFiles = func() []string { return c.sandbox.PrivateFiles(c.Config.Abs(c.Request.Dir)) }
	}
	request.IsMarked = func(name string) bool { return c.Secrets().IsMarked(name) }
	if !c.Unconfined && c.sandbox.Confined() {
		request.Sandbox = c.sandbox
	} else if !c.Unconfined && c.Outer != "" {
		request.Sandbox = c.Outer
	}
	return request
}

// Secrets returns what the call's output and its lines in the log must not show.
func (c *Call) Secrets() *mask.Source {
	if c.secrets == nil {
		project := mask.Project{Top: c.worktree(), Getenv: c.Config.Getenv}
		project.Repository, _ = gitlayout.At(project.Top)
		sandbox := c.sandbox
		if sandbox == nil {
			sandbox = confine.Describe(c.SandboxTerms())
		}
		c.secrets = mask.NewSource(c.Policy, sandbox, c.Config.Abs(c.Request.Dir), project)
	}
	return c.secrets
}

// An Admission is a verdict, and what the person has said to it.
type Admission struct {
	policy.Verdict
	Approved bool
	// Notes say why an approval failed, and what went wrong with the log.
	Notes []string
}

// MayRun reports whether the call goes ahead with no further question.
func (a Admission) MayRun() bool { return a.Proceeds() || a.Approved }

// Admit decides, seeks an approval if one is needed, and logs. After an error the command must not start.
func (c *Call) Admit() (a Admission, err error) {
	c.ID, c.checkpoint.call = cmp.Or(c.ID, newID()), c
	a.Verdict, err = c.decide()
	if err != nil {
		return a, err
	}
	if !a.Proceeds() {
		c.checkpoint.abandon() // what the person edits before they answer is not the call's
		c.seekApproval(&a)
	}
	if a.MayRun() {
		c.SettleQuestion()
	} else {
		c.offerOnce(&a.Verdict)
	}
	c.Secrets().Include(a.Reach.PrivateFiles)
	warning, err := c.log(a, nil)
	if err != nil {
		c.checkpoint.abandon()
	}
	if warning != "" {
		a.Notes = append(a.Notes, warning)
	}
	return a, err
}

func (c *Call) seekApproval(a *Admission) {
	if !a.MayBeApproved() {
		return
	}
	if a.Approved = c.claimOnce(a.Verdict); a.Approved || c.approve == nil {
		return
	}
	approved, err := c.approve(a.Verdict)
	if err != nil {
		a.Notes = append(a.Notes, err.Error())
	}
	a.Approved = approved && err == nil
}

// log records the decision and, once there is one, the command's status.
func (c *Call) log(a Admission, status *int) (warning string, err error) {
	if c.isUnrecorded {
		return "", nil
	}
	event := c.event(a)
	event.ExitCode, event.Checkpoint = status, c.checkpoint.number()
	return audit.Record(c.Config, event)
}

func (c *Call) event(a Admission) audit.Event {
	return audit.Event{
		Caller: c.Caller, Request: c.Request, Verdict: a.Verdict, Secrets: c.Secrets().Known(), Approved: a.Approved,
		CallID: c.ID, ReportOnly: a.Enforced != nil,
	}
}

func newID() string { return strings.ToLower(rand.Text()[:IDLength]) }

func (c *Call) pairing() string { return cmp.Or(c.Pairing, c.ID) }
