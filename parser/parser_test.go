package parser_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shellguard/shellguard/parser"
)

func ExampleScript_Segments() {
	script, err := parser.Parse(`cd src && echo "$(date)" | wc -c`, parser.Bash)
	if err != nil {
		panic(err)
	}
	for _, segment := range script.Segments() {
		fmt.Println(segment.Start, segment.Text)
	}
	// Output:
	// 0 cd src
	// 10 echo "$(date)"
	// 18 date
	// 27 wc -c
}

func ExampleScript_Commands() {
	script, err := parser.Parse(`MODE=test grep -n "a b" $file 2>/dev/null || > important.txt`, parser.Bash)
	if err != nil {
		panic(err)
	}
	for _, command := range script.Commands() {
		for _, word := range command.Words {
			fmt.Printf("word %s: %q, literal %v\n", word.Text, word.Value, word.Literal)
		}
		for _, r := range command.Redirections {
			fmt.Println("redirection", r.Descriptor+r.Operator, r.Target.Value)
		}
		fmt.Printf("then %q\n", command.Operator)
	}
	// Output:
	// word grep: "grep", literal true
	// word -n: "-n", literal true
	// word "a b": "a b", literal true
	// word $file: "", literal false
	// redirection 2> /dev/null
	// then "||"
	// redirection > important.txt
	// then ""
}

// describe spells a command as its parts, with each literal word's value in brackets.
func describe(c parser.Command) string {
	var parts []string
	for _, word := range slices.Concat(c.Assignments, c.Words) {
		if word.Literal {
			word.Text = "[" + word.Value + "]"
		}
		parts = append(parts, word.Text)
	}
	for _, r := range c.Redirections {
		parts = append(parts, r.Descriptor+r.Operator+r.Target.Text+r.Heredoc)
	}
	return strings.TrimSpace(strings.Join(parts, " ") + " " + c.Operator)
}

func TestCommands(t *testing.T) {
	for command, want := range map[string][]string{
		"a && b | c |& d || e & f; g\nh":          {"[a] &&", "[b] |", "[c] |&", "[d] ||", "[e] &", "[f] ;", "[g]", "[h]"},
		"> important.txt":                         {">important.txt"},
		"{ a; b; } >>log 2>&1 && c":               {">>log 2>&1 &&", "[a] ;", "[b] ;", "[c]"},
		"A=1 export B=$x; let n++":                {"[A=1] [export] B=$x ;", "[let] [n++]"},
		`e\cho 'a"b' "c\"\d" HEAD~1 ~ *.go {a,b}`: {`[echo] [a"b] [c"\d] [HEAD~1] ~ *.go {a,b}`},
		"cat <<'E' | wc\n$(x)\nE\n":               {"[cat] <<'E'$(x)\n |", "[wc]"},
		"time a | b; c $(d)":                      {"[a] |", "[b] ;", "[c] $(d)", "[d]"},
	} {
		script, err := parser.Parse(command, parser.Bash)
		if err != nil {
			t.Errorf("%q: %v", command, err)
			continue
		}
		var got []string
		for _, c := range script.Commands() {
			got = append(got, describe(c))
		}
		if diff := cmp.Diff(want, got); diff != "" || len(script.Segments()) != len(want) {
			t.Errorf("%q: %d segments\n%s", command, len(script.Segments()), diff)
		}
	}
}

func TestLimitsDoNotDependOnOtherGoroutines(t *testing.T) {
	command := "cat <<'E'\n" + strings.Repeat("a b\n", 1<<18) + "E"
	var parsers sync.WaitGroup
	for range 16 {
		parsers.Go(func() {
			if _, err := parser.Parse(command, parser.Bash); err != nil {
				t.Error(err)
			}
		})
	}
	parsers.Wait()
}

