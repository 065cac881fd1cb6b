package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/templates"
)

// A layer is what one file or preset says.
type layer struct {
	source  *Source
	entries table
	// tables are the root tables that it has, even if they are empty.
	tables []string
	// keys are those that it has, even with an empty list.
	keys []Key
	// inheritsNothing is inherit = false.
	inheritsNothing bool
	// ownGrantsIn are the keys in which it takes no grants from the user's file.
	ownGrantsIn []Key
	// keepsToOwnPreset says that it makes no exception to the user's preset, unless it names the same.
	keepsToOwnPreset bool
	locked           []Key
	problems         []*Error
}

// The root keys of version 1, and those that came later. An agent profile may
// have one of the later names for a purpose of its own.
var (
	firstRootKeys = []string{"tools", "confine", "audit", "workspace", "gate", "policy_version"}
	laterRootKeys = []string{"inherit", "locked", "environment", "credentials", "checkpoints", "report_only"}
)

type decoder struct {
	*document
	*layer
	version int
	values  templates.Values
}

// decode reads one policy file.
func decode(source Source, content []byte, values templates.Values) (*layer, error) {
	doc, err := parse(source.File, content)
	if err != nil {
		return nil, err
	}
	d := decoder{document: doc, layer: &layer{source: &source}, values: values}
	if d.version, err = doc.version(source.Role); err != nil {
		return nil, err
	}
	source.Watched = source.Role == FromProject && d.version > 1
	for _, name := range sortedKeys(d.root) {
		if err := d.readRootKey(name); err != nil {
			return nil, err
		}
	}
	if err := d.checkWorkspace(); err != nil {
		return nil, err
	}
	if d.version == 1 {
		d.translateVersion1()
	}
	return d.layer, nil
}

// version returns the version of the format that a file in some role has.
func (d *document) version(role Role) (int, error) {
	value, stated := d.root["policy_version"]
	switch {
	case !stated && (role == FromLocal || role == FromAdmin): // these came with version 2
		return 2, nil
	case !stated:
		return 1, nil
	}
	for version := 1; version <= FormatVersion; version++ {
		if value == int64(version) || value == float64(version) {
			return version, nil
		}
	}
	err := fmt.Errorf("this shellguard reads versions 1 and %d, not %#v; write the number without quotes", FormatVersion, value)
	return 0, d.errorAt(address{"policy_version"}, err)
}

// isProfile reports whether the file may be a Skiller agent profile, which has keys that are not ours.
func (d decoder) isProfile() bool { return d.json && d.version == 1 }

func (d decoder) readRootKey(name string) error {
	at, value := address{name}, d.root[name]
	switch {
	case name == "policy_version":
		return nil
	case name == "tools":
		return d.readTools(value)
	case d.isProfile() && slices.Contains(laterRootKeys, name) && !hasOurKey(name, value):
		return nil
	case name == "credentials":
		d.tables = append(d.tables, name)
		return d.readKey(Credentials, at, value)
	case name == "report_only":
		return d.readKey(ReportOnly, at, value)
	case name == "inherit":
		return d.readInherit(at, value)
	case name == "locked":
		return d.readLocked(at, value)
	case slices.Contains(firstRootKeys, name), slices.Contains(laterRootKeys, name):
		return d.readTable(at, value)
	}
	return d.foreign(at, firstRootKeys, value)
}

func hasOurKey(section string, value any) bool {
	if list, ok := value.([]any); ok && len(list) > 0 && section == "credentials" {
		first, _ := list[0].(map[string]any)
		return first["program"] != nil
	}
	if _, ok := value.(bool); ok && section == "report_only" {
		return true
	}
	table, _ := value.(map[string]any)
	return slices.ContainsFunc(namesIn(section), func(name string) bool { return table[name] != nil })
}

