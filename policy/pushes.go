package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/credentials"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// pushAccess marks a finding whose subject is a branch and the address that it would be pushed to.
const pushAccess = "push"

// asksAboutEveryPush is true of the presets' rule, which allowed_pushes makes exceptions to.
func (r rule) asksAboutEveryPush() bool {
	return r.Text == "git push" && r.decision == Ask && r.isFromPreset()
}

// reportPush reports that rule's finding for each branch that is not granted, or as it is if the push is not a plain one.
func (c *checker) reportPush(run effects.Run, f Finding) {
	moved, isPlain := programs.PlainPush(run.Call)
	if dir, err := pathcheck.Resolve(run.Dir, moved); err == nil && mayPushHead(run.Call.Operands) {
		c.verdict.Reach.PushedHead = c.remotesAt(dir).Branch()
	}
	switch isStarting := c.credentialed != ""; {
	case isPlain && isStarting: // a script can give git any arguments to show, so only the updates count
		f.Access = pushAccess
		c.report(run.Segment, f)
		return
	case isPlain && run.Call.Has("--dry-run"):
		return
	}
	remotes, address, branches := c.landingsOf(run)
	if address == "" || slices.Contains(branches, "") || slices.ContainsFunc(branches, remotes.IsDefaultBranch) {
		c.report(run.Segment, f)
		return
	}
	for _, branch := range branches {
		if !c.grantsPush(remotes, address, branch) {
			f.Subject, f.Access = branch+" "+address, pushAccess
			c.report(run.Segment, f)
		}
	}
}

// mayPushHead reports whether what a push's operands mean may change with the branch that is checked out.
func mayPushHead(operands []partial.Word) bool {
	return len(operands) < 2 || slices.ContainsFunc(operands[1:], func(refspec partial.Word) bool {
		return !partial.Known(refspec.Text) || strings.Contains(refspec.Text, "HEAD") || strings.Contains(refspec.Text, "@")
	})
}

// landingsOf returns where a push lands. The address, or a branch, is "" if that cannot be told.
func (c *checker) landingsOf(run effects.Run) (remotes gitlayout.Remotes, address string, branches []string) {
	moved, isPlain := programs.PlainPush(run.Call)
	dir, err := pathcheck.Resolve(run.Dir, moved)
	isOwnBranch := func(word partial.Word) bool { return moved == "" && c.printsBranch(word) }
	isUnknown := func(word partial.Word) bool { return !partial.Known(word.Text) && !isOwnBranch(word) }
	if !isPlain || err != nil || !partial.Known(dir) || slices.ContainsFunc(run.Args, isUnknown) || c.mayRedirectGit() {
		return remotes, "", nil
	}
	remotes = c.remotesAt(dir)
	remote, refspecs := remotes.Usual(), []partial.Word{{}}
	if operands := run.Call.Operands; len(operands) > 1 {
		remote, refspecs = operands[0].Text, operands[1:]
	} else if len(operands) == 1 {
		remote = operands[0].Text
	}
	for _, refspec := range refspecs {
		restsOnHead := slices.Contains([]string{"", "HEAD", "@"}, refspec.Text) || isOwnBranch(refspec) || remotes.FollowsUpstream()
		keepsName := moved == "" && !remotes.FollowsUpstream() && remotes.Landing(remote, "") != ""
		switch made := c.branchMadeBefore(run); {
		case restsOnHead && made != "" && keepsName:
			refspec.Text = made
		case restsOnHead && c.runsAny(programs.ChangesBranch):
			return remotes, "", nil
		case isOwnBranch(refspec):
			refspec.Text = remotes.Branch()
		}
		branches = append(branches, remotes.Landing(remote, refspec.Text))
	}
	return remotes, remotes.Address(remote), branches
}

// readsUpdates reports whether CheckUpdate will see what git really pushes. The check may then go by what is likely.
func (c *checker) readsUpdates() bool { return c.hasCredentials(credentials.Git) && c.isSupervised() }

// printsBranch reports whether a word is the output of a command that names the branch that is checked out.
func (c *checker) printsBranch(word partial.Word) bool {
	isWhollyUnknown := len(word.Text) == 1 && partial.IsMarker(word.Text[0])
	if !isWhollyUnknown {
		return false
	}
	source := c.request.Command[word.Start:word.End]
	if c.readsUpdates() { // it may have come through a variable
		source = c.request.Command
	}
	return strings.Contains(source, "$(git branch --show-current)") || strings.Contains(source, "$(git rev-parse --abbrev-ref HEAD)")
}

