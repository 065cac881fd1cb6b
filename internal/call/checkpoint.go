package call

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/snapshot"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// longestSnapshot bounds the wait for a first snapshot. Later calls go on with it.
const longestSnapshot = 5 * time.Second

// Checkpoints returns those of the project at root, on the policy's terms. others are further folders that a script may write.
func (s Setup) Checkpoints(store *snapshot.Store, root string, others ...string) (*snapshot.Checkpoints, error) {
	return store.Checkpoints(snapshot.CheckpointSettings{
		Root: root, Others: others, Own: s.logFiles(),
		Ignore: s.Config.Texts(config.CheckpointsIgnore), Getenv: s.Config.Getenv,
		MaxSize: s.Config.Value(config.CheckpointsMaxSize).Bytes(),
	})
}

// A checkpoint is one call's. It is taken at most once, when the verdict or the run first needs it.
type checkpoint struct {
	call *Call
	// isAttended says that this process will finish it.
	isAttended bool
	// wasJudgedByHook says that a hook has already asked about what cannot be saved.
	wasJudgedByHook bool
	// replaces, if set, names the checkpoint that the hook took for the same call.
	replaces string
	// followsCode says that code which the check has not seen runs before the command.
	followsCode bool

	project *snapshot.Checkpoints // nil until it has begun
	saved   snapshot.Checkpoint
	failure error
	// recorded is nil until the call has changed something.
	recorded *snapshot.Record
}

// Missing implements [policy.Checkpoint].
func (p *checkpoint) Missing(reach policy.Reach, path string) []snapshot.Gap {
	p.begin(reach)
	if p.call.isUnrecorded && p.wasJudgedByHook || p.isLeftToOuterCall() && !reach.Discards {
		return nil
	}
	return p.saved.Missing(path)
}

// isLeftToOuterCall is true inside another sandbox, which closes the store, where the call has been judged from outside.
func (p *checkpoint) isLeftToOuterCall() bool {
	isClosed := errors.Is(p.failure, fs.ErrPermission) || errors.Is(p.failure, syscall.EROFS)
	return isClosed && (p.wasJudgedByHook || IsConfined(p.call.Config.Place))
}

// IsAccepted implements [policy.Checkpoint].
func (p *checkpoint) IsAccepted(subject string) bool {
	return p.project != nil && p.project.IsAccepted(subject)
}

func isDecidedOnce(f policy.Finding) bool { return f.Code == policy.NotAllSaved }

// accept remembers a yes to running scripts though something is not kept. If that fails, the person is asked again.
func (p *checkpoint) accept(approved []policy.Finding) {
	for _, f := range approved {
		if !isDecidedOnce(f) {
			continue
		}
		if project, err := p.call.Checkpoints(Store(p.call.Config.Place), p.call.worktree()); err == nil {
			_ = project.Accept(f.Subject)
		}
	}
}

// onlyReads reports whether the command is known to change no file. The check finds that out only for checkpoints.
func (r *run) onlyReads() bool {
	return r.Config.Bool(config.CheckpointsEnabled) && !r.result.Reach.MayWrite() && !r.startup.RunsCode
}

// worktree returns the top of the checkout that the call is made in. A sub-agent may have one of its own.
func (c *Call) worktree() string {
	dir, _ := pathcheck.Resolve(c.Config.Dir, c.Request.Dir)
	if found, _ := gitlayout.Find(dir); found.CommonDir != "" && found.CommonDir == c.Config.Repository.CommonDir {
		return found.Top
	}
	return c.Config.ProjectRoot
}