func (d decoder) readInherit(at address, value any) error {
	inherit, ok := value.(bool)
	switch {
	case !ok:
		return d.wrongType(at, "true or false", value)
	case d.version == 1:
		return d.errorAt(at, errors.New("this needs policy_version = 2"))
	case !d.source.Role.IsProject():
		return d.errorAt(at, errors.New("only a project's file has this key"))
	}
	d.inheritsNothing = !inherit
	return nil
}

func (d decoder) readLocked(at address, value any) error {
	if d.source.Role != FromAdmin {
		return d.errorAt(at, fmt.Errorf("only the administrator's file, %s, has this key", AdminFile))
	}
	names, err := d.readStrings(at, value)
	if err != nil {
		return err
	}
	for i, name := range names {
		key, known := keyNamed(name)
		if !known {
			key, known = keyNamed("tools.shell." + name)
		}
		if !known || !key.IsList() {
			return d.errorAt(at.at(i), fmt.Errorf("%q is not the name of a list, such as %q", name, AllowedCommands))
		}
		d.locked = append(append(d.locked, key), waysRound(key)...)
	}
	return nil
}

// waysRound returns the keys with which a layer could grant the same as with a list, and so are locked with it.
func waysRound(list Key) []Key {
	switch list {
	case AllowedCommands:
		return []Key{AllowlistEnabled, OnUnlisted, ExecutablePaths, Rules}
	case AllowedPaths:
		return []Key{OnOutside, ExpandPaths}
	}
	return nil
}

