package approvals

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/parser"
)

// Gist returns a command without the parts that only shape its output: "2>&1", a redirection
// to a log, filters at the end of a pipeline, and a last "echo $?". A retry often differs in those.
func Gist(command string) string {
	if !strings.ContainsAny(command, "|>?") {
		return command
	}
	script, err := parser.Parse(command, parser.Bash)
	if err != nil {
		return command
	}
	t := trimmer{script: script, text: command, commands: map[int]parser.Command{}}
	for _, c := range script.Commands() {
		t.commands[c.Start] = c
	}
	statements := script.Tree().Stmts
	for i, stmt := range statements {
		if i > 0 && i == len(statements)-1 && echoesStatus.MatchString(script.Text(stmt)) {
			t.cut(stmt, " \t\n;")
		} else {
			t.trim(stmt)
		}
	}
	return t.remainder()
}

var echoesStatus = regexp.MustCompile(`^echo "?[\w =:-]*\$(\?|\{PIPESTATUS\[0\]\})"?$`)

// A trimmer finds the parts of a command that are not in its gist.
type trimmer struct {
	script   *parser.Script
	text     string
	commands map[int]parser.Command // by where they start
	cuts     []partial.Span
}

// cut leaves out a node, and the run of separators before it.
func (t *trimmer) cut(node syntax.Node, separators string) {
	start, end := t.script.Span(node)
	t.cuts = append(t.cuts, partial.Span{Start: len(strings.TrimRight(t.text[:start], separators)), End: end})
}

func (t *trimmer) remainder() string {
	slices.SortFunc(t.cuts, func(a, b partial.Span) int { return a.Start - b.Start })
	var kept strings.Builder
	from := 0
	for _, cut := range t.cuts {
		kept.WriteString(t.text[from:max(from, cut.Start)])
		from = max(from, cut.End)
	}
	return kept.String() + t.text[from:]
}

// trim takes a statement whose output nothing but filters will read.
func (t *trimmer) trim(stmt *syntax.Stmt) {
	for _, r := range stmt.Redirs {
		if t.onlyRoutesOutput(r) {
			t.cut(r, " \t")
		}
	}
	pair, isPair := stmt.Cmd.(*syntax.BinaryCmd)
	switch {
	case !isPair:
	case pair.Op == syntax.AndStmt, pair.Op == syntax.OrStmt:
		t.trim(pair.X)
		t.trim(pair.Y)
	case t.isFilter(pair.Y):
		t.trim(pair.X)
		t.cut(pair.Y, " \t\n|&")
	default:
		t.trim(pair.Y)
	}
}

func (t *trimmer) onlyRoutesOutput(r *syntax.Redirect) bool {
	if r.N != nil && r.N.Value != "1" && r.N.Value != "2" {
		return false
	}
	target := t.script.Text(r.Word)
	if r.Op == syntax.DplOut {
		return target == "1" || target == "2"
	}
	return slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, r.Op) && isLog(target)
}

// isFilter is true of a program that runs nothing, and opens nothing but a log.
func (t *trimmer) isFilter(stmt *syntax.Stmt) bool {
	if _, isSimple := stmt.Cmd.(*syntax.CallExpr); !isSimple {
		return false
	}
	start, _ := t.script.Span(stmt.Cmd)
	command := t.commands[start]
	doesMore := func(r *syntax.Redirect) bool { return !t.onlyRoutesOutput(r) }
	if len(command.Words) == 0 || len(command.Assignments) > 0 || slices.ContainsFunc(stmt.Redirs, doesMore) {
		return false
	}
	var words []partial.Word
	for _, word := range command.Words {
		if !word.Literal {
			return false
		}
		words = append(words, partial.Word{Text: word.Value})
	}
	name, call := words[0].Text, programs.Scan(words[0], words[1:])
	opensMore := func(use programs.Use) bool { return use.Role != programs.Write || !isLog(use.Text) }
	return programs.FiltersText(name, call) && !slices.ContainsFunc(call.Uses, opensMore)
}

var plainPath = regexp.MustCompile(`^[\w./-]+$`)

// isLog is true of a name that only holds output. The policy still judges the path.
func isLog(name string) bool {
	isScratchText := path.Ext(name) == ".txt" && path.Dir(name) == "/tmp"
	return name == "/dev/null" || plainPath.MatchString(name) && (isScratchText || slices.Contains([]string{".log", ".out"}, path.Ext(name)))
}
