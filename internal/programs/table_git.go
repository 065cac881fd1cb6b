package programs

// Options that several of git's subcommands share. Each list ends in a space, so that more can follow.
const (
	gitDiffOptions = `--output=write -O=read -S= -G= -I|--ignore-matching-lines= -U|--unified=? --diff-filter=
		--stat=? --color=? --src-prefix= --dst-prefix= --line-prefix= --word-diff=? --word-diff-regex=
		--color-words=? --anchored= --relative=? --name-only --cached|--staged --no-renames -z -M=? -C=? -B=? `
	gitLogOptions = gitDiffOptions + `--grep= --author= --committer= --since|--after= --until|--before=
		--format=? --pretty=? --date= --max-count= --skip= -L=linerange --glob= --exclude= --branches=?
		--tags=? --remotes=? --decorate=? --all `
	gitWalkOptions   = gitLogOptions + "-n|--max-count= " // to shortlog and format-patch, -n is a flag
	gitCommitFilters = `-n --all --grep --reverse --since --until --author --skip --merges --no-merges --first-parent
		--follow --diff-filter -S -G ` + digitOptions
	gitRefFilters     = "-l --sort --merged --no-merged --contains --no-contains --points-at"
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
			--work-tree=read --namespace= --attr-source= -P|--no-pager -p|--paginate --no-optional-locks -v -h
			--no-replace-objects --glob-pathspecs --noglob-pathspecs --icase-pathspecs --literal-pathspecs --bare
			--version --help`,
		traits:      "cumulative-chdir git",
		subcommands: gitCommands,
	},
	{
		names: "gh",
		options: `-R|--repo= -t|--title|--template= -b|--body= --body-file|--notes-file|--input|--env-file=read
			-F|--field=path -f|--raw-field= -q|--jq= --json= -S|--search= -l|--label= -H|--head|--header= -B|--base=
			-X|--method= -n|--notes|--name= --comment= --subject= --description= --desc= --hostname= -D|--dir=write
			-O|--output=output`,
		traits: "no-abbreviations shared-options",
		subcommands: []entry{
			{
				names:    "api",
				options:  "-F|--field=curl-data",
				flags:    "-i --include --paginate --silent",
				operands: "text...",
				traits:   "sends unseen-output",
				finish:   ghMethod,
			},
			{names: "search", operands: "text..."},
			{names: "auth", options: "-t|--show-token -h|--hostname=", traits: "unlisted"},
			{names: "secret variable", options: "-f|--env-file=read", traits: "unlisted"},
			{names: "pr", options: "-f|--fill", subcommands: ghCommands},
			{names: "gist issue release repo", subcommands: ghCommands},
			{names: "alias extension ext", operands: "path...", when: "cwd=unknowncode"},
		},
	},
}

var ghCommands = []entry{
	{names: "create", aliases: "new", operands: "path...", traits: "sends"},
	{names: "checkout", operands: "text...", when: "cwd=write"},
	{names: "clone", operands: "text write path..."},
}

var gitCommands = []entry{
	{names: "status check-ignore check-attr cat-file show-ref count-objects var version help", operands: "revision..."},
	{
		names: `show-branch merge-tree show-index verify-commit verify-tag verify-pack patch-id stripspace
			column check-ref-format check-mailmap get-tar-commit-id request-pull fmt-merge-msg`,
		operands: "path...",
	},
	{names: "ls-tree", options: "--format=", operands: "revision..."},
	{names: "fsck", options: "--lost-found", operands: "revision...", when: "--lost-found:cwd=write"},
	{
		names:    "credential credential-store credential-cache credential-osxkeychain",
		options:  "--file=write",
		operands: "text...",
	},
	{
		names:    "symbolic-ref",
		options:  "-m= -d|--delete",
		flags:    "-q --quiet --recurse --short",
		operands: "text...",
		when:     "-d:cwd=write",
		prints:   "ref: --short -q",
		finish:   writesWithValue,
	},
	{
		names:    "interpret-trailers",
		options:  "--in-place --trailer=",
		operands: "read...",
		when:     "--in-place:read>replace",
	},
	{names: "mailsplit", options: "-o=write -d=? -f=?", operands: "read..."},
	{names: "mailinfo", operands: "write..."},
	{names: "pack-objects index-pack", options: "-o=write", operands: "write...", when: "cwd=write"},
	{names: "bugreport diagnose", options: "-o|--output-directory=write -s|--suffix=", when: "cwd=write"},
	{
		names:    "diff diff-tree diff-index diff-files",
		options:  gitDiffOptions,
		operands: "revision...",
		prints:   "relative --name-only: --cached --diff-filter --relative --no-renames -z -r",
		finish:   trackedSelection,
	},
	{names: "show whatchanged", options: gitWalkOptions, operands: "revision..."},
	{names: "shortlog range-diff cherry", options: gitLogOptions + "-c|--committer", operands: "revision..."},
	{
		names:    "log",
		options:  gitWalkOptions,
		operands: "revision...",
		prints: `name --format=%H --format=%h --pretty=%H --pretty=%h --pretty=format:%H
			--pretty=format:%h: ` + gitCommitFilters,
	},
	{
		names:    "rev-list",
		options:  gitWalkOptions + "--count",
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
		names:   "describe name-rev",
		options: "--match= --exclude= --abbrev=? --dirty=?",
		flags: `--all --always --annotate-stdin --broken --contains --debug --exact-match --first-parent --long
			--name-only --stdin --tags --undefined`,
		operands: "text...",
		prints:   "ref: --tags --always --abbrev --match",
	},
	{
		names:    "for-each-ref",
		options:  gitRefOptions + "--count=",
		flags:    "-ps --color --ignore-case --perl --python --shell --tcl",
		operands: "text...",
		prints:   "ref --format=%(refname:short) --format=%(refname): --count " + gitRefFilters,
	},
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
		flags: `-fikstuvz --abbrev --debug --deduplicate --directory --empty-directory --eol --error-unmatch
			--full-name --ignored --killed --recurse-submodules --resolve-undo --sparse --stage --unmerged`,
		operands: "pathspec...",
		prints:   "relative: -z -c -m -o -d -x --exclude-standard",
		finish:   trackedSelection,
	},
	{
		names: "grep",
		options: `-e= -f=read -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= --max-depth=
			--threads= -O|--open-files-in-pager=?hook -l|--files-with-matches|--name-only -L`,
		flags: `-acEFGhHiInopPqrvwWz --all-match --and --basic-regexp --break --cached --color --column --count
			--exclude-standard --ext-grep --extended-regexp --files-without-match --fixed-strings --full-name
			--function-context --heading --ignore-case --invert-match --line-number --not --null --only-matching --or
			--perl-regexp --quiet --recurse-submodules --recursive --show-function --text --textconv --untracked
			--word-regexp -NUM`,
		operands: "text revision...",
		when:     "-e|-f:text>",
		prints:   "relative -l -L: -i -E -F -w -e -z -I -P",
		finish:   searchSelection,
	},
	{
		names:    "hash-object",
		options:  "-t= --path= -w --stdin --stdin-paths",
		operands: "read...",
		when:     "-w:cwd=write --stdin-paths:cwd=filelist",
	},
	{
		names:    "ls-remote",
		options:  gitRemoteOptions,
		flags:    "-hqt --exit-code --get-url --heads --quiet --refs --symref --tags",
		operands: "remote text...",
	},
	{
		names:    "archive",
		options:  "-o|--output=output --format= --prefix= --remote=remote --exec=hook --add-file=read",
		operands: "revision...",
	},
	{
		names:    "format-patch",
		options:  gitLogOptions + "-o|--output-directory=write --stdout --signature-file=read --subject-prefix=",
		operands: "revision...",
		when:     "cwd=write --stdout:cwd=none",
	},
	{
		names:    "reflog",
		options:  gitWalkOptions,
		operands: "text...",
		subcommands: []entry{
			{names: "expire delete drop", operands: "text...", when: "cwd=write"},
		},
	},

	{
		names:   "add stage",
		options: "-n|--dry-run --pathspec-from-file=filelist --chmod=",
		flags: `-AefiNpuv --all --edit --force --ignore-errors --ignore-missing --ignore-removal --intent-to-add
			--interactive --patch --pathspec-file-nul --refresh --renormalize --sparse --update --verbose`,
		operands: "pathspec...",
		when:     "cwd=write -n:cwd=none",
	},
	{
		names: "commit",
		options: gitMessageOptions + `--dry-run -C|--reuse-message= -c|--reedit-message= --fixup= --squash=
			--author= --date= --trailer= -t|--template=read --pathspec-from-file=filelist -u|--untracked-files=?
			-n|--no-verify -a|--all --amend`,
		flags: `-eiopqsvz --ahead-behind --branch --edit --include --interactive --long --null --only --patch
			--pathspec-file-nul --porcelain --quiet --reset-author --short --signoff --status --verbose`,
		operands: "pathspec...",
		when:     "cwd=write --dry-run:cwd=none",
	},
	{
		names:    "rm",
		options:  "--cached -f|--force -n|--dry-run --pathspec-from-file=filelist",
		flags:    "-qr --ignore-unmatch --pathspec-file-nul --quiet --sparse",
		operands: "git-remove...",
		when:     "cwd=write -n:cwd=none -n|--cached:git-remove>pathspec --cached:+untracks",
		traits:   "prunes",
		finish:   allButExcluded,
	},
	{
		names:    "mv",
		options:  "-n|--dry-run",
		flags:    "-fkv --force --sparse --verbose",
		operands: "move... dest",
		when:     "cwd=write -n:cwd=none -n:move>read -n:dest>read",
	},
	{
		names:   "checkout",
		options: "-b|-B= --orphan= -f|--force --conflict= --pathspec-from-file=filelist",
		flags: `-dlmpq --detach --guess --ignore-other-worktrees --ignore-skip-worktree-bits --merge --ours
			--overlay --overwrite-ignore --patch --pathspec-file-nul --progress --quiet --recurse-submodules --theirs
			--track`,
		operands: "git-write...",
		when:     "cwd=write",
		traits:   "discards",
		finish:   allButExcluded,
	},
	{
		names:   "switch",
		options: "-c|--create= -C|--force-create= --orphan= -f|--force|--discard-changes",
		flags: `-dmq --detach --guess --ignore-other-worktrees --merge --overwrite-ignore --progress --quiet
			--recurse-submodules --track`,
		operands: "text...",
		when:     "cwd=write",
	},
	{
		names:   "restore",
		options: "-s|--source= -S|--staged -W|--worktree --pathspec-from-file=filelist",
		flags: `-mpq --ignore-skip-worktree-bits --ignore-unmerged --merge --ours --overlay --patch
			--pathspec-file-nul --progress --quiet --recurse-submodules --theirs`,
		operands: "git-write...",
		when:     "cwd=write -S:git-write>pathspec -W:pathspec>git-write",
		traits:   "discards",
		finish:   allButExcluded,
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
		flags:    "-diqxX --interactive --quiet",
		operands: "git-write...",
		when:     "cwd=write -n:cwd=none -n:git-write>pathspec",
		traits:   "prunes cleans",
		finish:   allButExcluded,
	},
	{
		names:   "merge",
		options: gitMessageOptions + gitMergeOptions,
		flags: `-enqv --abort --allow-unrelated-histories --autostash --commit --continue --edit --ff --ff-only
			--log --overwrite-ignore --progress --quiet --quit --rerere-autoupdate --signoff --squash --stat --summary
			--verbose --verify-signatures`,
		operands: "text...",
		when:     "cwd=write",
	},
	{
		names:   "cherry-pick revert",
		options: "-m|--mainline= -X|--strategy-option= --strategy=",
		flags: `-ensx --abort --allow-empty --allow-empty-message --continue --edit --ff --gpg-sign
			--keep-redundant-commits --quit --reference --rerere-autoupdate --signoff --skip`,
		operands: "text...",
		when:     "cwd=write",
	},
	{
		names:   "rebase",
		options: gitMergeOptions + "-x|--exec=shell --onto= -C=",
		flags: `-fimnqv --abort --apply --autosquash --autostash --committer-date-is-author-date --continue
			--edit-todo --force-rebase --fork-point --gpg-sign --ignore-whitespace --interactive --keep-base --merge
			--quiet --quit --reapply-cherry-picks --rebase-merges --rerere-autoupdate --reschedule-failed-exec
			--reset-author-date --root --show-current-patch --signoff --skip --update-refs --verbose`,
		operands: "text...",
		when:     "cwd=write",
	},
	{
		names: "apply am",
		options: `--directory=write --exclude= --include= -p= -C= --whitespace= --check --stat --numstat --summary
			--apply --unsafe-paths --build-fake-ancestor=write`,
		operands: "read...",
		when: `cwd=write --check|--stat|--numstat|--summary:cwd=none --apply:cwd=write
			--unsafe-paths:cwd=filelist`,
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
		names:    "stash",
		options:  "-m|--message= --pathspec-from-file=filelist",
		operands: "git-write...",
		when:     "cwd=write",
		subcommands: []entry{
			{names: "list show", options: gitWalkOptions, operands: "text..."},
			{
				names:    "push",
				options:  "-m|--message= --pathspec-from-file=filelist",
				operands: "git-write...",
				when:     "cwd=write",
			},
			{names: "save pop apply drop clear branch create store", operands: "text...", when: "cwd=write"},
		},
	},
	{
		names:    "notes",
		options:  gitMessageOptions + "--ref=",
		operands: "text...",
		when:     "operand:cwd=write",
		subcommands: []entry{
			{names: "list show get-ref", operands: "text..."},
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
		names:    "remote",
		flags:    "-v --verbose",
		operands: "text...",
		subcommands: []entry{
			{names: "add set-url", options: "-t= -m=", operands: "text remote...", when: "cwd=write"},
			{names: "remove rm rename prune update set-head set-branches", operands: "text...", when: "cwd=write"},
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
		when:     "cwd=write --dry-run:cwd=none",
	},
	{
		names: "push",
		options: gitRemoteOptions + `-f|--force --force-with-lease=? --force-if-includes --follow-tags -d|--delete
			--mirror -o|--push-option= --repo=remote -u|--set-upstream -v|--verbose -q|--quiet -n|--dry-run --tags
			--all|--branches --prune --porcelain --progress --atomic --thin --verify --no-verify --signed=?
			--recurse-submodules= -4|--ipv4 -6|--ipv6`,
		operands: "remote text...",
		when:     "cwd=write",
	},
	{
		names: "clone",
		options: gitRemoteOptions + `-u=hook -b|--branch= -o|--origin= -c|--config=gitconfig --template=read
			--reference=read --separate-git-dir=write`,
		flags: `-lnqsv --also-filter-submodules --bare --dissociate --ipv4 --ipv6 --local --mirror --progress
			--quiet --recurse-submodules --recursive --reject-shallow --remote-submodules --shallow-submodules
			--shared --single-branch --sparse --verbose`,
		operands: "remote write",
		finish:   gitClone,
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
			{names: "log terms", operands: "text..."},
			{names: "run", operands: "command", traits: "options-first"},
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
		},
	},
	{names: "difftool mergetool", options: "-x|--extcmd=hook -t|--tool=hook", operands: "revision..."},
	{
		names:    "fast-export fast-import",
		options:  "--export-marks=write-at-top --import-marks=read-at-top",
		operands: "revision...",
	},
	{
		names:    "merge-file",
		options:  "-L= -p|--stdout",
		flags:    "-q --diff3 --ours --quiet --theirs --union --zdiff3",
		operands: "write read...",
		when:     "-p:write>read",
	},
	{
		names:   "read-tree",
		options: "--index-output=write-at-top --prefix=write-at-top",
		flags: `-imnquv --aggressive --debug-unpack --dry-run --empty --quiet --recurse-submodules --reset
			--trivial --verbose`,
		operands: "text...",
		when:     "cwd=write",
	},
	{names: "checkout-index", options: "--prefix=write-at-top", operands: "write...", when: "cwd=write"},
	{
		names:    "gc prune repack update-index write-tree pack-refs",
		options:  "--prune=? --expire-to=write",
		operands: "path...",
		when:     "cwd=write",
	},
	{
		names:    "sparse-checkout rerere lfs",
		operands: "path...",
		when:     "cwd=write",
		traits:   "unlisted",
		subcommands: []entry{
			{names: "list status diff remaining ls-files env version", operands: "path..."},
		},
	},
	{names: "update-ref commit-tree", options: "-m= -F=read", operands: "path...", when: "cwd=write"},
	{
		names: `maintenance filter-branch send-email instaweb daemon merge-index for-each-repo hook web--browse
			remote-ext`,
		operands: "text...",
		when:     "cwd=unknowncode",
	},
}
