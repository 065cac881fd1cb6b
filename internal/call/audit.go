package call

import "github.com/shellguard/shellguard/policy"

// record logs the decision before the command starts. There is no log yet.
func (c Call) record(policy.Verdict, bool) error { return nil }
