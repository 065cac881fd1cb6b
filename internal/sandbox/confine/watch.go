package confine

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/sandbox/putback"
	"github.com/shellguard/shellguard/policy"
)

// A watch covers what the kernel may not: it looks at a call's guarded files for as long as the call has a process.
type watch struct {
	*planner
	job     Job
	mounted bool
	saved   *putback.Saved
	// earlier and last were read before the last two looks. A change may take a moment, and so span one.
	earlier, last activity
	// covered are the denied files as they were when a mount went over each.
	covered map[string]fs.FileInfo
	// logsRead has how much of each of the job's logs is old, or has been read.
	logsRead map[string]int64
}

func (s *Sandbox) startWatch(p *planner, job Job) *watch {
	w := &watch{planner: p, job: job, covered: map[string]fs.FileInfo{}, logsRead: sizesOf(job.Logs)}
	for _, file := range p.coveredDenials() {
		if info, err := os.Lstat(file); err == nil && within(file, p.Writable) {
			w.covered[file] = info
		}
	}
	// A program beneath the workspace guard may be a harness, which writes its own settings.
	if s.root != "" {
		return w
	}
	files := slices.DeleteFunc(slices.Clone(p.ownFiles), func(file string) bool { return !p.canPutBack(file) })
	repository := s.terms.Repository
	if !within(repository.CommonDir, p.Writable) {
		repository.CommonDir = ""
	}
	for _, r := range append([]gitlayout.Repository{repository}, p.nested...) {
		files = append(files, slices.DeleteFunc(r.MovedHooks(p.home), func(dir string) bool { return !within(dir, p.Writable) })...)
	}
	scripts := p.hookScripts()
	w.saved = putback.Save(putback.Scope{
		Paths:      append(files, scripts...),
		IsInUse:    func(file string) bool { return p.isInUse(file) || slices.Contains(scripts, file) },
		Repository: repository, Nested: p.nested, Git: w.git, UpdatesCheckout: job.UpdatesCheckout,
		StartupFiles: slices.DeleteFunc(slices.Clone(job.StartupFiles), func(file string) bool { return !within(file, p.Writable) }),
	})
	return w
}

// lookEvery is how long a change can last, and half of how long a call must be idle for a change to be the user's.
const lookEvery = 150 * time.Millisecond

// keepLooking puts changes back as they come, and calls also after each look. stop ends that, and returns the notes.
func (w *watch) keepLooking(also func()) (stop func() []string) {
	const mostNotes = 20
	stopped, result := make(chan struct{}), make(chan []string)
	go func() {
		var notes []string
		for {
			select {
			case <-stopped:
				result <- slices.Compact(notes)
				return
			case <-time.After(lookEvery):
				now := readActivity(w.job.Logs)
				notes = append(notes, w.putBack(putback.Options{})...)
				notes = notes[:min(len(notes), mostNotes)]
				w.earlier, w.last = w.last, now
				also()
			}
		}
	}()
	return func() []string {
		close(stopped)
		return <-result
	}
}

// during keeps looking until wait returns, and then looks once more. The user gets the notes from a later hook.
func (w *watch) during(wait func(), lateOutput func() string) {
	readOutput := func() { w.reportPaths(w.refusedIn(lateOutput()+w.newInLogs(), w.job.Dir)) }
	stop := w.keepLooking(readOutput)
	wait()
	stop()
	w.lookLast()
	readOutput()
}

func (w *watch) lookLast() []string { return w.putBack(putback.Options{IsLast: true}) }

// putBack undoes the call's changes to the guard's own files, and says so. What
// a mount has kept from the call can only have been changed by the user, and stays.
func (w *watch) putBack(o putback.Options) []string {
	if w.saved == nil {
		return nil
	}
	if _, err := os.Lstat(w.top()); errors.Is(err, fs.ErrNotExist) { // the project is gone
		return nil
	}
	o.StateDir, o.IdleSince = w.place.StateDir(), w.earlier.hasNotWritten
	o.Spares = func(file string) bool { return w.mounted && !w.isMountedWritable(file) }
	o.Undid = func(file, note string) { w.report(policy.Finding{Code: policy.PutBack, Subject: file, Message: note}) }
	return w.saved.Restore(o)
}

// git runs git in the sandbox, with no hooks and no network.
func (w *watch) git(args ...string) (output string, err error) {
	job := w.job
	job.Path, job.Dir, job.Inherit, job.Supervise = w.TrustedProgram("git"), w.terms.Repository.Top, nil, nil
	job.Args = append([]string{"git", "-c", "core.hooksPath=/dev/null"}, args...)
	return w.outputOf(job)
}

// fallenCovers names the denied files that were replaced from outside during the
// call, as an editor does when it saves. That takes the mount off them.
func (w *watch) fallenCovers() (notes []string) {
	for file, before := range w.covered {
		if now, err := os.Lstat(file); w.mounted && err == nil && !os.SameFile(before, now) {
			notes = append(notes, file+" was replaced while the command ran, and from then on the command could read it")
		}
	}
	slices.Sort(notes)
	return notes
}

// keptDenials reports whether every denied path was out of the call's reach throughout.
func (w *watch) keptDenials() bool {
	return w.unfinished == "" && (w.mounted || len(w.covered) == 0) && len(w.fallenCovers()) == 0
}
