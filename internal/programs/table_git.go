package programs

const (
	gitDiffOptions = `--output=write -O=read -S= -G= -I|--ignore-matching-lines= -U|--unified=? --diff-filter= --stat=? --color=?
		--src-prefix= --dst-prefix= --line-prefix= --word-diff=? --word-diff-regex= --color-words=? --anchored= --relative=?
		--name-only --cached|--staged --no-renames -z -M=? -C=? -B=? `
	gitLogOptions = gitDiffOptions + `--grep= --author= --committer= --since|--after= --until|--before= --format=? --pretty=? --date=
		-n|--max-count= --skip= -L=linerange --glob= --exclude= --branches=? --tags=? --remotes=? --decorate=? --all `
	gitMessageOptions = "-m|--message= -F|--file=read -S|--gpg-sign=? --cleanup= "
	gitMergeOptions   = "-s|--strategy= -X|--strategy-option= "
	gitRefOptions     = "--format= --sort= --contains= --no-contains= --merged= --no-merged= --points-at= -l|--list "
	gitRemoteOptions  = "--upload-pack=hook --receive-pack|--exec=hook --depth= --filter= --shallow-since= -j|--jobs= "
)

var versionControl = []entry{
	{
		names: "git", traits: "cumulative git",
		options: `-C=dir -c=gitconfig --config-env=opaque --exec-path=?opaque --git-dir=read --work-tree=read --namespace=
			--attr-source= -P|--no-pager -p|--paginate --no-optional-locks --literal-pathspecs --bare --version --help`,
		sub: gitCommands,
	},
	{
		names: "gh", traits: "exact inherits",
		options: `-R|--repo= -t|--title|--template= -b|--body= --body-file|--notes-file|--input|--env-file=read -F|--field=path
			-f|--raw-field= -q|--jq= --json= -S|--search= -l|--label= -H|--head|--header= -B|--base= -X|--method= -n|--notes|--name=
			--comment= --subject= --description= --desc= --hostname= -D|--dir=write -O|--output=write`,
		sub: []entry{
			{names: "api", options: "-F|--field=data", operands: "text..."},
			{names: "search", operands: "text..."},
			{names: "alias extension ext", operands: "path...", when: "+opaque"},
		},
	},
}

