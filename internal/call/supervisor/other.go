//go:build !linux

package supervisor

import (
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// Only Linux has a sandbox, so elsewhere a supervisor only masks and keeps time.

const proxyPort = 0

type (
	network   struct{}
	requester struct{}
)

func (*Supervisor) supervise(requester) func(*kernel.Listener) { return nil }

func (*Supervisor) explainNetwork(runner.Result) {}

func (*Supervisor) joinCalls() bool { return false }

func standIn(string, string, []string) int { return StatusFailed }

// Jobs finds none, since only Linux keeps a call's processes under its supervisor.
func Jobs(string) []Job { return nil }
