package parser

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const tooDeep = "the command is nested deeper than the limit of 100 levels"

// A survey is one pass over a tree: it counts against the limits, and looks for
// text that bash would read differently.
type survey struct {
	text    string
	dialect Dialect
	stack   []context

	refusal      *Error
	commands     int
	verbatim     []region // where a backslash-newline is data
	heredocs     []heredoc
	multiline    []syntax.Node
	partlyQuoted bool
}

type region struct{ start, end int }

// A context is what surrounds a node.
type context struct {
	depth           int
	substitutionEnd int  // of the nearest $( ), or 0
	quoted          bool // in double quotes or a heredoc's body
	operand         bool // in ${ }
	arithmetic      bool
	heredoc         bool
	chained         bool // an operand of &&, || or |
	elif            *syntax.IfClause
}

func inspect(tree *syntax.File, text string, dialect Dialect) *survey {
	v := &survey{text: text, dialect: dialect, stack: make([]context, 1, 12)}
	syntax.Walk(tree, v.visit)
	slices.SortFunc(v.verbatim, func(a, b region) int { return a.start - b.start })
	v.pendingHeredocs()
	return v
}

func (v *survey) isVerbatim(at int) bool {
	i, _ := slices.BinarySearchFunc(v.verbatim, at, func(r region, at int) int { return r.end - at - 1 })
	return i < len(v.verbatim) && v.verbatim[i].start <= at
}

func (v *survey) source(node syntax.Node) string {
	start, end := offsets(node)
	return v.text[min(start, len(v.text)):min(max(start, end), len(v.text))]
}

func (v *survey) refuse(node syntax.Node, why string) {
	if v.refusal == nil {
		start, end := offsets(node)
		v.refusal = &Error{Ambiguous, why, start, end}
	}
}

func (v *survey) visit(node syntax.Node) bool {
	if node == nil {
		v.stack = v.stack[:len(v.stack)-1]
		return true
	}
	in := v.stack[len(v.stack)-1]
	switch {
	case in.depth > MaxDepth:
		v.refusal = &Error{Kind: Limit, Message: tooDeep}
	case !v.enter(node, &in):
	case v.commands > MaxCommands:
		v.refusal = &Error{Kind: Limit, Message: "there are more commands than the limit of 10,000"}
	default:
		v.stack = append(v.stack, in)
		return true
	}
	return false
}

// within surveys a child that has a context of its own.
func (v *survey) within(node syntax.Node, in context) {
	v.stack = append(v.stack, in)
	syntax.Walk(node, v.visit)
	v.stack = v.stack[:len(v.stack)-1]
}

// enter examines node, sets the context for its children, and reports whether
// they are still to be visited.
func (v *survey) enter(node syntax.Node, in *context) bool {
	if v.dialect == POSIX {
		v.bashOnly(node)
	}
	switch node := node.(type) {
	case *syntax.Stmt:
		in.quoted, in.operand, in.arithmetic = false, false, false
		v.regroup(node, in.chained)
		_, in.chained = node.Cmd.(*syntax.BinaryCmd)
		switch node.Cmd.(type) {
		case *syntax.CallExpr, *syntax.DeclClause, *syntax.LetClause, *syntax.TestClause, *syntax.ArithmCmd, nil:
			v.commands++
		}
	case *syntax.IfClause:
		if node != in.elif {
			in.depth++
		}
		in.elif = node.Else
	case *syntax.Subshell, *syntax.Block, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause,
		*syntax.TimeClause, *syntax.CoprocClause, *syntax.ParenArithm, *syntax.ParenTest:
		in.depth++
	case *syntax.CmdSubst:
		return v.substitution(node, in)
	case *syntax.ProcSubst:
		v.nest(node, in)
		in.substitutionEnd = int(node.End().Offset())
	case *syntax.ParamExp:
		v.nest(node, in)
		in.operand = true
		if node.Slice != nil || node.Index != nil {
			in.arithmetic = true
		}
		if node.Slice != nil { // which syntax.Walk may pass over
			for _, bound := range []syntax.ArithmExpr{node.Slice.Offset, node.Slice.Length} {
				if bound != nil {
					v.within(bound, *in)
				}
			}
			if node.Index != nil {
				v.within(node.Index, *in)
			}
			return false
		}
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop:
		v.nest(node, in)
		in.arithmetic = true
	case *syntax.TestClause, *syntax.ArrayExpr:
		v.nest(node, in)
	case *syntax.DblQuoted:
		in.quoted = true
	case *syntax.Word:
		text, after := v.source(node), v.text[min(int(node.End().Offset()), len(v.text)):]
		if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "]}") && (strings.HasPrefix(after, "<") || strings.HasPrefix(after, ">")) {
			v.refuse(node, "bash evaluates the subscript of a descriptor's variable")
		}
	case *syntax.Redirect:
		if node.N != nil && strings.Contains(node.N.Value, "[") {
			v.refuse(node, "bash evaluates the subscript of a descriptor's variable")
		}
		return v.redirect(node, *in)
	default:
		v.leaf(node, *in)
	}
	return true
}

