package gate

import (
	"cmp"
	"strings"
)

// servers gates MCP settings, and reports whether anything of them stays.
// A server that is not reached by URL is a command to run.
func (g *gate) servers(name string, n *node, at site) bool {
	address, command := cmp.Or(n.get("url"), n).text(), n.get("command")
	var why string
	switch {
	case (strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")) && !n.holds("command servers"):
		g.log(Notice, n, "Kept MCP server %s in generated %s: the gate cannot see its tools.", quote(name), at.owner)
		return true
	case command.isString():
		own, _ := at.launch.enter(n)
		why = g.objectToCommand(command.text()+g.arguments(n), own)
	case command != nil:
		why = g.objectToUnseen()
	case n.isString():
		why = g.objectToCommand(n.text(), at.launch)
	default:
		had := len(n.children())
		n.keep(func(key string, child *node) bool { return g.servers(cmp.Or(key, nameOf(child), name), child, at) })
		return had == 0 || len(n.children()) > 0
	}
	if !g.Scope.CodeExecution {
		why = noShell
	}
	if why != "" {
		g.log(Warning, n, "Dropped MCP server %s from generated %s: %s.", quote(name), at.owner, why)
	}
	return why == ""
}
