package programs

import (
	"slices"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// plainPushOptions change neither what a push updates nor whether it is forced.
const plainPushOptions = "-u -v -q -n -4 -6 --porcelain --progress --atomic --thin --verify --no-verify --no-pager -C"

// dryRunOptions choose what to push, and so are plain beside --dry-run.
const dryRunOptions = " --tags --all --branches --follow-tags --delete --prune"

// PlainPush reports whether "git push" has only such options, and returns the directory that they send it to.
func PlainPush(call *Invocation) (dir string, isPlain bool) {
	dirs := call.values("-C")
	if len(dirs) == 1 {
		dir = dirs[0].Text
	}
	plain := plainPushOptions
	if call.Has("--dry-run") {
		plain += dryRunOptions
	}
	hasOther := slices.ContainsFunc(call.Options, func(option Option) bool {
		return !slices.ContainsFunc(option.Names, func(name string) bool { return HasField(plain, name) })
	})
	return dir, !hasOther && len(dirs) <= 1 && len(call.Unsure) == 0
}

var (
	changeBranch  = []form{{command: "git checkout|switch|branch|worktree|rebase|bisect"}, {command: "git stash branch"}, {command: "gh pr checkout|co"}, {command: "gh co"}}
	changeRemotes = []form{
		{command: "git config|tag|symbolic-ref|update-ref|init|clone"},
		{command: "git remote add|rename|set-url|set-head|set-branches"},
		{command: "gh repo fork|create|clone|rename"},
	}
)

// ChangesBranch reports whether a call may change which branch is checked out, or what that tracks.
func ChangesBranch(name string, call *Invocation) bool {
	operands, isRebase := form{command: "git rebase"}.operandsAfter(name, call)
	staysOnBranch := isRebase && len(operands) <= 1 && !call.Has("--root") && !slices.ContainsFunc(operands, isLoose)
	return hasForm(changeBranch, name, call) && !call.Has("--show-current") && !staysOnBranch
}

func isLoose(word partial.Word) bool { return word.Loose }

// NewBranch returns the branch that git makes and checks out, or "".
func NewBranch(call *Invocation) string {
	for _, f := range []form{{"git checkout", "-b"}, {"git switch", "--create"}} {
		if _, ok := f.operandsAfter("git", call); ok && !call.Has("-C") {
			option, _ := call.Option(f.option)
			return option.Value.Text
		}
	}
	return ""
}

// ChangesRemotes reports whether a call may change where a later push lands, whichever branch is checked out.
func ChangesRemotes(name string, call *Invocation) bool { return hasForm(changeRemotes, name, call) }
