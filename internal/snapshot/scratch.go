package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/pathcheck"
)

const (
	// scratchWindow is how soon after a call has named a path in the temporary directory it must be made, to count as the call's.
	scratchWindow = 10 * time.Minute
	scratchMemory = 30 * 24 * time.Hour
)

// scratchAmong returns the paths in a temporary directory that this project's calls have made, or are about to make.
func (c *Checkpoints) scratchAmong(paths, temporaryDirs []string) []string {
	return filter(paths, func(path string) bool {
		inRoot := func(root Name) bool { return pathcheck.Within(path, absolute(root)) }
		i := slices.IndexFunc(temporaryDirs, func(dir string) bool { return path != dir && pathcheck.Within(path, dir) })
		return i >= 0 && !slices.ContainsFunc(c.roots(), inRoot) && c.claimScratch(path, temporaryDirs[i])
	})
}

// mayHoldUsersWork reports whether a scratch path is still worth saving where that is possible.
// Only one that is missing, or a file that a call has just named itself, is not.
func (c *Checkpoints) mayHoldUsersWork(path string) bool {
	return !isGone(nameOf(path)) && (isFolder(nameOf(path)) || !modified(path).Before(modified(c.scratchMarker(path)).Add(scratchWindow)))
}

// withScratchGaps turns what is not saved of the scratch paths into gaps that draw no question.
func withScratchGaps(gaps []Gap, scratch []string) []Gap {
	for _, path := range scratch {
		gaps = slices.DeleteFunc(gaps, func(gap Gap) bool { return pathcheck.Within(string(gap.Path), path) })
		gaps = append(gaps, Gap{Name(path), Ignored})
	}
	return gaps
}

func (c *Checkpoints) scratchMarker(path string) string { return c.dir + "/scratch/" + keyOf(path) }

// claimScratch reports whether a path, or a folder above it, is missing or was made by a call, and notes that a call has named it.
func (c *Checkpoints) claimScratch(path, temporaryDir string) bool {
	above := temporaryDir
	for name := range strings.SplitSeq(path[len(temporaryDir)+1:], "/") {
		above += "/" + name
		marker := c.scratchMarker(above)
		born := identify(above).Born
		wasMadeByCall := born != 0 && time.Unix(0, born).Before(modified(marker).Add(scratchWindow))
		if isGone(nameOf(above)) || wasMadeByCall {
			files.Sweep(filepath.Dir(marker), scratchMemory)
			_ = touch(marker) // without it, the path is only saved next time
			return true
		}
	}
	return false
}

func touch(marker string) error {
	return inNewDir(marker, func() error { return os.WriteFile(marker, nil, 0o600) })
}
