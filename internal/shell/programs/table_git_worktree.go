package programs

// gitWorkTreeCommands change the index and the files of the work tree.
var gitWorkTreeCommands = []entry{
	{
		names:    "interpret-trailers",
		options:  "--in-place --trailer=",
		operands: "read...",
		when:     "--in-place:read>replace",
	},
	{names: "mailsplit", options: "-o=write -d=? -f=?", operands: "read..."},
	{names: "mailinfo", operands: "write..."},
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
			-n|--no-verify -a|--all --amend --short --porcelain --long`,
		flags: `-eiopqsvz --ahead-behind --branch --edit --include --interactive --null --only --patch
			--pathspec-file-nul --quiet --reset-author --signoff --status --verbose`,
		operands: "pathspec...",
		when:     "cwd=write --dry-run|--short|--porcelain|--long:cwd=none",
		finish:   gitCommit,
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
		options: "-b= -B= --orphan= -f|--force --conflict= --pathspec-from-file=filelist",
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
		options: "-c|--create= -C|--force-create= --orphan= -f|--force|--discard-changes --conflict=",
		flags: `-dmq --detach --guess --ignore-other-worktrees --merge --overwrite-ignore --progress --quiet
			--recurse-submodules --track`,
		operands: "text...",
		when:     "cwd=write",
	},
	{
		names:   "restore",
		options: "-s|--source= -S|--staged -W|--worktree --conflict= --pathspec-from-file=filelist",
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
		finish:   gitClean,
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
		options: "-m|--mainline= -X|--strategy-option= --strategy= --cleanup=",
		flags: `-ensx --abort --allow-empty --allow-empty-message --continue --edit --ff --gpg-sign
			--keep-redundant-commits --quit --reference --rerere-autoupdate --signoff --skip`,
		operands: "text...",
		when:     "cwd=write",
	},
	{
		names:   "rebase",
		options: gitMergeOptions + "-x|--exec=shell --onto= -C= --whitespace= --empty= --show-current-patch",
		flags: `-fimnqv --abort --apply --autosquash --autostash --committer-date-is-author-date --continue
			--edit-todo --force-rebase --fork-point --gpg-sign --ignore-whitespace --interactive --keep-base --merge
			--quiet --quit --reapply-cherry-picks --rebase-merges --rerere-autoupdate --reschedule-failed-exec
			--reset-author-date --root --signoff --skip --update-refs --verbose`,
		operands: "text...",
		when:     "cwd=write --show-current-patch:cwd=none",
	},
	{
		names: "apply am",
		options: `--directory=write --exclude= --include= -p= -C= --whitespace= --check --stat --numstat --summary
			--apply --unsafe-paths --build-fake-ancestor=write --show-current-patch=?`,
		operands: "read...",
		when: `cwd=write --check|--stat|--numstat|--summary|--show-current-patch:cwd=none --apply:cwd=write
			--unsafe-paths:cwd=filelist`,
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
		names:    "bisect",
		operands: "revision...",
		when:     "cwd=write",
		subcommands: []entry{
			{names: "log terms", operands: "text..."},
			{names: "run", operands: "command", traits: "options-first"},
		},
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
		options: "--index-output=write-at-top --prefix=write-at-top -n|--dry-run",
		flags: `-imquv --aggressive --debug-unpack --empty --quiet --recurse-submodules --reset
			--trivial --verbose`,
		operands: "text...",
		when:     "cwd=write -n:cwd=none",
	},
	{names: "mergetool", options: "-t|--tool=hook", operands: "git-write...", when: "cwd=write"},
	{names: "checkout-index", options: "--prefix=write-at-top", operands: "write...", when: "cwd=write"},
	{
		names:    "sparse-checkout rerere lfs",
		operands: "path...",
		when:     "cwd=write",
		traits:   "unlisted",
		subcommands: []entry{
			{names: "list status diff remaining ls-files env version", operands: "path..."},
		},
	},
}
