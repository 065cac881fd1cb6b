package call

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/policy"
)

// askAtTerminal never reads stdin, which belongs to the command and may be the agent's.
func (r *run) askAtTerminal(v policy.Verdict) (bool, error) {
	if v.Decision != policy.Ask || approvals.IsAway(r.Config.Place) {
		return false, nil
	}
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return false, errors.New("there is no terminal to ask at")
	}
	defer tty.Close()
	r.IsAsked = true
	go func() {
		<-r.abort
		_ = tty.Close() // which ends the read, so that it takes nothing meant for the next program
	}()
	if err := report.PrinterFor(tty).Verdict(tty, r.Request.Command, v); err != nil {
		return false, err
	}
	var question strings.Builder
	for line := range strings.SplitSeq(r.Request.Command, "\n") {
		question.WriteString("  $ " + report.Escape(line) + "\n")
	}
	approval := r.approvalOf(v)
	if approval.Grants != nil && r.Remembers() {
		question.WriteString(report.YesGrants(approval.Grants, true) + "\n")
	}
	if _, err := fmt.Fprintf(tty, "%sRun it? [y/N] ", question.String()); err != nil {
		return false, err
	}
	reply, _ := bufio.NewReader(tty).ReadString('\n') // the end of input is a no
	reply = strings.ToLower(strings.TrimSpace(reply))
	isYes := reply == "y" || reply == "yes"
	if isYes {
		r.remember(approval)
	}
	return isYes, nil
}
