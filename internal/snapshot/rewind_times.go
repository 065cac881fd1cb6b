package snapshot

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// What a build makes is known by its folder, its extension or its signature.
var (
	productFolders    = strings.Fields("build _build .build dist target out obj __pycache__ CMakeFiles DerivedData")
	productExtensions = strings.Fields(".o .obj .lo .a .lib .so .dylib .dll .exe .gch .pch .class .jar .pyc .beam .hi .wasm")
	productSignatures = []signature{{0, "\x7fELF"}, {0, "\xcf\xfa\xed\xfe"}, {0, "\xca\xfe\xba\xbe"}}
)

// withPresentTimes returns the steps with the files that come back dated now, in their
// old order, so that a build tool takes them for changed.
func (r *rewinder) withPresentTimes(o *objects, steps []Change) []Change {
	steps = slices.Clone(steps)
	var dated []*FileState
	var times []int64
	for i, step := range steps {
		if step.Before.is(File) && !r.keepsItsTime(o, step) {
			steps[i].Before = new(*step.Before)
			dated, times = append(dated, steps[i].Before), append(times, step.Before.Modified)
		}
	}
	slices.Sort(times)
	now := time.Now()
	for _, file := range dated {
		rank, _ := slices.BinarySearch(times, file.Modified)
		file.Modified = now.Add(time.Duration(rank-len(times)) * time.Microsecond).UnixNano()
	}
	return steps
}

// keepsItsTime reports whether a new time would mislead. A product would look fresher than its
// sources, git would trust a stale index, and a database would seem to have been written since.
// A file that is too large to hash is known by its time.
func (r *rewinder) keepsItsTime(o *objects, step Change) bool {
	path := string(step.Path)
	if gitlayout.EnclosingGitDir(path) != "" || r.inDatabases.covers(path) || step.Before.Hash.isShared() {
		return true
	}
	folders := strings.Split(parentOf(string(r.shown(step.Path))), "/")
	return slices.ContainsFunc(folders, func(name string) bool { return slices.Contains(productFolders, name) }) ||
		slices.Contains(productExtensions, filepath.Ext(path)) || hasSignature(o.startOf(step.Before), productSignatures)
}
