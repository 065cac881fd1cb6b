package programs

import "slices"

// Options that several of git's subcommands share. Each list ends in a space, so that more can follow.
const (
	gitDiffOptions = `--output=write -O=read -S= -G= -I|--ignore-matching-lines= -U|--unified=? --diff-filter=
		--stat=? --color=? --src-prefix= --dst-prefix= --line-prefix= --word-diff=? --word-diff-regex=
		--color-words=? --anchored= --relative=? --name-only --cached|--staged --no-renames -z -M=? -C=? -B=?
		--stat-width= --stat-count= --diff-algorithm= --inter-hunk-context= --ws-error-highlight= --find-object= `
	gitLogOptions = gitDiffOptions + `--grep= --author= --committer= --since|--after= --until|--before=
		--format=? --pretty=? --date= --max-count= --skip= -L=linerange --glob= --exclude= --branches=?
		--tags=? --remotes=? --decorate=? --decorate-refs|--decorate-refs-exclude= --all `
	gitWalkOptions   = gitLogOptions + "-n|--max-count= " // to shortlog and format-patch, -n is a flag
	gitCommitFilters = `-n --all --grep --reverse --since --until --author --skip --merges --no-merges --first-parent
		--follow --diff-filter -S -G ` + digitOptions
	gitRefFilters     = "-l --sort --merged --no-merged --contains --no-contains --points-at"
	gitMessageOptions = "-m|--message= -F|--file=read -S|--gpg-sign=? --cleanup= "
	gitMergeOptions   = "-s|--strategy= -X|--strategy-option= "
	gitRefOptions     = "--format= --sort= --contains= --no-contains= --merged= --no-merged= --points-at= -l|--list "
	gitRemoteOptions  = `--upload-pack=hook --receive-pack|--exec=hook --depth= --filter= --shallow-since=
		-j|--jobs= --shallow-exclude= --deepen= --server-option= `
)

var versionControl = []entry{
	{
		names: "git",
		options: `-C=chdir -c=gitconfig --config-env=unknowncode --exec-path=?unknowncode --git-dir=read
			--work-tree=read --namespace= --attr-source= -P|--no-pager -p|--paginate --no-optional-locks -v -h
			--no-replace-objects --glob-pathspecs --noglob-pathspecs --icase-pathspecs --literal-pathspecs --bare
			--version --help`,
		traits:      "cumulative-chdir git negated-options",
		subcommands: slices.Concat(gitHistoryCommands, gitWorkTreeCommands, gitRemoteCommands, gitRepositoryCommands),
	},
}
