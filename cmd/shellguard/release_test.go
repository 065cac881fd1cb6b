package main

import (
	"bytes"
	"go/ast"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

var publicPackages = []string{"parser", "policy", "pathcheck", "templates"}

// In these transcripts, $RELEASED is the binary of a release.
func TestReleasedFormatsOpen(t *testing.T) {
	t.Parallel()
	for _, commit := range releases(t, "Released commit|Earlier release") {
		name := commit[:7]
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := checkOut(t, commit)
			// With -trimpath, the build cache serves a copy in any directory.
			goBuild(t, dir, "-trimpath", "./cmd/shellguard")
			runScripts(t, "testdata/release", "RELEASED="+dir+"/shellguard")
			runScripts(t, "testdata/release/"+name, "RELEASED="+dir+"/shellguard")
		})
	}
}

// Each example becomes a program in another module, as a user's would be.
func TestReleasedExamplesRun(t *testing.T) {
	t.Parallel()
	released, module := checkOut(t, releases(t, "Released commit")[0]), fixture.Dir(t)
	outputs := map[string]string{}
	for _, pkg := range publicPackages {
		for name, example := range runnableExamples(t, filepath.Join(released, pkg)) {
			fixture.Write(t, filepath.Join(module, pkg+name, "main.go"), example.program)
			outputs[pkg+name] = example.output
		}
	}
	today, err := filepath.Abs(repository)
	fixture.Must(t, err)
	runIn(t, module, "go", "mod", "init", "examples")
	runIn(t, module, "go", "work", "init", ".", today)
	goBuild(t, module, "-o", "bin/", "./...")
	for name, want := range outputs {
		t.Run(name, func(t *testing.T) {
			root := fixture.Tree(t)
			program := exec.Command(filepath.Join(module, "bin", name))
			program.Dir, program.Env, program.Stderr = root+"/ws", fixture.Env(root), t.Output()
			got, err := program.Output()
			if err != nil || strings.TrimSpace(string(got)) != strings.TrimSpace(want) {
				t.Errorf("%v, got:\n%swant:\n%s", err, got, want)
			}
		})
	}
}

type runnableExample struct{ program, output string }

// runnableExamples returns a package's examples that state their output, by function name.
func runnableExamples(t *testing.T, dir string) map[string]runnableExample {
	names, err := filepath.Glob(dir + "/*_test.go")
	fixture.Must(t, err)
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range names {
		file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
		fixture.Must(t, err)
		files = append(files, file)
	}
	examples := map[string]runnableExample{}
	for _, example := range doc.Examples(files...) {
		if example.Output == "" {
			continue
		}
		if example.Play == nil {
			t.Fatalf("Example%s in %s is not a whole program", example.Name, dir)
		}
		var program bytes.Buffer
		fixture.Must(t, format.Node(&program, positions, example.Play))
		examples["Example"+example.Name] = runnableExample{program: program.String(), output: example.Output}
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no runnable example", dir)
	}
	return examples
}

// releases returns the commits that DEVELOPERS.md lists under those labels.
func releases(t *testing.T, labels string) (commits []string) {
	page, err := os.ReadFile(repository + "DEVELOPERS.md")
	fixture.Must(t, err)
	for _, match := range regexp.MustCompile("(?m)^(?:"+labels+"): `(.*)`$").FindAllSubmatch(page, -1) {
		commits = append(commits, string(match[1]))
	}
	if commits == nil {
		t.Fatal("DEVELOPERS.md names no release")
	}
	return commits
}

// checkOut returns a new directory that holds a commit's files.
func checkOut(t *testing.T, commit string) string {
	fixture.Need(t, "git")
	if exec.Command("git", "cat-file", "-e", commit).Run() != nil {
		fixture.Lacking(t, "this copy lacks the history back to "+commit)
	}
	dir := fixture.Dir(t)
	runIn(t, repository, "bash", "-o", "pipefail", "-c", `git archive "$0" | tar -x -C "$1"`, commit, dir)
	return dir
}

func goBuild(t *testing.T, dir string, args ...string) {
	runIn(t, dir, "go", append([]string{"build", "-buildvcs=false", "-ldflags=-w"}, args...)...)
}

func runIn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}
