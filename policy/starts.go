package policy

import (
	"slices"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/shell/credentials"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/pathcheck"
)

// A Start is a request, from inside a confined call, to run a program with credentials.
type Start struct {
	Program string
	Args    []string
	Dir     string
	// GitArgs are the arguments of the git command that starts one of its helpers, if that can be seen.
	GitArgs []string
	// Pushes says that a helper is known to push, though its arguments do not show it.
	Pushes bool
	// Approved are the findings of the call that the person has said yes to.
	Approved []Finding
	// IsTrusted reports whether a file is out of every command's reach to change.
	IsTrusted func(file string) bool
}

// CheckStart judges a start as the command that it amounts to, so a script can
// do no more with credentials than a command may. There is no one to ask: an ask
// passes only if the person has approved the same for the call.
func (p *Engine) CheckStart(s Start) Verdict {
	kind := credentials.KindOf(s.Program)
	if kind == credentials.Own || p.hasCredentials(s.Program) {
		return p.settle(s, p.checkWords(s.Program, s.Args, s.Dir))
	}
	use, isKnownUse := credentials.Parse(kind, s.Args)
	switch {
	case !isKnownUse:
		return Refusal(CommandNotAllowed, s.Program+" has the user's credentials only when it serves git", "Ask the user to run it.")
	case slices.ContainsFunc(use.Obeys, func(file string) bool { return file != "/dev/null" && !s.IsTrusted(file) }):
		return Refusal(CommandNotAllowed, s.Program+" would have the user's keys, and obey a file that a command can write", "Leave out -F.")
	case use.LogsIn: // its host is judged once the user's settings have said which that is
		return p.settle(s, p.checkWords(s.Program, s.Args, s.Dir).only(RuleMatched, SSHLogin, InternalError))
	case use.Signs != nil:
		return p.settle(s, p.Check(Request{Dir: s.Dir, Files: []File{{Path: use.Signs[0]}}}))
	case use.Pushes, s.Pushes:
		return p.settle(s, p.checkPush(s))
	}
	return Verdict{Decision: Allow}
}

func (p *Engine) hasCredentials(program string) bool {
	return slices.ContainsFunc(p.Permissions().Credentials, func(c Credential) bool { return c.Program == program })
}

// checkWords takes nothing to be confined, since the sandbox gives this program more than a command.
func (p *Engine) checkWords(program string, args []string, dir string) Verdict {
	return p.check(Request{Command: shellquote.Command(program, args...), Dir: dir}, program)
}

// checkPush applies the rules to git's own arguments, if they show a push. An
// alias or "git send-pack" does not, and counts as a plain "git push".
func (p *Engine) checkPush(s Start) Verdict {
	args := []string{"push"}
	if i := slices.Index(s.GitArgs, "push"); i >= 0 {
		args = s.GitArgs[i:]
	}
	// Its paths and hosts are the sandbox's business: git itself gets no credentials.
	return p.checkWords(credentials.Git, args, s.Dir).only(RuleMatched, InternalError)
}

// only returns the verdict of the findings that have one of some codes.
func (v Verdict) only(codes ...Code) Verdict {
	return verdictOfAll(slices.DeleteFunc(v.Findings, func(f Finding) bool { return !slices.Contains(codes, f.Code) }))
}

// checkSSH asks before ssh logs in with the user's keys, which it has only through a sandbox's stand-in.
func (c *checker) checkSSH(r effects.Run) {
	if c.logsIn(r) {
		c.report(r.Segment, Finding{
			Decision: Ask, Code: SSHLogin, Subject: r.Call.Operands[0].Text,
			Message: "ssh would log in to " + quote(r.Call.Operands[0].Text) + " with the user's keys, and no sandbox holds what it does there",
			Hint:    "The user must approve it, or run it.",
		})
	}
}

func (c *checker) logsIn(r effects.Run) bool {
	isServed := c.request.Sandbox != nil || c.credentialed != ""
	if r.Name.Text != "ssh" || r.Remote || !isServed || len(r.Call.Operands) == 0 || !c.hasCredentials(credentials.Git) {
		return false
	}
	use, isKnownUse := credentials.Parse(credentials.SSH, r.ArgTexts())
	return isKnownUse && use.LogsIn
}

// isLoginKey is true of the file in "ssh -i ~/.ssh/key host", which only ssh itself will get to read.
func (c *checker) isLoginKey(a effects.Access, file string) bool {
	isGits := func(granted Credential) bool {
		holds := func(dir string) bool { return pathcheck.Within(file, dir) }
		return granted.Program == credentials.Git && slices.ContainsFunc(granted.Readable, holds)
	}
	isItsKey := func(r effects.Run) bool { return r.Segment == a.Segment && c.logsIn(r) && loadsKey(r, a.Path.Span) }
	return a.Program == "ssh" && a.Op == effects.Read && slices.ContainsFunc(c.runs, isItsKey) && slices.ContainsFunc(c.Permissions().Credentials, isGits)
}

// settle leaves out what was approved, and denies the rest.
func (p *Engine) settle(s Start, v Verdict) Verdict {
	open := slices.DeleteFunc(v.Findings, func(f Finding) bool {
		isSame := func(approved Finding) bool {
			// A yes to one branch counts only in CheckUpdate.
			return approved.Access != pushAccess && approved.Code == f.Code && approved.Message == f.Message && approved.Origin == f.Origin
		}
		return (f.Decision == Ask || f.Grant != "") && slices.ContainsFunc(s.Approved, isSame)
	})
	if reported := p.Enforce(verdictOfAll(open)); reported.Proceeds() {
		return reported
	}
	for i := range open {
		if open[i].Decision == Ask {
			open[i].Decision, open[i].Hint = Deny, "Run it as a command of its own, and not from a script, so that the user can be asked."
		}
	}
	return verdictOfAll(open)
}

func verdictOfAll(findings []Finding) Verdict {
	v := Verdict{Decision: Allow, Findings: findings}
	for _, f := range findings {
		v.Decision = min(v.Decision, f.Decision)
	}
	return v
}
