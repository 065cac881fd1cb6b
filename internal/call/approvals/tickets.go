package approvals

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
)

// A Ticket is what a hook tells the harness's prefix, which gets nothing but the command.
type Ticket struct {
	Version int       `json:"version"`
	Left    time.Time `json:"left"`
	// Command is as the hook saw it.
	Command string `json:"command"`
	// Flags are those of "shellguard run".
	Flags []string `json:"flags"`
	// Approval, if set, is the token of the question that the person is asked. They may say no.
	Approval string `json:"approval,omitempty"`

	file string
}

func ticketStem(session string) string { return "ticket-" + files.Digest([]byte(session))[:16] + "-" }

// LeaveTicket stores the ticket of one call in a session.
func LeaveTicket(place dirs.Place, session, callID string, t Ticket) error {
	files.Sweep(dir(place), lifetime)
	t.Version, t.Left = version, time.Now()
	return files.WriteRecord(dir(place)+"/"+ticketStem(session)+callID+".json", t)
}

// ClaimTicket uses up the ticket for a command, which another hook may have added words to.
// If there is none, the session's newest still says which policy holds, but approves nothing.
func ClaimTicket(place dirs.Place, session, command string) (Ticket, bool) {
	tickets := ticketsOf(place, session)
	fitting := slices.DeleteFunc(slices.Clone(tickets), func(t Ticket) bool { return !hasWordsOf(command, t.Command) })
	slices.SortStableFunc(fitting, func(a, b Ticket) int { return cmp.Compare(len(b.Command), len(a.Command)) })
	for _, t := range fitting {
		if err := os.Remove(t.file); err == nil || isInHarnessSandbox(err) {
			return t, true
		}
	}
	if len(tickets) == 0 {
		return Ticket{}, false
	}
	newest := tickets[0]
	if newest.Approval == "" {
		_ = os.Remove(newest.file) // otherwise the sweep does
	}
	newest.Approval = ""
	return newest, true
}

// ticketsOf returns the newest first.
func ticketsOf(place dirs.Place, session string) (tickets []Ticket) {
	entries, _ := os.ReadDir(dir(place))
	stem := ticketStem(session)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stem) {
			continue
		}
		t := Ticket{file: dir(place) + "/" + entry.Name()}
		if text, err := os.ReadFile(t.file); err == nil && json.Unmarshal(text, &t) == nil && t.Version == version {
			tickets = append(tickets, t)
		}
	}
	slices.SortFunc(tickets, func(a, b Ticket) int { return b.Left.Compare(a.Left) })
	return tickets
}

// hasWordsOf reports whether a command has all the words of the original, in their order.
func hasWordsOf(command, original string) bool {
	wanted := strings.Fields(original)
	for word := range strings.FieldsSeq(command) {
		if len(wanted) > 0 && word == wanted[0] {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}
