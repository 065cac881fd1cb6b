// Package status tells the person who comes back what happened in a project. It keeps
// nothing of its own: it reads the log, the waiting questions, the history and the running processes.
package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/grants"
	"github.com/shellguard/shellguard/internal/call/supervisor"
	"github.com/shellguard/shellguard/internal/snapshot"
	"github.com/shellguard/shellguard/policy"
)

// A Status is what happened in a repository and its worktrees. Each Next is the command to run about an item.
type Status struct {
	Project string    `json:"project"`
	Since   time.Time `json:"since"`
	// Away is set while the person is away.
	Away      *approvals.Absence `json:"away,omitempty"`
	Questions []*grants.Question `json:"questions"`
	Problems  []Problem          `json:"problems"`
	Changes   []Change           `json:"changes"`
	Refusals  []Refusal          `json:"refusals"`
	Running   []Job              `json:"running"`

	home string
}

// A Problem is something that was undone, or that could not be kept or read.
type Problem struct {
	Message string `json:"message"`
	Next    string `json:"next"`
}

// A Change is a call that changed the project.
type Change struct {
	Number    int           `json:"number"`
	Time      time.Time     `json:"time"`
	Command   string        `json:"command"`
	Summary   string        `json:"summary"`
	Files     []string      `json:"files"`
	Worktree  snapshot.Name `json:"worktree,omitempty"`
	TakenBack bool          `json:"taken_back,omitempty"`
	Next      string        `json:"next"`
}

// A Refusal is a cause for which no question waits.
type Refusal struct {
	*grants.Cause
	Next string `json:"next"`
}

// A Job is something that the agent has started, and that still runs.
type Job struct {
	Command string `json:"command"`
	Pids    []int  `json:"pids"`
	Ports   []int  `json:"ports"`
	Next    string `json:"next"`
}

// DefaultSince returns a day ago, or the start of an absence that began before that and ended within a week.
func DefaultSince(s call.Setup) time.Time {
	dayAgo := time.Now().Add(-24 * time.Hour)
	absence, _ := approvals.LastAbsence(s.Config.Place)
	isRecent := absence.Until.IsZero() || time.Since(absence.Until) < 7*24*time.Hour
	if isRecent && !absence.Since.IsZero() && absence.Since.Before(dayAgo) {
		return absence.Since
	}
	return dayAgo
}

// Gather reads all that it can. What it cannot read is among the problems.
func Gather(s call.Setup, store *snapshot.Store, root string, since time.Time) *Status {
	status := &Status{
		Project: s.Config.Project(), Since: since, home: s.Config.Home,
		Problems: []Problem{}, Changes: []Change{}, Refusals: []Refusal{}, Running: []Job{},
	}
	if absence, _ := approvals.LastAbsence(s.Config.Place); approvals.IsAway(s.Config.Place) {
		status.Away = &absence
	}
	for _, notice := range s.Config.Notices {
		status.AddProblem(notice)
	}
	redactor := &call.Call{Setup: s}
	redactor.Secrets().Masker() // which finds the project's secrets
	status.addStops(s)
	status.addOtherProjects(s)
	if err := status.addHistory(redactor, store, root); err != nil {
		status.AddProblem("cannot read what has changed: " + err.Error())
	}
	status.addJobs(redactor)
	return status
}

// AddProblem adds one that doctor can say more about.
func (s *Status) AddProblem(message string) {
	s.Problems = append(s.Problems, Problem{Message: message, Next: "shellguard doctor"})
}

// sinceFlag has another command cover the same time.
func (s *Status) sinceFlag() string {
	hours := (time.Since(s.Since) + time.Hour - time.Minute) / time.Hour // rounded up, but for the time that this command takes
	return fmt.Sprintf("--since %dh", max(1, hours))
}

func (s *Status) reviewCommand() string {
	if time.Since(s.Since) < 7*24*time.Hour { // which review covers by itself
		return "shellguard review"
	}
	return "shellguard review " + s.sinceFlag()
}

func (s *Status) addStops(setup call.Setup) {
	causes, warnings, err := grants.Review(setup, s.Since)
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	s.Questions = grants.QuestionsOf(causes)
	for _, cause := range causes {
		switch {
		case cause.Questions != nil:
		case cause.Code == policy.PutBack:
			what, _, _ := strings.Cut(cause.Message, "; ") // review has the rest, which says how to accept the change
			s.Problems = append(s.Problems, Problem{Message: what, Next: s.reviewCommand()})
		case cause.Line != "":
			s.Refusals = append(s.Refusals, Refusal{Cause: cause, Next: cause.Line})
		default:
			s.Refusals = append(s.Refusals, Refusal{Cause: cause, Next: s.reviewCommand()})
		}
	}
	for _, warning := range warnings {
		s.AddProblem(warning)
	}
}

