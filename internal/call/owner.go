package call

import (
	"encoding/json"
	"errors"

	"github.com/shellguard/shellguard/internal/call/supervisor"
	"github.com/shellguard/shellguard/internal/sandbox/child"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
)

// TakeOver never returns if another shellguard has started this process, as a
// call's owner, a sandbox's helper or a stand-in. Each binary calls it first.
func TakeOver() {
	supervisor.TakeOverStandIn()
	child.TakeOver(ownerRole, kernel.Helper)
}

var ownerRole = child.Role{Name: supervisor.ProcessName, Serve: own}

// own is the process that carries out one order.
func own(caller *child.Conn) int {
	var o Order
	if caller.Receive(&o) != nil {
		return StatusFailed
	}
	r := run{order: o, abort: caller.Interrupted()}
	err := r.carryOut()

	answer := replyWith(r.result, err)
	answer.Unsupervised, answer.Lingers = r.unsupervised, r.lingers
	_ = caller.Send(answer) // the caller may have been killed
	if r.lingers {
		r.linger()
	}
	return 0
}

// A reply is an owner's one message.
type reply struct {
	// JSON is the result in the form that programs get. In gob, an empty list would come back as none.
	JSON    []byte
	Refused bool
	Signal  int
	Notes   []string
	Failure string

	// Unsupervised, if set, is a command that the caller is to become.
	Unsupervised *kernel.Program
	// Lingers says that the owner stays on, with what the command has left running.
	Lingers bool
}

func replyWith(result Result, failure error) reply {
	r := reply{Refused: result.Refused, Signal: result.Signal, Notes: result.Notes}
	r.JSON, _ = json.Marshal(result) // it has nothing that cannot be encoded
	if failure != nil {
		r.Failure = failure.Error()
	}
	return r
}

func (r reply) result() (Result, error) {
	result := Result{Refused: r.Refused, Signal: r.Signal, Notes: r.Notes}
	err := json.Unmarshal(r.JSON, &result)
	if r.Failure != "" {
		err = errors.New(r.Failure)
	}
	return result, err
}
