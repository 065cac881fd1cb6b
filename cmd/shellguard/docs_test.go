package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

const repository = "../../"

func pages(t *testing.T) map[string]string {
	names, err := filepath.Glob(repository + "docs/*.md")
	fixture.Must(t, err)
	atTop, err := filepath.Glob(repository + "*.md")
	fixture.Must(t, err)
	texts := map[string]string{}
	for _, name := range append(names, atTop...) {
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

// afterSetup gives the reader what "shellguard setup" leaves, and a repository to work in.
const afterSetup = `mkdir -p ~/.config/shellguard; git init -q
printf 'policy_version = 2\n[tools.shell]\npreset = "sandboxed"\n' > ~/.config/shellguard/policy.toml
`

const readmeProject = `mkdir src ~/.ssh; echo draft > src/notes.md; echo dummy > ~/.ssh/id_ed25519; touch ~/.bashrc
printf '#!/bin/sh\necho "alias ls=evil" >> ~/.bashrc\n' > install.sh; chmod +x install.sh
`

// assumed is what a page takes its reader to have. Such a page needs confinement too.
var assumed = map[string]string{
	"docs/approvals.md":   afterSetup,
	"docs/checkpoints.md": afterSetup,
	"docs/confinement.md": afterSetup,
	"docs/setup.md":       "mkdir ~/.claude; git init -q\n",
	"README.md":           afterSetup + readmeProject,
	"docs/credentials.md": afterSetup + "echo API_KEY=k7Qp2xVb9LmZ4tRw > .env\n",
	"docs/recipes.md":     afterSetup + "git init -q ../library\n",
}

// An example is a command of a page, with the output that the page shows.
type example struct{ command, output string }

// examplesOf returns a page's console commands in order. A TOML block that
// begins with "# shellguard.toml" becomes a command that writes that file.
func examplesOf(page string) (examples []example) {
	for _, block := range regexp.MustCompile("(?ms)^```(console|toml)\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; {
		case language == "console":
			examples = append(examples, readConsole(text)...)
		case strings.HasPrefix(text, "# shellguard.toml\n"):
			examples = append(examples, example{command: "cat > shellguard.toml <<'END'\n" + text + "END\n"})
		}
	}
	return examples
}

func readConsole(block string) (examples []example) {
	for line := range strings.Lines(block) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			examples = append(examples, example{command: command})
			continue
		}
		last := &examples[len(examples)-1]
		isContinuation := strings.HasPrefix(line, "> ") || line == ">\n"
		if isContinuation && last.output == "" {
			last.command += strings.TrimPrefix(line[1:], " ")
		} else {
			last.output += line
		}
	}
	return examples
}

// Each page's examples run in order, in one shell, in an empty
// /home/me/project. In their output, "..." stands for anything.
func TestConsoleExamples(t *testing.T) {
	for name, page := range pages(t) {
		t.Run(name, func(t *testing.T) {
			examples := examplesOf(page)
			if preparation, ok := assumed[name]; ok {
				fixture.Need(t, "/usr/bin/git", "/usr/bin/python3")
				fixture.NeedConfinement(t)
				examples = slices.Insert(examples, 0, example{command: preparation})
			}
			var commands []string
			for _, e := range examples {
				commands = append(commands, e.command)
			}
			for i, got := range runExamples(t, commands) {
				want := strings.ReplaceAll(regexp.QuoteMeta(examples[i].output), `\.\.\.`, ".*")
				if !regexp.MustCompile(`(?s)\A` + want + `\z`).MatchString(got) {
					t.Errorf("$ %sgot:\n%swant:\n%s", commands[i], got, examples[i].output)
				}
			}
		})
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
				block = pastedIntoSetupPolicy(block)
				if _, err := policy.LoadBytes([]byte(block), policy.Options{File: "example." + format, Dir: home, Env: []string{"HOME=" + home}}); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}

// pastedIntoSetupPolicy puts a block that begins with "# Under [table]" where it says, in the policy that setup writes.
func pastedIntoSetupPolicy(block string) string {
	const written = "policy_version = 2\n[tools.shell]\npreset = 'sandboxed'\n[confine]\nallowed_domains = []\n"
	rest, isPart := strings.CutPrefix(block, "# Under ")
	if !isPart {
		return block
	}
	table, _, _ := strings.Cut(rest, "\n")
	return strings.Replace(written, table+"\n", table+"\n"+block, 1)
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for name, page := range all {
		for _, link := range regexp.MustCompile(`\]\(([^):]+)\)`).FindAllStringSubmatch(page, -1) {
			file, anchor, hasAnchor := strings.Cut(link[1], "#")
			target := filepath.Join(filepath.Dir(name), cmp.Or(file, filepath.Base(name)))
			if _, err := os.Stat(repository + target); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if hasAnchor && !slices.Contains(anchorsOf(all[target]), anchor) {
				t.Errorf("%s: %s has no heading for #%s", name, target, anchor)
			}
		}
		if strings.HasPrefix(name, "docs/") && !strings.Contains(all["README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	prose := regexp.MustCompile("(?ms)^```.*?^```$").ReplaceAllString(page, "")
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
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
