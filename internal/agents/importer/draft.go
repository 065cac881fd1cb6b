package importer

import (
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// A draft holds what the source says, and then the policy that is made of it.
type draft struct {
	place    dirs.Place
	entries  []*entry
	commands []command
	paths    []pathRule
	hosts    []hostRule
	// editsDenied are denials of every tool, and editsPermitted the entries that may take edits out of them.
	editsDenied, editsPermitted []*entry

	lists              map[config.Key][]string
	rules              []rule
	deniesUnlisted     bool
	deniesOutside      bool
	readOnly, confines bool
}

func newDraft(place dirs.Place) *draft {
	return &draft{place: place, lists: map[config.Key][]string{}}
}

// An entry is one thing that the source says. It may become several rules.
type entry struct {
	where, text string
	decision    policy.Decision
	// rank orders entries that both match: the higher wins, and between equals the stricter.
	rank   int
	reason string
	// coversShell says that the harness holds commands to this rule about paths, and not only its file tools.
	coversShell bool

	used    bool // something in the policy comes from it
	remarks []string
}

func (d *draft) entry(where, text string, decision policy.Decision) *entry {
	e := &entry{where: where, text: text, decision: decision}
	d.entries = append(d.entries, e)
	return e
}

// setting is for an entry that is no rule, such as "sandbox.enabled".
func (d *draft) setting(n node) *entry { return d.entry(n.where(), n.key, policy.Deny) }

func (e *entry) grants() bool { return e.decision == policy.Allow }

func (e *entry) outranks(other *entry) bool {
	return e.rank > other.rank || e.rank == other.rank && e.decision < other.decision
}

func (e *entry) remark(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(e.remarks, text) {
		e.remarks = append(e.remarks, text)
	}
}

// What many entries are told.
const (
	blanket     = "a blanket grant is never imported"
	otherTool   = "shellguard has no rules for this tool"
	conditional = "it holds only in some sessions, and a policy holds in all"
)

// accepts reports whether text is a valid member of a list.
func (d *draft) accepts(key config.Key, text string) bool {
	_, err := d.loadFile(fmt.Appendf(nil, "policy_version = 2\n%s = [%s]\n", key, quote(text)))
	return err == nil
}

// add puts text in a list, if it is valid there.
func (d *draft) add(e *entry, key config.Key, text string) {
	if !d.accepts(key, text) {
		e.remark("%s does not take %q", key.ShortName(), text)
		return
	}
	e.used = true
	if !slices.Contains(d.lists[key], text) {
		d.lists[key] = append(d.lists[key], text)
	}
}

func (d *draft) hide(e *entry, variable string) {
	if len(variable) > 0 && variable[0] == '!' { // to us, an exception
		e.remark("no variable has such a name")
		return
	}
	d.add(e, config.HiddenVariables, variable)
}

func (d *draft) account() (r Result) {
	for _, e := range d.entries {
		switch {
		case !e.used:
			r.Skipped++
		case len(e.remarks) > 0:
			r.Changed++
		default:
			r.Kept++
		}
		for _, why := range e.remarks {
			r.Notes = append(r.Notes, Note{Where: e.where, Entry: e.text, Why: why, Skipped: !e.used})
		}
	}
	return r
}
