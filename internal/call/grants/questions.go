package grants

import (
	"cmp"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/logsearch"
	"github.com/shellguard/shellguard/internal/config"
)

// A Question is a call that waits for the person's answer. Its text is the agent's, and must be shown escaped.
type Question struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Dir     string    `json:"cwd"`
	Command string    `json:"command"`
	// Once is the command that lets the call go ahead once.
	Once string `json:"once"`
	// Reasons are why it still needs an answer.
	Reasons []Reason `json:"reasons"`

	call string
}

// A Reason is one thing that a call needs, with the command that allows it for good if there is one.
type Reason struct {
	Message string `json:"message"`
	Grant   string `json:"grant,omitempty"`
}

// IsAnswered reports whether the question has stopped waiting since it was listed.
func (q *Question) IsAnswered(place dirs.Place) bool { return !approvals.IsWaiting(place, q.call) }

// Drop answers the question with a no.
func (q *Question) Drop(place dirs.Place) { approvals.Settle(place, q.call) }

// withQuestions ties the project's waiting questions to their stops, and adds those that the log lacks.
// One from an absence waits however long ago that was.
func withQuestions(stops []stop, c *config.Config, since time.Time) []stop {
	isInProject := projectTest(c)
	for _, w := range approvals.AllWaiting(c.Place) {
		isHere := w.Project == c.Project() || isInProject(w.Line.Dir)
		if !isHere || !w.WhileAway && w.Line.Time.Before(since) {
			continue
		}
		id := w.Line.CallID
		q := &Question{ID: id, Time: w.Line.Time, Dir: w.Line.Dir, Command: w.Approval.Command, Once: "shellguard allow once " + id, call: w.Approval.Call}
		if i := slices.IndexFunc(stops, func(s stop) bool { return s.CallID == id && !s.IsFromSupervisor() }); i >= 0 {
			stops[i].question = q
		} else {
			stops = append(stops, stop{Line: w.Line, call: &logsearch.LoggedCall{Line: w.Line}, question: q})
		}
	}
	return stops
}

// tie notes that a question, if there is one, waits because of the cause. message is how the question words that.
func (c *Cause) tie(q *Question, message string) {
	if q != nil && !slices.Contains(c.Questions, q) {
		c.Questions = append(c.Questions, q)
		q.Reasons = append(q.Reasons, Reason{Message: message, Grant: c.Line})
	}
}

// QuestionsOf returns each question of the causes once, the latest first.
func QuestionsOf(causes []*Cause) []*Question {
	questions := []*Question{}
	for _, cause := range causes {
		questions = append(questions, cause.Questions...)
	}
	slices.SortFunc(questions, func(a, b *Question) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID)) })
	return slices.Compact(questions)
}
