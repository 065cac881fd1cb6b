package policy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/policy"
)

func Example() {
	p, err := policy.Load(policy.Options{Preset: "coding", Dir: os.TempDir(), Env: []string{"PATH=/usr/bin:/bin", "HOME=/nonexistent"}})
	if err != nil {
		panic(err)
	}
	for _, command := range []string{"git status | head", "env A=1 bash -c 'git push -uf'"} {
		verdict := p.Check(policy.Request{Command: command})
		fmt.Println(verdict.Decision)
		for _, finding := range verdict.Findings {
			fmt.Println(" ", finding.Decision, finding.Code, command[finding.Start:finding.End])
		}
	}
	// Output:
	// allow
	// deny
	//   deny rule git push -uf
	//   ask rule git push -uf
}

func TestRequests(t *testing.T) {
	type shell = map[string]any
	rule := func(command, decision string) shell {
		return shell{"rules": []shell{{"command": command, "decision": decision}}, "allowlist_enabled": decision == "allow"}
	}
	command := func(text string) policy.Request { return policy.Request{Command: text} }
	confine, unknown := shell{"on_unresolved": "confine"}, `cat "$(cat notes.txt)"`
	for _, c := range []struct {
		shell   shell
		request policy.Request
		want    string
	}{
		{nil, command("cat $UNSET"), "allow"},
		{nil, policy.Request{Command: "cat $UNSET", HiddenEnv: true}, "deny"},
		{nil, policy.Request{Command: "echo $UNSET; cd src; cat $WS/notes.txt", HiddenEnv: true}, "allow"},
		{nil, policy.Request{Command: "git log", Env: map[string]string{"GIT_PAGER": "forbidden"}}, "deny"},
		{nil, policy.Request{Command: "ls", Env: map[string]string{"PATH": "../outside"}}, "deny"},
		{nil, policy.Request{Command: "ls", Env: map[string]string{"PATH": "/usr/bin:build", "ELSEWHERE": "/x"}}, "allow"},
		{nil, policy.Request{Files: []policy.File{{Path: "secret-link"}}}, "deny"},
		{nil, policy.Request{Files: []policy.File{{Path: "secret-link", Remove: true}, {Path: "$HOME/*", Write: true}}}, "allow"},
		{nil, policy.Request{Files: []policy.File{{Path: "shellguard.toml", Write: true}}}, "deny"},

		{confine, command(unknown), "ask"},
		{confine, policy.Request{Command: unknown, Confined: true}, "allow"},
		{confine, policy.Request{Command: "$(cat notes.txt)", Confined: true}, "deny"},
		{shell{"on_unresolved": "allow", "allowlist_enabled": false}, command("$(cat notes.txt)"), "allow"},
		{shell{"on_unresolved": "allow", "allowlist_enabled": false, "rules": rule("rm", "deny")["rules"]}, command("$(cat notes.txt)"), "ask"},
		{shell{"on_unresolved": "allow", "rules": rule("git push -f", "deny")["rules"]}, command(`git push "$(cat notes.txt)"`), "ask"},
		{shell{"on_unresolved": "allow", "rules": rule("git push -f", "deny")["rules"]}, command(`git log "$(cat notes.txt)"`), "allow"},

		{rule("rm -rf", "deny"), command("rm --force x --recursive"), "deny"},
		{rule("git push *", "deny"), command("git push"), "deny"},
		{rule("git push --force*", "deny"), command("git push --force-with-lease"), "deny"},
		{rule("git push --force*", "deny"), command("git push --tags"), "allow"},
		{rule("rm -rf", "deny"), command("rm -f x"), "allow"},
		{rule("curl -X DELETE", "deny"), command("curl --request DELETE x"), "deny"},
		{rule("curl -X DELETE", "deny"), command("curl -X GET DELETE"), "allow"},
		{rule("tool delete", "deny"), command("tool -n space delete x"), "deny"},
		{rule("tool delete", "deny"), command("tool get delete"), "allow"},
		{rule("tool --mode=wipe", "deny"), command("tool a --mode=wipe"), "deny"},
		{rule("tool --mode=wipe", "deny"), command("tool a --mode=keep"), "allow"},
		{rule("tool get", "allow"), command("tool get x"), "allow"},
		{rule("tool get", "allow"), command("tool -n get delete"), "deny"},
		{rule("forbidden", "deny"), command("ln -s scripts/forbidden x; ./x"), "deny"},
		{rule("git push", "deny"), command("git $(cat notes.txt)"), "deny"},

		{shell{"denied_paths": []string{"**/link-in"}}, command("cat link-in"), "deny"},
		{shell{"denied_paths": []string{"link-in"}}, command("cat src/main.go"), "allow"}, // relative to the policy's directory
		{shell{"denied_paths": []string{"{{runtime.cwd}}/link-in/*.go"}}, command("cat src/main.go"), "deny"},
		{shell{"denied_paths": []string{"**/src"}}, command("cat src/main.go"), "deny"},
		{shell{"denied_paths": []string{"{{runtime.cwd}}/src", "!{{runtime.cwd}}/src/main.go"}}, command("cat src/main.go"), "allow"},
		{shell{"denied_paths": []string{"{{runtime.cwd}}/src/main.go"}}, command("mv src lib"), "deny"},
		{shell{"denied_paths": []string{"{{runtime.cwd}}/src/absent"}}, command("mv src lib"), "allow"},
		{shell{"allowed_paths": []string{"/"}}, command("cat /dev/zero"), "deny"},

		{shell{"no_exec_files": []string{"{{runtime.cwd}}/scripts/ok.sh"}}, command("cat scripts/ok.sh | bash"), "deny"},
		{shell{"no_exec_files": []string{"{{runtime.cwd}}/scripts/ok.sh"}}, command("PATH=scripts:$PATH bash ok.sh"), "deny"},
		{shell{"no_exec_files": []string{"{{runtime.cwd}}/scripts/ok.sh"}}, command("ln -s scripts/ok.sh x; sh x"), "deny"},
		{shell{"no_exec_files": []string{"{{runtime.cwd}}/x.py"}, "allowlist_enabled": false}, command("python3 -u - < x.py"), "deny"},
		{shell{"no_exec_files": []string{"{{runtime.cwd}}/x.py"}, "allowlist_enabled": false}, command("python3 -m x"), "deny"},
		{shell{"no_exec_files": []string{"{{runtime.cwd}}/x.py"}, "allowlist_enabled": false}, command("python3 y.py x.py"), "allow"},
		{shell{"no_exec_files": []string{"{{runtime.cwd}}/scripts/ok.sh"}}, command("cp scripts/ok.sh x; sh x"), "deny"},
		{shell{"no_exec_files": []string{"{{runtime.cwd}}/scripts/ok.sh"}}, command("mv scripts s; sh s/ok.sh"), "deny"},
		{shell{"no_exec_files": []string{"{{runtime.cwd}}/scripts/ok.sh"}}, command("find . -name '*.sh' -exec sh {} ';'"), "deny"},
		{shell{"no_exec_files": []string{"{{runtime.cwd}}/scripts/ok.sh"}}, command("cp scripts/ok.sh x; find . -name '*.t' -exec sh {} ';'"), "allow"},
		{shell{"denied_paths": []string{"{{runtime.cwd}}/docs"}}, command("cd src; git show HEAD:docs/guide.md"), "deny"},
		{shell{"executable_paths": []string{"{{runtime.cwd}}"}}, command("./secret-link"), "allow"},
		{shell{"executable_paths": []string{"{{runtime.cwd}}"}}, command("link-out/secret.txt"), "deny"},
	} {
		if v := load(t, fixture.Tree(t), c.shell).Check(c.request); v.Decision.String() != c.want {
			t.Errorf("%v, %+v: got %+v, want %s", c.shell, c.request, v, c.want)
		}
	}
}

