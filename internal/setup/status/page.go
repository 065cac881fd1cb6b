package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/call/report"
)

// A Screen is what a page must fit.
type Screen struct {
	report.Printer
	Columns, Lines int
}

// A row is one line: what happened, more about it if there is room, and the command to run next.
type row struct {
	text, aside, next string
	// isWhole has the text wrap, and never be shortened.
	isWhole bool
}

// An item is the rows that are shown, or left out, together.
type item []row

// A list is some items, of which the first few are shown.
type list struct {
	items []item
	shown int
	// rest is the command that shows them all.
	rest string
}

type section struct {
	heading, colour string
	lists           []*list
}

// Page returns the status as text that fits a screen.
func (s *Status) Page(screen Screen) string {
	p := page{Screen: screen, home: s.home}
	p.add("1", row{text: fmt.Sprintf("In %s, since %s", s.Project, s.Since.Local().Format("Mon 2 Jan 15:04"))})
	if s.Away != nil {
		p.add("1;33", row{text: "You are away" + untilOf(s.Away.Until) + ", so questions are refused", next: "shellguard away off"})
	}
	sections := s.sections()
	p.share(sections, screen.Lines-len(p.lines)-len(sections))
	for _, section := range sections {
		p.addSection(section)
	}
	return strings.Join(p.lines, "\n") + "\n"
}

func untilOf(end time.Time) string {
	if end.IsZero() {
		return ""
	}
	return " until " + clock(end)
}

// clock names the day only if it is not today.
func clock(t time.Time) string {
	if t.Local().Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Local().Format("15:04")
	}
	return t.Local().Format("Mon 15:04")
}

func (s *Status) sections() []section {
	const all = "shellguard status --json"
	questions, problems := &list{rest: s.reviewCommand()}, &list{rest: all}
	changes := &list{rest: "shellguard rewind -n 0 " + s.sinceFlag()}
	refusals, running := &list{rest: s.reviewCommand()}, &list{rest: all}
	for _, q := range s.Questions {
		// Nobody should allow a command that they have seen only in part.
		const longestQuestion = 200
		rows := item{{text: clock(q.Time) + " $ " + q.Command, next: q.Once, isWhole: true}}
		if len(q.Command) > longestQuestion {
			rows[0].next, rows[0].isWhole = s.reviewCommand(), false
		}
		for _, reason := range q.Reasons[:min(len(q.Reasons), 2)] {
			rows = append(rows, row{text: "  " + reason.Message, next: cmp.Or(reason.Grant, s.reviewCommand())})
		}
		questions.items = append(questions.items, rows)
	}
	for _, problem := range s.Problems {
		problems.items = append(problems.items, item{{text: problem.Message, next: problem.Next}})
	}
	for _, change := range s.Changes {
		changes.items = append(changes.items, item{{text: change.text(), aside: "  $ " + change.Command, next: change.Next}})
	}
	for _, refusal := range s.Refusals {
		refusals.items = append(refusals.items, item{{text: fmt.Sprintf("%d × %s", refusal.Count, refusal.Message), aside: "  $ " + refusal.Examples[0], next: refusal.Next}})
	}
	for _, job := range s.Running {
		running.items = append(running.items, item{{text: job.text(), next: job.Next}})
	}
	return []section{
		{heading: "Needs you", colour: "1;33", lists: []*list{questions, problems}},
		{heading: "Changed" + s.totals(), colour: "1;32", lists: []*list{changes}},
		{heading: "Refused", colour: "1;31", lists: []*list{refusals}},
		{heading: "Still running", colour: "1;34", lists: []*list{running}},
	}
}

func (s *Status) totals() string {
	if len(s.Changes) == 0 {
		return ""
	}
	files := map[string]bool{}
	for _, change := range s.Changes {
		for _, file := range change.Files {
			files[change.Worktree.String()+"/"+file] = true
		}
	}
	return fmt.Sprintf(": %s in %s; `shellguard undo N` takes one back", counted(len(files), "file"), counted(len(s.Changes), "call"))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (c Change) text() string {
	text := clock(c.Time) + " "
	if c.TakenBack {
		text += "(taken back) "
	}
	if c.Worktree != "" {
		text += "(in " + c.Worktree.String() + ") "
	}
	return text + c.Summary
}

func (j Job) text() string {
	text := ""
	for _, port := range j.Ports {
		text += fmt.Sprintf("port %d, ", port)
	}
	if text != "" {
		text = strings.TrimSuffix(text, ", ") + "  "
	}
	return text + "$ " + j.Command
}

// share gives the lists one more item each, in turn, for as long as they fit in so many lines. The first list gets two turns.
func (p *page) share(sections []section, lines int) {
	var lists []*list
	for _, section := range sections {
		lists = append(lists, section.lists...)
	}
	fits := func() bool {
		used := 0
		for _, l := range lists {
			for _, r := range l.rows() {
				r.text = indent + r.text
				used += p.height(r)
			}
		}
		return used <= lines
	}
	for grew := true; grew; {
		grew = false
		for _, l := range append(slices.Clip(lists), lists[0]) {
			if l.shown++; l.shown <= len(l.items) && fits() {
				grew = true
			} else {
				l.shown--
			}
		}
	}
}

func (l *list) rows() []row {
	rows := slices.Concat(l.items[:l.shown]...)
	if more := len(l.items) - l.shown; more > 0 {
		rows = append(rows, row{text: fmt.Sprintf("and %d more", more), next: l.rest})
	}
	return rows
}

const indent = "  "

type page struct {
	Screen
	home  string
	lines []string
}

func (p *page) addSection(s section) {
	var rows []row
	for _, l := range s.lists {
		rows = append(rows, l.rows()...)
	}
	if len(rows) == 0 {
		p.add("2", row{text: s.heading + ": nothing"})
		return
	}
	p.add(s.colour, row{text: s.heading})
	for _, r := range rows {
		r.text = indent + r.text
		p.add("0", r)
	}
}

// add shortens the text to make room for the command, which is never cut.
func (p *page) add(colour string, r row) {
	const leastAside = 15
	next := r.ending()
	room := p.height(r)*p.Columns - report.Width(next)
	text := report.Fit(p.shown(r.text), room)
	var aside string
	if room -= report.Width(text); room >= leastAside {
		aside = report.Fit(p.shown(r.aside), room)
	}
	p.lines = append(p.lines, p.Paint(colour, text)+p.Paint("2", aside)+p.Paint("36", next))
}

// height is the lines that a row takes. A long command has it wrap.
func (p *page) height(r row) int {
	leastText := 40
	if r.isWhole {
		leastText = report.Width(p.shown(r.text))
	}
	return (leastText + report.Width(r.ending()) + p.Columns - 1) / p.Columns
}

func (r row) ending() string {
	if r.next == "" {
		return ""
	}
	return " → " + report.Escape(r.next)
}

// shown escapes text, and shortens the paths in it.
func (p *page) shown(text string) string {
	return report.Escape(strings.ReplaceAll(" "+text, " "+p.home+"/", " ~/")[1:])
}