func (d decoder) readTools(value any) error {
	tools, ok := value.(map[string]any)
	if !ok {
		return d.wrongType(address{"tools"}, "a table", value)
	}
	for _, name := range sortedKeys(tools) {
		var err error
		if at := (address{"tools", name}); name == "shell" {
			err = d.readTable(at, tools[name])
		} else {
			err = d.foreign(at, []string{"shell"}, tools[name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// foreign lets a key of an agent profile pass, unless it looks meant for us.
func (d decoder) foreign(at address, known []string, value any) error {
	name := at[len(at)-1].(string)
	// A profile may well have rules or a preset of its own.
	theirRules := name == "rules" && !strings.Contains(fmt.Sprint(value), "decision:")
	theirPreset := name == "preset" && CheckPreset(fmt.Sprint(value)) != nil
	theirs := d.json && (theirRules || theirPreset)
	misspelt := slices.ContainsFunc(known, func(ours string) bool { return misspells(name, ours) })
	switch {
	case isShellKey(name) && !theirs, name == "shell", name == "tools.shell":
		return d.errorAt(at, errors.New("unknown key here; the shell's settings go under tools.shell"))
	case len(at) > 1 && slices.Contains(firstRootKeys, name) && name != "workspace":
		return d.errorAt(at, errors.New("unknown key here; it goes at the top level"))
	case d.json && !misspelt:
		return nil
	}
	return d.errorAt(at, fmt.Errorf("unknown key%s", suggestion(name, slices.Concat(known, laterRootKeys))))
}

func isShellKey(name string) bool { return slices.Contains(namesIn("tools.shell"), name) }

func (d decoder) readTable(at address, value any) error {
	table, ok := value.(map[string]any)
	if !ok {
		return d.wrongType(at, "a table", value)
	}
	d.tables = append(d.tables, at[0].(string))
	for _, name := range sortedKeys(table) {
		var err error
		switch key, known := keyNamed(at.String() + "." + name); {
		case known:
			err = d.readKey(key, at.at(name), table[name])
		case d.version == 1 && at.at(name).String() == olderRootKey:
			err = d.readOlderRoot(at.at(name), table[name])
		default:
			err = d.unknownKey(at, name, namesIn(at.String()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) unknownKey(table address, name string, known []string) error {
	switch at := table.at(name); {
	case isShellKey(name):
		return d.errorAt(at, errors.New("unknown key here; it goes directly under tools.shell"))
	case name == "policy_version", slices.Contains(laterRootKeys, name):
		return d.errorAt(at, errors.New("unknown key here; it goes at the top level, before the first [section]"))
	default:
		return d.errorAt(at, fmt.Errorf("unknown key%s", suggestion(name, known)))
	}
}

func (d decoder) readKey(key Key, at address, value any) error {
	d.keys = append(d.keys, key)
	switch {
	case !key.IsList():
		return d.readEntry(Entry{Key: key}, at, value)
	case !specs[key].byCategory:
		return d.readList(Entry{Key: key}, at, value)
	}
	categories, ok := value.(map[string]any)
	if !ok {
		return d.wrongType(at, "a table", value)
	}
	for _, name := range sortedKeys(categories) {
		if err := d.readList(Entry{Key: key, Category: name}, at.at(name), categories[name]); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) readList(blank Entry, at address, value any) error {
	list, ok := value.([]any)
	if !ok {
		return d.wrongType(at, "a list", value)
	}
	for i, member := range list {
		if err := d.readEntry(blank, at.at(i), member); err != nil {
			return err
		}
	}
	if blank.Key == AllowedDomains || blank.Key == WorkspaceAllow && len(list) > 0 {
		d.add(&Entry{Key: blank.Key, limits: true, Origin: Origin{d.source, d.lineOf(at)}})
	}
	return nil
}

func (l *layer) add(e *Entry) { l.entries[e.Key] = append(l.entries[e.Key], e) }

func (d decoder) readEntry(e Entry, at address, value any) error {
	if err := d.readText(&e, at, value); err != nil {
		return err
	}
	if e.Rule != nil {
		at = at.at("command")
	}
	e.Origin = Origin{d.source, d.lineOf(at)}
	mayLift := specs[e.Key].liftsInVersion1 || e.Key.IsList() && d.version > 1
	if rest, ok := strings.CutPrefix(e.Text, "!"); ok && mayLift {
		e.Text, e.lifts = strings.TrimSpace(rest), true
	}
	if err := e.interpret(d.values); err != nil {
		return e.fault("%w", err)
	}
	e.followsWorktrees = d.source.Watched && strings.IndexAny(e.Text, "/~{<") != 0
	if why := e.neverMatches(); why != "" {
		problem := e.fault("%q can never match: %s", e.Text, why)
		if d.version > 1 {
			return problem
		}
		d.problems = append(d.problems, problem)
	}
	d.add(&e)
	return d.addImplied(&e)
}

func (d decoder) readText(e *Entry, at address, value any) (err error) {
	switch specs[e.Key].form {
	case rule:
		return d.readRule(e, at, value)
	case credential:
		return d.readCredential(e, at, value)
	case boolean:
		truth, err := d.readBool(at, value)
		e.Text = strconv.FormatBool(truth)
		return err
	}
	e.Text, err = d.readString(at, value)
	return err
}

var ruleKeys = []string{"command", "decision", "reason", "exact", "unless", "match", "not_match"}

func (d decoder) readRule(e *Entry, at address, value any) (err error) {
	table, ok := value.(map[string]any)
	if !ok {
		return d.wrongType(at, "a table", value)
	}
	e.Rule = &Rule{}
	for _, name := range sortedKeys(table) {
		switch at, value := at.at(name), table[name]; name {
		case "command":
			e.Text, err = d.readString(at, value)
		case "decision":
			e.Rule.Decision, err = d.readChoice(at, value, "deny", "ask", "allow")
		case "reason":
			e.Rule.Reason, err = d.readString(at, value)
		case "exact":
			e.Rule.Exact, err = d.readBool(at, value)
		case "unless":
			e.Rule.Unless, err = d.readChoice(at, value, UnlessCheckpoint)
		case "match":
			e.Rule.Match, err = d.readStrings(at, value)
		case "not_match":
			e.Rule.NotMatch, err = d.readStrings(at, value)
		default:
			err = d.unknownKey(at[:len(at)-1], name, ruleKeys)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
