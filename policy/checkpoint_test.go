package policy_test

import (
	"slices"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/snapshot"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// savedRoots is a checkpoint that holds those directories and nothing else.
type savedRoots []string

func (roots savedRoots) Missing(_ policy.Reach, path string) []snapshot.Gap {
	if slices.ContainsFunc(roots, func(root string) bool { return pathcheck.Within(path, root) }) {
		return nil
	}
	return []snapshot.Gap{{Path: snapshot.Name(path), Why: snapshot.Outside}}
}

func (savedRoots) IsAccepted(string) bool { return true }

func TestAQuestionIsWaivedOnlyForWhatIsSaved(t *testing.T) {
	fixture.Need(t, "git")
	root := fixture.Dir(t)
	fixture.Bash(t, root, `git init -q app; cd app; mkdir src; touch src/a; git add .; git commit -qm first
		git branch old; git worktree add -q ../linked; git worktree add -q ../spare`)
	app, linked, spare := root+"/app", root+"/linked", root+"/spare"
	for _, c := range []struct {
		dir, command string
		saved        savedRoots
		want         policy.Decision
	}{
		{app, "git reset --hard", savedRoots{app}, policy.Allow},
		{app, "git reset --hard", savedRoots{app + "/src"}, policy.Ask},
		{app + "/src", "git reset --hard", savedRoots{app + "/src"}, policy.Ask},
		{app, "rm -r src", savedRoots{app + "/src"}, policy.Allow},
		{app, "rm -r src", nil, policy.Ask},
		{app, "rm -r absent", nil, policy.Allow},
		// Branches are kept in the main worktree's git directory.
		{linked, "git branch -D old", savedRoots{linked}, policy.Ask},
		{linked, "git branch -D old", savedRoots{linked, app + "/.git"}, policy.Allow},
		{linked, "git clean -fd", savedRoots{linked}, policy.Allow},
		{app, "git worktree remove -f spare", savedRoots{app}, policy.Ask},
		{app, "git worktree remove -f spare", savedRoots{app, spare}, policy.Allow},
	} {
		p, err := policy.Load(policy.Options{Preset: "sandboxed", Dir: c.dir, Env: fixture.Env(root)})
		fixture.Must(t, err)
		if v := p.Check(policy.Request{Command: c.command, Checkpoint: c.saved}); v.Decision != c.want {
			t.Errorf("%q in %s with %v saved: got %+v, want %v", c.command, c.dir, c.saved, v.Findings, c.want)
		}
	}
}

func TestAComputedTemporaryNameRisksOnlyWhatItMayMatch(t *testing.T) {
	root := fixture.Tree(t)
	fixture.Write(t, root+"/scratch/old.12/file", "")
	p, err := policy.Load(policy.Options{Preset: "sandboxed", Dir: root + "/ws", Env: append(fixture.Env(root), "TMPDIR="+root+"/scratch")})
	fixture.Must(t, err)
	for command, want := range map[string]policy.Decision{
		"mkdir $TMPDIR/new.$$; rm -rf $TMPDIR/new.$$":                      policy.Allow,
		"d=$(mktemp -d); rm -rf $d":                                        policy.Allow,
		"cd $(mktemp -d) && git init -q && git clean -fdx":                 policy.Allow,
		"cd $(mktemp -d) && git -C " + root + "/scratch/old.12 clean -fdx": policy.Ask,
		"rm -rf $TMPDIR/old.$RANDOM":                                       policy.Ask,
	} {
		v := p.Check(policy.Request{Command: command, Confined: true, Checkpoint: savedRoots{root + "/ws"}})
		if v.Decision != want || slices.Contains(v.Reach.Writes, root+"/scratch") && want == policy.Allow {
			t.Errorf("%q: got %+v, and saves %q", command, v.Findings, v.Reach.Writes)
		}
	}
}

func TestInAnUnknownFolderAnythingMayBeAtStake(t *testing.T) {
	root := fixture.Tree(t)
	p, err := policy.Load(policy.Options{Preset: "sandboxed", Dir: root + "/ws", Env: fixture.Env(root)})
	fixture.Must(t, err)
	for command, needs := range map[string]string{"rm -r src": "/ws", "git clean -fd": "/ws", "rm -r " + root + "/ws/src": "/ws/src"} {
		for _, saved := range []string{"/ws", "/ws/src"} {
			v := p.Check(policy.Request{Command: `cd "$(cat where)" && ` + command, Confined: true, Checkpoint: savedRoots{root + saved}})
			if (v.Decision == policy.Allow) != pathcheck.Within(needs, saved) {
				t.Errorf("%q with %s saved: got %+v", command, saved, v.Findings)
			}
		}
	}
}

func TestNothingIsWaivedWithoutCheckpoints(t *testing.T) {
	root := fixture.Tree(t)
	for preset, checkpoint := range map[string]policy.Checkpoint{"sandboxed": nil, "coding": savedRoots{root}} {
		p, err := policy.Load(policy.Options{Preset: preset, Dir: root + "/ws", Env: fixture.Env(root)})
		fixture.Must(t, err)
		if v := p.Check(policy.Request{Command: "git reset --hard", Checkpoint: checkpoint}); v.Decision != policy.Ask {
			t.Errorf("%s: %+v", preset, v)
		}
	}
}
