package importer

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// A hostRule is a source's decision about the hosts that a pattern matches.
type hostRule struct {
	*Entry
	name string
}

// Host applies an entry to the hosts that match a pattern.
func (d *Draft) Host(e *Entry, name string) {
	d.hosts = append(d.hosts, hostRule{e, strings.ToLower(strings.TrimSpace(name))})
}

// LimitHosts makes allowed_domains present, so that any other host is asked about.
func (d *Draft) LimitHosts() {
	if d.lists[config.AllowedDomains] == nil {
		d.lists[config.AllowedDomains] = []string{}
	}
}

func (d *Draft) settleHosts() {
	for _, h := range d.hosts {
		switch {
		case strings.HasPrefix(h.name, "!"): // to us, an exception
			h.Remark("no host has such a name")
		case h.Grants():
			d.openHost(h)
		case d.canDeny(h):
			d.add(h.Entry, config.DeniedDomains, h.name)
		default:
			h.Used = true
			d.LimitHosts()
			if h.name != "*" {
				h.Remark("every host that is not listed is asked about")
			}
		}
	}
}

func (d *Draft) openHost(h hostRule) {
	if h.name == "*" {
		h.Remark(Blanket)
		return
	}
	d.LimitHosts()
	i := slices.IndexFunc(d.hosts, func(other hostRule) bool {
		overlaps := MatchesWildcard(other.name, h.name) || MatchesWildcard(h.name, other.name)
		return !other.Grants() && overlaps && other.outranks(h.Entry) && !d.canDeny(other)
	})
	if i >= 0 {
		h.Remark("%s wins over it, in whole or in part", d.hosts[i].text)
		return
	}
	d.add(h.Entry, config.AllowedDomains, h.name)
}

func (d *Draft) canDeny(h hostRule) bool {
	return h.Decision == policy.Deny && d.accepts(config.DeniedDomains, h.name)
}
