package approvals

import (
	"encoding/json"
	"errors"
	"io/fs"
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
	// PolicyFlags and CallFlags are those of "shellguard run". The second may have the
	// token of a question that the person is asked, and to which they may say no.
	PolicyFlags []string `json:"policy_flags"`
	CallFlags   []string `json:"call_flags"`

	file string
}

func ticketStem(session string) string { return "ticket-" + files.Digest([]byte(session))[:16] + "-" }

func ticketFile(place dirs.Place, session, call string) string {
	return dir(place) + "/" + ticketStem(session) + call + ".json"
}

// LeaveTicket stores the ticket of one call in a session.
func LeaveTicket(place dirs.Place, session, call string, t Ticket) error {
	files.Sweep(dir(place), lifetime)
	t.Version, t.Left = version, time.Now()
	text, _ := json.Marshal(t) // it has nothing that cannot be encoded
	return files.WriteTransient(ticketFile(place, session, call), text)
}

// ClaimTicket uses up the ticket for a command. If another hook has added words to the command, that is the
// newest, since an older one may be of a call that the person declined. Failing that, the newest still says
// which policy holds, and nothing more.
func ClaimTicket(place dirs.Place, session, command string) (Ticket, bool) {
	tickets := ticketsOf(place, session)
	if len(tickets) == 0 {
		return Ticket{}, false
	}
	fitting := slices.DeleteFunc(slices.Clone(tickets), func(t Ticket) bool { return t.Command != command })
	if hasWordsOf(command, tickets[0].Command) {
		fitting = append(fitting, tickets[0])
	}
	for _, t := range fitting {
		if err := os.Remove(t.file); err == nil || isInHarnessSandbox(err) {
			return t, true
		}
	}
	return Ticket{Command: command, PolicyFlags: tickets[0].PolicyFlags}, true
}

// DropTicket removes the ticket of a call that is over, and returns its command if it was still there.
func DropTicket(place dirs.Place, session, call string) (command string) {
	var t Ticket
	text, err := os.ReadFile(ticketFile(place, session, call))
	if err != nil || json.Unmarshal(text, &t) != nil || os.Remove(ticketFile(place, session, call)) != nil {
		return ""
	}
	return t.Command
}

// IsPending reports whether a call's ticket is unclaimed, or the harness has put a question about it.
func IsPending(place dirs.Place, session, call string) bool {
	return slices.ContainsFunc([]string{ticketFile(place, session, call), approvalFile(place, Asked, call)}, func(file string) bool {
		_, err := os.Lstat(file)
		return !errors.Is(err, fs.ErrNotExist)
	})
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
