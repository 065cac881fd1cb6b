package policy

import "github.com/shellguard/shellguard/internal/settings"

// Settings returns a copy of the merged policy, in the shape that it had before
// there were layers. Changing the copy changes nothing.
//
// Deprecated: use [Policy.Grants] and [Policy.Environment].
func (p *Policy) Settings() *settings.Settings { return settings.Copy(p.config, p.protected()) }
