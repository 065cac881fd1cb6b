package policy

import (
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// A violation is why a resolved path is refused.
type violation struct {
	code      Code
	why, hint string
	entry     *config.Entry // that decided, if one did
}

func (v *violation) is(code Code) bool { return v != nil && v.code == code }

func (v *violation) finding(subject, message string) Finding {
	return Finding{Decision: Deny, Code: v.code, Message: message, Hint: v.hint, Subject: partial.Show(subject), Origin: originOf(v.entry)}
}

// permit says whether op may be done to a resolved path, and which root admits
// it. A denied path and the guard's own files beat every grant. Then the most
// specific root decides.
func (p *Policy) permit(file string, op effects.Op) (_ *violation, root string) {
	if v := p.forbidden(file, op); v != nil {
		return v, ""
	}
	access, root := p.roots.Permit(file)
	writes := op == effects.Write
	switch {
	case access == pathcheck.Writable, access == pathcheck.ReadOnly && !writes:
		return nil, root
	case access == pathcheck.ReadOnly:
		why := "which read_only_paths makes read-only (" + quote(root) + ")"
		return &violation{PathReadOnly, why, p.whereToWork(op), p.readOnly.entryFor(root)}, ""
	case !writes && file == p.python():
		return nil, "{{runtime.python}}"
	}
	return &violation{code: PathOutside, why: "outside allowed_paths", hint: p.whereToWork(op)}, ""
}

// forbidden applies what beats every grant.
func (p *Policy) forbidden(file string, op effects.Op) *violation {
	if entry := p.denied.matching(file); entry != nil {
		why := "which denied_paths denies (" + entry.Text + ")"
		return &violation{PathDenied, why, "Leave it alone. If the task needs something in it, ask the user.", entry}
	}
	if op == effects.Write && p.isProtected(file) {
		return &violation{code: PathProtected, why: "one of the guard's own files", hint: "Only the user may change it. Tell them what you need."}
	}
	return nil
}

func (p *Policy) mayRead(file string) bool {
	v, _ := p.permit(file, effects.Read)
	return v == nil
}

func notToBeRun(entry *config.Entry) *violation {
	return &violation{NoExec, "which no_exec_files says must not be run", "You may read and edit it, but leave running it to the user.", entry}
}
