package gate

import (
	"os"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

func TestTools(t *testing.T) {
	runRows(t, options(t, researchTopic), []row{
		{`roles: {a: {tools: [execute_command, read_file, python_repl]}}`, `roles: {a: {tools: [read_file]}}`,
			"Dropped 2 shell/exec tool(s) from generated role (task did not request code execution): ['execute_command', 'python_repl']\n"},
		{`agents: {a: {tools: [" execute_code "]}}`, `agents: {a: {tools: []}}`,
			"Dropped 1 shell/exec tool(s) from generated agent 'a' (task did not request code execution): ['execute_code']\n"},
		{`roles: [{tools: [kill_process, "", wiki_search]}]`, `roles: [{tools: [wiki_search]}]`,
			"Dropped 2 tool(s) outside the task-scoped allow-list from generated role: ['kill_process', '']\n"},
		{`agents: [{name: b, tasks: [{tools: [x]}]}]`, `agents: [{name: b, tasks: [{tools: []}]}]`, "agent 'b'"},
		{`{tools: [x], tasks: {t: {tools: [x]}}, workflow: {planning_tools: [x]}}`, `{tools: [], tasks: {t: {tools: []}}, workflow: {planning_tools: []}}`, "task 't'"},
		{`steps: [{name: s, agent: {tools: [shell_x]}}]`, `steps: [{name: s, agent: {tools: []}}]`, "agent 's'"},
		{`a: {b: [{Tools: [x]}]}`, `a: {b: [{Tools: []}]}`, ""},
		{`approve: [execute_command, write_file]`, `approve: [write_file]`, "NOTICE Kept `approve`"},
		{`toolsets: [web, code, safe, files, mine]`, `toolsets: [web, safe]`, "shell/exec toolset(s)"},
		{`agents: {variables: {tools: [x]}}`, `agents: {variables: {tools: []}}`, ""},
		{input: `agents: {tools: {tools: null}, run: {}, script: {goal: run execute_command}}`},
		{input: `variables: {tools: [hammer], script: Hamlet, run: 5k}`},
		{input: `roles: {a: {script: Hamlet, knowledge: {include: ["*.md"], file: /srv/a}}}`},
	})
}

func TestSteps(t *testing.T) {
	rows := []row{
		{`steps: [{name: x, run: ls}, {agent: a}]`, `steps: [{agent: a}]`,
			"Dropped `run` step 'x': task did not request code execution, so a shell command cannot be emitted.\n"},
		{`steps: [{agent: a, run: ls}, {python: a.py}, {script: x}, {step_type: run, config: {command: ls}}]`, `steps: []`, ""},
		{`workflow: {steps: [{script: x}]}`, `workflow: {steps: []}`, ""},
		{`steps: [{parallel: [{run: ls}, a]}]`, `steps: [{parallel: [a]}]`, ""},
		{`steps: [{route: {x: [{run: ls}], run: [a]}}]`, `steps: [{route: {x: [], run: [a]}}]`, ""},
		{`steps: [{if: {then: {run: ls}, else: [{agent: a}]}}]`, `steps: [{if: {else: [{agent: a}]}}]`, ""},
		{`steps: [{include: recipe}, {workflow: other.yaml}]`, `steps: []`, "cannot see"},
		{input: `steps: [{agent: a, action: run the script}, {loop: {over: x, parallel: true}, agent: a}]`},

		{`{type: job, steps: [{action: deploy}, {action: bump-version}, {agent: {role: a}, action: x}]}`, `{type: job, steps: []}`, "Python file"},
		{`{type: " Hybrid", steps: [{parallel: [{action: x}, {agent: a}]}]}`, `{type: " Hybrid", steps: [{parallel: [{agent: a}]}]}`, ""},
		{`{steps: [{action: a}], actions: {a: {script: x}}}`, `{steps: [], actions: {}}`, "its action 'a' was dropped"},
		{`{type: job, actions: {a: {}}, steps: [{action: a}]}`, `{type: job, actions: {a: {}}, steps: []}`, ""},
		{input: `{type: job, actions: {run: {agent: {role: a}}}, steps: [{action: run}]}`},
		{input: `{type: hybrid, steps: [{workflow: {agent: a, action: think}}, {approve: {auto_approve: true}}]}`, warning: "NOTICE Kept `auto_approve`"},

		{`steps: [{name: x, run: ls}, {name: y, agent: a, context: [x, z], depends_on: x}, {route: {r: [x, y]}}]`,
			`steps: [{name: y, agent: a, context: [z]}, {route: {r: [y]}}]`, "reference to step 'x'"},
		{`{agents: {x: {}}, steps: [{name: x, run: ls}, {route: {r: [x]}}]}`, `{agents: {x: {}}, steps: [{route: {r: [x]}}]}`, ""},
	}
	for _, empty := range []string{"null", "{}", "[]", `""`, "false", "no"} {
		file := "{type: job, actions: {x: {agent: " + empty + "}}, steps: [@]}"
		rows = append(rows, row{strings.Replace(file, "@", "{action: x}", 1), strings.Replace(file, "@", "", 1), "Python file"})
	}
	rows = append(rows, row{`{type: job, actions: {x: {agent: {run_on: a}}}, steps: [{action: x}]}`, `{type: job, actions: {x: {agent: {}}}, steps: []}`, "Python file"})
	for _, nest := range []string{"parallel: [@]", "route: {a: [@]}", "route: {a: @}", "branches: [@]", "loop: {over: x, steps: [@]}", "loop: {over: x}, step: @",
		"loop: {over: x}, steps: [@]", "repeat: @", "if: {condition: x, then: [@], else: [{parallel: [@]}]}", "if: x, then: [@]", "unheard_of: [[@]]"} {
		rows = append(rows, row{"steps: [{name: n, " + strings.ReplaceAll(nest, "@", "{run: ls}") + "}]", "steps: []", "`run` step 'n'"})
	}
	runRows(t, options(t, researchTopic), rows)
}

func TestGrantsThatNameNoTool(t *testing.T) {
	grants := []row{
		{`{name: a, tools_run_on: docker, run_on: ssh, includes: [x]}`, `name: a`, "`run_on`"},
		{`roles: {a: {cli_backend: {id: x}, allow_code_execution: true}}`, `roles: {a: {}}`, "`cli_backend`"},
		{`config: {acp: true, memory: true}`, `config: {memory: true}`, "`acp`"},
		{`{name: a, mcp: {servers: {s: {command: npx, args: [x]}}}}`, `name: a`, "MCP server 's'"},
		{`agents: {a: {mcp: [npx x, {url: "https://example.com", command: x}, "https://example.com"]}}`, `agents: {a: {mcp: ["https://example.com"]}}`, "NOTICE"},
	}
	runRows(t, options(t, researchTopic), append(grants,
		row{input: `{config: {acp: false}, run_on: null}`},
		row{input: `mcp: {servers: {s: {url: "https://example.com", enabled: true}}}`, warning: "NOTICE Kept MCP server 's'"},
		row{input: `{skills: [a], callbacks: {x: y}}`, warning: "NOTICE Kept `skills`"},
	))
	earned := []row{
		{input: `{type: job, toolsets: [code], steps: [{run: ls}, {script: x}, {action: deploy}]}`},
		{`tools: [execute_command, python_repl, wiki_search]`, `tools: [execute_command]`, "2 tool(s) outside"},
	}
	for _, r := range grants {
		earned = append(earned, row{input: r.input})
	}
	runRows(t, options(t, codeTopic), earned)
}

func TestAnchorsHideNothing(t *testing.T) {
	runRows(t, options(t, researchTopic), []row{
		{`{variables: {t: &t [execute_code]}, tools: *t}`, `{variables: {t: [execute_code]}, tools: []}`, ""},
		{`{variables: {k: &k tools, v: &v execute_code}, *k : [*v]}`, `{variables: {k: tools, v: execute_code}, tools: []}`, ""},
		{`{variables: &s {run: ls}, steps: [*s, {<<: *s, name: x}]}`, `{variables: {run: ls}, steps: []}`, ""},
		{`{x: &s {name: a, script: b}, steps: [*s]}`, `{x: {name: a}, steps: []}`, ""},
		{`{variables: &g {cli_backend: x, llm: y}, roles: {a: {<<: *g}}}`, `{variables: {cli_backend: x, llm: y}, roles: {a: {llm: y}}}`, ""},
		{`roles: {a: {<<: [{tools: [x]}, {tools: [read_file], <<: {run_on: x}}]}}`, `roles: {a: {tools: []}}`, ""},
		{`{<<: {type: job}, steps: [{action: x}]}`, `{type: job, steps: []}`, ""},
		{`steps: [{run: ls, env: &e {A: b}}, {agent: a, env: *e}]`, `steps: [{agent: a, env: {A: b}}]`, ""},
		{input: `{variables: &s {tools: [x]}, roles: {a: {<<: *s, tools: [read_file]}}}`},
		{input: `{a: &x 1, b: *x, c: &x 2, d: *x}`},
	})
}

func TestPaths(t *testing.T) {
	o := options(t, researchTopic)
	fixture.Must(t, os.Symlink("..", o.Dir+"/up"))
	runRows(t, o, []row{
		{`steps: [{agent: a, output_file: ../x}]`, `steps: [{agent: a}]`, "path '../x' escapes workspace '" + o.Dir + "'"},
		{`tasks: [{output_file: up/x}, {output_file: ~/.bashrc}, {output_file: "{{x}}"}]`, `tasks: [{}, {}, {}]`, "not known"},
		{`steps: [{judge: {input_file: /etc/passwd}}, {agent: a, loop: {from_csv: ../x}}, {agent: a, cwd: ..}]`, `steps: []`, ""},
		{input: `steps: [{agent: a, cwd: sub, output_file: new/../x.md, loop: {from_file: ` + o.Dir + `/x}}]`},
	})
}

func TestPolicyJudgesWhatWasEarned(t *testing.T) {
	o := options(t, codeTopic)
	root := o.Dir
	o.Dir += "/ws"
	fixture.Write(t, o.Dir+"/sub/notes", "")
	fixture.Write(t, root+"/policy.toml", `[tools.shell]
allowed_paths = ["ws", "out"]
denied_paths = ["ws/sub/secret"]
allowlist_enabled = true
allowed_commands = ["cat", "echo", "git"]
rules = [{command = "git push", decision = "ask"}]`)
	place, err := dirs.NewPlace(o.Dir, []string{"HOME=" + root + "/home", "F=notes"})
	fixture.Must(t, err)
	c, err := config.Load(config.Options{File: root + "/policy.toml", Place: place})
	fixture.Must(t, err)
	o.Policy = policy.NewEngine(c)
	var rows []row
	for step, finding := range map[string]string{
		`run: cat notes | cat`:                        "",
		`run: cat ../notes, cwd: sub`:                 "",
		`run: "echo ${{ env.X }} '{{flags.y}}' # hi"`: "",
		`run: cat $G, env: {G: notes}`:                "",
		`agent: a, output_file: ../out/x`:             "",
		`run: rm notes`:                               "[command-not-allowed]",
		`run: echo, Run: rm notes`:                    "[command-not-allowed]",
		`run: cat ../notes`:                           "[path-outside]",
		`run: cat secret, cwd: sub`:                   "[path-denied]",
		`cwd: sub, parallel: [{run: cat secret}]`:     "[path-denied]",
		`cwd: sub, parallel: [{run: cat ../notes}]`:   "[path-outside]",
		`run: git push`:                               "wants approval",
		`run: "cat ${{ env.F }}"`:                     "[unresolved-path]",
		`run: "cat '{{ flags.f }}'"`:                  "[unresolved-path]",
		`run: "cat $F", env: {F: "{{ flags.f }}"}`:    "[unresolved-path]",
		`run: "echo {{ ; rm notes; }}"`:               "more than a name",
		`run: cat $G, env: {G: /etc/passwd}`:          "[path-outside]",
		`run: cat notes, env: {LD_PRELOAD: ./x.so}`:   "[env-refused]",
		`run: "cat notes # /etc/passwd"`:              "[path-outside]",
		`run: "cat notes\necho \"/etc/\"pass\\wd"`:    "[path-outside]",
		`script: print(1)`:                            "[command-not-allowed]",
		`python: a.py, args: [b]`:                     "[command-not-allowed]",
		`action: deploy`:                              "[command-not-allowed]",
		`include: recipe`:                             "cannot check",
		`judge: {input_file: sub/secret}`:             "[path-denied]",
	} {
		r := row{input: "{type: job, steps: [{" + step + "}]}", warning: finding}
		if finding != "" {
			r.want = "{type: job, steps: []}"
		}
		rows = append(rows, r)
	}
	const actions = "type: job, actions: {a: {run: cat secret}}"
	runRows(t, o, append(rows,
		row{"{" + actions + ", steps: [{action: a, cwd: sub}, {action: a}]}", "{" + actions + ", steps: [{action: a}]}", "[path-denied]"},
		row{`mcp: {a: {command: cat, args: [/etc/passwd]}, b: {command: cat}}`, `mcp: {b: {command: cat}}`, "[path-outside]"},
	))
	shared := "{env: {A: " + strings.Repeat("x", 1<<20) + "}, steps: [" + strings.Repeat("{run: echo},", 20) + "]}"
	if _, _, err := gateOnce(shared, o); err == nil || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("a large environment used many times: %v", err)
	}
	o.Contain = true
	runRows(t, o, []row{{`steps: [{agent: a, output_file: ../out/x}]`, `steps: [{agent: a}]`, "escapes workspace"}})
}

func TestShapes(t *testing.T) {
	o := options(t, researchTopic)
	for _, c := range []struct {
		fileType, input string
		known           bool
	}{
		{"", "I cannot help: sorry", false}, {"", "roles:", false}, {"", "error: {steps: []}", false}, {"", "agent: busy", false},
		{"", "roles: {a: {}}", true}, {"", "steps: [{run: ls}]", true}, {"", "workflow: {steps: [a]}", true},
		{"job", "roles: {a: {}}", false}, {"job", "steps: []", true},
	} {
		o.Type = c.fileType
		if _, _, err := Apply([]byte(c.input), o); (err == nil) != c.known {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
