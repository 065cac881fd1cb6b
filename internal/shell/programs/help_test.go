package programs

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

var against = flag.String("against-help", "", `programs whose entries to hold against their --help, or "all"`)

// A helpOption is an option as a program's help shows it.
type helpOption struct {
	name  string
	value string // its placeholder, such as FILE; "" for a flag, and "?" if the value is optional
}

var (
	helpLine   = regexp.MustCompile(`^\s{1,12}(-\S.*?)(?:\s{2,}|\t|$)`)
	helpNames  = regexp.MustCompile(`^(--?\w(?:[\w.-]*\w)?)\.*(.*)$`)
	helpValue  = regexp.MustCompile(`^(?:=(\S+)| (<\S+|[A-Z][A-Z_:\[\]-]+\b|[a-z]+$|\(\S+))`)
	helpCommas = regexp.MustCompile(`,\s+`)
)

// parseHelp reads lines such as "  -o, --output=FILE   write to FILE".
func parseHelp(help string) (options []helpOption) {
	help = strings.ReplaceAll(help, ",  -", ", -") // wget lines its names up
	for line := range strings.Lines(strings.ReplaceAll(help, "[no-]", "")) {
		found := helpLine.FindStringSubmatch(strings.TrimRight(line, "\n"))
		if found == nil {
			continue
		}
		names, value := parseHelpLine(found[1])
		for _, name := range names {
			options = append(options, helpOption{name, value})
		}
	}
	return options
}

func parseHelpLine(text string) (names []string, value string) {
	for _, spelling := range helpCommas.Split(text, -1) {
		parts := helpNames.FindStringSubmatch(spelling)
		if parts == nil {
			break
		}
		names = append(names, parts[1])
		if placeholder := helpValue.FindStringSubmatch(parts[2]); placeholder != nil {
			value = placeholder[1] + placeholder[2]
		} else if strings.HasPrefix(strings.TrimSpace(parts[2]), "[") {
			value = "?"
		}
	}
	return names, value
}

func TestParseHelp(t *testing.T) {
	got := parseHelp("Usage: x\n  -o, --output=FILE  write\n  -q  be quiet\n    --color[=WHEN]\n  -m <text>  say\n")
	want := []helpOption{{"-o", "FILE"}, {"--output", "FILE"}, {"-q", ""}, {"--color", "?"}, {"-m", "<text>"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// difference says how the entry that s has reached disagrees with the help, or returns "".
func (s *scanner) difference(option helpOption) string {
	spec := s.findOption(option.name)
	takesValue := option.value != "" && option.value != "?"
	switch {
	case spec != nil && spec.kinds != nil && !spec.optionalValue && !takesValue:
		return "takes-no-value"
	case takesValue && (spec == nil && s.isFlag(option.name) || spec != nil && spec.kinds == nil):
		return "takes-a-value"
	case spec != nil || s.isFlag(option.name):
		return ""
	case takesValue:
		return "missing-option"
	case s.spec.readsAllAlike() || option.value == "?" && len(option.name) == len("-x"):
		return ""
	}
	return "missing-flag"
}

// TestEntriesAgainstHelp is scripts/check-tables. Versions and help texts
// differ too much for it to be part of every run.
func TestEntriesAgainstHelp(t *testing.T) {
	if *against == "" {
		t.Skip("run scripts/check-tables")
	}
	for _, e := range slices.Concat(tables[1:]...) { // the first table holds the builtins
		for name := range strings.FieldsSeq(e.names) {
			_, err := exec.LookPath(name)
			if err == nil && (*against == "all" || HasField(*against, name)) {
				compareWithHelp(t, &e, []string{name})
			}
		}
	}
}

func compareWithHelp(t *testing.T, e *entry, command []string) {
	if HasField(e.traits, "literal") || HasField(e.traits, "find") || HasField(e.when, "cwd=unknowncode") {
		return
	}
	line := words(command...)
	s := read(line[0], line[1:], reading{})
	for _, option := range parseHelp(helpOf(t, command)) {
		if difference := s.difference(option); difference != "" {
			fmt.Printf("%s\t%s\t%s\t%s\n", strings.Join(command, " "), difference, option.name, option.value)
			t.Fail()
		}
	}
	// Other programs may take the name of a subcommand for a script to run.
	if !HasField("git gh cargo uv ruff", command[0]) {
		return
	}
	for _, subcommand := range e.subcommands {
		for name := range strings.FieldsSeq(subcommand.names) {
			compareWithHelp(t, &subcommand, append(slices.Clip(command), name))
		}
	}
}

// helpOf runs the program in a throwaway directory, which is its home too.
func helpOf(t *testing.T, command []string) string {
	request := []string{"--help"}
	switch command[0] {
	case "git": // --help would open the manual
		request = []string{"-h"}
	case "curl":
		request = []string{"--help", "all"}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	program := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], request)...)
	program.Dir = fixture.Dir(t)
	program.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + program.Dir, "LANG=C", "COLUMNS=200"}
	program.WaitDelay = time.Second
	output, _ := program.CombinedOutput() // many exit with a failure after their help
	return string(output)
}
