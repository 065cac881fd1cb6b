package snapshot

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestWhichBuildFoldersAreLeftOut(t *testing.T) {
	const large = "touch build/{1..300}"
	for setup, want := range map[string]string{
		"":                                  "",
		large:                               "./build",
		"truncate -s 20M build/app":         "./build",
		"mkdir .git; " + large:              "",
		"mkdir .git; >build/CMakeCache.txt": "./build",
		"echo build/ >.gitignore":           "build",
		"echo '[Bb]uild*/' >.gitignore":     "build",
		"echo /build >.gitignore":           "./build",
		"echo 'build/*' >.gitignore":        "./build",
		"echo 'build/*.o' >.gitignore":      "",
		"echo docs/build >.gitignore":       "",
		"echo '# build' >.gitignore":        "",

		`printf 'build/*\n!build/release.sh' >.gitignore`: "",
	} {
		root := fixture.Dir(t)
		shell := exec.Command("bash", "-ec", "mkdir build; echo handwritten >build/release.sh; "+setup)
		shell.Dir = root
		fixture.Must(t, shell.Run())
		isOther := func(entry string) bool { return strings.TrimPrefix(entry, "./") != "build" }
		if got := strings.Join(slices.DeleteFunc(BuildFolders(root), isOther), " "); got != want {
			t.Errorf("after %q, the list has %q; want %q", setup, got, want)
		}
	}
}