var gitCommands = []entry{
	{names: "status ls-tree check-ignore check-attr cat-file show-ref count-objects fsck var version help", operands: "revision..."},
	{names: "diff diff-tree diff-index diff-files", options: gitDiffOptions, operands: "revision...", then: trackedSelection, prints: "relative --name-only: --cached --diff-filter --relative --no-renames -z -r"},
	{names: "show whatchanged shortlog range-diff cherry", options: gitLogOptions, operands: "revision..."},
	{
		names: "log", options: gitLogOptions, operands: "revision...",
		prints: "name --format=%H --format=%h --pretty=%H --pretty=%h --pretty=format:%H --pretty=format:%h: -n --all --grep --reverse " + digits,
	},
	{names: "rev-list", options: gitLogOptions + "--count", operands: "revision...", prints: "numbers --count: --all; name: -n --max-parents --all --reverse " + digits},
	{names: "merge-base", operands: "revision...", prints: "name"},
	{
		names: "rev-parse", options: "--short=? --abbrev-ref=? --show-toplevel --verify", operands: "revision...",
		prints: "gitroot --show-toplevel:; ref: --abbrev-ref --short --verify",
	},
	{names: "describe name-rev", options: "--match= --exclude= --abbrev=? --dirty=?", operands: "text...", prints: "ref: --tags --always --abbrev --match"},
	{names: "for-each-ref", options: gitRefOptions + "--count=", operands: "text..."},
	{names: "blame annotate", options: "-L= -S=topread --contents=topread --ignore-revs-file=topread --ignore-rev= --date= --since=", operands: "revision..."},
	{
		names: "ls-files", operands: "read...", then: trackedSelection, prints: "relative: -z -c -m -o -d -x --exclude-standard",
		options: "-x|--exclude= -X|--exclude-from=read --exclude-standard --format= -c|--cached -m|--modified -o|--others -d|--deleted",
	},
	{
		names: "grep", operands: "text revision...", when: "-e|-f:text>", then: searchSelection, prints: "relative -l -L: -i -E -F -w -e -z -I -P",
		options: `-e= -f=read -A|--after-context= -B|--before-context= -C|--context= -m|--max-count= --max-depth= --threads=
			-O|--open-files-in-pager=?hook -l|--files-with-matches|--name-only -L`,
	},
	{names: "hash-object", options: "-t= --path= -w --stdin-paths", operands: "read...", when: "-w:+write --stdin-paths:+names"},
	{names: "ls-remote", options: gitRemoteOptions, operands: "remote text..."},
	{names: "archive", options: "-o|--output=write --format= --prefix= --remote=remote --exec=hook --add-file=read", operands: "revision..."},
	{names: "format-patch", options: gitLogOptions + "-o|--output-directory=write --stdout --subject-prefix=", operands: "revision...", when: "+write --stdout:-write"},
	{names: "reflog", options: gitLogOptions, operands: "text...", sub: []entry{{names: "expire delete drop", operands: "text...", when: "+write"}}},

	{names: "add stage", options: "--pathspec-from-file=names --chmod=", operands: "read...", when: "+write"},
	{
		names: "commit", operands: "read...", when: "+write",
		options: gitMessageOptions + `-C|--reuse-message= -c|--reedit-message= --fixup= --squash= --author= --date= --trailer=
			-t|--template=read --pathspec-from-file=names -u|--untracked-files=? -n|--no-verify -a|--all --amend`,
	},
	{names: "rm", options: "--cached -f|--force --pathspec-from-file=names", operands: "remove...", when: "+write --cached:remove>read", traits: "prunes"},
	{names: "mv", operands: "move... dest", when: "+write"},
	{names: "checkout", options: "-b|-B= --orphan= -f|--force --conflict= --pathspec-from-file=names", operands: "write...", when: "+write"},
	{names: "switch", options: "-c|--create= -C|--force-create= --orphan= -f|--force|--discard-changes", operands: "text...", when: "+write"},
	{names: "restore", options: "-s|--source= -S|--staged -W|--worktree --pathspec-from-file=names", operands: "write...", when: "+write"},
	{names: "reset", options: "--hard --soft --mixed --merge --keep --pathspec-from-file=names", operands: "revision...", when: "+write"},
	{names: "clean", options: "-f|--force -n|--dry-run -e|--exclude=", operands: "write...", when: "+write -n:-write -n:write>read", traits: "prunes"},
	{names: "merge", options: gitMessageOptions + gitMergeOptions, operands: "text...", when: "+write"},
	{names: "cherry-pick revert", options: "-m|--mainline= -X|--strategy-option= --strategy=", operands: "text...", when: "+write"},
	{names: "rebase", options: gitMergeOptions + "-x|--exec=shell --onto= -C=", operands: "text...", when: "+write"},
	{
		names: "apply am", operands: "read...", when: "+write --check|--stat:-write --apply:+write --unsafe-paths:+names",
		options: "--directory=write --exclude= --include= -p= -C= --whitespace= --check --stat --apply --unsafe-paths --build-fake-ancestor=write",
	},
	{
		names: "branch", operands: "text...", when: "@:+write -l:-write -u|--unset-upstream|--edit-description|-d|-D:+write", prints: "ref --show-current:",
		options: gitRefOptions + "-d|--delete -D -f|--force -u|--set-upstream-to= --unset-upstream --edit-description --show-current",
	},
	{names: "tag", options: gitRefOptions + gitMessageOptions + "-u|--local-user= -d|--delete -f|--force", operands: "text...", when: "@:+write -l:-write"},
	{
		names: "stash", options: "-m|--message= --pathspec-from-file=names", operands: "write...", when: "+write",
		sub: []entry{
			{names: "list show", options: gitLogOptions, operands: "text..."},
			{names: "push", options: "-m|--message= --pathspec-from-file=names", operands: "write...", when: "+write"},
			{names: "save pop apply drop clear branch create store", operands: "text...", when: "+write"},
		},
	},
	{names: "notes", options: gitMessageOptions + "--ref=", operands: "text...", when: "@:+write"},
	{
		names: "config", operands: "text...", then: gitConfig,
		options: `-f|--file=read --global --system --get|--get-all|--get-regexp|--get-urlmatch -e|--edit -t|--type= --default= --blob=
			--unset|--unset-all|--remove-section|--rename-section --value= --comment=`,
	},
	{
		names: "remote", operands: "text...",
		sub: []entry{
			{names: "add set-url", options: "-t= -m=", operands: "text remote...", when: "+write"},
			{names: "remove rm rename prune update set-head set-branches", operands: "text...", when: "+write"},
		},
	},
	{names: "fetch pull", options: gitRemoteOptions + gitMergeOptions + "-f|--force", operands: "remote text...", when: "+write"},
	{
		names: "push", operands: "remote text...", when: "+write",
		options: gitRemoteOptions + "-f|--force --force-with-lease=? --force-if-includes --follow-tags -d|--delete --mirror -o|--push-option= --repo=remote",
	},
	{
		names: "clone", operands: "remote write",
		options: gitRemoteOptions + `-u=hook -b|--branch= -o|--origin= -c|--config=gitconfig --template=read --reference=read
			--separate-git-dir=write`, when: "+write",
	},
	{names: "init", options: "-b|--initial-branch= --template=read --separate-git-dir=write", operands: "write", when: "+write @:-write"},
	{
		names: "worktree", operands: "text...",
		sub: []entry{
			{names: "add", options: "-b|-B= --reason=", operands: "write text", when: "+write"},
			{names: "remove move repair prune lock unlock", options: "-f|--force --reason= --expire=", operands: "rewrite...", when: "+write"},
		},
	},
	{
		names: "submodule", operands: "path...", when: "@:+write",
		sub: []entry{
			{names: "status summary", operands: "read..."},
			{names: "foreach", operands: "hook", traits: "ordered", then: joinedOperands},
			{names: "add", options: "-b|--branch= --name= --depth= --reference=read", operands: "remote write", when: "+write"},
		},
	},
	{names: "bisect", operands: "revision...", when: "+write", sub: []entry{{names: "run", operands: "command", traits: "ordered"}}},
	{names: "bundle", operands: "path...", sub: []entry{{names: "create", operands: "write text..."}}},
	{names: "difftool mergetool", options: "-x|--extcmd=hook -t|--tool=hook", operands: "revision..."},
	{names: "fast-export fast-import", options: "--export-marks=topwrite --import-marks=topread", operands: "revision..."},
	{names: "merge-file", options: "-L=", operands: "write read..."},
	{names: "checkout-index", options: "--prefix=topwrite", operands: "write...", when: "+write"},
	{names: "gc prune repack update-ref update-index symbolic-ref read-tree write-tree commit-tree sparse-checkout", options: "-m=", operands: "path...", when: "+write"},
	{names: "maintenance filter-branch send-email instaweb daemon merge-index for-each-repo hook web--browse remote-ext", operands: "text...", when: "+opaque"},
}
