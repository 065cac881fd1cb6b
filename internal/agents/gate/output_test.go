package gate

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func mergeInto(o Options, added string) (log string, err error) {
	doc, _, err := Apply([]byte(added), o)
	if err != nil {
		return "", err
	}
	output, err := OpenOutput(o.Dir, "out.yaml", true, true)
	if err != nil {
		return "", err
	}
	defer output.Close()
	events, err := output.Write(doc)
	return logText(events), err
}

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct{ old, added, want, log string }{
		"only what is new is gated": {
			`{topic: a, roles: {r: {tools: [execute_code]}, r_auto_1: {}}, mine: 1}`, `{topic: b, roles: {r: {tools: [execute_code]}, r_auto_2: {}}}`,
			`{topic: a + b, roles: {r: {tools: [execute_code]}, r_auto_1: {}, r_auto_3: {tools: []}, r_auto_2: {}}, mine: 1, framework: praisonai, dependencies: []}`,
			"INFO merge: renamed new agent 'r' to 'r_auto_3' to avoid collision with existing entry\n"},
		"renames reach every step": {
			`{name: old, description: a, workflow: {planning: true}, agents: {a: {llm: x}}, steps: [{agent: a}]}`,
			`{name: new, description: a, workflow: {}, agents: {a: {}}, steps: [{agent: a, action: a, feedback_to: a}, {route: {a: [a]}}, {if: {then: [{loop: {steps: [{agent: a}]}}]}}]}`,
			`{name: old, description: a, workflow: {planning: true}, agents: {a: {llm: x}, a_auto_1: {}}, steps: [{agent: a},
			 {agent: a_auto_1, action: a, feedback_to: a_auto_1}, {route: {a: [a_auto_1]}}, {if: {then: [{loop: {steps: [{agent: a_auto_1}]}}]}}]}`,
			"kept the existing value of 'name'"},
		"tasks and variables": {
			`{tasks: {t: {}}, variables: {x: 1}}`, `{tasks: {t: {}, u: {context: [t]}}, variables: {x: 2, y: t}}`,
			`{tasks: {t: {}, t_auto_1: {}, u: {context: [t_auto_1]}}, variables: {x: 1, y: t}}`, "variable 'x'"},
		"into a list":         {`agents: [{name: a}]`, `roles: {a: {goal: g}}`, `agents: [{name: a}, {name: a_auto_1, goal: g}]`, "renamed"},
		"from a list":         {`agents: {a: {}}`, `agents: [{name: a}, {goal: g}]`, `agents: {a: {}, a_auto_1: {name: a_auto_1}, entry: {goal: g}}`, "renamed"},
		"the user's steps":    {`workflow: {steps: [a]}`, `steps: [b]`, `workflow: {steps: [a, b]}`, ""},
		"empty sections":      {"agents:\nsteps:\n", `{agents: {a: {}}, steps: [a]}`, `{agents: {a: {}}, steps: [a]}`, ""},
		"an empty file":       {"", `agents: {a: {}}`, `agents: {a: {}}`, ""},
		"an aliased section":  {`{x: &x {a: {}}, agents: *x}`, `agents: {b: {}}`, `{x: {a: {}}, agents: {a: {}, b: {}}}`, ""},
		"anchors of one name": {`{agents: {}, x: &x 1, y: *x}`, `agents: {b: {z: &x 2}}`, `{agents: {b: {z: 2}}, x: 1, y: 1}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			o := options(t, researchTopic)
			fixture.Write(t, o.Dir+"/out.yaml", "# mine\n"+c.old)
			log, err := mergeInto(o, c.added)
			fixture.Must(t, err)
			got := read(t, o.Dir+"/out.yaml")
			if sameYAML(t, got, c.want); !strings.HasPrefix(got, "# mine\n") || !strings.Contains(log, c.log) {
				t.Errorf("%s\n%s", got, log)
			}
		})
	}
}

func TestFailedMergeLosesNothing(t *testing.T) {
	for _, c := range []struct {
		old, added, err string
		backups         int
	}{
		{"roles: [", "roles: {}", "not valid YAML", 2},
		{"a: 1\na: 2", "roles: {}", "duplicate key", 2},
		{"roles: 3", "roles: {}", "must be a mapping or a list", 2},
		{"type: job", "steps: [{action: x}]", "cannot be merged", 0},
		{"steps: [{action: x}]", "{type: job, steps: []}", "cannot be merged", 0},
	} {
		o := options(t, researchTopic)
		fixture.Write(t, o.Dir+"/out.yaml", c.old)
		for range 2 {
			if _, err := mergeInto(o, c.added); err == nil || !strings.Contains(err.Error(), c.err) {
				t.Errorf("%q: %v", c.old, err)
			}
		}
		backups, err := filepath.Glob(o.Dir + "/out.yaml." + strings.Repeat("[0-9]", 14) + ".bak")
		if err != nil || len(backups) != c.backups {
			t.Errorf("%q: backups %v, %v", c.old, backups, err)
		}
		for _, path := range append(backups, o.Dir+"/out.yaml") {
			if got := read(t, path); got != c.old {
				t.Errorf("%s holds %q, want %q", path, got, c.old)
			}
		}
	}
}

func TestFailedBackup(t *testing.T) {
	dir, name := fixture.Dir(t), strings.Repeat("n", 250) // too long for a suffix
	fixture.Write(t, dir+"/"+name, "[")
	if _, err := OpenOutput(dir, name, true, true); err == nil || !strings.Contains(err.Error(), "Backup failed; original left untouched at "+dir+"/"+name+".") {
		t.Error(err)
	}
}

func TestMergesAtOnce(t *testing.T) {
	o := options(t, researchTopic)
	var merges sync.WaitGroup
	for range 8 {
		merges.Go(func() {
			if _, err := mergeInto(o, "agents: {a: {goal: g}}"); err != nil {
				t.Error(err)
			}
		})
	}
	merges.Wait()
	if got := read(t, o.Dir+"/out.yaml"); strings.Count(got, "goal") != 8 {
		t.Error(got)
	}
}

func TestLinkMadeWhileTheModelThinks(t *testing.T) {
	o, outside := options(t, researchTopic), fixture.Dir(t)
	doc, _, err := Apply([]byte("roles: {}"), o)
	fixture.Must(t, err)
	output, err := OpenOutput(o.Dir, "sub/out.yaml", true, false)
	fixture.Must(t, err)
	defer output.Close()
	fixture.Must(t, os.Symlink(outside, o.Dir+"/sub"))
	_, err = output.Write(doc)
	if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
		t.Errorf("wrote %v; error %v", written, err)
	}
}

func TestMergeKeepsNamesThatLookLikeOtherTypes(t *testing.T) {
	for _, c := range []struct{ old, added, want string }{
		{"agents: [{name: a}]", "agents: {'no': {}, 12:30: {}}", "agents: [{name: a}, {name: 'no'}, {name: 12:30}]\n"},
		{"agents: {a: {}}", "agents: [{name: 'no'}]", "agents: {a: {}, \"no\": {name: 'no'}}\n"},
	} {
		o := options(t, researchTopic)
		fixture.Write(t, o.Dir+"/out.yaml", c.old)
		_, err := mergeInto(o, c.added)
		fixture.Must(t, err)
		if got := read(t, o.Dir+"/out.yaml"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
