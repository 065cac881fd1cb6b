package hook

import (
	"strings"

	"github.com/shellguard/shellguard/policy"
)

// patchFiles returns the files that a text in the apply_patch format changes.
// It takes any line that one of the harnesses might for a header.
func patchFiles(patch string) (files []policy.File, err error) {
	for line := range strings.Lines(patch) {
		header, name, _ := strings.Cut(strings.TrimLeftFunc(line, isBlank), ":")
		name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, " "), "\n"), "\r")
		switch header {
		case "*** Add File", "*** Update File":
			files = append(files, policy.File{Path: name, Write: true})
		case "*** Delete File":
			files = append(files, policy.File{Path: name, Remove: true})
		case "*** Move to":
			if len(files) > 0 {
				files = append(files, policy.File{Path: files[len(files)-1].Path, Remove: true})
			}
			files = append(files, policy.File{Path: name, Write: true})
		}
		if len(files) > maxPaths {
			return nil, errTooManyPaths
		}
	}
	return files, nil
}
