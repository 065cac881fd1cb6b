package snapshot

import "time"

// An acceptance that the store itself is at fault is only for the time being.
const acceptedFaultLifetime = 24 * time.Hour

// Accept notes that the person lets scripts run though something is not kept:
// a path, or all of the project for a [Reason] that concerns the store.
func (c *Checkpoints) Accept(subject string) error { return touch(c.acceptance(subject)) }

// IsAccepted reports whether the person has done so.
func (c *Checkpoints) IsAccepted(subject string) bool {
	when := modified(c.acceptance(subject))
	return !when.IsZero() && (!Reason(subject).ConcernsStore() || time.Since(when) < acceptedFaultLifetime)
}

func (c *Checkpoints) acceptance(subject string) string { return c.dir + "/accepted/" + keyOf(subject) }
