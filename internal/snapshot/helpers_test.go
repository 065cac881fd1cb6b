package snapshot

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// A lab is a root at dir/parent/root, with a store of its own.
type lab struct {
	*testing.T
	*Store
	dir, root string
}

func labAt(t *testing.T, dir string) lab {
	return lab{t, &Store{StateDir: dir + "/state"}, dir, dir + "/parent/root"}
}

func newLab(t *testing.T, setup string) lab {
	l := labAt(t, fixture.Dir(t))
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwx", l.dir).Run() })
	fixture.Must(t, os.MkdirAll(l.root, 0o755))
	l.sh(setup)
	return l
}

func (l lab) sh(script string) {
	l.Helper()
	command := exec.Command("bash", "-ec", script)
	command.Dir, command.Env = l.root, []string{"PATH=/usr/bin:/bin", "HOME=" + l.dir}
	if output, err := command.CombinedOutput(); err != nil {
		l.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func (l lab) try(rules Rules, program func()) (*Run, error) {
	return l.Guard(GuardedProgram{Root: l.root, Rules: rules, Via: "guard", Start: func(Surroundings) (Outcome, error) {
		program()
		return Outcome{}, nil
	}})
}

func (l lab) guard(rules Rules, script string) *Run {
	l.Helper()
	run, err := l.try(rules, func() { l.sh(script) })
	if err != nil || len(run.Errors) > 0 {
		l.Fatalf("%v %+v", err, run)
	}
	return run
}

// listing describes a tree without the package's help.
func listing(t *testing.T, root string) map[string]string {
	t.Helper()
	all := map[string]string{}
	fixture.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		name, err := filepath.Rel(root, path)
		all[name] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	return all
}

func (l lab) expect(root string, want map[string]string) {
	l.Helper()
	if difference := cmp.Diff(want, listing(l.T, root)); difference != "" {
		l.Fatalf("(-want +got)\n%s", difference)
	}
}
