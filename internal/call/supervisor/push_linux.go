package supervisor

import (
	"errors"
	"os"

	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/internal/shell/credentials"
)

// awaitTransport is await for git's ssh or HTTP helper. If the push was neither approved nor
// refused, each reference is put to the policy on its way, so what counts is where it really lands.
func (s *Supervisor) awaitTransport(st *start, transport confine.Start) (reply, error) {
	if !st.awaitsUpdates {
		return s.await(st, transport)
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return reply{}, err
	}
	defer reader.Close()
	reader.Fd() // which makes it blocking, as a program expects
	relayed := make(chan error, 1)
	go func() {
		defer writer.Close()
		relayed <- credentials.RelayUpdates(credentials.KindOf(st.Program), writer, st.streams[0], func(update credentials.Update) error {
			update.Destroys = update.Destroys || update.Old != "" && !s.descends(st, update)
			verdict := s.Policy.CheckUpdate(s.startOf(st, true), update)
			if err := s.log(audit.ViaCredentials, "git push "+update.Ref, verdict); err != nil || verdict.Proceeds() {
				return err
			}
			return refusal{verdict}
		})
	}()
	watched := *st
	watched.streams = []*os.File{reader, st.streams[1], st.streams[2]}
	answer, err := s.await(&watched, transport)
	select {
	case stopped := <-relayed:
		if refused, ok := errors.AsType[refusal](stopped); ok {
			return reply{}, refused
		}
	default:
	}
	return answer, err
}

// descends reports whether an update keeps all the commits that its reference had.
func (s *Supervisor) descends(st *start, update credentials.Update) bool {
	args := []string{"--no-replace-objects", "merge-base", "--is-ancestor", "--end-of-options", update.Old, update.New}
	_, err := s.output(st, s.plainGit(st.Dir, args, usersGitFiles(s.Config.Env, st.Env)))
	return err == nil
}
