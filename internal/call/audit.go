package call

import (
	"fmt"
	"os"

	"github.com/shellguard/shellguard/internal/audit"
	"github.com/shellguard/shellguard/internal/report"
	"github.com/shellguard/shellguard/policy"
)

// record logs the decision before the command starts.
func (c Call) record(verdict policy.Verdict, approved bool) error {
	warning, err := audit.Record(c.Policy.Settings(), audit.Event{Via: c.Via, Request: c.Request, Verdict: verdict, Approved: approved})
	if warning != "" { // not a note of the result: the command may replace this process
		fmt.Fprintln(os.Stderr, "shellguard:", report.Escape(warning))
	}
	return err
}