func TestAbbreviatedFlags(t *testing.T) {
	rules := []map[string]string{{"command": "git frob --force", "decision": "deny"}, {"command": "tool --dry-run", "decision": "allow"}}
	p := load(t, fixture.Tree(t), map[string]any{"rules": rules})
	expect(t, p, "deny:rule", "git frob --forc")
	expect(t, p, "allow", "git frob --fort")
	// To the program, --dr may be short for something else.
	expect(t, p, "deny:command-not-allowed", "tool --dr")
	expect(t, p, "allow", "tool --dry-run")
}

// If the verdict followed a denied file's content, an agent could read it by guessing.
func TestVerdictTellsNothingOfADeniedFile(t *testing.T) {
	root := fixture.Tree(t)
	guarded := []string{"{{runtime.cwd}}/docs"}
	denied := load(t, root, map[string]any{"denied_paths": guarded})
	readOnly := load(t, root, map[string]any{"read_only_paths": guarded})
	const present, absent = "grep -rl guide . | xargs sed -i s/a/b/", "grep -rl nowhere . | xargs sed -i s/a/b/"
	expect(t, denied, "deny:path-denied", present)
	expect(t, denied, "deny:path-denied", absent)
	expect(t, readOnly, "deny:path-read-only", present)
	expect(t, readOnly, "allow", absent)
}