// regroup turns f() ({ a; } && b), as mvdan.cc/sh reads it, into (f() { a; }) && b.
func (v *survey) regroup(stmt *syntax.Stmt, chained bool) {
	decl, ok := stmt.Cmd.(*syntax.FuncDecl)
	if !ok {
		return
	}
	if _, list := decl.Body.Cmd.(*syntax.BinaryCmd); !list {
		return
	}
	if chained || stmt.Negated {
		v.refuse(decl, "put this function's declaration on a line of its own")
		return
	}
	stmt.Cmd = decl.Body.Cmd
	for link := stmt.Cmd.(*syntax.BinaryCmd); ; {
		inner, ok := link.X.Cmd.(*syntax.BinaryCmd)
		if !ok {
			decl.Body, link.X = link.X, &syntax.Stmt{Cmd: decl, Position: stmt.Position}
			return
		}
		link = inner
	}
}

func (v *survey) nest(node syntax.Node, in *context) {
	in.depth++
	if node.Pos().Line() != node.End().Line() || node.End().Line() == 0 {
		v.multiline = append(v.multiline, node)
	}
}

func (v *survey) substitution(node *syntax.CmdSubst, in *context) bool {
	v.nest(node, in)
	in.substitutionEnd = int(node.End().Offset())
	if node.TempFile || node.ReplyVar {
		v.refuse(node, "only some versions of bash have ${ command; }")
	}
	if !node.Backquotes {
		return true
	}
	// Bash ends backquotes at the next bare one, even inside quotes.
	text, i := v.source(node), 1
	for ; i < len(text) && text[i] != '`'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	if i != len(text)-1 || text[0] != '`' {
		v.refuse(node, "shells disagree on where these backquotes end")
	}
	return false
}

func (v *survey) redirect(r *syntax.Redirect, in context) bool {
	if r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc {
		return true
	}
	if quoted := v.heredoc(r, in); !quoted && r.Hdoc != nil {
		in.quoted, in.heredoc = true, true
		v.within(r.Hdoc, in)
	}
	return false
}

func (v *survey) leaf(node syntax.Node, in context) {
	switch node := node.(type) {
	case *syntax.Lit:
		if hidesExpansion(node.Value, in.quoted && !in.operand) {
			v.refuse(node, "bash may expand what looks like plain text here")
		}
	case *syntax.SglQuoted:
		start, end := offsets(node)
		if node.Dollar {
			start++
		}
		if !in.heredoc {
			v.verbatim = append(v.verbatim, region{start + 1, end})
		}
		weak := in.arithmetic || in.quoted && in.operand
		if weak && (strings.ContainsAny(node.Value, "$`\"}") || strings.Contains(node.Value, `\`) && !harmlessEscapes(node)) {
			v.refuse(node, "single quotes do not protect text inside \"${ }\" or arithmetic")
		}
	case *syntax.ExtGlob:
		if strings.ContainsAny(node.Pattern.Value, "$`'\"\\<>\n") {
			v.refuse(node, "an extended glob holds quotes or a substitution")
		}
	case *syntax.Comment:
		start := int(node.Hash.Offset())
		if start > 0 && !strings.ContainsAny(v.text[start-1:start], " \t\n;&|(") {
			v.refuse(node, "bash may not take this # for a comment")
		}
		if line, _, _ := strings.Cut(v.text[start:], "\n"); !in.heredoc {
			v.verbatim = append(v.verbatim, region{start + 1, start + len(line) + 1})
		}
	}
}

// harmlessEscapes reports whether node is $'...' with only white space escaped.
func harmlessEscapes(node *syntax.SglQuoted) bool {
	escapes := strings.Count(node.Value, `\n`) + strings.Count(node.Value, `\t`) + strings.Count(node.Value, `\r`)
	return node.Dollar && escapes == strings.Count(node.Value, `\`)
}

// hidesExpansion reports whether literal text holds the start of an expansion,
// which means that the parser passed over something that bash will not.
func hidesExpansion(text string, quoted bool) bool {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '`':
			return true
		case '$':
			if i+1 < len(text) && strings.ContainsAny(text[i+1:i+2], "({[") {
				return true
			}
		case '<', '>':
			if !quoted && strings.HasPrefix(text[i+1:], "(") {
				return true
			}
		}
	}
	return false
}

// bashOnly refuses what parses as POSIX but means something else where sh is bash.
func (v *survey) bashOnly(node syntax.Node) {
	var found bool
	switch node := node.(type) {
	case *syntax.CallExpr:
		found = len(node.Args) > 0 && slices.Contains([]string{"[[", "function", "select", "coproc"}, node.Args[0].Lit())
		if len(node.Args) > 0 {
			found = found || strings.Contains(node.Args[0].Lit(), "+=") || strings.Contains(node.Args[0].Lit(), "]=")
		}
	case *syntax.Subshell:
		found = strings.HasPrefix(v.source(node), "((")
	case *syntax.Word:
		for i, part := range node.Parts[1:] {
			before, ok := node.Parts[i].(*syntax.Lit)
			switch part.(type) {
			case *syntax.SglQuoted, *syntax.DblQuoted, *syntax.Lit:
				found = found || ok && before.Value == "$" && !v.stack[len(v.stack)-1].quoted &&
					strings.ContainsAny(v.source(part)[:1], `'"[`)
			}
		}
	}
	if found {
		v.refuse(node, "this is bash syntax, and the text is for sh")
	}
}
