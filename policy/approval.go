package policy

import (
	"path"
	"slices"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// IsAnsweredBy reports whether a person who has said yes to the findings of an
// earlier check of the same command has been asked all that v asks.
//
// A hook cannot see the shell's variables. So a yes to $verb as an unknown word
// is a yes to what that part of the command turns out to be.
func (v Verdict) IsAnsweredBy(approved []Finding) bool {
	isOpen := func(f Finding) bool {
		return !slices.ContainsFunc(approved, func(yes Finding) bool {
			wasUnknown := slices.Contains([]Code{UnresolvedPath, UnresolvedCommand, UnresolvedRule}, yes.Code)
			overlaps := yes.Start < f.End && f.Start < yes.End
			return yes.Code == f.Code && yes.Subject == f.Subject && yes.Start == f.Start || wasUnknown && overlaps
		})
	}
	return v.Decision != Deny && !slices.ContainsFunc(v.Findings, isOpen)
}

// GrantsFor returns what a yes to some findings must add to the policy for the
// sandbox to let the call do it, as entries of the policy's lists.
func (p *Policy) GrantsFor(approved []Finding) (flags []config.Flag) {
	for _, f := range approved {
		flag := config.Flag{Name: "the approval of", Text: f.Subject}
		switch {
		case f.Decision != Ask:
			continue
		case f.Code == CommandNotAllowed:
			flag.Key = config.AllowedCommands
		case f.Code == DomainNotAllowed:
			flag.Key = config.AllowedDomains
		case f.Code == PathOutside && f.Access == "read":
			flag.Key, flag.Text = config.ReadOnlyPaths, p.scopeOf(f.Subject)
		case f.Code == PathOutside:
			flag.Key, flag.Text = config.AllowedPaths, p.scopeOf(f.Subject)
		default:
			continue
		}
		flags = append(flags, flag)
	}
	return flags
}

// scopeOf returns what a yes about a path grants: its repository, or else its
// folder. That is never the home directory or above; there it is the path alone.
func (p *Policy) scopeOf(file string) string {
	home := new(config.Resolver).Resolve(p.config.Home)
	dir := file
	for dir != "/" {
		if entry, _ := pathcheck.Lstat(dir); entry.Kind == pathcheck.Dir {
			break
		}
		dir = path.Dir(dir)
	}
	if repository, ok := gitlayout.Find(dir); ok && !pathcheck.Within(home, repository.Top) {
		return repository.Top
	}
	if pathcheck.Within(home, dir) || pathcheck.Within(dir, "/dev") {
		return file
	}
	return dir
}
