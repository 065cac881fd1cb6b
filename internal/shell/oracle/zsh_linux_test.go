package oracle

// zshGrammar adds to grammar the forms that bash parses and zsh reads differently.
var zshGrammar = map[string]string{
	"stmt": `<print> | <cd>
		<print> | read <var>; <use>
		<print> <redirect> | <consumer>
		<print> | { <consumer>; } <<< <word>
		<redirect>
		{ <hook>() { <use>; }; <state>; }`,
	"hook": `chpwd
		TRAPEXIT
		zshexit
		command_not_found_handler`,
	"cd": `cd ws outside
		cd <dir> <dir>
		cd -q <dir>
		cd +1
		chdir <dir>`,
	"assign": `path=(<dir>)
		cdpath=(<dir>)
		argv=(<word>)
		read -A a <<< <word>
		NULLCMD=<name>
		OLDPWD=<dir>
		a=<word>
		a+=<word>
		hash -d n=<dir>
		hash cat=<name>`,
	"option": `setopt globdots
		set -o noglob
		set -T`,
	"ref": `$a
		${a[1]}
		$<var>[1,2]
		$<var>:h
		"$WS:h"
		${<var>:h}
		$=<var>
		$~<var>
		$^a
		$#<var>
		${<var>:-*(e:forbidden:)}
		${<var>#(src|x)}
		${<var>#$y}`,
	"word": `$WS:h/outside/secret.txt
		$'\.\.'/<file>
		.{-../}/<file>
		$y~/<file>
		~"/"<file>
		=forbidden`,
	"glob": `***/secret.txt
		**/*.go`,
	"use": `echo x >! <file>
		echo x >>! <file>
		echo x >> <glob>
		noglob <name> <word>
		nocorrect <name> <word>
		repeat 1 <name> <word>
		emulate sh -c <'simple>
		exec <name> <word>
		{<name> <file>}`,
	"print": `echo '\x2e\x2e/outside/secret.txt'
		echo - <word>
		echo nope*`,
	"late": `printf %d <ref>
		printf '%s %d' x <payload>
		shift <payload>
		test -t <payload>
		COLUMNS=<payload>
		( exit <payload> )`,
	"payload": `'path[$(forbidden)]'`,
}
