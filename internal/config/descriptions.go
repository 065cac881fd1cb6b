package config

// descriptions are what an editor shows for each key. A test fails if a key has none.
var descriptions = [keyCount]string{
	Preset:          "The built-in policy to start from. This file adds to it.",
	AllowedPaths:    "Folders and files that commands may read and write, with all beneath them.",
	ReadOnlyPaths:   "Folders and files that commands may only read, even inside an allowed path.",
	DeniedPaths:     `Paths or globs that no command may touch. A leading "**/" matches anywhere, and "!" makes an exception.`,
	PrivatePaths:    "Paths or globs that a command may not name, but that programs may load, such as .env.",
	ProtectedPaths:  "Paths that only you may change. A change that the kernel cannot stop is put back.",
	ExecutablePaths: "Folders whose programs may run without being in allowed_commands.",
	NoExecFiles:     "Files that may not be run, whether directly, by an interpreter or through source.",

	AllowlistEnabled:      "If true, every program and builtin must be in allowed_commands.",
	AllowedCommands:       "The names of the programs that may run, without a path.",
	Wrappers:              "Programs that run their arguments. The command behind one is judged as well.",
	AllowedPushes:         `Branches that take an unforced push with no question, such as "agent/*", or "agent/* github.com/me/app" for one repository.`,
	AllowEnvPrefix:        "If false, a command may not begin with an assignment such as MODE=test.",
	ExpandPaths:           "If false, the path check skips words that need a variable, a tilde or a substitution.",
	AllowUnquotedHeredocs: "If true, <<EOF is accepted as well as <<'EOF'. Its substitutions are checked.",
	OnUnlisted:            `What to do about a program that is not listed. "confine" allows it in a sandbox, and otherwise asks.`,
	OnUnresolved:          `What to do about a word whose value is not known. "confine" allows it in a sandbox, and otherwise asks.`,
	OnOutside:             "What to do about a path that is in neither allowed_paths nor read_only_paths.",
	RememberApprovals:     "If true, your yes to a missing grant holds for the rest of the session.",
	Rules:                 "Rules that deny, ask about or allow one use of a program, such as git push --force.",

	ConfineMode:         `Whether the kernel enforces the policy. "auto" uses what the system has, and "required" refuses to run without it.`,
	Namespaces:          "If false, the sandbox uses Landlock alone, without namespaces.",
	Network:             "If false, commands have no network.",
	OnlyAllowedCommands: "If true, the kernel lets only listed programs start, even from a script.",
	Readable:            "Paths that programs may read but commands may not name, such as a compiler's files.",
	Writable:            "Paths that programs may write but commands may not name, such as caches.",
	Toolchains:          "The ecosystems whose installations and caches programs may use.",
	AllowedDomains:      `The only hosts that commands may reach, such as "example.com", "*.example.com" or "example.com:8443".`,
	DeniedDomains:       "Hosts that commands may not reach, whatever allowed_domains says.",
	OpenSockets:         `Closed sockets that commands may connect to all the same. "docker:/run/docker.sock" opens one to that program alone.`,
	ClosedSockets:       "Unix sockets that commands may not connect to, while allowed_domains is set.",

	HiddenVariables: `Variables that commands do not get. "*" is a wildcard, "{{secrets}}" stands for names such as API_KEY, and "!" makes an exception.`,
	Credentials:     "Secret files and variables that one program gets, and nothing else does.",

	ReportOnly: "If true, most calls that would be stopped are only logged. Deny rules and denied paths still hold.",

	CheckpointsEnabled: "If true, the project is saved before a call changes it, for shellguard rewind.",
	CheckpointsIgnore:  "Globs to leave out of checkpoints, besides dependency and build folders.",
	CheckpointsMaxSize: `The most that the checkpoints of all projects may take, such as "500MB".`,

	AuditEnabled: "If false, calls are not logged.",
	AuditPath:    "The log's file. The default is audit.jsonl in shellguard's state directory.",

	WorkspaceRoot:            "The folder to guard. The default is that of shellguard.toml, or else the current directory.",
	WorkspaceMode:            `Which changes are kept: none ("strict"), those that allow and deny permit ("restricted"), or all ("open").`,
	WorkspaceAllow:           "Globs, from the root, of what may change in restricted mode.",
	WorkspaceDeny:            "Globs, from the root, of what may not change.",
	WorkspaceAllowNewFiles:   "If true, new files are kept wherever they are not denied.",
	WorkspaceIgnore:          "Globs of what is neither saved, compared nor deleted.",
	WorkspaceNoDefaultIgnore: "If true, __pycache__, .pytest_cache and node_modules are guarded too.",
	WorkspaceNoExec:          "Files or folders that may not be run. Their execute bits are cleared for the run.",
	WorkspaceLockParent:      "If true, the folder above the root is made read-only for the run.",
	WorkspaceTimeout:         `How long a guarded program may run, such as "30m".`,
	WorkspaceReport:          "The file to which the guard writes its JSON report.",

	GateCodeExecution: `Whether a generated agent may run code. With "topic", the words of its task decide.`,
	GateKeywords:      "For each category, more words or phrases with which a task earns it.",
	GateTools:         "For each category, more tools or toolsets that it brings.",
}

// describeOther is the same for what is not a [Key]: the tables, the keys about
// the file itself, and the keys of a rule or a credential.
func describeOther(name string) string {
	return map[string]string{
		"policy_version": "The version of this file's format. Write 2: such a file adds to the user's policy.",
		"inherit":        "In a project's file: if false, it takes no grants from the user's file. Restrictions still hold.",
		"locked":         "In the administrator's file: the lists that other files may not loosen.",

		"tools":       "The agent's tools. Only shell is shellguard's.",
		"tools.shell": "What commands may run and touch.",
		"confine":     "The sandbox, in which the kernel enforces the policy.",
		"environment": "The variables that commands get.",
		"checkpoints": "Saved states of the project, to which you can rewind.",
		"audit":       "The log of calls.",
		"workspace":   "A folder in which changes that are not permitted are reverted after each run.",
		"gate":        "What shellguard gate leaves in a generated PraisonAI file.",

		"tools.shell.rules.command":   `The program, then words in order, and flags anywhere. "|" separates spellings, and "*" is a wildcard.`,
		"tools.shell.rules.decision":  "What to do about a command that matches. A deny rule always wins.",
		"tools.shell.rules.reason":    "The hint that the agent gets.",
		"tools.shell.rules.exact":     "If true, the command may have no further word or flag.",
		"tools.shell.rules.unless":    "For an ask rule: do not ask if a checkpoint holds what the call could destroy.",
		"tools.shell.rules.match":     "Commands that the rule must match. shellguard doctor tries them.",
		"tools.shell.rules.not_match": "Commands that the rule must not match. shellguard doctor tries them.",

		"credentials.program":  "The name of the program that gets the secrets.",
		"credentials.paths":    "What only this program may read. Each begins with / or ~/.",
		"credentials.writable": "What only this program may read and write. Each begins with / or ~/.",
		"credentials.env":      "The variables that only this program gets.",
	}[name]
}
