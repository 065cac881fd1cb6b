package gitlayout

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
)

const branchPrefix = "refs/heads/"

// Remotes reads where a repository's pushes land, from its settings and references as they are now.
type Remotes struct {
	Repository
	settings []Setting
}

// Remotes reads the user's and the repository's settings.
func (r Repository) Remotes(getenv func(string) string) Remotes {
	return Remotes{r, r.settings(getenv)}
}

// values returns each value of a setting, the one that counts last.
func (r Remotes) values(key, subsection string) (values []string) {
	for _, s := range r.settings {
		if s.Key == key && s.Subsection == subsection {
			values = append(values, s.Value)
		}
	}
	return values
}

func (r Remotes) value(key, subsection string) string {
	values := append([]string{""}, r.values(key, subsection)...)
	return values[len(values)-1]
}

// symbolicTarget returns the reference that another stands for, or "".
func symbolicTarget(file string) string {
	target, _ := strings.CutPrefix(strings.TrimSpace(files.ReadStart(file, 4096)), "ref: ")
	if IsHash(target) {
		return ""
	}
	return target
}

// Branch returns the one that is checked out, or "".
func (r Repository) Branch() string {
	return strings.TrimPrefix(symbolicTarget(r.GitDir+"/HEAD"), branchPrefix)
}

// Usual returns the remote of a plain "git push".
func (r Remotes) Usual() string {
	return cmp.Or(r.value("branch.pushremote", r.Branch()), r.value("remote.pushdefault", ""), r.value("branch.remote", r.Branch()), "origin")
}

// Address returns where a remote's pushes go, as [AddressOf] spells it. It is "" unless that is one place.
func (r Remotes) Address(remote string) string {
	urls, rewrites := r.values("remote.pushurl", remote), []string{"url.insteadof"}
	if urls == nil {
		urls, rewrites = r.values("remote.url", remote), []string{"url.pushinsteadof", "url.insteadof"}
	}
	if len(urls) != 1 {
		return ""
	}
	for _, key := range rewrites {
		var longest Setting
		for _, s := range r.settings {
			if s.Key == key && strings.HasPrefix(urls[0], s.Value) && len(s.Value) > len(longest.Value) {
				longest = s
			}
		}
		if longest.Value != "" {
			return AddressOf(longest.Subsection + urls[0][len(longest.Value):])
		}
	}
	return AddressOf(urls[0])
}

// AddressOf returns a repository's host and path, which are the same over ssh and HTTP.
func AddressOf(location string) string {
	host, path, hasColon := strings.Cut(location, ":")
	if parsed, err := url.Parse(location); err == nil && strings.HasPrefix(path, "//") {
		host, path = parsed.Hostname(), parsed.Path
	} else if !hasColon || strings.Contains(host, "/") {
		return location
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	return strings.ToLower(host) + "/" + strings.TrimSuffix(strings.Trim(path, "/"), ".git")
}

// IsDefaultBranch reports whether a branch is, or is named like, the one that others build on.
func (r Remotes) IsDefaultBranch(branch string) bool {
	var heads []string
	for _, s := range r.settings {
		remote := "refs/remotes/" + s.Subsection + "/"
		if s.Key != "remote.url" {
			continue
		}
		if head, isKnown := strings.CutPrefix(symbolicTarget(r.CommonDir+"/"+remote+"HEAD"), remote); isKnown {
			heads = append(heads, head)
		}
	}
	if heads == nil { // only a clone records it
		heads = append(r.values("init.defaultbranch", ""), "develop", "dev", "trunk")
	}
	return branch == "main" || branch == "master" || slices.Contains(heads, branch)
}

// FollowsUpstream reports whether a branch is pushed to the one that it tracks, and not to its own name.
func (r Remotes) FollowsUpstream() bool {
	return slices.Contains([]string{"upstream", "tracking"}, r.value("push.default", ""))
}

// Landing returns the branch that an unforced push of a refspec updates, and nothing else with it.
// The refspec is "" if none is given. For any other push, and where it cannot tell, it returns "".
func (r Remotes) Landing(remote, refspec string) (branch string) {
	source, target, isSpelledOut := strings.Cut(refspec, ":")
	switch {
	case r.pushesMore(remote), strings.ContainsAny(refspec, "+*"), isSpelledOut && source == "":
		return ""
	case refspec == "" && r.value("push.default", "") == "matching":
		return ""
	case isSpelledOut && strings.HasPrefix(target, branchPrefix):
		return strings.TrimPrefix(target, branchPrefix)
	case isSpelledOut && r.isPlainBranch(source) && r.isPlainBranch(target):
		return target
	case isSpelledOut:
		return ""
	}
	branch = strings.TrimPrefix(source, branchPrefix)
	if slices.Contains([]string{"", "HEAD", "@"}, source) {
		branch = r.Branch()
	}
	if !r.isPlainBranch(branch) {
		return ""
	}
	if upstream := r.value("branch.merge", branch); r.FollowsUpstream() && upstream != "" && source != "HEAD" && source != "@" {
		return strings.TrimPrefix(upstream, branchPrefix)
	}
	return branch
}

// pushesMore reports whether settings add to a push, or send it somewhere that its words do not show.
func (r Remotes) pushesMore(remote string) bool {
	return slices.ContainsFunc(r.settings, func(s Setting) bool {
		isOfRemote := s.Subsection == remote && slices.Contains([]string{"remote.push", "remote.mirror", "remote.vcs", "remote.receivepack"}, s.Key)
		addsTo := slices.Contains([]string{"push.followtags", "push.recursesubmodules", "push.pushoption"}, s.Key)
		return (isOfRemote || addsTo) && !slices.Contains([]string{"false", "no", "check"}, s.Value)
	})
}

// isPlainBranch reports whether git takes a name for the branch of that name, and not for a tag or another reference.
func (r Remotes) isPlainBranch(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	isUnreadable := r.value("extensions.refstorage", "") == "reftable"
	if isUnreadable || name == "" || slices.Contains([]string{"refs", "heads", "tags", "remotes", "tag"}, first) {
		return false
	}
	_, isTag := ReadRefs(r.CommonDir)["refs/tags/"+name]
	return !isTag && symbolicTarget(r.CommonDir+"/"+branchPrefix+name) == ""
}
