package programs

import "github.com/shellguard/shellguard/internal/shell/partial"

// builtins holds the shell's own commands. Package effects follows what they do
// to the shell's state; these entries give their options, and their files.
var builtins = []entry{
	{names: "echo", traits: "literal", prints: "echo"},
	{names: "printf", traits: "literal", prints: "printf"},
	{names: "true false :", traits: "literal", prints: "nothing"},
	{
		names: `test [ cd pushd popd dirs pwd shopt shift eval let trap exit return break continue logout unset
			local readonly getopts alias unalias source . type help times caller umask ulimit fg bg disown suspend
			wait read mapfile readarray`,
		traits: "literal",
	},
	{names: "set export declare typeset", traits: "literal", finish: printsEnvironment},
	{
		names:    "jobs",
		options:  "-p -r -s -x=unknowncode",
		operands: "text...",
		traits:   "options-first",
		prints:   "numbers -p: -r -s",
	},
	{names: "hash", options: "-p=unknowncode", operands: "text..."},
	{names: "enable fc bind complete compgen compopt", operands: "unknowncode...", when: "cwd=unknowncode"},
	{names: "history", options: "-d= -a -n -r -w", operands: "text...", when: "-a|-w:text>write -n|-r:text>read"},
	{names: "kill", parse: parseKill},
	{names: "deactivate", operands: "path..."}, // the function of a Python virtual environment
	{
		names:    "command",
		options:  "-p -v -V",
		operands: "command",
		when:     "-v|-V:command>text...",
		traits:   "options-first in-shell",
	},
	{names: "builtin", operands: "command", traits: "options-first in-shell"},
	{names: "exec", options: "-c -l -a=", operands: "command", traits: "options-first"},
}

// Builtin scans the arguments of a builtin whose options the caller describes,
// in the notation of a table, and whose operands it judges itself.
func Builtin(options string) func(args []partial.Word) *Invocation {
	e := &entry{options: options, operands: "text...", traits: "options-first no-abbreviations"}
	return func(args []partial.Word) *Invocation {
		s := scanner{Invocation: &Invocation{}}
		s.enter(e)
		s.scan(args)
		return s.Invocation
	}
}

// IsBuiltin reports whether the shell runs name itself, without a search of PATH.
func IsBuiltin(name string) bool { return search(builtins, name) != nil }
