package effects

import (
	"path"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// remoteCommand is for "docker compose exec db sh -c 'dropdb app'". The paths of
// such a command are not this machine's, so only its runs are kept, for the rules.
func (s *step) remoteCommand(program string, args []partial.Word) {
	words := programs.RemoteCommand(program, args)
	if len(words) == 0 {
		return
	}
	local := s.Effects
	s.Effects = Effects{Tree: &Tree{namesRead: local.Tree.namesRead}}
	s.fork(s.world).wrapped(words, true)
	local.Tree.namesRead = s.Tree.namesRead
	for _, run := range s.Runs {
		// To be root in a container gives no privileges here.
		if !run.Script && !isOneOf("sudo su doas", path.Base(run.Name.Text)) {
			run.Remote = true
			local.Runs = append(local.Runs, run)
		}
	}
	s.Effects = local
}
