package programs

// Options that several of git's subcommands share. Each list ends in a space, so that more can follow.
const (
	gitDiffOptions = `--output=write -O=read -S= -G= -I|--ignore-matching-lines= -U|--unified=? --diff-filter=
		--stat=? --color=? --src-prefix= --dst-prefix= --line-prefix= --word-diff=? --word-diff-regex=
		--color-words=? --anchored= --relative=? --name-only --cached|--staged --no-renames -z -M=? -C=? -B=? `
	gitLogOptions = gitDiffOptions + `--grep= --author= --committer= --since|--after= --until|--before=
		--format=? --pretty=? --date= -n|--max-count= --skip= -L=linerange --glob= --exclude= --branches=?
		--tags=? --remotes=? --decorate=? --all `
	gitMessageOptions = "-m|--message= -F|--file=read -S|--gpg-sign=? --cleanup= "
	gitMergeOptions   = "-s|--strategy= -X|--strategy-option= "
	gitRefOptions     = "--format= --sort= --contains= --no-contains= --merged= --no-merged= --points-at= -l|--list "
	gitRemoteOptions  = `--upload-pack=hook --receive-pack|--exec=hook --depth= --filter= --shallow-since=
		-j|--jobs= `
)

var versionControl = []entry{
	{
		names: "git",
		options: `-C=chdir -c=gitconfig --config-env=unknowncode --exec-path=?unknowncode --git-dir=read
			--work-tree=read --namespace= --attr-source= -P|--no-pager -p|--paginate --no-optional-locks
			--literal-pathspecs --bare --version --help`,
		traits:      "cumulative-chdir git",
		subcommands: gitCommands,
	},
	{
		names: "gh",
		options: `-R|--repo= -t|--title|--template= -b|--body= --body-file|--notes-file|--input|--env-file=read
			-F|--field=path -f|--raw-field= -q|--jq= --json= -S|--search= -l|--label= -H|--head|--header=
			-B|--base= -X|--method= -n|--notes|--name= --comment= --subject= --description= --desc= --hostname=
			-D|--dir=write -O|--output=write`,
		traits: "no-abbreviations shared-options",
		subcommands: []entry{
			{names: "api", options: "-F|--field=curl-data", operands: "text..."},
			{names: "search", operands: "text..."},
			{names: "alias extension ext", operands: "path...", when: "cwd=unknowncode"},
		},
	},
}

