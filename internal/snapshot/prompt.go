package snapshot

import "strings"

// Prompt returns the rules as text for an agent's system prompt.
func (r Rules) Prompt() string {
	var b strings.Builder
	list := func(heading string, items []string) {
		if len(items) > 0 {
			b.WriteString(heading + "\n- " + strings.Join(items, "\n- ") + "\n")
		}
	}
	switch {
	case r.Mode == Strict && r.AllowNewFiles:
		b.WriteString("Do not edit or delete any existing file in the workspace.\n")
	case r.Mode == Strict:
		b.WriteString("The workspace is read-only: do not edit, create or delete any file in it.\n")
	case len(r.Allow) > 0:
		list("In the workspace you may edit, create or delete only these paths:", r.Allow)
	default:
		b.WriteString("You may edit, create and delete files in the workspace.\n")
	}
	if r.AllowNewFiles && (r.Mode == Strict || len(r.Allow) > 0) {
		b.WriteString("You may create new files anywhere in it.\n")
	}
	list("Never edit, create or delete these paths:", r.Deny)
	if len(r.Allow)+len(r.Deny) > 0 {
		b.WriteString("Paths are relative to the workspace, and a directory includes all beneath it.\n")
	}
	if r.Mode != Open {
		b.WriteString("A change that breaks these rules is reverted when you finish.\n")
	}
	list("Do not run these, whether directly, through an interpreter, or by importing or copying them:", r.NoExec)
	if r.LockParent {
		b.WriteString("Do not change anything in the directory above the workspace.\n")
	}
	return b.String()
}
