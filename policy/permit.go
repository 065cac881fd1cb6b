package policy

import (
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// A violation is why a resolved path is refused.
type violation struct {
	code      Code
	why, hint string
	entry     *config.Entry // that decided, if one did
	decision  Decision      // Deny, but for on_outside = "ask"
	access    string        // that a grant would have to give
}

func (v *violation) is(code Code) bool { return v != nil && v.code == code }

func (v *violation) denies() bool { return v != nil && v.decision == Deny }

// or returns the stricter of two violations, and v between equals. Either may be nil.
func (v *violation) or(other *violation) *violation {
	if v == nil || other.denies() && !v.denies() {
		return other
	}
	return v
}

func (v *violation) finding(subject, message string) Finding {
	return Finding{
		Decision: v.decision, Code: v.code, Message: message, Hint: v.hint,
		Subject: partial.Show(subject), Access: v.access, Origin: originOf(v.entry),
	}
}

// permit says whether op may be done to a resolved path, and which root admits
// it. A denied path and the guard's own files beat every grant. Then the most
// specific root decides.
func (p *Engine) permit(file string, op effects.Op) (_ *violation, root string) {
	if v := p.forbidden(file, op); v != nil {
		return v, ""
	}
	access, root := p.roots.Permit(file)
	writes := op == effects.Write
	switch {
	case access == pathcheck.Writable, access == pathcheck.ReadOnly && !writes:
		return nil, root
	case access == pathcheck.ReadOnly && !p.readOnly.entryFor(root).AsksToWrite():
		why := "which read_only_paths makes read-only (" + quote(root) + ")"
		return &violation{code: PathReadOnly, why: why, hint: p.whereToWork(op), entry: p.readOnly.entryFor(root)}, ""
	case writes && p.isProtectedHook(file): // a yes would grant the repository, and not these
		return p.onlyForUser(file), ""
	case writes:
		return p.outside(op, "write"), ""
	case file == p.python():
		return nil, "{{runtime.python}}"
	}
	if source := p.sources().holding(file); source != nil {
		return nil, source.path
	}
	return p.outside(op, "read"), ""
}

func (p *Engine) outside(op effects.Op, access string) *violation {
	v := &violation{code: PathOutside, why: "outside allowed_paths", hint: p.whereToWork(op), access: access}
	// In the home directory there is no project, and a yes would have to grant all of it.
	if !p.config.LacksProjectRoot() {
		v.decision, v.entry = p.decisionOf(config.OnOutside), p.config.Value(config.OnOutside)
	}
	return v
}

// forbidden applies what beats every grant.
func (p *Engine) forbidden(file string, op effects.Op) *violation {
	if entry := p.denied.matching(file); entry != nil {
		why := "which denied_paths denies (" + entry.Text + ")"
		return &violation{code: PathDenied, why: why, hint: "Leave it alone. If the task needs something in it, ask the user.", entry: entry}
	}
	if op == effects.Write && p.isProtected(file) {
		return p.onlyForUser(file)
	}
	return nil
}

// mayList lets the walk expand a glob wherever the command could come to run.
func (p *Engine) mayList(dir string) bool {
	v, _ := p.permit(dir, effects.Read)
	return !v.denies()
}

func notToBeRun(entry *config.Entry) *violation {
	const why, hint = "which no_exec_files says must not be run", "You may read and edit it, but leave running it to the user."
	return &violation{code: NoExec, why: why, hint: hint, entry: entry}
}