var gitCommands = []entry{
	{
		names:    "status ls-tree check-ignore check-attr cat-file show-ref count-objects fsck var version help",
		operands: "revision...",
	},
	{
		names:    "diff diff-tree diff-index diff-files",
		options:  gitDiffOptions,
		operands: "revision...",
		prints:   "relative --name-only: --cached --diff-filter --relative --no-renames -z -r",
		finish:   trackedSelection,
	},
	{names: "show whatchanged shortlog range-diff cherry", options: gitLogOptions, operands: "revision..."},
	{
		names:    "log",
		options:  gitLogOptions,
		operands: "revision...",
		prints: `name --format=%H --format=%h --pretty=%H --pretty=%h --pretty=format:%H --pretty=format:%h:
			-n --all --grep --reverse ` + digitOptions,
	},
	{
		names:    "rev-list",
		options:  gitLogOptions + "--count",
		operands: "revision...",
		prints:   "numbers --count: --all; name: -n --max-parents --all --reverse " + digitOptions,
	},
	{names: "merge-base", operands: "revision...", prints: "name"},
	{
		names:    "rev-parse",
		options:  "--short=? --abbrev-ref=? --show-toplevel --verify",
		operands: "revision...",
		prints:   "gitroot --show-toplevel:; ref: --abbrev-ref --short --verify",
	},
	{
		names:    "describe name-rev",
		options:  "--match= --exclude= --abbrev=? --dirty=?",
		operands: "text...",
		prints:   "ref: --tags --always --abbrev --match",
	},
	{names: "for-each-ref", options: gitRefOptions + "--count=", operands: "text..."},
	{
		names: "blame annotate",
		options: `-L= -S=read-at-top --contents=read-at-top --ignore-revs-file=read-at-top --ignore-rev= --date=
			--since=`,
		operands: "revision...",
	},
	{
		names: "ls-files",
		options: `-x|--exclude= -X|--exclude-from=read --exclude-standard --format= -c|--cached -m|--modified
			-o|--others -d|--deleted`,
		operands: "read...",
		prints:   "relative: -z -c -m -o -d -x --exclude-standard",
		finish:   trackedSelection,
	},
	{
		names: "grep",
		options: `-e= -f=read -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= --max-depth=
			--threads= -O|--open-files-in-pager=?hook -l|--files-with-matches|--name-only -L`,
		operands: "text revision...",
		when:     "-e|-f:text>",
		prints:   "relative -l -L: -i -E -F -w -e -z -I -P",
		finish:   searchSelection,
	},
	{
		names:    "hash-object",
		options:  "-t= --path= -w --stdin-paths",
		operands: "read...",
		when:     "-w:cwd=write --stdin-paths:cwd=filelist",
	},
	{names: "ls-remote", options: gitRemoteOptions, operands: "remote text..."},
	{
		names:    "archive",
		options:  "-o|--output=write --format= --prefix= --remote=remote --exec=hook --add-file=read",
		operands: "revision...",
	},
	{
		names:    "format-patch",
		options:  gitLogOptions + "-o|--output-directory=write --stdout --subject-prefix=",
		operands: "revision...",
		when:     "cwd=write --stdout:cwd=none",
	},
	{
		names:    "reflog",
		options:  gitLogOptions,
		operands: "text...",
		subcommands: []entry{
			{names: "expire delete drop", operands: "text...", when: "cwd=write"},
		},
	},

	{names: "add stage", options: "--pathspec-from-file=filelist --chmod=", operands: "read...", when: "cwd=write"},
	{
		names: "commit",
		options: gitMessageOptions + `-C|--reuse-message= -c|--reedit-message= --fixup= --squash= --author=
			--date= --trailer= -t|--template=read --pathspec-from-file=filelist -u|--untracked-files=?
			-n|--no-verify -a|--all --amend`,
		operands: "read...",
		when:     "cwd=write",
	},
	{
		names:    "rm",
		options:  "--cached -f|--force --pathspec-from-file=filelist",
		operands: "remove...",
		when:     "cwd=write --cached:remove>read",
		traits:   "prunes",
	},
	{names: "mv", operands: "move... dest", when: "cwd=write"},
	{
		names:    "checkout",
		options:  "-b|-B= --orphan= -f|--force --conflict= --pathspec-from-file=filelist",
		operands: "write...",
		when:     "cwd=write",
	},
	{
		names:    "switch",
		options:  "-c|--create= -C|--force-create= --orphan= -f|--force|--discard-changes",
		operands: "text...",
		when:     "cwd=write",
	},
	{
		names:    "restore",
		options:  "-s|--source= -S|--staged -W|--worktree --pathspec-from-file=filelist",
		operands: "write...",
		when:     "cwd=write",
	},
	{
		names:    "reset",
		options:  "--hard --soft --mixed --merge --keep --pathspec-from-file=filelist",
		operands: "revision...",
		when:     "cwd=write",
	},
	{
		names:    "clean",
		options:  "-f|--force -n|--dry-run -e|--exclude=",
		operands: "write...",
		when:     "cwd=write -n:cwd=none -n:write>read",
		traits:   "prunes",
	},
	{names: "merge", options: gitMessageOptions + gitMergeOptions, operands: "text...", when: "cwd=write"},
	{
		names:    "cherry-pick revert",
		options:  "-m|--mainline= -X|--strategy-option= --strategy=",
		operands: "text...",
		when:     "cwd=write",
	},
	{names: "rebase", options: gitMergeOptions + "-x|--exec=shell --onto= -C=", operands: "text...", when: "cwd=write"},
	{
		names: "apply am",
		options: `--directory=write --exclude= --include= -p= -C= --whitespace= --check --stat --apply
			--unsafe-paths --build-fake-ancestor=write`,
		operands: "read...",
		when:     "cwd=write --check|--stat:cwd=none --apply:cwd=write --unsafe-paths:cwd=filelist",
	},
	{
		names: "branch",
		options: gitRefOptions + `-d|--delete -D -f|--force -u|--set-upstream-to= --unset-upstream
			--edit-description --show-current`,
		operands: "text...",
		when:     "operand:cwd=write -l:cwd=none -u|--unset-upstream|--edit-description|-d|-D:cwd=write",
		prints:   "ref --show-current:",
	},
	{
		names:    "tag",
		options:  gitRefOptions + gitMessageOptions + "-u|--local-user= -d|--delete -f|--force",
		operands: "text...",
		when:     "operand:cwd=write -l:cwd=none",
	},
	{
		names:    "stash",
		options:  "-m|--message= --pathspec-from-file=filelist",
		operands: "write...",
		when:     "cwd=write",
		subcommands: []entry{
			{names: "list show", options: gitLogOptions, operands: "text..."},
			{
				names:    "push",
				options:  "-m|--message= --pathspec-from-file=filelist",
				operands: "write...",
				when:     "cwd=write",
			},
			{names: "save pop apply drop clear branch create store", operands: "text...", when: "cwd=write"},
		},
	},
	{names: "notes", options: gitMessageOptions + "--ref=", operands: "text...", when: "operand:cwd=write"},
	{
		names: "config",
		options: `-f|--file=read --global --system --get|--get-all|--get-regexp|--get-urlmatch -e|--edit
			-t|--type= --default= --blob= --unset|--unset-all|--remove-section|--rename-section --value=
			--comment=`,
		operands: "text...",
		finish:   gitConfig,
	},
	{
		names:    "remote",
		operands: "text...",
		subcommands: []entry{
			{names: "add set-url", options: "-t= -m=", operands: "text remote...", when: "cwd=write"},
			{names: "remove rm rename prune update set-head set-branches", operands: "text...", when: "cwd=write"},
		},
	},
	{
		names:    "fetch pull",
		options:  gitRemoteOptions + gitMergeOptions + "-f|--force",
		operands: "remote text...",
		when:     "cwd=write",
	},
	{
		names: "push",
		options: gitRemoteOptions + `-f|--force --force-with-lease=? --force-if-includes --follow-tags
			-d|--delete --mirror -o|--push-option= --repo=remote -u|--set-upstream -v|--verbose -q|--quiet
			-n|--dry-run --tags --all|--branches --prune --porcelain --progress --atomic --thin --verify
			--no-verify --signed=? --recurse-submodules= -4|--ipv4 -6|--ipv6`,
		operands: "remote text...",
		when:     "cwd=write",
	},
	{
		names: "clone",
		options: gitRemoteOptions + `-u=hook -b|--branch= -o|--origin= -c|--config=gitconfig --template=read
			--reference=read --separate-git-dir=write`,
		operands: "remote write",
		when:     "cwd=write",
	},
	{
		names:    "init",
		options:  "-b|--initial-branch= --template=read --separate-git-dir=write",
		operands: "write",
		when:     "cwd=write operand:cwd=none",
	},
	{
		names:    "worktree",
		operands: "text...",
		subcommands: []entry{
			{names: "add", options: "-b|-B= --reason=", operands: "write text", when: "cwd=write"},
			{
				names:    "remove move repair prune lock unlock",
				options:  "-f|--force --reason= --expire=",
				operands: "rewrite...",
				when:     "cwd=write",
			},
		},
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
		names:    "bisect",
		operands: "revision...",
		when:     "cwd=write",
		subcommands: []entry{
			{names: "run", operands: "command", traits: "options-first"},
		},
	},
	{
		names:    "bundle",
		operands: "path...",
		subcommands: []entry{
			{names: "create", operands: "write text..."},
		},
	},
	{names: "difftool mergetool", options: "-x|--extcmd=hook -t|--tool=hook", operands: "revision..."},
	{
		names:    "fast-export fast-import",
		options:  "--export-marks=write-at-top --import-marks=read-at-top",
		operands: "revision...",
	},
	{names: "merge-file", options: "-L=", operands: "write read..."},
	{names: "checkout-index", options: "--prefix=write-at-top", operands: "write...", when: "cwd=write"},
	{
		names: `gc prune repack update-ref update-index symbolic-ref read-tree write-tree commit-tree
			sparse-checkout`,
		options:  "-m=",
		operands: "path...",
		when:     "cwd=write",
	},
	{
		names: `maintenance filter-branch send-email instaweb daemon merge-index for-each-repo hook web--browse
			remote-ext`,
		operands: "text...",
		when:     "cwd=unknowncode",
	},
}
