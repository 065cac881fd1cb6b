package confine

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// macOS gives the answers of package kernel on any system but Linux.
func macOS() *system {
	lack := func() error { return kernel.ErrNotLinux }
	return &system{
		landlock:   func() (kernel.Landlock, error) { return kernel.Landlock{}, lack() },
		namespaces: lack, filters: lack, supervision: lack, inspection: lack,
	}
}

func loadTerms(t testing.TB, o config.Options) Terms {
	t.Helper()
	c, err := config.Load(o)
	fixture.Must(t, err)
	terms := TermsOf(c, policy.NewEngine(c))
	terms.PolicyFiles = []string{o.File, o.Getenv("SHELLGUARD_POLICY")}
	return terms
}

func (t Terms) in(mode string) Terms {
	t.Mode = mode
	return t
}

func loadText(t testing.TB, root, text string) Terms {
	t.Helper()
	fixture.Write(t, root+"/conf/policy.toml", text)
	place, err := dirs.NewPlace(root+"/ws", fixture.Env(root))
	fixture.Must(t, err)
	return loadTerms(t, config.Options{File: root + "/conf/policy.toml", Flow: root + "/ws", Place: place})
}

func TestOtherSystemsClaimNothing(t *testing.T) {
	p := loadText(t, fixture.Tree(t), "[tools.shell]\npreset = \"coding\"\n[confine]\nnetwork = false\nonly_allowed_commands = true")
	auto, err := newSandbox(p, "", macOS())
	if err != nil || auto.Confined() {
		t.Fatalf("auto: %v", err)
	}
	for _, protection := range auto.protections() {
		if protection.Wanted && !errors.Is(protection.Lack, kernel.ErrNotLinux) {
			t.Errorf("%+v", protection)
		}
	}
	_, err = newSandbox(p.in("required"), "", macOS())
	for _, missing := range []string{"reads and writes", "the network", "programs that are not listed", "needs Linux"} {
		if err == nil || !strings.Contains(err.Error(), missing) {
			t.Errorf("required does not name %q: %v", missing, err)
		}
	}
}

func TestRequiredWantsFiltersOnlyOffline(t *testing.T) {
	on := macOS()
	on.landlock = func() (kernel.Landlock, error) {
		return kernel.Landlock{ABI: 3, Features: kernel.Files | kernel.Rename | kernel.Truncate}, nil
	}
	for network, refused := range map[string]bool{"true": false, "false": true} {
		p := loadText(t, fixture.Tree(t), "[confine]\nnetwork = "+network)
		if _, err := newSandbox(p.in("required"), "", on); (err != nil) != refused {
			t.Errorf("network = %s: %v", network, err)
		}
	}
}

func codingPlan(t testing.TB, root string) func() kernel.Plan {
	sandbox, err := newSandbox(loadText(t, root, "[tools.shell]\npreset = \"coding\""), "", macOS())
	fixture.Must(t, err)
	return func() kernel.Plan {
		return sandbox.plan(runner.Process{Path: "/bin/sh", Dir: root + "/ws"}, variant{}).Plan
	}
}

func TestSearchIsBounded(t *testing.T) {
	defer func(usual bounds) { thorough = usual }(thorough)
	thorough.directories = 200 // the real number takes seconds to make
	root := fixture.Tree(t)
	last := fmt.Sprintf("wide/%04d/.env", thorough.directories)
	found := map[string]bool{".env": true, "a/b/c/.env.local": true, "a/b/c/d/.env": true, "node_modules/.env": false, ".env.example": false}
	check := func() {
		t.Helper()
		for name := range found {
			fixture.Write(t, root+"/ws/"+name, "")
		}
		hidden := codingPlan(t, root)().Hidden
		for name, want := range found {
			if slices.Contains(hidden, root+"/ws/"+name) != want {
				t.Errorf("%s: hidden is %v", name, !want)
			}
		}
	}
	check()
	for i := range thorough.directories {
		fixture.Must(t, os.MkdirAll(fmt.Sprintf("%s/ws/wide/%04d", root, i), 0o755))
	}
	found = map[string]bool{".env": true, "wide/0000/.env": true, last: false}
	check()
}

func TestOutermost(t *testing.T) {
	got := outermost([]string{"/a/b", "/a-b", "", "/a", "/c/d", "/a", "/c/de"})
	if want := []string{"/a-b", "/a", "/c/d", "/c/de"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkPlan(b *testing.B) {
	plan := codingPlan(b, fixture.Tree(b))
	for b.Loop() {
		plan()
	}
}

func TestListingsAreKeptUntilTheirDirectoryChanges(t *testing.T) {
	root := fixture.Tree(t)
	for i := range 150 {
		fixture.Write(t, fmt.Sprintf("%s/ws/wide/%03d/file", root, i), "")
	}
	time.Sleep(2100 * time.Millisecond) // a younger directory is always read again
	newListings := func() *listings {
		isEnv := func(file string) bool { return strings.HasSuffix(file, "/.env") }
		l := &listings{notable: policy.Notable{Matches: isEnv}, file: root + "/listings", round: 1}
		l.load()
		return l
	}
	find := func(l *listings) []string {
		search{listings: l, limit: thorough, skips: unsearched, found: func(string) bool { return true }}.from(root+"/ws/wide", anyDepth)
		return l.notableFiles()
	}
	first := newListings()
	find(first)
	first.save()

	fixture.Bash(t, root, "cd ws/wide/149; touch -r . ../../time; touch .env; touch -r ../../time .")
	later := newListings()
	if _, isCurrent := later.current(root + "/ws/wide/000"); !isCurrent {
		t.Error("an unchanged directory is read again")
	}
	if got := find(later); !slices.Equal(got, []string{root + "/ws/wide/149/.env"}) {
		t.Errorf("got %q", got)
	}
}
