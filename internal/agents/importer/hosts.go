package importer

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// A hostRule is a source's decision about the hosts that a pattern matches.
type hostRule struct {
	*entry
	name string
}

func (d *draft) host(e *entry, name string) {
	d.hosts = append(d.hosts, hostRule{e, strings.ToLower(strings.TrimSpace(name))})
}

// limitHosts makes allowed_domains present, so that any other host is asked about.
func (d *draft) limitHosts() {
	if d.lists[config.AllowedDomains] == nil {
		d.lists[config.AllowedDomains] = []string{}
	}
}

func (d *draft) settleHosts() {
	for _, h := range d.hosts {
		switch {
		case strings.HasPrefix(h.name, "!"): // to us, an exception
			h.remark("no host has such a name")
		case h.grants():
			d.openHost(h)
		case d.canDeny(h):
			d.add(h.entry, config.DeniedDomains, h.name)
		default:
			h.used = true
			d.limitHosts()
			if h.name != "*" {
				h.remark("every host that is not listed is asked about")
			}
		}
	}
}

func (d *draft) openHost(h hostRule) {
	if h.name == "*" {
		h.remark(blanket)
		return
	}
	d.limitHosts()
	i := slices.IndexFunc(d.hosts, func(other hostRule) bool {
		overlaps := matchesWildcard(other.name, h.name) || matchesWildcard(h.name, other.name)
		return !other.grants() && overlaps && other.outranks(h.entry) && !d.canDeny(other)
	})
	if i >= 0 {
		h.remark("%s wins over it, in whole or in part", d.hosts[i].text)
		return
	}
	d.add(h.entry, config.AllowedDomains, h.name)
}

func (d *draft) canDeny(h hostRule) bool {
	return h.decision == policy.Deny && d.accepts(config.DeniedDomains, h.name)
}
