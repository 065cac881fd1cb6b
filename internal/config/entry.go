package config

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Role is how a source came to apply.
type Role string

// The roles, lowest first. Only one of the three for the project applies at a time.
const (
	FromPreset   Role = "preset"
	FromUser     Role = "user"
	FromProject  Role = "project" // the nearest shellguard.toml
	FromFlag     Role = "--policy"
	FromVariable Role = "SHELLGUARD_POLICY"
	FromLocal    Role = "local"
	FromAdmin    Role = "administrator"
	// FromCommandLine is for a flag that stands for one key, such as --confine.
	FromCommandLine Role = "command line"
	// FromApproval is for what a person has allowed for a call, a session or a while.
	FromApproval Role = "an approval"
)

// IsProject reports whether a file in this role is the project's layer.
func (r Role) IsProject() bool { return r == FromProject || r == FromFlag || r == FromVariable }

// A Source is a policy file or a preset.
type Source struct {
	File   string // absolute
	Preset string
	Role   Role
	// Watched says that a change to the file grants nothing until the user has
	// trusted it, and that work goes on meanwhile.
	Watched bool
}

// An Origin is where an entry is written. The zero value stands for a default.
type Origin struct {
	Source *Source
	Line   int
}

// String returns "file:line", "preset NAME", "command line" or "default".
func (o Origin) String() string {
	switch {
	case o.Source == nil:
		return "default"
	case o.Source.Preset != "":
		return "preset " + o.Source.Preset
	case o.Source.File == "":
		return string(o.Source.Role)
	}
	return o.Source.File + ":" + strconv.Itoa(o.Line)
}

// An Entry is one value, one member of a list, or one rule.
type Entry struct {
	Key Key
	// Text is as written, but without a leading "!". For a rule it is the command.
	Text string
	// Path is absolute, with its template expanded and its links still to be
	// resolved. It is "" if the entry names nothing here. For a pattern it is
	// the part before any wildcard, and Glob is the rest.
	Path, Glob string
	Rule       *Rule
	Credential *Credential
	Category   string // in [gate.keywords] and [gate.tools]
	Origin     Origin
	// Exceptions are the entries that may overrule this one, where both match:
	// the "!" patterns for a denied path, and the allow rules for an ask rule.
	Exceptions []*Entry

	lifts bool // it was written with "!"
	// limits marks that the list is present, and is no entry of it. See [Config.Limits].
	limits bool
	// standsAlone marks a rule that takes the place of a preset's rule with the
	// same command, and that neither makes nor has an exception.
	standsAlone bool
	// asksToWrite marks a read-only root that only lacks a grant to write.
	asksToWrite bool
	// followsWorktrees marks a path that is the project's by name, and not by where shellguard started.
	followsWorktrees bool
}

// UnlessCheckpoint lifts a rule from a call if a checkpoint holds all that it could destroy.
const UnlessCheckpoint = "checkpoint"

// A Rule is the rest of one [[tools.shell.rules]].
type Rule struct {
	Decision string
	Reason   string
	// Exact says that no further word may follow the command's.
	Exact bool
	// Unless names a safeguard under which the rule does not apply.
	Unless          string
	Match, NotMatch []string
}

// String returns the entry as a person would write it, without its key.
func (e *Entry) String() string {
	switch {
	case e.lifts:
		return "!" + e.Text
	case e.limits:
		return "nothing but its entries"
	case e.Rule != nil && e.Rule.Unless != "":
		plain := *e.Rule
		plain.Unless = ""
		return (&Entry{Text: e.Text, Rule: &plain}).String() + " (unless " + e.Rule.Unless + ")"
	case e.Rule != nil && e.Rule.Exact:
		return e.Rule.Decision + " exactly " + e.Text
	case e.Rule != nil:
		return e.Rule.Decision + " " + e.Text
	case e.Credential != nil:
		return e.Text + " gets " + strings.Join(slices.Concat(e.Credential.Paths, e.Credential.Writable, e.Credential.Env), " ")
	case e.Category != "":
		return e.Category + ": " + e.Text
	}
	return e.Text
}

// AsksToWrite tells a read-only root that only grants reading, such as a yes to
// that, from one that forbids writing. The entry may be nil.
func (e *Entry) AsksToWrite() bool { return e != nil && e.asksToWrite }

// direction returns which way an entry of a list moves the policy.
func (e *Entry) direction() direction {
	list := specs[e.Key].list
	switch {
	case e.limits:
		return restricts
	case e.lifts && list == grants:
		return restricts
	case e.lifts, e.decides("allow"):
		return grants
	}
	return list
}

func (e *Entry) decides(decision string) bool { return e.Rule != nil && e.Rule.Decision == decision }

func (e *Entry) cleanPath() string {
	if e.Path == "" {
		return ""
	}
	return filepath.Clean(e.Path)
}

// namesSame reports whether two entries of one key name the same thing, however each is spelled.
func (e *Entry) namesSame(other *Entry) bool {
	if e.Path != "" && other.Path != "" {
		return e.cleanPath() == other.cleanPath() && e.Glob == other.Glob
	}
	return e.Text == other.Text && e.Category == other.Category
}

// meansSame reports whether either entry could stand for the other, exceptions aside.
func (e *Entry) meansSame(other *Entry) bool {
	if e.Rule != nil || e.Credential != nil {
		return e.Text == other.Text && e.String() == other.String()
	}
	return e.namesSame(other) && e.lifts == other.lifts && e.limits == other.limits
}

func (e *Entry) isAmong(entries []*Entry) bool { return slices.ContainsFunc(entries, e.meansSame) }

// laxity ranks a value: the lower, the stricter. Values that have no order rank alike.
func (e *Entry) laxity() int64 {
	spec := &specs[e.Key]
	if spec.form == duration {
		if limit := e.Duration(); limit > 0 {
			return int64(limit)
		}
		return math.MaxInt64
	}
	if rank := slices.Index(spec.strictestFirst, e.Text); rank >= 0 {
		return int64(rank)
	}
	return math.MaxInt64
}

// Bytes returns the value of a key that is a size.
func (e *Entry) Bytes() int64 {
	size, _ := parseSize(e.Text) // it was checked when it was read
	return size
}

// Duration returns the value of a key that is a duration, or 0 if it is not set.
func (e *Entry) Duration() time.Duration {
	length, _ := time.ParseDuration(e.Text) // it was checked when it was read
	return length
}

// stricter returns the value that permits less, and preferred if neither does.
func stricter(preferred, other *Entry) *Entry {
	if other.laxity() < preferred.laxity() {
		return other
	}
	return preferred
}
