package call

import (
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// newFolders are roots that have been made for a command, as the kernel can grant only what exists.
type newFolders []policy.NewFolder

// makeNewFolders makes those of a verdict's new folders that the policy or the person has granted.
// Each lies where no confined command can write, so none can put a link on the way to it.
func (r *run) makeNewFolders(verdict policy.Verdict) (made newFolders) {
	if len(verdict.Reach.NewFolders) == 0 {
		return nil
	}
	granted := r.Config.WithGrants(r.Policy.GrantsFor(verdict.Findings))
	roots := new(config.Resolver).All(granted.List(config.AllowedPaths))
	for _, folder := range verdict.Reach.NewFolders {
		resolved, _ := pathcheck.Resolve("/", folder.Path)
		if resolved != folder.Path || !slices.Contains(roots, folder.Path) {
			continue
		}
		if err := os.MkdirAll(folder.Path, 0o777); err != nil {
			r.warn("cannot make the folder that the command needs: " + err.Error())
			continue
		}
		made = append(made, folder)
	}
	return made
}

// prelude returns shell text to put before the command, so that mkdir does not fail with
// "File exists" on a folder that was made for it. Any other mkdir runs as it is written.
func (made newFolders) prelude() string {
	var tests []string
	for _, folder := range made {
		if folder.ByMkdir {
			tests = append(tests, `[ "$word" -ef `+shellquote.Word(folder.Path)+` ]`)
		}
	}
	if tests == nil {
		return ""
	}
	return `mkdir() ( for word; do if ` + strings.Join(tests, " || ") + `; then exec mkdir -p "$@"; fi; done; exec mkdir "$@" ); `
}

// removeUnused is for a command that failed. After a success, a background job may be about to fill them.
func (made newFolders) removeUnused() {
	for _, folder := range made {
		if !folder.ByMkdir {
			_ = syscall.Rmdir(folder.Path) // it stays if anything is in it
		}
	}
}
