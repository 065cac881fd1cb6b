package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m, "shellguard") }

func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

// These need the kernel's confinement, and a home that is not under /tmp, which the presets make writable.
func TestConfinedScripts(t *testing.T) {
	fixture.NeedConfinement(t)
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
// $WORK/tmp as TMPDIR. They have the commands of script_test.go.
func scriptParams(dir string, variables ...string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home, tmp := filepath.Join(env.WorkDir, "home"), filepath.Join(env.WorkDir, "tmp")
			env.Setenv("PATH", fixture.Bin+":"+env.Getenv("PATH"))
			env.Setenv("HOME", home)
			env.Setenv("TMPDIR", tmp)
			env.Values[testKey{}] = env.T()
			env.Vars = append(env.Vars, variables...)
			return errors.Join(os.MkdirAll(home, 0o755), os.MkdirAll(tmp, 0o755))
		},
		Cmds: scriptCommands,
	}
}
