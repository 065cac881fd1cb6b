package programs

import "slices"

// plainPushOptions change neither what a push updates nor whether it is forced.
const plainPushOptions = "-u -v -q -n -4 -6 --porcelain --progress --atomic --thin --verify --no-verify --no-pager -C"

// PlainPush reports whether "git push" has only such options, and returns the directory that they send it to.
func PlainPush(call *Invocation) (dir string, isPlain bool) {
	dirs := call.values("-C")
	if len(dirs) == 1 {
		dir = dirs[0].Text
	}
	hasOther := slices.ContainsFunc(call.Options, func(option Option) bool {
		return !slices.ContainsFunc(option.Names, func(name string) bool { return HasField(plainPushOptions, name) })
	})
	return dir, !hasOther && len(dirs) <= 1 && len(call.Unsure) == 0
}

var (
	changeBranch  = []form{{command: "git checkout|switch|branch|worktree|rebase|stash|bisect"}, {command: "gh pr checkout|co"}, {command: "gh co"}}
	changeRemotes = []form{
		{command: "git config|tag|symbolic-ref|update-ref|init|clone"},
		{command: "git remote add|rename|set-url|set-head|set-branches"},
		{command: "gh repo fork|create|clone|rename"},
	}
)

// ChangesBranch reports whether a call may change which branch is checked out, or what that tracks.
func ChangesBranch(name string, call *Invocation) bool { return hasForm(changeBranch, name, call) }

// ChangesRemotes reports whether a call may change where a later push lands, whichever branch is checked out.
func ChangesRemotes(name string, call *Invocation) bool { return hasForm(changeRemotes, name, call) }
