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

// withoutScratch leaves out the paths in a temporary directory that this
// project's calls have made, or are about to make. It returns a gap for each.
func (c *Checkpoints) withoutScratch(paths, temporaryDirs []string) (kept []string, scratch []Gap) {
	for _, path := range paths {
		inRoot := func(root Name) bool { return pathcheck.Within(path, absolute(root)) }
		i := slices.IndexFunc(temporaryDirs, func(dir string) bool { return path != dir && pathcheck.Within(path, dir) })
		if i >= 0 && !slices.ContainsFunc(c.roots(), inRoot) && c.claimScratch(path, temporaryDirs[i]) {
			scratch = append(scratch, Gap{Name(path), Ignored})
		} else {
			kept = append(kept, path)
		}
	}
	return kept, scratch
}

// claimScratch reports whether a path, or a folder above it, is missing or was made by a call, and notes that a call has named it.
func (c *Checkpoints) claimScratch(path, temporaryDir string) bool {
	above := temporaryDir
	for name := range strings.SplitSeq(path[len(temporaryDir)+1:], "/") {
		above += "/" + name
		marker := c.dir + "/scratch/" + keyOf(above)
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
