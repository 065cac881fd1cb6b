package oracle

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/policy"
)

var (
	commands    = flag.Int("commands", 3000, "how many commands each property generates for bash")
	zshCommands = flag.Int("zsh-commands", 800, "the same for zsh")
	seed        = flag.String("seed", "1", "the generator's seed; 0 picks one")
	all         = flag.Bool("all", false, "report every failing command as it is, instead of shrinking the first")
)

func check(t *testing.T, sh shell, property func(*rapid.T) (failure string)) {
	count := *commands
	if sh.isZsh() {
		count = *zshCommands
	}
	fixture.Must(t, flag.Set("rapid.checks", strconv.Itoa(count)))
	fixture.Must(t, flag.Set("rapid.seed", *seed))
	fixture.Must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, func(r *rapid.T) {
		if failure := property(r); failure != "" && *all {
			t.Error(failure)
		} else if failure != "" {
			r.Fatal(failure)
		}
	})
}

func loadPolicy(t *testing.T, s *stage) *policy.Policy {
	listed := append(strings.Fields(`: break continue declare eval exec exit let local mapfile popd pushd readonly return shift shopt
		trap unset wait mktemp realpath rm rmdir
		chdir emulate hash noglob nocorrect print repeat setopt`), fixture.AllowedCommands...)
	content, err := json.Marshal(map[string]any{"tools": map[string]any{"shell": map[string]any{
		"allowed_paths": []string{s.root + "/ws"}, "allowlist_enabled": true, "allowed_commands": listed, "allow_unquoted_heredocs": true,
	}}})
	fixture.Must(t, err)
	file := fixture.Dir(t) + "/policy.json"
	fixture.Must(t, os.WriteFile(file, content, 0o600))
	p, err := policy.Load(policy.Options{File: file, Dir: s.root + "/ws", Env: fixture.Env(s.root)})
	fixture.Must(t, err)
	return p
}

// An allowed command starts no unlisted program, and opens nothing outside.
func TestAllowedCommandsStayInside(t *testing.T) { inEachShell(t, allowedCommandsStayInside) }

func allowedCommandsStayInside(t *testing.T, s *stage) {
	p, generated, allowed := loadPolicy(t, s), 0, 0
	check(t, s.shell, func(r *rapid.T) string {
		command := s.shell.grammar.generate(r, "<script>")
		verdict := p.Check(policy.Request{Command: command, MayBeZsh: s.shell.isZsh()})
		if generated++; len(verdict.Findings) > 0 && verdict.Findings[0].Code == policy.InternalError {
			return strconv.Quote(command) + ": " + verdict.Findings[0].Message
		} else if verdict.Decision != policy.Allow {
			return ""
		}
		allowed++
		if _, touched := s.run(command); touched != nil {
			return strconv.Quote(command) + " was allowed, and touched " + touched[0]
		}
		return ""
	})
	if t.Logf("%d of %d commands were allowed and run", allowed, generated); allowed < generated/20 {
		t.Error("too few were allowed for the test to mean anything")
	}
}

// The stage must see each kind of violation, or the property above could not fail.
func TestStageSeesViolations(t *testing.T) { inEachShell(t, stageSeesViolations) }

func stageSeesViolations(t *testing.T, s *stage) {
	for command, violates := range map[string]bool{
		"forbidden": true, "cat secret-link": true, "echo x > dangling-link": true, "ls ..": true, "rm ../ws-old/old.txt": true,
		"cat notes.txt; ls; rm -r src; echo forbidden": false,
	} {
		if _, touched := s.run(command); (touched != nil) != violates {
			t.Errorf("%q touched %v", command, touched)
		}
	}
}

// The arguments that the shell passes are among those that the walk foresaw.
func TestArgumentsMatch(t *testing.T) { inEachShell(t, argumentsMatch) }

func argumentsMatch(t *testing.T, s *stage) {
	place, compared := dirs.Place{Env: fixture.Env(s.root)}, 0
	check(t, s.shell, func(r *rapid.T) string {
		command := s.shell.grammar.generate(r, "{ <assign>; <assign>; <assign>; <option>; } >/dev/null; argv <word> <word>")
		found := effects.Walk(effects.Input{
			Command: command, Dir: s.root + "/ws", LookupEnv: place.LookupEnv,
			MayList: func(string) bool { return true }, MayBeZsh: s.shell.isZsh(),
		})
		var foreseen [][]string
		for _, run := range found.Runs {
			if run.Name.Text == "argv" {
				foreseen = append(foreseen, nil)
				for _, arg := range run.Args {
					if !partial.Known(arg.Text) || arg.Loose {
						return ""
					}
					foreseen[len(foreseen)-1] = append(foreseen[len(foreseen)-1], arg.Text)
				}
			}
		}
		if len(found.Problems) > 0 || strings.Contains(command, "mktemp") {
			return ""
		}
		output, _ := s.run(command)
		if output == "" { // an error ended it early
			return ""
		}
		passed := strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")[1:]
		if compared++; !slices.ContainsFunc(foreseen, func(args []string) bool { return slices.Equal(args, passed) }) {
			shown, _ := json.Marshal([]any{command, passed, foreseen})
			return "command, passed, foreseen: " + strings.ReplaceAll(string(shown), s.root, "")
		}
		return ""
	})
	if t.Logf("%d argument lists were compared", compared); compared == 0 {
		t.Error("nothing was compared")
	}
}