// addOtherProjects names each in which a question from an absence waits.
func (s *Status) addOtherProjects(setup call.Setup) {
	for _, w := range approvals.AllWaiting(setup.Config.Place) {
		isListed := slices.ContainsFunc(s.Questions, func(q *grants.Question) bool { return q.ID == w.Line.CallID })
		problem := Problem{Message: "a question waits in another project", Next: "cd " + shellquote.Word(w.Project) + " && shellguard status"}
		if w.WhileAway && w.Project != s.Project && !isListed && !slices.Contains(s.Problems, problem) {
			s.Problems = append(s.Problems, problem)
		}
	}
}

// withoutRepeats drops what a job's records say again and again, as of a dev server's log. records are the newest first.
func withoutRepeats(records []*snapshot.Record) (kept []*snapshot.Record) {
	wasUncertain := map[snapshot.Name]bool{}
	for _, r := range slices.Backward(records) {
		if r.Interim {
			continue
		}
		isNews := len(r.Lost) > 0
		for _, c := range r.Changes {
			isNews = isNews || !c.Uncertain || c.After == nil || !wasUncertain[c.Path]
			wasUncertain[c.Path] = wasUncertain[c.Path] || c.Uncertain
		}
		if isNews {
			kept = append(kept, r)
		}
	}
	slices.Reverse(kept)
	return kept
}

func (s *Status) addHistory(redactor *call.Call, store *snapshot.Store, root string) error {
	store.Notify = s.AddProblem
	project, err := redactor.Checkpoints(store, root)
	if err != nil {
		return err
	}
	records, _, unlisted := project.Recent(s.Since, 0)
	for _, r := range withoutRepeats(records) {
		files := []string{}
		for _, change := range snapshot.OutsideGit(r.Changes) {
			files = append(files, change.Path.String())
		}
		s.Changes = append(s.Changes, Change{
			Number: r.Number, Time: r.Time, Command: redactor.Redact(r.Command), Summary: r.Summary(), Files: files,
			Worktree: r.Worktree, TakenBack: r.Rewound, Next: diffCommand(r),
		})
	}
	s.addLosses(project, records)
	runs, err := project.Runs(s.Since)
	for _, run := range runs {
		s.addReverts(run, redactor.Config.Dir)
	}
	return cmp.Or(unlisted, err)
}

func diffCommand(r *snapshot.Record) string { return fmt.Sprint("shellguard diff ", r.Number) }

// addLosses names each path that no undo can bring back, with the latest call that changed it.
func (s *Status) addLosses(project *snapshot.Checkpoints, records []*snapshot.Record) {
	isNamed := map[snapshot.Name]bool{}
	for _, r := range records {
		lost := slices.DeleteFunc(project.Unkept(r), func(path snapshot.Name) bool { return isNamed[path] })
		for _, path := range lost {
			isNamed[path] = true
		}
		if len(lost) > 0 {
			s.Problems = append(s.Problems, Problem{Message: "could not be kept, and was deleted or changed: " + joined(lost), Next: diffCommand(r)})
		}
	}
}

// addReverts adds what the workspace guard has undone, or has failed to. dir is where the person is.
func (s *Status) addReverts(run *snapshot.Run, dir string) {
	next := fmt.Sprint("shellguard diff --run ", run.ID)
	if string(run.Root) != dir {
		next += " --root " + shellquote.Word(string(run.Root))
	}
	if reverted := slices.DeleteFunc(run.Changes, func(c snapshot.Change) bool { return !c.Reverted }); len(reverted) > 0 {
		s.Problems = append(s.Problems, Problem{Message: "the guard reverted " + joined(reverted), Next: next})
	}
	if len(run.Errors) > 0 {
		s.Problems = append(s.Problems, Problem{Message: "a rollback was not complete: " + run.Errors[0], Next: next})
	}
}

func joined[T any](things []T) string { return strings.Join(snapshot.FirstFew(things), ", ") }

func (s *Status) addJobs(redactor *call.Call) {
	const mostPids = 8 // a parent usually ends its workers
	for _, job := range supervisor.Jobs(s.Project) {
		var words []string
		for _, arg := range job.Args {
			words = append(words, shellquote.Word(arg))
		}
		next := "kill"
		for _, pid := range job.Pids[:min(len(job.Pids), mostPids)] {
			next += " " + strconv.Itoa(pid)
		}
		s.Running = append(s.Running, Job{Command: redactor.Redact(strings.Join(words, " ")), Pids: job.Pids, Ports: job.Ports, Next: next})
	}
	slices.SortStableFunc(s.Running, func(a, b Job) int { return len(b.Ports) - len(a.Ports) })
}
