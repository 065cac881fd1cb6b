package mcpserver

import (
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// A client may give the model the structured result too, so its findings are bounded as well as the text.
const (
	MaxFindings     = 20
	maxSubjectBytes = 1 << 10
)

// abridgedResult bounds each of a result's lists, and says in its notices what is missing.
func abridgedResult(r call.Result) call.Result {
	r.Verdict = abridged(r.Verdict)
	r.Refusals = firstOf(r.Refusals, "refusals", &r.Notices)
	if r.Checkpoint != nil {
		r.Checkpoint.Changed = firstOf(r.Checkpoint.Changed, "changed paths", &r.Notices)
	}
	return r
}

// firstOf cuts a list short, and adds a notice if it does.
func firstOf[T any](list []T, name string, notices *[]string) []T {
	if len(list) <= MaxFindings {
		return list
	}
	*notices = append(slices.Clip(*notices), fmt.Sprintf("%d more %s were left out", len(list)-MaxFindings, name))
	return list[:MaxFindings]
}

// abridged returns a verdict for the client. Approvals go by the whole one.
func abridged(v policy.Verdict) policy.Verdict {
	v.Findings = slices.Clone(v.Findings)
	if len(v.Findings) > MaxFindings {
		strictestFirst := func(a, b policy.Finding) int { return int(a.Decision - b.Decision) }
		slices.SortStableFunc(v.Findings, strictestFirst)
		v.Findings = firstOf(v.Findings, "findings", &v.Notices)
	}
	for i, f := range v.Findings {
		if len(f.Subject) > maxSubjectBytes {
			v.Findings[i].Subject = runner.Abridge(f.Subject, maxSubjectBytes)
			v.Findings[i].Grant = "" // it holds the subject, and a part of a command is of no use
		}
	}
	return v
}
