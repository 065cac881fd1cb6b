package importer

import (
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// A Draft holds what the source says, and then the policy that is made of it.
type Draft struct {
	Place    dirs.Place
	entries  []*Entry
	commands []command
	paths    []pathRule
	hosts    []hostRule
	// editsDenied are denials of every tool, and editsPermitted the entries that may take edits out of them.
	editsDenied, editsPermitted []*Entry

	lists          map[config.Key][]string
	rules          []rule
	deniesUnlisted bool

	DeniesOutside bool // a path outside the roots is denied, and not asked about
	ReadOnly      bool // nothing may be written, even in the project
	Confines      bool // commands run in the sandbox
	// Untranslatable says which of the source's restrictions no policy can carry. It stops an import.
	Untranslatable error
}

func newDraft(place dirs.Place) *Draft {
	return &Draft{Place: place, lists: map[config.Key][]string{}}
}

// An Entry is one thing that the source says. It may become several rules.
type Entry struct {
	where, text string
	Decision    policy.Decision
	// Rank orders entries that both match: the higher wins, and between equals the stricter.
	Rank   int
	Reason string
	// CoversShell says that the harness holds commands to this rule about paths, and not only its file tools.
	CoversShell bool

	Used    bool // something in the policy comes from it
	remarks []string
}

// Entry adds an entry, which the user knows by its place and its text.
func (d *Draft) Entry(where, text string, decision policy.Decision) *Entry {
	e := &Entry{where: where, text: text, Decision: decision}
	d.entries = append(d.entries, e)
	return e
}

// Item adds an entry for a member of a list of strings.
func (d *Draft) Item(n Node, decision policy.Decision) *Entry {
	return d.Entry(n.Where(), n.Name+" "+n.Text(), decision)
}

// Setting adds an entry that is no rule, such as "sandbox.enabled".
func (d *Draft) Setting(n Node) *Entry { return d.Entry(n.Where(), n.Key, policy.Deny) }

// Grants reports whether the entry allows something.
func (e *Entry) Grants() bool { return e.Decision == policy.Allow }

func (e *Entry) outranks(other *Entry) bool {
	return e.Rank > other.Rank || e.Rank == other.Rank && e.Decision < other.Decision
}

// Remark tells the user why the entry was changed or skipped.
func (e *Entry) Remark(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(e.remarks, text) {
		e.remarks = append(e.remarks, text)
	}
}

// The remarks that many entries get.
const (
	Blanket     = "a blanket grant is never imported"
	OtherTool   = "shellguard has no rules for this tool"
	Conditional = "it holds only in some sessions, and a policy holds in all"
)

// accepts reports whether text is a valid member of a list.
func (d *Draft) accepts(key config.Key, text string) bool {
	_, err := d.loadFile(fmt.Appendf(nil, "policy_version = 2\n%s = [%s]\n", key, quote(text)))
	return err == nil
}

// add puts text in a list, if it is valid there.
func (d *Draft) add(e *Entry, key config.Key, text string) {
	if !d.accepts(key, text) {
		e.Remark("%s does not take %q", key.ShortName(), text)
		return
	}
	e.Used = true
	if !slices.Contains(d.lists[key], text) {
		d.lists[key] = append(d.lists[key], text)
	}
}

// Hide keeps the variables that match a pattern from commands.
func (d *Draft) Hide(e *Entry, variable string) {
	if len(variable) > 0 && variable[0] == '!' { // to us, an exception
		e.Remark("no variable has such a name")
		return
	}
	d.add(e, config.HiddenVariables, variable)
}

func (d *Draft) account() (r Result) {
	for _, e := range d.entries {
		switch {
		case !e.Used:
			r.Skipped++
		case len(e.remarks) > 0:
			r.Changed++
		default:
			r.Kept++
		}
		for _, why := range e.remarks {
			r.Notes = append(r.Notes, Note{Where: e.where, Entry: e.text, Why: why, Skipped: !e.Used})
		}
	}
	return r
}
