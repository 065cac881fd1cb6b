package startup

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/parser"
)

var (
	// loadsCode are variables that would make shellguard's own helpers, such as git, load a project's code.
	loadsCode = strings.Fields("GCONV_PATH GIT_EXEC_PATH NODE_OPTIONS NODE_PATH PERL5LIB PERL5OPT PYTHONHOME PYTHONPATH RUBYLIB RUBYOPT")
	// setByShell have values that only a running shell knows.
	setByShell = strings.Fields("BASH BASHPID BASH_VERSION EUID HOST HOSTNAME HOSTTYPE MACHTYPE OSTYPE PPID RANDOM SECONDS UID ZSH_VERSION")
)

func staysInSandbox(name string) bool {
	return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || slices.Contains(loadsCode, name)
}

// An extractor copies a text, without the values of the exports that are sure to run.
type extractor struct {
	text   string
	parsed *parser.Script
	// environ is the environment so far, and exports gets what is taken out.
	environ []string
	exports map[string]string

	// saved keeps inherited values from the code that follows, and rest is the text up to copied.
	saved, rest string
	copied      int
	runsCode    bool
}

// takeExports moves a text's plain exports to s.Exports, and returns what is left to run.
func (s Startup) takeExports(text string, environ []string) (rest string, runsCode bool, err error) {
	e := extractor{text: text, environ: slices.Clone(environ), exports: s.Exports}
	for name, value := range s.Exports {
		e.environ = append(e.environ, name+"="+value)
	}
	if e.parsed, err = parser.Parse(text, parser.Bash); err != nil {
		return "", false, err
	}
	for _, stmt := range e.parsed.Tree().Stmts {
		e.visit(stmt)
	}
	return e.saved + e.rest + text[e.copied:], e.runsCode, nil
}

// visit reads a statement that is sure to run, and reports whether it is sure to succeed.
func (e *extractor) visit(stmt *syntax.Stmt) bool {
	isPlain := !stmt.Background && !stmt.Negated && stmt.Redirs == nil
	list, isList := stmt.Cmd.(*syntax.BinaryCmd)
	switch {
	case !isPlain:
	case isList && list.Op == syntax.AndStmt:
		if e.visit(list.X) {
			return e.visit(list.Y)
		}
	case isList && list.Op == syntax.OrStmt && e.isNoOp(list.Y):
		e.visit(list.X)
		return true
	case e.isNoOp(stmt), e.takeExport(stmt):
		return true
	}
	start, _ := e.parsed.Span(stmt)
	isOnLastLine := !strings.Contains(e.text[start:], "\n")
	e.runsCode = e.runsCode || !isOnLastLine
	return false
}

func (e *extractor) isNoOp(stmt *syntax.Stmt) bool {
	text := e.parsed.Text(stmt)
	return text == ":" || text == "true"
}

// takeExport takes the values out of an export, if all of them are known.
func (e *extractor) takeExport(stmt *syntax.Stmt) bool {
	export, isDeclaration := stmt.Cmd.(*syntax.DeclClause)
	if !isDeclaration || export.Variant.Value != "export" || len(export.Args) == 0 {
		return false
	}
	values := make([]string, len(export.Args))
	for i, assign := range export.Args {
		var isKnown bool
		if values[i], isKnown = e.valueOf(assign); !isKnown {
			return false
		}
	}
	replacement := ":"
	for i, assign := range export.Args {
		name := assign.Name.Value
		e.environ = append(e.environ, name+"="+values[i])
		if staysInSandbox(name) {
			replacement += " && export " + name + "=" + shellquote.Quote(values[i])
			continue
		}
		e.exports[name] = values[i]
		if e.runsCode { // which may have set it too
			e.saved += "shellguard_" + name + "=$" + name + "\n"
			replacement += " && export " + name + `="$shellguard_` + name + `"`
		}
	}
	start, end := e.parsed.Span(export)
	e.rest, e.copied = e.rest+e.text[e.copied:start]+replacement, end
	return true
}

func (e *extractor) valueOf(assign *syntax.Assign) (value string, isKnown bool) {
	if assign.Naked || assign.Append || assign.Index != nil || assign.Array != nil {
		return "", false
	}
	if assign.Value == nil {
		return "", true
	}
	isKnown = true
	syntax.Walk(assign.Value, func(node syntax.Node) bool {
		isKnown = isKnown && e.isPlain(node)
		return isKnown
	})
	if !isKnown {
		return "", false
	}
	value, err := expand.Literal(&expand.Config{Env: expand.ListEnviron(e.environ...)}, assign.Value)
	return value, err == nil
}

// isPlain reports whether a part of a word means the same here as it would in the shell.
func (e *extractor) isPlain(node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.Word, *syntax.SglQuoted, *syntax.DblQuoted:
		return true
	case *syntax.Lit:
		return !strings.Contains(node.Value, ":~")
	case *syntax.ParamExp:
		isVariable := node.Param != nil && syntax.ValidName(node.Param.Value) && !slices.Contains(setByShell, node.Param.Value)
		return isVariable && !node.Excl && node.Index == nil && !e.runsCode
	}
	return false
}
