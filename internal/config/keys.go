package config

import (
	"fmt"
	"slices"
	"strings"
)

// A Key is one setting of a policy file.
type Key int

// The keys. The table below gives each its name, and says how it merges.
const (
	Preset Key = iota
	AllowedPaths
	ReadOnlyPaths
	DeniedPaths
	PrivatePaths
	ProtectedPaths
	ExecutablePaths
	NoExecFiles
	AllowlistEnabled
	AllowedCommands
	AllowedPushes
	Wrappers
	AllowEnvPrefix
	ExpandPaths
	AllowUnquotedHeredocs
	OnUnlisted
	OnUnresolved
	OnOutside
	RememberApprovals
	Rules

	ConfineMode
	Namespaces
	Network
	OnlyAllowedCommands
	Readable
	Writable
	Toolchains
	AllowedDomains
	DeniedDomains
	ClosedSockets
	OpenSockets

	HiddenVariables
	Credentials

	ReportOnly

	CheckpointsEnabled
	CheckpointsIgnore
	CheckpointsMaxSize

	AuditEnabled
	AuditPath

	WorkspaceRoot
	WorkspaceMode
	WorkspaceAllow
	WorkspaceDeny
	WorkspaceAllowNewFiles
	WorkspaceIgnore
	WorkspaceNoDefaultIgnore
	WorkspaceNoExec
	WorkspaceLockParent
	WorkspaceTimeout
	WorkspaceReport

	GateCodeExecution
	GateKeywords
	GateTools

	keyCount
)

// A form is what a key's value, or each entry of its list, looks like.
type form int

const (
	choice form = iota // one of spec.strictestFirst
	boolean
	duration
	byteSize
	presetName
	path
	pathPattern // a path that may have wildcards
	commandName
	socketPath    // perhaps with a program before it
	branchPattern // perhaps with an address after it
	rule
	workspaceGlob
	workspaceFile
	keyword
	toolName
	toolchain
	hostPattern
	variablePattern
	credential
)

// SecretNames is the entry of [environment] hidden that stands for every variable named like a secret.
const SecretNames = "{{secrets}}"

// A direction says which way an entry of a list moves the policy.
type direction int

const (
	notAList direction = iota
	grants
	restricts
	// grantsAndRestricts is for read_only_paths, which grants reading, and takes
	// writing away inside a writable root.
	grantsAndRestricts
)

type spec struct {
	name string
	form form
	list direction
	// byCategory says that the value is a table of lists, under names of the user's choice.
	byCategory bool
	// hasExceptions says that "!" carves a match out of wider entries. In other
	// lists it removes the entry that is written the same way.
	hasExceptions bool
	// liftsInVersion1 is true of the lists in which "!" was never part of a name.
	liftsInVersion1 bool
	// strictestFirst ranks a value's choices. Where there is no rank, the highest file's value holds.
	strictestFirst []string
	fallback       string // the value if nothing sets it
}

var (
	trueIsStrict  = []string{"true", "false"}
	falseIsStrict = []string{"false", "true"}
)

