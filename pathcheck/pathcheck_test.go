package pathcheck_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/pathcheck"
)

func ExampleRoots_Permit() {
	roots := pathcheck.Roots{Writable: []string{"/srv/app"}, ReadOnly: []string{"/srv/app/docs"}}
	path, _ := pathcheck.Resolve("/srv/app", "src/../docs/guide.md")
	access, root := roots.Permit(path)
	fmt.Println(access == pathcheck.ReadOnly, root)
	// Output: true /srv/app/docs
}

// In a random tree of links, Resolve names the file that the kernel opens or creates.
func TestResolveAgreesWithTheKernel(t *testing.T) {
	top, opened := fixture.Dir(t), 0
	root := top + strings.Repeat("/d", 12)
	name := rapid.SampledFrom([]string{"a", "b", "c"})
	path := rapid.Custom(func(t *rapid.T) string {
		parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "a", "b", "..", "."}), 1, 3).Draw(t, "parts")
		return rapid.SampledFrom([]string{"", "", root + "/"}).Draw(t, "start") + strings.Join(parts, "/")
	})
	rapid.Check(t, func(r *rapid.T) {
		fixture.Must(t, errors.Join(os.RemoveAll(top+"/d"), os.MkdirAll(root, 0o755)))
		dirs := []string{root}
		for range 8 {
			at := rapid.SampledFrom(dirs).Draw(r, "in") + "/" + name.Draw(r, "name")
			if rapid.Bool().Draw(r, "link") {
				_ = os.Symlink(path.Draw(r, "target"), at) // the name may be taken
			} else if os.Mkdir(at, 0o755) == nil {
				dirs = append(dirs, at)
			}
		}
		for range 20 {
			from, wanted := rapid.SampledFrom(dirs).Draw(r, "from"), path.Draw(r, "path")
			got, err := pathcheck.Resolve(from, wanted)
			if !filepath.IsAbs(wanted) {
				wanted = from + "/" + wanted
			}
			kernel, kernelErr := os.Stat(wanted)
			if errors.Is(kernelErr, syscall.ENOENT) && pathcheck.Within(got, top) && os.WriteFile(wanted, nil, 0o600) == nil {
				kernel, kernelErr = os.Stat(wanted)
			}
			if kernelErr != nil {
				continue
			}
			opened++
			ours, statErr := os.Lstat(got)
			if linkless, _ := filepath.EvalSymlinks(got); err != nil || statErr != nil || !os.SameFile(ours, kernel) || linkless != got {
				r.Fatalf("%s: got %q, %v", wanted, got, err)
			}
		}
	})
	if opened < 100 {
		t.Errorf("only %d paths could be opened", opened)
	}
}

func TestResolveSpecialPlaces(t *testing.T) {
	dir := fixture.Dir(t)
	fixture.Must(t, errors.Join(os.Symlink("loop", dir+"/loop"), os.Symlink("/dev/stderr", dir+"/err")))
	for name, want := range map[string]string{
		"missing/a/../b": dir + "/missing/b", "err": "/dev/fd/2", "/proc/self/fd/7": "/dev/fd/7", "/../..": "/",
		strings.Repeat("x", 300): dir + "/" + strings.Repeat("x", 300),
		"loop":                   "", "/dev/stdin/x": "", "/proc/self/cwd": "", "/proc/self/root/etc": "", "/dev/fd/../cwd": "",
	} {
		if got, err := pathcheck.Resolve(dir, name); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestPermit(t *testing.T) {
	roots := pathcheck.Roots{Writable: []string{"/", "/a/ro/rw", "/tie", "/dev/shm"}, ReadOnly: []string{"/a/ro", "/tie"}}
	for path, want := range map[string]pathcheck.Access{
		"/a/ro": pathcheck.ReadOnly, "/a/rot": pathcheck.Writable, "/a/ro/rw/x": pathcheck.Writable, "/tie/x": pathcheck.ReadOnly,
		"/dev/sda": pathcheck.None, "/dev/shm/x": pathcheck.Writable,
	} {
		if got, _ := roots.Permit(path); got != want {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
}
