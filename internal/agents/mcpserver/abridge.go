package mcpserver

import (
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// A client may give the model the structured result too, so its findings are bounded as well as the text.
const (
	MaxFindings     = 20
	maxSubjectBytes = 1 << 10
)

// abridged returns a verdict for the client. Approvals go by the whole one.
func abridged(v policy.Verdict) policy.Verdict {
	v.Findings = slices.Clone(v.Findings)
	if extra := len(v.Findings) - MaxFindings; extra > 0 {
		strictestFirst := func(a, b policy.Finding) int { return int(a.Decision - b.Decision) }
		slices.SortStableFunc(v.Findings, strictestFirst)
		v.Findings = v.Findings[:MaxFindings]
		v.Notices = append(slices.Clip(v.Notices), fmt.Sprintf("%d more findings were left out", extra))
	}
	for i, f := range v.Findings {
		if len(f.Subject) > maxSubjectBytes {
			v.Findings[i].Subject = runner.Abridge(f.Subject, maxSubjectBytes)
			v.Findings[i].Grant = "" // it holds the subject, and a part of a command is of no use
		}
	}
	return v
}
