package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// In these transcripts, $RELEASED is the binary of the commit that DEVELOPERS.md names.
func TestReleasedFormatsOpen(t *testing.T) {
	page, err := os.ReadFile(repository + "DEVELOPERS.md")
	fixture.Must(t, err)
	commit := string(regexp.MustCompile("(?m)^Released commit: `(.*)`$").FindSubmatch(page)[1])
	if err := exec.Command("git", "cat-file", "-e", commit).Run(); err != nil && os.Getenv("CI") == "" {
		t.Skipf("this copy lacks the history back to %s", commit)
	}
	dir := fixture.Dir(t)
	build := exec.Command("sh", "-c", `git archive "$1" | tar -x -C "$2" && cd "$2" && go build -trimpath ./cmd/shellguard`, "sh", commit, dir)
	build.Dir, build.Env = repository, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	runScripts(t, "testdata/release", "RELEASED="+dir+"/shellguard")
}
