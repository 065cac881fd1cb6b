//go:build !linux

package supervisor

import (
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
)

// Only Linux has a sandbox, so elsewhere a supervisor only masks and keeps time.

const proxyPort = 0

type (
	network   struct{}
	requester struct{}
)

func (*Supervisor) supervise(requester) func(*kernel.Listener) { return nil }

func (*network) networkAdvice() []string { return nil }

func standIn(string, string, []string) int { return StatusFailed }
