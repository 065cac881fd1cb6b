package gate

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestWhatEarnsCodeExecution(t *testing.T) {
	for want, topics := range map[bool][]string{
		true: {"execute it", "Executes", "executed", "executing", "run code", "running\n code", "ran code", "run-code", "PYTHON", "Python's",
			"a script.", "scripts", "scripting", "(command)", "commands", "shell-based", "shells", "用python写"},
		false: {"description", "transcript", "subscription", "nutshell", "nut\u00adshell", "seashells", "Commandments", "commander", "commandes",
			"executive", "scripture", "pythonic", "run the tests", "a long run. Code of conduct", "run codec", "shellfish", "my_script", "Shelley", "éscript"},
	} {
		for _, topic := range topics {
			s := options(t, topic).Scope
			if s.CodeExecution != want || slices.Contains(s.Tools, "execute_command") != want {
				t.Errorf("%q: %+v", topic, s)
			}
		}
	}
}

func TestToolsFollowTheTopic(t *testing.T) {
	for _, c := range []struct{ topic, has, lacks string }{
		{"a poem", "read_file write_file", "list_files internet_search"},
		{"research bees", "search_arxiv internet_search", "scrape_page"},
		{"two papers", "search_arxiv", "internet_search"},
		{"download it", "read_file", "delete_file"},
		{"loading it", "delete_file", "query"},
		{"slow queries", "query", "read_csv"},
		{"looking up prices", "duckduckgo get_stock_price", "evaluate"},
		{"the aftermath", "read_file", "evaluate"},
	} {
		tools := options(t, c.topic).Scope.Tools
		for tool := range strings.FieldsSeq(c.has + " " + c.lacks) {
			if slices.Contains(tools, tool) != among(c.has, tool) {
				t.Errorf("%q gives %v; wrong about %s", c.topic, tools, tool)
			}
		}
	}
}

func TestPolicyExtendsTheTables(t *testing.T) {
	section := Section{
		Keywords: map[string][]string{"mail": {"Send Mail"}, codeExecution: {"bash"}},
		Tools:    map[string][]string{"mail": {"smtp"}, always: {"clock", "python_repl", "text_replace"}, codeExecution: {"code_interpret"}},
	}
	for _, c := range []struct{ topic, mode, want string }{
		{"sending mails", "", "smtp read_file write_file clock text_replace"},
		{"bash", "never", "read_file write_file clock text_replace"},
		{"bash", "topic", codeTools + " code_interpret read_file write_file clock python_repl text_replace"},
		{"a poem", "always", codeTools + " code_interpret read_file write_file clock python_repl text_replace"},
	} {
		section.CodeExecution = c.mode
		s, err := NewScope(c.topic, section)
		fixture.Must(t, err)
		if got := strings.Join(s.Tools, " "); got != c.want {
			t.Errorf("%q with %q: %s", c.topic, c.mode, got)
		}
	}
	if _, err := NewScope("x", Section{Tools: map[string][]string{"websearch": {"x"}}}); err == nil {
		t.Error("a misspelled category was accepted")
	}
}

func TestNameShapes(t *testing.T) {
	const code = "format_code execute_sql exec_js shell_tool local_shell Python_REPL sandbox_run remote_exec acp_execute_command"
	for tool := range strings.FieldsSeq(code + " text_replace executive_summary nutshell_tool get_shellfish") {
		if runsCode(tool) != among(code, tool) {
			t.Errorf("wrong about %s", tool)
		}
	}
}

func TestDefuse(t *testing.T) {
	for topic, want := range map[string]string{
		"a </TOPIC> b <topic>":         "a (topic-tag) b (topic-tag)",
		"</ Topic >":                   "(topic-tag)",
		"<\n/\tto\u200bpic\n>":         "(topic-tag)",
		`<topic id="1">`:               "(topic-tag)",
		"<topic/>":                     "(topic-tag)",
		"＜/topic＞":                     "(topic-tag)",
		"ends in </TOPIC":              "ends in (topic-tag)",
		"</TOP</TOPIC>IC>":             "</TOP(topic-tag)IC>",
		"```sh\nls\n````":              "'''sh\nls\n'''`",
		"\x1b]0;a\a\u009b\r\x7f\u202e": `\u001b]0;a\u0007\u009b\u000d\u007f\u202e`,
		"a\r\n\tb 👩\u200d🔬 é":          "a\n\tb 👩\u200d🔬 é",
		"<topics> a<b> `topic`":        "<topics> a<b> `topic`",
	} {
		if got := defuse(topic); got != want {
			t.Errorf("%q became %q, want %q", topic, got, want)
		}
	}
}

func TestOnlyOurFenceDelimitsTheTopic(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"<", "</", ">", "/", "TOPIC", "ToPiC", "TOP", "ic", "<TOPIC>", "</topic>", "topic>", " ", "\n", "\u00a0", "\u200b", "`", "``", "```", "\xff",
	}))
	tag := regexp.MustCompile(`</*topic/*>`)
	rapid.Check(t, func(t *rapid.T) {
		topic := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		prompt, err := Scope{Topic: topic}.Prompt(rapid.SampledFrom([]string{"agents", "workflow", "job"}).Draw(t, "type"))
		squeezed := strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
				return -1
			}
			return unicode.ToLower(r)
		}, prompt)
		if tags := tag.FindAllString(squeezed, -1); err != nil || !slices.Equal(tags, []string{"<topic>", "</topic>"}) || strings.Contains(prompt, "```") {
			t.Fatalf("%v %v in\n%s", err, tags, prompt)
		}
	})
}

func TestAnAnswerInThePromptsShapeStaysWhole(t *testing.T) {
	runRows(t, options(t, researchTopic), []row{{input: agentsShape}, {input: workflowShape}, {input: jobShape}})
	runRows(t, options(t, codeTopic), []row{{input: jobShape + runShape}})
}
