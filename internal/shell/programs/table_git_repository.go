package programs

// gitRepositoryCommands manage refs, settings and the store of objects.
var gitRepositoryCommands = []entry{
	{
		names:    "symbolic-ref",
		options:  "-m= -d|--delete",
		flags:    "-q --quiet --recurse --short",
		operands: "text...",
		when:     "-d:cwd=write",
		prints:   "ref: --short -q",
		finish:   writesWithValue,
	},
	{names: "pack-objects index-pack", options: "-o=write", operands: "write...", when: "cwd=write"},
	{names: "bugreport diagnose", options: "-o|--output-directory=write -s|--suffix=", when: "cwd=write"},
	{
		names:    "hash-object",
		options:  "-t= --path= -w --stdin --stdin-paths",
		operands: "read...",
		when:     "-w:cwd=write --stdin-paths:cwd=filelist",
	},
	{
		names:    "reflog",
		options:  gitWalkOptions,
		operands: "text...",
		subcommands: []entry{
			{
				names:    "expire delete drop",
				options:  "-n|--dry-run",
				operands: "text...",
				when:     "cwd=write --dry-run:cwd=none",
			},
		},
	},
	{
		names: "branch",
		options: gitRefOptions + `-m|--move -M -c|--copy -C -d|--delete -D -f|--force -u|--set-upstream-to=
			--unset-upstream --edit-description --show-current`,
		flags: `-aiqrv --abbrev --all --color --column --create-reflog --ignore-case --quiet
			--recurse-submodules --remotes --track --verbose`,
		operands: "text...",
		when: `operand:cwd=write -l|--contains|--no-contains|--merged|--no-merged|--points-at:cwd=none
			-u|--unset-upstream|--edit-description|-d|-D|-m|-M|-c|-C:cwd=write`,
		prints: "ref --show-current:; ref --format=%(refname:short): -a -r " + gitRefFilters,
	},
	{
		names:    "tag",
		options:  gitRefOptions + gitMessageOptions + "-n=? -v|--verify -u|--local-user= -d|--delete -f|--force",
		flags:    "-aeis --annotate --color --column --create-reflog --edit --ignore-case --sign",
		operands: "text...",
		when: `operand:cwd=write -l|-n|-v|--contains|--no-contains|--merged|--no-merged|--points-at:cwd=none
			-d:cwd=write`,
		prints: "ref: " + gitRefFilters,
	},
	{
		names:    "notes",
		options:  gitMessageOptions + "--ref=",
		operands: "text...",
		when:     "operand:cwd=write",
		subcommands: []entry{
			{names: "list show get-ref", operands: "text..."},
			{names: "prune", options: "-n|--dry-run", operands: "text...", when: "cwd=write -n:cwd=none"},
		},
	},
	{
		names: "config",
		options: `-f|--file=read --global --system
			--get|--get-all|--get-regexp|--get-urlmatch|--get-color|--get-colorbool -e|--edit -t|--type= --default=
			--blob= --unset|--unset-all|--remove-section|--rename-section --value= --comment=`,
		flags: `-lz --add --bool --bool-or-int --bool-or-str --expiry-date --fixed-value --includes --int --list
			--local --name-only --null --path --replace-all --show-origin --show-scope --worktree`,
		operands: "text...",
		finish:   gitConfig,
	},
	{
		names:    "init",
		options:  "-b|--initial-branch= --template=read --separate-git-dir=write",
		flags:    "-q --bare --quiet --shared",
		operands: "write",
		when:     "cwd=write operand:cwd=none",
	},
	{
		names:    "worktree",
		operands: "text...",
		subcommands: []entry{
			{names: "add", options: "-b|-B= --reason=", operands: "write text", when: "cwd=write"},
			{
				names:    "remove move repair lock unlock",
				options:  "-f|--force --reason=",
				operands: "rewrite...",
				when:     "cwd=write",
			},
			{names: "prune", options: "-n|--dry-run --expire=", operands: "path...", when: "cwd=write -n:cwd=none"},
		},
	},
	{names: "prune prune-packed", options: "-n|--dry-run --expire=", operands: "path...", when: "cwd=write -n:cwd=none"},
	{
		names:    "replace",
		options:  "-l|--list --format= --convert-graft-file",
		flags:    "-defg --delete --edit --force --graft --raw",
		operands: "text...",
		when:     "operand:cwd=write -l:cwd=none --convert-graft-file:cwd=write",
	},
	{
		names:    "gc repack update-index write-tree pack-refs",
		options:  "--prune=? --expire-to=write",
		operands: "path...",
		when:     "cwd=write",
	},
	{names: "update-ref commit-tree", options: "-m= -F=read", operands: "path...", when: "cwd=write"},
	{
		names: `maintenance filter-branch send-email instaweb daemon merge-index for-each-repo hook web--browse
			remote-ext`,
		operands: "text...",
		when:     "cwd=unknowncode",
	},
}
