package programs

const gitMarksOptions = "--export-marks=write-at-top --import-marks|--import-marks-if-exists=read-at-top"

// gitRemoteCommands exchange commits with other repositories.
var gitRemoteCommands = []entry{
	{
		names:    "credential credential-store credential-cache credential-osxkeychain",
		options:  "--file=write",
		operands: "text...",
	},
	{
		names:    "ls-remote",
		options:  gitRemoteOptions,
		flags:    "-hqt --exit-code --get-url --heads --quiet --refs --symref --tags",
		operands: "remote text...",
	},
	{
		names:    "remote",
		flags:    "-v --verbose",
		operands: "text...",
		subcommands: []entry{
			{names: "add set-url", options: "-t= -m=", operands: "text remote...", when: "cwd=write"},
			{names: "remove rm rename update set-head set-branches", operands: "text...", when: "cwd=write"},
			{names: "prune", options: "-n|--dry-run", operands: "text...", when: "cwd=write -n:cwd=none"},
		},
	},
	{
		names:   "fetch pull",
		options: gitRemoteOptions + gitMergeOptions + "--dry-run -f|--force -j|--jobs=?",
		flags: `-akmnpPqtuv --all --allow-unrelated-histories --append --atomic --auto-gc --auto-maintenance
			--autostash --commit --edit --ff --ff-only --gpg-sign --ipv4 --ipv6 --keep --log --multiple
			--negotiate-only --prefetch --progress --prune --prune-tags --quiet --rebase --recurse-submodules
			--refetch --set-upstream --show-forced-updates --signoff --squash --stat --stdin --tags --unshallow
			--update-head-ok --update-shallow --verbose --verify --verify-signatures --write-commit-graph
			--write-fetch-head`,
		operands: "remote text...",
		when:     "cwd=write", // even a dry run stores the objects that it fetches
	},
	{
		names: "push",
		options: gitRemoteOptions + `-f|--force --force-with-lease=? --force-if-includes --follow-tags -d|--delete
			--mirror -o|--push-option= --repo=remote -u|--set-upstream -v|--verbose -q|--quiet -n|--dry-run --tags
			--all|--branches --prune --porcelain --progress --atomic --thin --verify --no-verify --signed=?
			--recurse-submodules= -4|--ipv4 -6|--ipv6`,
		operands: "remote text...",
		when:     "cwd=write -n:cwd=none",
	},
	{
		names: "clone",
		options: gitRemoteOptions + `-u=hook -b|--branch= -o|--origin= -c|--config=gitconfig --template=read
			--reference|--reference-if-able=read --separate-git-dir=write`,
		flags: `-lnqsv --also-filter-submodules --bare --dissociate --ipv4 --ipv6 --local --mirror --progress
			--quiet --recurse-submodules --recursive --reject-shallow --remote-submodules --shallow-submodules
			--shared --single-branch --sparse --verbose`,
		operands: "remote write",
		finish:   gitClone,
	},
	{
		names:    "submodule",
		operands: "path...",
		when:     "operand:cwd=write",
		subcommands: []entry{
			{names: "status summary", operands: "read..."},
			{names: "foreach", operands: "hook", traits: "options-first", finish: submoduleForeach},
			{
				names:    "add",
				options:  "-b|--branch= --name= --depth= --reference=read",
				operands: "remote write",
				when:     "cwd=write",
			},
		},
	},
	{
		names:    "bundle",
		operands: "path...",
		subcommands: []entry{
			{
				names:    "create",
				options:  "--version=",
				flags:    "-q --all-progress --all-progress-implied --progress --quiet",
				operands: "output text...",
			},
			{names: "unbundle", operands: "path...", when: "cwd=write"},
		},
	},
	{
		names:    "fast-export",
		options:  gitMarksOptions,
		operands: "revision...",
	},
	{names: "fast-import", options: gitMarksOptions, operands: "path...", when: "cwd=write"},
}
