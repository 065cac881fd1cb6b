// Package survey finds what a project and its user need of a policy: [Project]
// reads the project, [Registries] asks the user's tools, and [Lacking] keeps
// what a policy does not grant yet.
//
// A project may be a stranger's. So nothing in it is ever run, and its files only
// choose among the grants of a fixed table. A host that it names is at most suggested.
package survey

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/hosts"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// A Need is one entry for a list of the policy.
type Need struct {
	Key   config.Key
	Value string
	// Why is for a comment. It never holds text from the project.
	Why string
	// Suggested says that the user must decide, so it is written as a comment.
	Suggested bool
}

// Lacking returns the needs that c does not meet, each once.
func Lacking(c *config.Config, needs []Need) (lacking []Need) {
	// A policy that lets nothing be changed is not meant to build the project.
	if len(c.List(config.AllowedPaths)) == 0 {
		return nil
	}
	p := policy.NewEngine(c)
	for _, need := range needs {
		i := slices.IndexFunc(lacking, func(seen Need) bool { return seen.Key == need.Key && seen.Value == need.Value })
		switch {
		case isSettled(c, p, need):
		case i < 0:
			lacking = append(lacking, need)
		case lacking[i].Suggested && !need.Suggested:
			lacking[i] = need
		}
	}
	return lacking
}

// isSettled reports whether the policy grants the need already, or has chosen not to.
func isSettled(c *config.Config, p *policy.Engine, need Need) bool {
	switch need.Key {
	case config.AllowedDomains:
		target, err := hosts.Parse(need.Value, 0)
		return err != nil || p.CheckHost(target.Host, target.Port).Decision != policy.Ask
	case config.AllowedCommands:
		// Listing a program would undo an allow rule that admits only some of its uses.
		admitsSome := func(e *config.Entry) bool {
			programs, _, _ := strings.Cut(e.Text, " ")
			return e.Rule.Decision == "allow" && slices.Contains(strings.Split(programs, "|"), need.Value)
		}
		if slices.ContainsFunc(c.List(config.Rules), admitsSome) {
			return true
		}
	}
	return slices.Contains(c.Texts(need.Key), need.Value)
}

// hostNeed returns the one host of a URL: never a wildcard, a password or a metadata address.
func hostNeed(url, why string) []Need {
	target, ok := hosts.FromURL(strings.TrimSpace(url))
	if !ok || target.IsLoopback() {
		return nil
	}
	if address, isAddress := target.Addr(); isAddress && hosts.Special(address) != "" {
		return nil
	}
	// A host serves git on both ssh and https, and a registry redirects from http.
	if slices.Contains([]int{22, 80, 443}, target.Port) {
		target.Port = 0
	}
	return []Need{{Key: config.AllowedDomains, Value: target.String(), Why: why}}
}

func suggested(needs []Need) []Need {
	for i := range needs {
		needs[i].Suggested = true
	}
	return needs
}