var specs = [keyCount]spec{
	Preset:                {name: "tools.shell.preset", form: presetName},
	AllowedPaths:          {name: "tools.shell.allowed_paths", form: path, list: grants},
	ReadOnlyPaths:         {name: "tools.shell.read_only_paths", form: path, list: grantsAndRestricts},
	DeniedPaths:           {name: "tools.shell.denied_paths", form: pathPattern, list: restricts, hasExceptions: true, liftsInVersion1: true},
	PrivatePaths:          {name: "tools.shell.private_paths", form: pathPattern, list: restricts, hasExceptions: true, liftsInVersion1: true},
	ProtectedPaths:        {name: "tools.shell.protected_paths", form: path, list: restricts, liftsInVersion1: true},
	ExecutablePaths:       {name: "tools.shell.executable_paths", form: path, list: grants},
	NoExecFiles:           {name: "tools.shell.no_exec_files", form: path, list: restricts},
	AllowlistEnabled:      {name: "tools.shell.allowlist_enabled", form: boolean, strictestFirst: trueIsStrict, fallback: "false"},
	AllowedCommands:       {name: "tools.shell.allowed_commands", form: commandName, list: grants},
	AllowedPushes:         {name: "tools.shell.allowed_pushes", form: branchPattern, list: grants, liftsInVersion1: true},
	Wrappers:              {name: "tools.shell.wrappers", form: commandName, list: restricts, liftsInVersion1: true},
	AllowEnvPrefix:        {name: "tools.shell.allow_env_prefix", form: boolean, strictestFirst: falseIsStrict, fallback: "true"},
	ExpandPaths:           {name: "tools.shell.expand_paths", form: boolean, strictestFirst: trueIsStrict, fallback: "true"},
	AllowUnquotedHeredocs: {name: "tools.shell.allow_unquoted_heredocs", form: boolean, strictestFirst: falseIsStrict, fallback: "false"},
	OnUnlisted:            {name: "tools.shell.on_unlisted", strictestFirst: []string{"deny", "ask", "confine"}, fallback: "deny"},
	OnOutside:             {name: "tools.shell.on_outside", strictestFirst: []string{"deny", "ask"}, fallback: "deny"},
	OnUnresolved:          {name: "tools.shell.on_unresolved", strictestFirst: []string{"deny", "ask", "confine", "allow"}, fallback: "deny"},
	RememberApprovals:     {name: "tools.shell.remember_approvals", form: boolean, strictestFirst: falseIsStrict, fallback: "false"},
	Rules:                 {name: "tools.shell.rules", form: rule, list: restricts}, // but an allow rule grants

	ConfineMode:         {name: "confine.mode", strictestFirst: []string{"required", "auto", "off"}, fallback: "off"},
	Namespaces:          {name: "confine.namespaces", form: boolean, strictestFirst: trueIsStrict, fallback: "true"},
	Network:             {name: "confine.network", form: boolean, strictestFirst: falseIsStrict, fallback: "true"},
	OnlyAllowedCommands: {name: "confine.only_allowed_commands", form: boolean, strictestFirst: trueIsStrict, fallback: "false"},
	Readable:            {name: "confine.readable", form: path, list: grants},
	Writable:            {name: "confine.writable", form: path, list: grants},
	Toolchains:          {name: "confine.toolchains", form: toolchain, list: grants, liftsInVersion1: true},
	AllowedDomains:      {name: "confine.allowed_domains", form: hostPattern, list: grants, liftsInVersion1: true},
	DeniedDomains:       {name: "confine.denied_domains", form: hostPattern, list: restricts, hasExceptions: true, liftsInVersion1: true},
	ClosedSockets:       {name: "confine.closed_sockets", form: pathPattern, list: restricts, hasExceptions: true, liftsInVersion1: true},

	OpenSockets: {name: "confine.open_sockets", form: socketPath, list: grants, liftsInVersion1: true},

	HiddenVariables: {name: "environment.hidden", form: variablePattern, list: restricts, hasExceptions: true, liftsInVersion1: true},
	Credentials:     {name: "credentials", form: credential, list: grants, liftsInVersion1: true},

	ReportOnly: {name: "report_only", form: boolean, strictestFirst: falseIsStrict, fallback: "false"},

	CheckpointsEnabled: {name: "checkpoints.enabled", form: boolean, strictestFirst: trueIsStrict, fallback: "false"},
	CheckpointsIgnore:  {name: "checkpoints.ignore", form: workspaceGlob, list: grants},
	CheckpointsMaxSize: {name: "checkpoints.max_size", form: byteSize, fallback: "2GiB"},

	AuditEnabled: {name: "audit.enabled", form: boolean, strictestFirst: trueIsStrict, fallback: "true"},
	AuditPath:    {name: "audit.path", form: path},

	WorkspaceRoot:            {name: "workspace.root", form: path},
	WorkspaceMode:            {name: "workspace.mode", strictestFirst: []string{"strict", "restricted", "open"}},
	WorkspaceAllow:           {name: "workspace.allow", form: workspaceGlob, list: grants},
	WorkspaceDeny:            {name: "workspace.deny", form: workspaceGlob, list: restricts},
	WorkspaceAllowNewFiles:   {name: "workspace.allow_new_files", form: boolean, strictestFirst: falseIsStrict, fallback: "false"},
	WorkspaceIgnore:          {name: "workspace.ignore", form: workspaceGlob, list: grants},
	WorkspaceNoDefaultIgnore: {name: "workspace.no_default_ignore", form: boolean, strictestFirst: trueIsStrict, fallback: "false"},
	WorkspaceNoExec:          {name: "workspace.no_exec", form: workspaceFile, list: restricts},
	WorkspaceLockParent:      {name: "workspace.lock_parent", form: boolean, strictestFirst: trueIsStrict, fallback: "false"},
	WorkspaceTimeout:         {name: "workspace.timeout", form: duration}, // the shortest is the strictest
	WorkspaceReport:          {name: "workspace.report", form: path},

	GateCodeExecution: {name: "gate.code_execution", strictestFirst: []string{"never", "topic", "always"}, fallback: "topic"},
	GateKeywords:      {name: "gate.keywords", form: keyword, list: grants, byCategory: true},
	GateTools:         {name: "gate.tools", form: toolName, list: grants, byCategory: true},
}

// Keys lists every key.
func Keys() []Key {
	keys := make([]Key, keyCount)
	for key := range keyCount {
		keys[key] = key
	}
	return keys
}

// String returns the key's whole name, such as "confine.mode".
func (k Key) String() string { return specs[k].name }

// MarshalText gives the key's name.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText takes a key's name.
func (k *Key) UnmarshalText(name []byte) error {
	key, ok := keyNamed(string(name))
	if !ok {
		return fmt.Errorf("there is no key %q", name)
	}
	*k = key
	return nil
}

// ShortName returns the name as a person would say it: without "tools.shell.".
func (k Key) ShortName() string { return strings.TrimPrefix(specs[k].name, "tools.shell.") }

// IsList reports whether the key holds entries that add up, and not one value.
func (k Key) IsList() bool { return specs[k].list != notAList }

// Choices lists the values that the key may have, strictest first, if there are just a few.
func (k Key) Choices() []string { return slices.Clone(specs[k].strictestFirst) }

// table returns the root table that the key is in.
func (k Key) table() string {
	table, _, _ := strings.Cut(specs[k].name, ".")
	return table
}

// keysIn returns the keys of some root tables.
func keysIn(tables []string) []Key {
	return slices.DeleteFunc(Keys(), func(key Key) bool { return !slices.Contains(tables, key.table()) })
}

func keyNamed(name string) (Key, bool) {
	for key := range keyCount {
		if specs[key].name == name {
			return key, true
		}
	}
	return 0, false
}

// namesIn returns the last names of the keys in a table, such as "confine".
func namesIn(table string) (names []string) {
	for key := range keyCount {
		if name, ok := strings.CutPrefix(specs[key].name, table+"."); ok {
			names = append(names, name)
		}
	}
	return names
}

// HoldsPaths reports whether the key's entries are plain paths.
func (k Key) HoldsPaths() bool { return specs[k].form == path }