// heavy is input at or past the limits, with the decision that it must get.
// BenchmarkLimits times it.
func heavy() []struct{ name, command, want string } {
	repeat := strings.Repeat
	return []struct{ name, command, want string }{
		{"heredoc", "cat > x <<'E'\n" + repeat("a line of text, with $(this) \\\n", (4<<20-20)/31) + "E", "allow"},
		{"pipeline", repeat("cat notes.txt | ", 9_999) + "wc", "allow"},
		{"list", repeat("cd src && cat ../notes.txt; cd ..\n", 3_333), "allow"},
		{"assignments", assignments(9_999) + "cat $v7", "allow"},
		{"words", "cat" + repeat(" a", 100_000), "allow"},
		{"too many words", "cat" + repeat(" a", 2_000_000), "deny"},
		{"substitutions", repeat("$(", 1_000_000), "deny"},
		{"parentheses", repeat("((", 1_000_000), "deny"},
		{"braces", "echo " + repeat("{a,b}", 200), "deny"},
		{"open braces", "echo " + repeat("{", 1_000_000), "deny"},
		{"sequence", "echo {1..99999999}", "deny"},
		{"glob", "echo /*/*/*/*/*/*", "deny"},
		{"stars", "echo " + repeat("*a", 100_000), "allow"},
		{"loops", repeat("while true; do cd src; ", 40) + "ls" + repeat("; done", 40), "deny"},
		{"for loops", repeat("for d in src docs; do cd $d; ", 40) + "ls" + repeat("; done", 40), "deny"},
		{"branches", repeat("if ls; then cd a; else cd b; ", 40) + "ls .." + repeat("; fi", 40), "deny"},
		{"forks", repeat("ls && cd a; ", 40) + "ls ..", "deny"},
		{"doubling", "x=ab; " + repeat("x=$x$x; ", 40) + "cat $x", "deny"},
		{"doubling array", "a=(x); " + repeat(`a=("${a[@]}" "${a[@]}"); `, 40), "deny"},
		{"recursion", "f() { g; g; }; g() { f; f; }; f", "allow"},
		{"function tree", functionTree(40), "deny"},
		{"eval", `x='eval "$x"; eval "$x"'; eval "$x"`, "deny"},
		{"wrappers", repeat("env ", 100_000) + "ls", "deny"},
		{"link loop", "ln -s b a; ln -s a b; cat a/x", "deny"},
		{"long path", "cat " + repeat("a/../", 800_000), "deny"},
		{"long text", "grep x '" + repeat("Some text, ", 200) + repeat("and/or ", 1_000) + "'", "allow"},
		{"deep path", "mkdir -p " + repeat("a/", 1_000_000), "deny"},
		{"findings", repeat("forbidden ../x; ", 9_999), "deny"},
		{"sed", "sed '" + repeat("s/[/;", 500_000) + "'", "deny"},
		{"arithmetic", "echo $((" + repeat("1+", 2_000) + "1))", "allow"},
		{"cluster", "ls -" + repeat("l", 4_000_000), "deny"},
	}
}

func assignments(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "v%d=notes.txt; ", i)
	}
	return b.String()
}

func functionTree(depth int) string {
	text := "f0() { ls; }; "
	for i := range depth {
		text += fmt.Sprintf("f%d() { f%d; f%[2]d; }; ", i+1, i)
	}
	return text + fmt.Sprint("f", depth)
}

func TestLimits(t *testing.T) {
	p := load(t, fixture.Tree(t), map[string]any{"allowed_commands": generous})
	for _, c := range heavy() {
		t.Run(c.name, func(t *testing.T) {
			v := p.Check(policy.Request{Command: c.command})
			if v.Decision.String() != c.want || len(v.Findings) > 0 && v.Findings[0].Code == policy.InternalError {
				t.Errorf("got %v, want %s: %+v", v.Decision, c.want, v.Findings[:min(1, len(v.Findings))])
			}
		})
	}
}

func BenchmarkLimits(b *testing.B) {
	p := load(b, fixture.Tree(b), map[string]any{"allowed_commands": generous})
	for _, c := range heavy() {
		b.Run(c.name, func(b *testing.B) {
			for b.ReportAllocs(); b.Loop(); {
				p.Check(policy.Request{Command: c.command})
			}
		})
	}
}

// BenchmarkGrowth shows that ten times the input costs about ten times the time.
func BenchmarkGrowth(b *testing.B) {
	p := load(b, fixture.Tree(b), nil)
	for _, n := range []int{30, 300, 3000} {
		command := strings.Repeat("x=src; grep -n a $x/main.go | head -3 > build/out\n", n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				p.Check(policy.Request{Command: command})
			}
		})
	}
}

func FuzzCheck(f *testing.F) {
	files, _ := os.ReadFile("../testdata/pairs/shell.txt")
	for i, line := range strings.Split(string(files), "\n") {
		if _, command, _ := strings.Cut(line, " "); i%4 == 0 {
			f.Add(strings.ReplaceAll(command, "⏎", "\n"))
		}
	}
	p := load(f, fixture.Tree(f), map[string]any{"allowed_commands": generous})
	f.Fuzz(func(t *testing.T, command string) {
		for _, finding := range p.Check(policy.Request{Command: command, Explain: true}).Findings {
			if finding.Code == policy.InternalError || finding.Start > finding.End || finding.End > len(command) {
				t.Fatalf("%+v", finding)
			}
		}
	})
}
