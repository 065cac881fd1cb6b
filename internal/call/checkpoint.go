package call

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/snapshot"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// longestSnapshot bounds the wait for a first snapshot. Later calls go on with it.
const longestSnapshot = 5 * time.Second

// Checkpoints returns those of the project at root, on the policy's terms.
func (s Setup) Checkpoints(store *snapshot.Store, root string) (*snapshot.Checkpoints, error) {
	ignore := slices.Concat(snapshot.BuildFolders(root), s.Config.Texts(config.CheckpointsIgnore))
	maxSize := s.Config.Value(config.CheckpointsMaxSize).Bytes()
	return store.Checkpoints(snapshot.CheckpointSettings{Root: root, Ignore: ignore, MaxSize: maxSize, Own: s.logFiles()})
}

// A checkpoint is one call's. It is taken at most once, when the verdict or the run first needs it.
type checkpoint struct {
	call *Call
	// isAttended says that this process will finish it.
	isAttended bool

	project *snapshot.Checkpoints // nil until it has begun
	saved   snapshot.Checkpoint
	failure error
}

// Saves implements [policy.Checkpoint].
func (p *checkpoint) Saves(reach policy.Reach, paths []string) error {
	p.begin(reach, true)
	for _, file := range paths {
		if p.failure == nil && !p.saved.Holds(file) {
			return p.describe(p.saved.Missing(file))
		}
	}
	return p.failure
}

func (p *checkpoint) describe(gaps []snapshot.Gap) error {
	for _, gap := range gaps {
		if gap.Why != snapshot.Ignored {
			return fmt.Errorf("%s is not saved (%s)", gap.Path, gap.Why)
		}
	}
	return fmt.Errorf("not all is saved (%s)", cmp.Or(p.saved.Why, snapshot.Failed))
}

func (p *checkpoint) begin(reach policy.Reach, thorough bool) {
	c := p.call
	root := c.Config.ProjectRoot
	switch {
	case p.project != nil, p.failure != nil:
		return
	case root == "":
		p.failure = errors.New("the home directory is no project")
		return
	}
	p.project, p.failure = c.Checkpoints(Store(c.Config.Place), root)
	if p.failure != nil {
		return
	}
	p.saved, p.failure = p.project.Begin(snapshot.PlannedCall{
		ID: c.pairing(), Via: cmp.Or(c.Caller.Harness, c.Caller.Via), Session: c.Caller.Session, Command: c.summary(),
		Writes: p.writesInProject(reach), Opaque: reach.Opaque, Attended: p.isAttended, Thorough: thorough,
		Deadline: cmp.Or(c.Deadline, time.Now().Add(longestSnapshot)),
	})
}

// writesInProject has the root itself for a write to a directory above it.
func (p *checkpoint) writesInProject(reach policy.Reach) (paths []string) {
	root := p.call.Config.ProjectRoot
	for _, file := range reach.Writes {
		if pathcheck.Within(file, root) {
			paths = append(paths, file)
		} else if pathcheck.Within(root, file) {
			paths = append(paths, root)
		}
	}
	return paths
}

// take saves what the call may write, if it may write anything, and returns a warning if not all could be saved.
func (p *checkpoint) take(reach policy.Reach) (warning string) {
	c := p.call
	if c.Config.ProjectRoot == "" || !reach.Opaque && p.writesInProject(reach) == nil {
		return ""
	}
	p.begin(reach, false)
	switch {
	case p.failure != nil:
		warning = "no checkpoint was taken, so rewind cannot take this call back: " + p.failure.Error()
	case !p.saved.Complete:
		warning = fmt.Sprintf("the checkpoint is not complete, so rewind may not bring everything back: %v", p.describe(p.saved.Gaps))
	}
	// Every opaque call meets the same gap, so that is said once a day.
	if warning != "" && reach.Opaque && !FirstTime(c.Config.Place, c.Caller.Session+c.Config.ProjectRoot+string(p.saved.Why)) {
		return ""
	}
	return warning
}

// abandon forgets a checkpoint whose call will not run now.
func (p *checkpoint) abandon() {
	if p.project != nil {
		_ = p.project.Abandon(p.call.pairing()) // left open, it is settled as a call that changed nothing
	}
	p.project, p.saved, p.failure = nil, snapshot.Checkpoint{}, nil
}

// finish records what the call has changed.
func (p *checkpoint) finish() error {
	if p.project == nil {
		return nil
	}
	_, err := p.project.Finish(p.call.pairing(), cmp.Or(p.call.Deadline, time.Now().Add(longestSnapshot)))
	if err != nil {
		return fmt.Errorf("the call's changes were not all recorded for rewind: %w", err)
	}
	return nil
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