func TestSegmentsKeepTheirPlace(t *testing.T) {
	for command, want := range map[string][]string{
		"echo a\\\nb; \\\n ls\\\n":            {"echo a\\\nb", "ls"},
		"echo \"$\\\n(date)\"":                {"echo \"$\\\n(date)\"", "date"},
		"echo a\r#; ls\r\npwd":                {"echo a\r#", "ls\r", "pwd"},
		"echo '\\\n' # \\\nls":                {"echo '\\\n'", "ls"},
		"cat <<E'O'F; ls\n$(date\nEOF\npwd":   {"cat", "ls", "pwd"},
		"echo \"<<a'b'c\" <<E'O'F\n$(x)\nEOF": {"echo \"<<a'b'c\""},
		"echo caf\xe9; ls":                    {"echo caf\xe9", "ls"},
	} {
		script, err := parser.Parse(command, parser.Bash)
		if err != nil {
			t.Errorf("%q: %v", command, err)
			continue
		}
		var got []string
		for _, segment := range script.Segments() {
			got = append(got, command[segment.Start:segment.End])
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q:\n%s", command, diff)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("echo $(", n) + "ls" + strings.Repeat(")", n) }
	heredoc := func(size int) string { return "cat <<'E'\n" + strings.Repeat("x", size-12) + "\nE" }
	for name, c := range map[string]struct{ within, over string }{
		"bytes":           {heredoc(parser.MaxBytes), heredoc(parser.MaxBytes + 1)},
		"depth":           {nested(parser.MaxDepth), nested(parser.MaxDepth + 1)},
		"deep":            {nested(1), strings.Repeat("$(", 1_000_000)},
		"commands":        {strings.Repeat("a|", parser.MaxCommands-1) + "a", strings.Repeat("a|", parser.MaxCommands) + "a"},
		"quoted words":    {`echo "` + strings.Repeat(" a", 1_000_000) + `"`, `echo "$(echo` + strings.Repeat(" a", 1_000_000) + `)"`},
		"heredoc's words": {"cat <<E\n" + strings.Repeat("a b\n", 500_000) + "E", "cat <<E\n" + strings.Repeat("$a\n", 500_000) + "E"},
		"after a shift":   {"echo $((1<<2))\n" + strings.Repeat(" a", 100_000), "echo $((1<<2))\n" + strings.Repeat(" a", 2_000_000)},
		"words":           {"echo" + strings.Repeat(" a", 100_000), "echo" + strings.Repeat(" a", 2_000_000)},
	} {
		if _, err := parser.Parse(c.within, parser.Bash); err != nil {
			t.Errorf("%s, within the limit: %v", name, err)
		}
		_, err := parser.Parse(c.over, parser.Bash)
		if e, ok := errors.AsType[*parser.Error](err); !ok || e.Kind != parser.Limit || !strings.Contains(e.Message, "limit") {
			t.Errorf("%s, over the limit: %v", name, err)
		}
	}
}

func TestPOSIXRefusesBashSyntax(t *testing.T) {
	for _, command := range []string{"a=(1)", "cat <<< x", "[[ a ]]", "echo $'a'", "((1))", "echo ${a/b/c}", "cat <(ls)", "a+=1", "echo $[1]"} {
		if _, err := parser.Parse(command, parser.Bash); err != nil {
			t.Errorf("%q as bash: %v", command, err)
		}
		if _, err := parser.Parse(command, parser.POSIX); err == nil {
			t.Errorf("%q passed as POSIX", command)
		}
	}
	if _, err := parser.Parse(`[ a ] && ( (echo "$" '$') ) ; echo $((1)) "${a%b}"`, parser.POSIX); err != nil {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a | b && c", "cat <<-E'O'F\n\t$(x)\nEOF", "echo \"$\\\n(x)\" `a \\`b\\``", "x=${a:1:2}$((b[1]))\r\n# c \\\n[[ @(a) ]]"} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, command string, posix bool) {
		dialect := parser.Bash
		if posix {
			dialect = parser.POSIX
		}
		script, err := parser.Parse(command, dialect)
		if e, ok := errors.AsType[*parser.Error](err); err != nil {
			if !ok || e.Start > e.End || e.End > len(command) {
				t.Fatalf("%#v", err)
			}
			return
		}
		for _, segment := range script.Segments() {
			if segment.Start > segment.End || segment.End > len(command) {
				t.Fatalf("%+v", segment)
			}
		}
	})
}