func (p *checkpoint) begin(reach policy.Reach) {
	c := p.call
	switch {
	case p.project != nil, p.failure != nil:
		return
	case c.isUnrecorded:
		p.failure = errors.New("only the hook can take one")
		return
	case c.Config.ProjectRoot == "":
		p.failure = errors.New("the home directory is no project")
		return
	}
	// All of the home directory is too much to save. It stays a gap.
	home := new(config.Resolver).Resolve(c.Config.Home)
	withoutHome := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return pathcheck.Within(home, path) })
	}
	p.project, p.failure = c.Checkpoints(Store(c.Config.Place), c.worktree(), withoutHome(reach.Roots)...)
	if p.failure != nil {
		return
	}
	if p.replaces != "" {
		_ = p.project.Abandon(p.replaces) // left open, it is settled as a call that changed nothing
	}
	if p.followsCode {
		reach.Opaque, reach.RunsUnknownCode = true, true
	}
	writes := withoutHome(reach.Writes)
	// A folder is seen before it is made to look like a tool's.
	isOpaque := reach.Opaque || len(writes) < len(reach.Writes) || slices.ContainsFunc(writes, snapshot.IsEvidence)
	p.saved, p.failure = p.project.Begin(snapshot.PlannedCall{
		ID: c.pairing(), Via: cmp.Or(c.Caller.Harness, c.Caller.Via), Session: c.Caller.Session, Command: c.summary(),
		Writes: writes, Opaque: isOpaque, TemporaryDirs: reach.TemporaryDirs,
		ChangesRepository: reach.ChangesRepository, Discards: reach.Discards, Background: reach.Background, RunsUnknownCode: reach.RunsUnknownCode,
		Attended: p.isAttended, Thorough: reach.Discards, Deadline: p.deadline(),
	})
}

func (p *checkpoint) deadline() time.Time {
	return cmp.Or(p.call.Deadline, time.Now().Add(longestSnapshot))
}

// take saves what an admitted call may write, and returns a warning if nothing could be saved, or an only copy had to go.
func (p *checkpoint) take(verdict policy.Verdict) (warning string) {
	c, reach := p.call, verdict.Reach
	if c.isUnrecorded || c.Config.ProjectRoot == "" || !reach.MayWrite() && !p.followsCode {
		return ""
	}
	for _, grant := range c.Policy.GrantsFor(verdict.Findings) {
		if grant.Key == config.AllowedPaths {
			reach.Roots = append(slices.Clip(reach.Roots), grant.Text)
		}
	}
	p.begin(reach)
	if p.failure == nil {
		return p.project.NewlyDropped()
	}
	if !FirstTime(c.Config.Place, c.Caller.Session+c.Config.ProjectRoot+string(p.saved.Why)) {
		return ""
	}
	return "no checkpoint was taken, so rewind cannot take this call back: " + p.failure.Error()
}

// watch keeps what is saved while the call runs.
func (p *checkpoint) watch() {
	if p.project != nil {
		p.project.Watch(p.call.pairing())
	}
}

// abandon forgets a checkpoint whose call will not run now.
func (p *checkpoint) abandon() {
	if p.project != nil {
		_ = p.project.Abandon(p.call.pairing()) // left open, it is settled as a call that changed nothing
	}
	p.project, p.saved, p.failure = nil, snapshot.Checkpoint{}, nil
}

// finish records what the call has changed, once nothing of it runs.
func (p *checkpoint) finish() error { return p.record(false) }

// record puts the call's changes on record. If it lingers, the checkpoint stays for its jobs.
func (p *checkpoint) record(lingers bool) error {
	if p.project == nil {
		return nil
	}
	record := p.project.Finish
	if lingers {
		record = p.project.Outlive
	}
	recorded, err := record(p.call.pairing(), p.deadline())
	if p.recorded = cmp.Or(recorded, p.recorded); err != nil {
		return fmt.Errorf("the call's changes were not all recorded for rewind: %w", err)
	}
	return nil
}

// number returns the call's in rewind's list, or 0.
func (p *checkpoint) number() int {
	if p.recorded == nil {
		return 0
	}
	return p.recorded.Number
}

// IsConfined reports whether this process seems to be inside a sandbox of ours, which closes the store.
func IsConfined(place dirs.Place) bool {
	_, err := os.ReadDir(place.StateDir() + "/workspace")
	return errors.Is(err, fs.ErrPermission)
}

// summary names a call to a person, without its secrets.
func (c *Call) summary() string {
	const longest = 2 << 10
	words := slices.Concat([]string{c.Caller.Tool}, c.Request.URLs)
	for _, file := range c.Request.Files {
		words = append(words, strings.TrimPrefix(path.Clean(file.Path), c.Config.ProjectRoot+"/"))
	}
	text := cmp.Or(c.Request.Command, strings.Join(slices.Compact(words), " "))
	return audit.RedactArguments([]string{"bash", "-c", strings.ToValidUTF8(text[:min(len(text), longest)], "")})[2]
}
