package status

import (
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/grants"
	"github.com/shellguard/shellguard/internal/call/report"
)

func TestABusyDayFitsTheScreen(t *testing.T) {
	text := "\x1b[2J\n" + strings.Repeat("長い ", 100)
	s := Status{Project: "/app", Since: time.Now().Add(-time.Hour), Away: &approvals.Absence{}, home: "/home/me"}
	for range 500 {
		reasons := []grants.Reason{{Message: text}, {Message: text}, {Message: text}}
		s.Questions = append(s.Questions, &grants.Question{Command: text[:150], Once: "once", Reasons: reasons})
		s.Problems = append(s.Problems, Problem{Message: text, Next: "problem"})
		s.Changes = append(s.Changes, Change{Summary: "a", Command: text, Next: "change"})
		s.Refusals = append(s.Refusals, Refusal{Cause: &grants.Cause{Message: text, Examples: []string{text}}, Next: "refusal"})
		s.Running = append(s.Running, Job{Command: text, Ports: []int{80}, Next: "job"})
	}
	page := s.Page(Screen{Columns: 80, Lines: 23})
	if strings.Count(page, "\n") > 23 || strings.Contains(page, "\x1b") || strings.Count(page, " more → shellguard ") != 5 {
		t.Errorf("the page is\n%s", page)
	}
	height := 0
	for line := range strings.SplitSeq(page, "\n") {
		height += (report.Width(line) + 79) / 80
	}
	if height > 23 {
		t.Errorf("with its questions wrapped, it takes %d lines", height)
	}
	for _, next := range []string{"once", "problem", "change", "refusal", "job"} {
		if !strings.Contains(page, "→ "+next+"\n") {
			t.Errorf("no line leads to %s:\n%s", next, page)
		}
	}
}