// branchMadeBefore returns the new branch of "git switch -c NAME && git push", if that is the last change of branch.
func (c *checker) branchMadeBefore(push effects.Run) (name string) {
	for _, r := range c.runs {
		if r.Call == nil || !programs.ChangesBranch(path.Base(r.Name.Text), r.Call) {
			continue
		}
		name = programs.NewBranch(r.Call)
		if !partial.Known(name) || r.Segment.Start > push.Segment.Start || r.Dir != push.Dir {
			return ""
		}
	}
	if name == "" || !c.readsUpdates() {
		return ""
	}
	return name
}

var harmlessToPushes = strings.NewReplacer("GIT_TERMINAL_PROMPT", "", "GIT_AUTHOR_", "", "GIT_COMMITTER_", "", "GIT_EDITOR", "", "GIT_PAGER", "")

// mayRedirectGit reports whether the command itself changes what git will make of a push.
func (c *checker) mayRedirectGit() bool {
	command := harmlessToPushes.Replace(c.request.Command)
	setsVariable := strings.Contains(command, "GIT_") || strings.Contains(command, "HOME=") || len(c.request.Env) > 0
	writesGitsFiles := slices.ContainsFunc(c.accesses, func(a effects.Access) bool {
		return a.Op == effects.Write && gitlayout.EnclosingGitDir(a.Path.Text) != ""
	})
	return setsVariable || writesGitsFiles || c.runsAny(programs.ChangesRemotes)
}

func (c *checker) runsAny(is func(string, *programs.Invocation) bool) bool {
	return slices.ContainsFunc(c.runs, func(r effects.Run) bool { return r.Call != nil && is(path.Base(r.Name.Text), r.Call) })
}

// grantsPush reports whether allowed_pushes has a branch. An entry with no address is for origin.
func (p *Engine) grantsPush(remotes gitlayout.Remotes, address, branch string) bool {
	return !remotes.IsDefaultBranch(branch) && slices.ContainsFunc(p.pushPatterns(remotes, address), func(pattern string) bool {
		return pattern == branch || matchesWildcard(pattern, branch)
	})
}

// AllowsPush reports whether allowed_pushes covers the branch and address of a grant.
func (p *Engine) AllowsPush(g config.Grant) bool {
	branch, address, _ := strings.Cut(g.Text, " ")
	return p.grantsPush(p.remotesAt(p.config.Dir), address, branch)
}

func (p *Engine) pushPatterns(remotes gitlayout.Remotes, address string) (patterns []string) {
	for _, entry := range p.config.Texts(config.AllowedPushes) {
		if pattern, to, _ := strings.Cut(entry, " "); cmp.Or(to, remotes.Address("origin")) == address {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// PushGrant returns the grant of a pattern for the repository's usual remote, wherever that leads now.
func (p *Engine) PushGrant(pattern string) config.Grant {
	remotes := p.config.Repository.Remotes(p.config.Getenv)
	return config.Grant{Key: config.AllowedPushes, Text: strings.TrimSpace(pattern + " " + remotes.Address(remotes.Usual()))}
}

// MayAwaitUpdates reports whether a push that [Engine.CheckStart] has refused may begin
// all the same, provided that [Engine.CheckUpdate] is asked about each reference.
func (p *Engine) MayAwaitUpdates(s Start, v Verdict) bool {
	isPlainPush := len(v.Findings) == 1 && v.Findings[0].Access == pushAccess && slices.Contains(s.GitArgs, "push")
	if v.Proceeds() || !isPlainPush {
		return false
	}
	// Git LFS sends its files before the push that names them.
	use, _ := credentials.Parse(credentials.KindOf(s.Program), s.Args)
	return use.NamesUpdates || len(p.pushPatterns(p.remotesAt(s.Dir), gitlayout.AddressOf(use.URL))) > 0
}

// CheckUpdate judges one reference that a push is about to update, as git tells it to the server.
func (p *Engine) CheckUpdate(s Start, update credentials.Update) Verdict {
	use, _ := credentials.Parse(credentials.KindOf(s.Program), s.Args)
	branch, isBranch := strings.CutPrefix(update.Ref, "refs/heads/")
	address := gitlayout.AddressOf(use.URL)
	isApproved := slices.ContainsFunc(s.Approved, func(f Finding) bool { return f.Access == pushAccess && f.Subject == branch+" "+address })
	if isBranch && !update.Destroys && (isApproved || p.grantsPush(p.remotesAt(s.Dir), address, branch)) {
		return Verdict{Decision: Allow}
	}
	return p.settle(s, p.checkPush(Start{Dir: s.Dir}))
}

func (p *Engine) remotesAt(dir string) gitlayout.Remotes {
	repository, _ := gitlayout.Find(dir)
	return repository.Remotes(p.config.Getenv)
}
