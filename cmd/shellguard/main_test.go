package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m, "shellguard") }

func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

// These need the kernel's confinement, and a home that is not under /tmp, which the presets make writable.
func TestConfinedScripts(t *testing.T) {
	requireConfinement(t)
	root, err := os.MkdirTemp("/var/tmp", "scripts")
	fixture.Must(t, err)
	t.Cleanup(func() { fixture.Must(t, os.RemoveAll(root)) })
	params := scriptParams("testdata/confined", "PATH="+fixture.Bin+":/usr/bin:/bin")
	params.WorkdirRoot = root
	testscript.Run(t, params)
}

func runScripts(t *testing.T, dir string, variables ...string) {
	testscript.Run(t, scriptParams(dir, variables...))
}

// scriptParams runs the transcripts, each in $WORK with $WORK/home as HOME and
// $WORK/tmp as TMPDIR. "status N program args..." is exec with an exact exit status.
func scriptParams(dir string, variables ...string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home, tmp := filepath.Join(env.WorkDir, "home"), filepath.Join(env.WorkDir, "tmp")
			env.Setenv("PATH", fixture.Bin+":"+env.Getenv("PATH"))
			env.Setenv("HOME", home)
			env.Setenv("TMPDIR", tmp)
			env.Vars = append(env.Vars, variables...)
			return errors.Join(os.MkdirAll(home, 0o755), os.MkdirAll(tmp, 0o755))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": execWithStatus},
	}
}

func execWithStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N program args...")
	}
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exited, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exited.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
