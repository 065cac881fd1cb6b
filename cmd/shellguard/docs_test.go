package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/fixture"
	"github.com/shellguard/shellguard/policy"
)

const repository = "../../"

func pages(t *testing.T) map[string]string {
	names, err := filepath.Glob(repository + "docs/*.md")
	fixture.Must(t, err)
	texts := map[string]string{}
	for _, name := range append(names, repository+"README.md") {
		content, err := os.ReadFile(name)
		fixture.Must(t, err)
		texts[strings.TrimPrefix(name, repository)] = string(content)
	}
	return texts
}

func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// Each page's console blocks run in order, in one shell, in an empty
// /home/me/project. In their output, "..." stands for anything.
func TestConsoleExamples(t *testing.T) {
	for name, page := range pages(t) {
		var commands, outputs []string
		for line := range strings.Lines(strings.Join(blocks(page, "console"), "")) {
			switch last := len(commands) - 1; {
			case strings.HasPrefix(line, "$ "):
				commands, outputs = append(commands, line[2:]), append(outputs, "")
			case (strings.HasPrefix(line, "> ") || line == ">\n") && outputs[last] == "":
				commands[last] += strings.TrimPrefix(line[1:], " ")
			default:
				outputs[last] += line
			}
		}
		t.Run(name, func(t *testing.T) {
			if strings.Contains(name, "confinement") {
				requireConfinement(t)
			}
			for i, got := range runExamples(t, commands) {
				want := strings.ReplaceAll(regexp.QuoteMeta(outputs[i]), `\.\.\.`, ".*")
				if !regexp.MustCompile(`(?s)\A` + want + `\z`).MatchString(got) {
					t.Errorf("$ %sgot:\n%swant:\n%s", commands[i], got, outputs[i])
				}
			}
		})
	}
}

func requireConfinement(t *testing.T) {
	got := runExamples(t, []string{"shellguard run --preset coding --confine required true && command -v python3 > /dev/null || echo no python3\n"})
	if got[0] != "" && os.Getenv("CI") == "" {
		t.Skip(got[0])
	}
}

func runExamples(t *testing.T, commands []string) []string {
	// Not under /tmp, which the coding preset makes writable.
	top, err := os.MkdirTemp("/var/tmp", "docs")
	fixture.Must(t, err)
	t.Cleanup(func() { fixture.Must(t, os.RemoveAll(top)) })
	resolved, err := filepath.EvalSymlinks(top)
	fixture.Must(t, err)
	home := resolved + "/home/me"
	fixture.Must(t, os.MkdirAll(home+"/project", 0o755))
	script := ""
	for _, command := range commands {
		script += strings.ReplaceAll(command, "/home/me", home) + "status=$?; printf '\\0'; (exit $status)\n"
	}
	shell := exec.Command("bash", "--noprofile", "--norc", "-c", script)
	shell.Dir, shell.Env = home+"/project", []string{"HOME=" + home, "PATH=" + fixture.Bin + ":/usr/bin:/bin", "TZ=UTC"}
	output, _ := shell.CombinedOutput() // many examples show a failure
	outputs := strings.Split(strings.NewReplacer(resolved, "", fixture.Bin, "/usr/local/bin").Replace(string(output)), "\x00")
	if len(outputs) != len(commands)+1 {
		t.Fatalf("the examples ended early:\n%s", output)
	}
	return outputs[:len(commands)]
}

func TestPolicyExamplesLoad(t *testing.T) {
	home := fixture.Dir(t)
	for name, page := range pages(t) {
		for _, format := range []string{"toml", "json"} {
			for _, block := range blocks(page, format) {
				if format == "json" && !strings.Contains(block, `"shell": {`) || strings.HasPrefix(block, "# "+config.AdminFile) {
					continue
				}
				if _, err := policy.LoadBytes([]byte(block), policy.Options{File: "example." + format, Dir: home, Env: []string{"HOME=" + home}}); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for name, page := range all {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[^):]*\)`).FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(repository, filepath.Dir(name), link[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		if name != "README.md" && !strings.Contains(all["README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

func TestEveryKeyAndCodeIsDocumented(t *testing.T) {
	all := pages(t)
	pageOf := map[string]string{"tools": "policy", "confine": "confinement", "environment": "credentials", "report_only": "approvals"}
	for _, key := range config.Keys() {
		names := strings.Split(key.String(), ".")
		page := "docs/" + cmp.Or(pageOf[names[0]], names[0]) + ".md"
		if !strings.Contains(all[page], names[len(names)-1]) {
			t.Errorf("%s lacks the key %s", page, key)
		}
	}
	source, err := os.ReadFile(repository + "policy/verdict.go")
	fixture.Must(t, err)
	for _, code := range regexp.MustCompile(`Code = "(.*)"`).FindAllStringSubmatch(string(source), -1) {
		if !strings.Contains(all["docs/findings.md"], "| `"+code[1]+"` |") {
			t.Errorf("docs/findings.md lacks the code %s", code[1])
		}
	}
}

func TestEveryHelpHasAnExample(t *testing.T) {
	var visit func(commands []*cli.Command)
	visit = func(commands []*cli.Command) {
		for _, command := range commands {
			if _, example, _ := strings.Cut(command.Description, "Example"); !command.Hidden && !strings.Contains(example, "shellguard ") {
				t.Errorf("%s --help has no example", command.Name)
			}
			visit(command.Subcommands)
		}
	}
	visit(newApp().Commands)
}
