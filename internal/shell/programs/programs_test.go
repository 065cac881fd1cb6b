package programs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

func words(texts ...string) (all []partial.Word) {
	for _, text := range texts {
		all = append(all, partial.Word{Text: text})
	}
	return all
}

// What each entry means is tested through the policy, in testdata/samples.txt.
// This gives every option of every entry a value, so a misspelled kind or trait panics here.
func TestEntriesAreWellFormed(t *testing.T) {
	checkTable(t, slices.Concat(tables...), nil)
}

// checkTable checks the entries that can follow parents, such as "git stash".
func checkTable(t *testing.T, table []entry, parents []string) {
	seen := map[string]bool{}
	for i := range table {
		names := strings.Fields(table[i].names)
		for _, name := range names {
			if seen[name] {
				t.Errorf("%v: %s has two entries", parents, name)
			}
			seen[name] = true
		}
		command := slices.Concat(parents, names[:1])
		checkEntry(t, compile(&table[i]), command)
		checkTable(t, table[i].subcommands, command)
	}
}

func checkEntry(t *testing.T, s *spec, command []string) {
	scan := func(args ...string) {
		line := words(slices.Concat(command, args)...)
		Scan(line[0], line[1:])
	}
	scan("a", "b", "c")
	for option := range s.options {
		scan(option, "a", "b", "c", "d")
	}
	line := words(command...)
	reached := read(line[0], line[1:], reading{})
	for _, rule := range s.when {
		for _, option := range rule.ifOptions {
			if reached.findOption(option) == nil {
				t.Errorf("%v: when names %s, which is not among its options", command, option)
			}
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		"tar czf a -C b c",
		"git -c a=b push -uf x",
		"find . ( -name a -o ! -type f ) -exec rm {} +",
		"env -S a=b -u c d",
		"sqlite3 a .read\tb attach'c'",
		"curl -F a=@b,c file:///d",
		"sort --out \xff -t",
		"python -m pip -r",
		"kill -s 9 -1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := words(strings.Split(line, " ")...)
		for _, command := range Scan(args[0], args[1:]).Commands {
			if len(command.Words) == 0 {
				t.Fatal("a wrapped command has no words")
			}
		}
	})
}

// fuzzReader checks that a script reader ends, and gives every use a role.
func fuzzReader(f *testing.F, read func(partial.Word) []Use, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, use := range read(partial.Word{Text: script}) {
			if use.Role == 0 {
				t.Fatalf("%+v", use)
			}
		}
	})
}

func FuzzSed(f *testing.F) {
	fuzzReader(f, readSed, `1,/[/[:alpha:]]/I!{s|a\|b|c|gw f`+"\n}", `\,a,y/a/b/;:x;a\`+"\nb", "e ls")
}

func FuzzAwk(f *testing.F) {
	fuzzReader(f, readAwk,
		`/[/]/ { if (a) /b/; print 1 / 2 > "f"; "ls" | getline x < "g" } # c`,
		`BEGIN { system("a") ARGV[1] }`,
	)
}

func FuzzSQL(f *testing.F) {
	fuzzReader(f, readSQL,
		".once f\nattach database 'a' as b; /* c */ vacuum into \"d\"; select readfile(x) -- e",
	)
}

func TestEveryEntryHasASample(t *testing.T) {
	content, err := os.ReadFile("../../../testdata/samples.txt")
	if err != nil {
		t.Fatal(err)
	}
	reached := map[*entry]bool{}
	for line := range strings.Lines(string(content)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] != "#" {
			markReached(reached, words(fields[1:]...))
		}
	}
	for _, table := range tables {
		reportUnreached(t, reached, table, "")
	}
}

func TestEveryProgramOfAPresetHasAnEntry(t *testing.T) {
	files, err := filepath.Glob("../../config/presets/*.toml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no presets: %v", err)
	}
	for _, file := range files {
		var preset struct {
			Tools struct {
				Shell struct {
					AllowedCommands []string `toml:"allowed_commands"`
				}
			}
		}
		if _, err := toml.DecodeFile(file, &preset); err != nil {
			t.Fatal(err)
		}
		for _, name := range preset.Tools.Shell.AllowedCommands {
			if lookup(name) == &unlistedProgram {
				t.Errorf("%s allows %s, which has no entry", filepath.Base(file), name)
			}
		}
	}
}

// markReached notes the entry of each start of a command, and of the tools that it runs.
func markReached(reached map[*entry]bool, command []partial.Word) {
	for end := 1; end <= len(command); end++ {
		reached[read(command[0], command[1:end], reading{}).spec.entry] = true
	}
	for _, tool := range Scan(command[0], command[1:]).Commands {
		markReached(reached, tool.Words)
	}
}

func reportUnreached(t *testing.T, reached map[*entry]bool, table []entry, parents string) {
	for i := range table {
		command := parents + strings.Fields(table[i].names)[0]
		if !reached[&table[i]] {
			t.Errorf("%s has no line in testdata/samples.txt", command)
		}
		reportUnreached(t, reached, table[i].subcommands, command+" ")
	}
}
