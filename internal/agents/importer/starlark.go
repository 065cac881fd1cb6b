package importer

import (
	"fmt"

	"go.starlark.net/syntax"
)

// Starlark returns the file as a list of calls, each a table of its arguments.
//
// Nothing is run. Whatever is not a call or a constant is an error, since a loop
// that was passed over could have forbidden what another rule allows.
func (f File) Starlark() (Node, error) {
	root := Node{file: f.Name, err: new(error)}
	parsed, err := new(syntax.FileOptions).Parse(f.Name, f.text, 0)
	if err != nil {
		return root, fmt.Errorf("%w (a rules file is Starlark)", err)
	}
	calls, names := list{}, constants{}
	for _, statement := range parsed.Stmts {
		at := root
		at.line = int(syntax.Start(statement).Line)
		if call := callIn(statement); call != nil {
			calls = append(calls, names.call(at, call))
		} else if !names.assign(at, statement) {
			return root, fmt.Errorf("%s: only calls and constants can be imported; write these rules out", at.Where())
		}
	}
	root.value = calls
	return root, nil
}

// constants are the names that a file has assigned so far.
type constants map[string]any

func callIn(statement syntax.Stmt) *syntax.CallExpr {
	if expression, ok := statement.(*syntax.ExprStmt); ok {
		if call, ok := expression.X.(*syntax.CallExpr); ok && nameOf(call.Fn) != "" {
			return call
		}
	}
	return nil
}

func nameOf(expression syntax.Expr) string {
	if name, ok := expression.(*syntax.Ident); ok {
		return name.Name
	}
	return ""
}

func (c constants) assign(at Node, statement syntax.Stmt) bool {
	assignment, ok := statement.(*syntax.AssignStmt)
	if !ok || assignment.Op != syntax.EQ || nameOf(assignment.LHS) == "" {
		return false
	}
	name := nameOf(assignment.LHS)
	c[name] = c.evaluate(at.child(name), assignment.RHS).value
	return true
}

func (c constants) call(at Node, call *syntax.CallExpr) Node {
	n := at.child(nameOf(call.Fn))
	arguments := table{}
	for i, argument := range call.Args {
		name := "pattern"
		if named, ok := argument.(*syntax.BinaryExpr); ok && named.Op == syntax.EQ {
			name, argument = nameOf(named.X), named.Y
		} else if i > 0 {
			n.Fail("must name its arguments")
		}
		if arguments.index(name) >= 0 {
			n.child(name).Fail("is given twice")
		}
		arguments = append(arguments, c.evaluate(n.child(name), argument))
	}
	n.value = arguments
	return n
}

func (c constants) evaluate(n Node, expression syntax.Expr) Node {
	switch expression := expression.(type) {
	case *syntax.Literal:
		n.value = expression.Value
	case *syntax.Ident:
		n.value = c[expression.Name]
	case *syntax.ParenExpr:
		return c.evaluate(n, expression.X)
	case *syntax.ListExpr:
		items := list{}
		for _, item := range expression.List {
			items = append(items, c.evaluate(n, item))
		}
		n.value = items
	}
	if !n.Exists() {
		n.Fail("must be a string, a list or a constant; write it out")
	}
	return n
}
