package policy

import (
	"slices"

	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/programs"
)

// noteReach records a program that may start. It decides nothing.
func (c *checker) noteReach(name string, r effects.Run) {
	reach := &c.verdict.Reach
	if !slices.Contains(latest(reach.Programs), name) {
		reach.Programs = append(reach.Programs, name)
	}
	reach.UpdatesCheckout = reach.UpdatesCheckout || programs.UpdatesCheckout(name, r.Call)
}
