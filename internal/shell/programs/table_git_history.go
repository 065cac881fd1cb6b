package programs

// gitHistoryCommands show, search and export what a repository holds.
var gitHistoryCommands = []entry{
	{names: "status check-ignore check-attr cat-file show-ref count-objects var version help", operands: "revision..."},
	{
		names: `show-branch merge-tree show-index verify-commit verify-tag verify-pack patch-id stripspace
			column check-ref-format check-mailmap get-tar-commit-id request-pull fmt-merge-msg`,
		operands: "path...",
	},
	{names: "ls-tree", options: "--format=", operands: "revision..."},
	{
		names:       "commit-graph multi-pack-index",
		options:     "--object-dir=write",
		operands:    "text...",
		when:        "cwd=write",
		subcommands: []entry{{names: "verify", options: "--object-dir=read", operands: "text..."}},
	},
	{names: "fsck", options: "--lost-found", operands: "revision...", when: "--lost-found:cwd=write"},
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
		options: "--match= --exclude= --abbrev=? --dirty=? --candidates= --refs=",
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
			-o|--others -d|--deleted --exclude-per-directory=read --with-tree=`,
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
		names:    "archive",
		options:  "-o|--output=output --format= --prefix= --remote=remote --exec=hook --add-file=read",
		operands: "revision...",
	},
	{
		names: "format-patch",
		options: gitLogOptions + `-o|--output-directory=write --stdout --signature-file=read --subject-prefix=
			--signature= --suffix= --start-number= -v|--reroll-count= --to|--cc= --add-header= --base=`,
		operands: "revision...",
		when:     "cwd=write --stdout:cwd=none",
	},
	{names: "difftool", options: "-x|--extcmd=hook -t|--tool=hook", operands: "revision..."},
}
