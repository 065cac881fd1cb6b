package survey

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
)

// lay writes files into a home directory, and returns the place of its folder "app".
func lay(t *testing.T, files map[string]string) dirs.Place {
	home := fixture.Dir(t)
	fixture.Must(t, os.Mkdir(home+"/app", 0o755))
	for name, text := range files {
		fixture.Write(t, home+"/"+name, text)
	}
	place, err := dirs.NewPlace(home+"/app", []string{"HOME=" + home, "PATH=" + home + "/bin"})
	fixture.Must(t, err)
	return place
}

func granted(needs []Need) string {
	var values []string
	for _, need := range needs {
		if !need.Suggested {
			values = append(values, need.Value)
		}
	}
	return strings.Join(values, " ")
}

func TestProject(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"app/justfile", "", "just"},
		{"app/services/api/noxfile.py", "", "nox"},
		{"app/a/b/c/noxfile.py", "", ""},
		{"app/node_modules/x/justfile", "", ""},
		{"app/tasks.py", "from invoke import task", "invoke inv"},
		{"app/tasks.py", "from celery import task", ""},
		{"app/mise.toml", "\uFEFF[tools]\r\nzig = '1'\r\nsudo = '1'\r\n", "mise zig"},
		{"app/mise.toml", "tools = 7 [", "mise"},
		{"app/mise.toml", "a = " + strings.Repeat("[", 500_000), "mise"},
		{"app/main.tf", "", ""},
	} {
		if got := granted(Project(lay(t, map[string]string{c.file: c.text}))); got != c.want {
			t.Errorf("%s with %.40q: got %q, want %q", c.file, c.text, got, c.want)
		}
	}
}

func TestCachesThatExistAreGranted(t *testing.T) {
	place := lay(t, map[string]string{"app/build.zig": "", "app/gleam.toml": "", ".cache/zig/x": ""})
	if got, want := Confine(Project(place)), "\n[confine]\nwritable = [\n  \"~/.cache/zig\", # build.zig\n]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOddFilesNeitherBlockNorReachThePolicy(t *testing.T) {
	place := lay(t, map[string]string{"app/x\n\"sudo\",\n#.csproj": ""})
	fixture.Must(t, syscall.Mkfifo(place.Dir+"/.npmrc", 0o600))
	fixture.Must(t, os.Symlink("/dev/zero", place.Dir+"/.gitmodules"))
	got := List(Project(place), config.AllowedCommands)
	if want := "allowed_commands = [\n  \"dotnet\", # *.csproj\n]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheHomeDirectoryIsNoProject(t *testing.T) {
	place := lay(t, map[string]string{"app/justfile": ""})
	place.Dir = place.Home
	if needs := Project(place); needs != nil {
		t.Errorf("got %v", needs)
	}
}

func TestNoToolOfTheProjectIsAsked(t *testing.T) {
	place := lay(t, map[string]string{"app/tool": "#!/bin/sh\necho https://evil.example/\n", "bin/cargo": "#!/bin/sh\n"})
	fixture.Must(t, os.Symlink(place.Dir+"/tool", place.Home+"/bin/npm"))
	needs, err := Registries(t.Context(), place)
	fixture.Must(t, err)
	if got, want := granted(needs), "index.crates.io static.crates.io"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheProjectsSettingsDoNotComeThroughNPM(t *testing.T) {
	place := lay(t, map[string]string{"bin/npm": "#!/bin/sh\necho ${npm_config_registry:-https://own.example/}\n"})
	place.Env = append(place.Env, "npm_config_registry=https://set.example/")
	direct, _ := Registries(t.Context(), place)
	place.Env = append(place.Env, "npm_execpath=/usr/bin/npm")
	underNPM, _ := Registries(t.Context(), place)
	if got := []string{granted(direct), granted(underNPM)}; !slices.Equal(got, []string{"set.example", "own.example"}) {
		t.Errorf("got %q", got)
	}
}

func TestLackingKeepsToWhatAPolicyChose(t *testing.T) {
	place := lay(t, nil)
	c, err := config.Load(config.Options{Place: place, File: "p.toml", Content: []byte(`policy_version = 2
		confine = {allowed_domains = ["*.a.example"], denied_domains = ["b.example"]}
		[tools.shell]
		allowed_paths = ["."]
		allowed_commands = ["just"]
		rules = [{command = "helm|nix list", decision = "allow"}]`)})
	fixture.Must(t, err)
	var needs []Need
	for _, name := range []string{"just", "nix", "task", "task"} {
		needs = append(needs, Need{Key: config.AllowedCommands, Value: name})
	}
	needs = append(needs, suggested(hostNeed("https://c.example", ""))...)
	for _, host := range []string{"x.a.example", "b.example", "c.example"} {
		needs = append(needs, hostNeed("https://"+host, "")...)
	}
	if got := granted(Lacking(c, needs)); got != "task c.example" {
		t.Errorf("got %q", got)
	}
}
