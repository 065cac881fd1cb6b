package snapshot

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func somePath() *rapid.Generator[string] {
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", ".c"}), 1, 3)
	return rapid.Map(names, func(names []string) string { return path.Join(names...) })
}

// meddle makes random changes. Those that do not apply to the tree just fail.
func meddle(t *rapid.T, dir string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	for range rapid.IntRange(0, 14).Draw(t, "changes") {
		name := somePath().Draw(t, "path")
		_ = root.MkdirAll(path.Dir(name), 0o755)
		if rapid.Bool().Draw(t, "remove") {
			_ = root.RemoveAll(name)
		}
		switch rapid.IntRange(0, 6).Draw(t, "then") {
		case 0, 1:
			info, absent := root.Stat(name)
			if _ = root.WriteFile(name, []byte(rapid.StringMatching("[xy]{2}").Draw(t, "text")), 0o644); absent == nil {
				_ = root.Chtimes(name, info.ModTime(), info.ModTime())
			}
		case 2:
			_ = root.Mkdir(name, 0o755)
		case 3:
			_ = root.Symlink(somePath().Draw(t, "target"), name)
		case 4:
			_ = root.Chmod(name, rapid.SampledFrom([]fs.FileMode{0o700, 0o555, 0o755}).Draw(t, "mode"))
		case 5:
			_ = root.Rename(somePath().Draw(t, "from"), name)
		}
	}
}

// model returns the tree that the documented rules call for.
func model(r Rules, before, after map[string]string) map[string]string {
	covered := func(list []string, name string) bool {
		return slices.ContainsFunc(list, func(entry string) bool { return strings.HasPrefix(name+"/", entry+"/") })
	}
	isDir := func(entry string) bool { return strings.HasPrefix(entry, "d") }
	want := map[string]string{}
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range names {
		want[name] = before[name]
		if r.Mode == Open || !covered(r.Deny, name) && (before[name] == "" && r.AllowNewFiles ||
			r.Mode == Restricted && (r.Allow == nil || covered(r.Allow, name))) {
			want[name] = after[name]
		}
	}
	for _, name := range slices.Backward(names) {
		if dir := path.Dir(name); want[name] != "" && !isDir(want[dir]) {
			if isDir(before[dir]) {
				want[dir] = before[dir]
			} else if before[dir] == "" {
				want[dir] = after[dir]
			}
		}
	}
	for _, name := range names {
		if want[name] == "" || !isDir(want[path.Dir(name)]) {
			delete(want, name)
		}
	}
	return want
}

func TestPermittedChangesStayAndAllElseIsAsBefore(t *testing.T) {
	rapid.Check(t, func(random *rapid.T) {
		l := newLab(t, "")
		rules := Rules{Mode: rapid.SampledFrom([]string{Strict, Restricted, Restricted, Open}).Draw(random, "mode")}
		rules.AllowNewFiles = rapid.Bool().Draw(random, "new files")
		if rules.Mode == Restricted {
			lists := rapid.IntRange(1, 3).Draw(random, "lists")
			for i, list := range []*[]string{&rules.Allow, &rules.Deny} {
				if lists&(1<<i) != 0 {
					*list = rapid.SliceOfN(somePath(), 1, 3).Draw(random, "paths")
				}
			}
		}
		meddle(random, l.root)
		before := listing(t, l.root)
		var after map[string]string
		run, err := l.try(rules, func() { meddle(random, l.root); after = listing(t, l.root) })
		if err != nil || len(run.Errors) > 0 {
			random.Fatalf("%v %+v", err, run)
		}
		if slices.Contains(run.Rules.Deny, ".") {
			random.Skip("a denied link leads to the root")
		}
		want := model(run.Rules, before, after)
		if difference := cmp.Diff(want, listing(t, l.root)); difference != "" {
			random.Fatalf("after the run (-want +got)\n%s", difference)
		}
		if (run.ExitCode() == StatusReverted) == maps.Equal(want, after) {
			random.Fatalf("exit status %d", run.ExitCode())
		}
		_, _ = l.CopyReverted(run, l.dir+"/back") // it refuses if there is nothing
		for name, entry := range after {
			if saved, _ := os.ReadFile(l.dir + "/back/" + name); entry[0] == '-' && entry != want[name] && !strings.HasSuffix(entry, " "+string(saved)) {
				random.Fatalf("%s was lost", name)
			}
		}
		if undo, err := l.Undo(l.root, 0, RewindRequest{}); err != nil || len(undo.Left) > 0 {
			random.Fatalf("undo: %v %v", err, undo.Left)
		}
		if difference := cmp.Diff(before, listing(t, l.root)); difference != "" {
			random.Fatalf("after undo (-want +got)\n%s", difference)
		}
	})
}
