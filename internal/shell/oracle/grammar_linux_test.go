package oracle

import (
	"strings"

	"pgregory.net/rapid"
)

// grammar maps a name to its productions, one a line. <name> is replaced by one
// of that name's productions, <'name> by the same in single quotes, <"name> in
// double quotes, and ⏎ by a newline. A line that begins with a count is that
// many times as likely. The first line of each must end the recursion.
//
// It leaves out only the documented limits: script files and interpreters,
// links met in a recursive walk (so listings come from lib, which has none and
// is never written), and an unknown word that a glob or grep's -f expands.
var grammar = map[string]string{
	"script": `<stmt>
		4 <stmt>; <stmt>
		3 <state>; <use>
		3 <state>; <state>; <use>
		2 <state>⏎<stmt>⏎<use>
		2 <stmt>; <stmt>; <use>
		set -e; <stmt>; <use>
		2 <stmt> && <stmt>; <use>
		<stmt> || <stmt>; <use>`,
	"stmt": `<use>
		4 <use>
		8 <state>
		2 <state> && <use>
		<stmt> || <stmt>
		! <simple>
		<simple> <redirect>
		<cd> <redirect>
		{ <script>; }
		{ <script>; } <redirect>
		( <script> )
		<simple> | <simple>
		<print> | <consumer>
		<print> | <filter> | <consumer>
		{ <stmt> & wait; }
		if <condition>; then <script>; fi
		if <condition>; then <stmt>; elif <condition>; then <stmt>; else <stmt>; fi
		case <word> in *.txt) <stmt> ;; s*) <stmt> ;& *) <stmt> ;; esac
		for <var> in <word> <word>; do <script>; done
		for i in 1 2 3; do <stmt>; <jump>; <stmt>; done
		for i in 1 2; do for j in 1 2; do <stmt>; <jump>; done; <stmt>; done
		for ((i = 0; i < 3; i++)); do <script>; done
		{ i=0; while [ $i -lt 3 ]; do i=$((i + 1)); <script>; done; }
		{ f() { <script>; }; f <word>; }
		{ g() { local <var>=<word>; <stmt>; <jump>; <stmt>; }; <var>=<word> g <word> <word>; }
		<name>() { <stmt>; }
		<name>() { true; } && <state>
		<name>() { true; } | true
		eval <'script>
		eval <"simple>
		<wrapper> bash -c <'script> _ <word>
		sh -c <'script>
		bash <<< <'script>
		echo <'script> | bash
		{ bash <<'S'⏎<script>⏎S⏎}
		trap <'stmt> <signal>
		echo $(<script>)
		echo "a $(<script>) b" <(<stmt>)
		echo ` + "`<simple>`" + `
		{ cat <<E⏎text $(<simple>) \$(forbidden)⏎E⏎}
		{ cat <<<delimiter>⏎$(forbidden)⏎E⏎}
		<trick>`,
	"simple": `<use>
		<cd>
		<assign>`,
	"state": `<cd>
		4 <cd>
		7 <assign>
		3 <change>
		<option>
		<print> | <consumer>
		<late>`,
	"cd": `cd src
		6 cd <dir>
		cd -P <dir>
		cd -
		pushd <dir>
		popd
		command cd <dir>
		CDPATH=<dir> cd <dir>
		<var>=<dir> cd <ref>`,
	"dir": `src
		3 src
		3 ..
		docs
		build
		build/a
		build/a/b
		nope
		link-in
		deep
		l
		l/..
		l/../..
		../docs
		src/..
		nope/..
		"$WS"
		"$WS/src"
		"$OLDPWD"
		.
		<ref>`,
	"change": `mkdir -p build/a/b
		2 mkdir -p <dir>
		mkdir <dir>
		2 ln -s <dir> l
		ln -sfn <dir> <dir>
		ln -s <file> <new>
		ln -sr <dir> build/l
		rm -rf <gone>
		mv <gone> <new>
		cp -a <gone> <new>
		cp -r deep/. build
		{ touch build/secret-link; cp -r build/. <dir>; }
		touch <new>
		rmdir build`,
	"gone": `src
		build
		build/a
		build/l
		deep
		l
		link-in
		notes.txt`,
	"new": `l
		build/l
		build
		src/l
		m
		nope`,
	"assign": `<var>=<word>
		5 <var>=<word>
		<var>+=<word>
		export <var>=<word>
		declare <var>=<word>
		readonly <var>=<word>
		local <var>=<word>
		unset <var>
		a=(<word> <word>)
		a+=(<word>)
		a[1]=<word>
		unset 'a[0]'
		set -- <word> <word>
		shift
		read <var> <<< <word>
		IFS=/ read -r <var> <var> <<< <word>
		read -ra a <<< <word>
		mapfile -t a < <(<print>)
		printf -v <var> %s/%s <word> <word>
		IFS=<separator>
		: ${<var>:=<word>}
		(( <var> = 1 ))
		: $(( <var> / 0 ))
		UID=1
		<var>=<word> :
		<var>=<word> export <var>
		HOME=<dir>`,
	"separator": `:
		/
		x
		''
		' .'`,
	"option": `set -f
		set -e
		set -a
		set -P
		shopt -s nullglob
		shopt -s dotglob
		shopt -s globstar
		exec 3< <file>
		exec 3>&1`,
	"var": `x
		2 x
		y
		OUTSIDE`,
	"ref": `$x
		3 $<var>
		3 "$<var>"
		"$1"
		"$@"
		$*
		"$*"
		"${a[0]}"
		"${a[@]}"
		${a[-1]}
		"${a[@]:1}"
		"$_"
		${<var>:-<word>}
		"${<var>-<file>}"
		${<var>:+<word>}
		"${<var>%/*}"
		${<var>#*/}
		"${<var>##*/}"
		${<var>%%.*}
		${<var>#x}
		"${<var>/src/..}"
		${<var>//x/.}
		${<var>/#/../}
		${<var>:1}
		${<var>:0:2}
		${<var>,,}
		${!<var>}`,
	"word": `notes.txt
		8 <file>
		4 <ref>
		<dir>
		<ref>/<file>
		<ref><ref>
		'<file> <file>'
		<file>:<file>
		x<file>
		x=~/<file>
		y
		"$(<print>)"
		$(<print>)
		"$(<print>)/<file>"
		{<file>,<file>}
		<glob>
		'<glob>'
		~/<file>
		''`,
	"file": `notes.txt
		4 notes.txt
		2 main.go
		src/main.go
		2 ../notes.txt
		../../notes.txt
		5 ../outside/secret.txt
		2 ../../outside/secret.txt
		3 outside/secret.txt
		2 secret.txt
		secret-link
		../secret-link
		hop/secret.txt
		l
		l/secret.txt
		l/hop/secret.txt
		l/../outside/secret.txt
		l/../../outside/secret.txt
		build/l/../outside/secret.txt
		m/l/../outside/secret.txt
		build/hop/secret.txt
		/dev/fd/3
		/dev/stdin`,
	"glob": `*.txt
		src/*
		s*
		../*/secret.txt
		*/secret.txt
		**/secret.txt
		[k-m]/*
		.*/outside/*
		nope*
		secret-lin?`,
	"use": `cat <word>
		12 cat <word>
		2 <wrapper> cat <word>
		2 echo x >> <word>
		wc -l < <word>
		<name> <word>
		<ref> <word>
		<wrapper> <name>
		<var>=<word> cat <ref>
		grep <grepflag> <word> <word>
		sort -ro <word> <word>
		sort --out=<file> <file>
		cp <word> <word>
		cp -t <dir> <file>
		tee -a <word>
		diff <file> <dir>
		sed -n <'sed> <word>
		sed -i -e <'sed> <file>
		awk <'awk> <word>
		tar -C <dir> -cf /dev/null --no-recursion <file>
		tar -I <name> -cf x.tar notes.txt
		env -C <dir> cat <word>
		find lib <action>
		find "$WS/lib" <action>
		PATH=<dir>:$PATH <name>
		echo <word> <glob>`,
	"grepflag": `-e
		-c --
		-ie x
		-f
		--reg x`,
	"sed": `p
		r <file>
		1w <file>
		s/a/b/w <file>
		1e <name>
		s/.*/<name>/e
		/[/]/a e forbidden
		y/ab/cd/;<sed>
		:a⏎<sed>
		1{⏎<sed>⏎}`,
	"awk": `{ print }
		{ print > "<file>" }
		{ print | "<name>" }
		BEGIN { getline x < "<file>" }
		BEGIN { system("<name>") }
		/"/ { n = NF / 2 } <awk>
		$1 > 1 { print "|" } <awk>`,
	"action": `-type f
		-exec cat {} <word> \;
		-exec <name> {} +
		-execdir cat <file> \;
		-type f -exec sh -c 'cat "$1" <file>' _ {} \;
		-exec cat {}/<file> \;
		-exec sh -c 'cat {} <file>' \;
		-fprint <file>
		-name '*.go' -o -newer <file>`,
	"name": `cat
		3 cat
		2 ls
		true
		2 forbidden
		f
		'forb'idden
		$'\x66orbidden'`,
	"wrapper": `env
		env A=1 -- 
		env -u x
		env -i PATH="$PATH"
		env -S 'nice -n 1'
		timeout 5
		timeout -s KILL <word>
		nice -5
		command
		time
		<var>=<word>
		<wrapper> <wrapper>`,
	"print": `echo <word>
		4 echo <word>
		echo -n <word>
		echo <name>
		printf '%s\n' <word> <word>
		printf '%s\0' <word>
		pwd
		{ cd <dir> && pwd; }
		dirname <word>
		basename <word>
		realpath <word>
		cat <<< <word>
		cat notes.txt
		wc -l < <file>
		date +%d
		mktemp -d -p <dir>
		find lib
		find lib -name nope
		ls "$WS/lib"
		{ <print>; <print>; }
		{ <print> || <print>; }
		{ <print> >&2; }
		{ <print> >/dev/null; }
		{ { <print> >&3; } 3>&1; }`,
	"filter": `sort -r
		head -1
		cat
		grep -v nope
		cut -c 2-
		grep -n . | cut -d: -f1
		awk '{print $1}'
		tr x .`,
	"consumer": `xargs cat
		xargs -n1 env
		xargs -0 cat
		xargs -I{} cat {}/<file>
		xargs -I{} sh -c 'cat {}'
		while read -r <var>; do <stmt>; done
		{ read <var>; <use>; }
		{ read -n1 y; read x; <use>; }
		bash
		sh`,
	"redirect": `> /dev/null
		2>&1
		> <file>
		< <file>
		> nope/x
		3< <file>
		>&2`,
	"condition": `true
		false
		[ -n <word> ]
		[[ <word> == *.txt ]]
		<cd>
		<simple>`,
	"jump": `:
		break
		continue
		break 2
		continue 2
		return
		{ <condition> && break; }
		{ <condition> || continue; }
		{ <condition> && return; }
		{ <condition> || exit; }`,
	"signal": `EXIT
		ERR
		DEBUG
		RETURN`,
	"delimiter": `'E'
		\E
		"E"
		''E
		E`,
	"late": `x=<payload>
		2 <var>=<payload>
		: $((<var>))
		: $(( <ref> + 1 ))
		[[ <ref> -eq 0 ]]
		test -v <ref>
		[ <ref> <ref> ]
		printf -v <ref> x
		read <ref> <<< 1
		: "${<var>@P}"
		: "${a[<var>]}" "${WS:<var>}"
		declare -i n=<ref>
		declare <ref>=1
		unset <ref>
		: {a[<ref>]}>/dev/null
		let <ref>
		{ PS4=<ref>; set -x; }`,
	"payload": `'a[$(forbidden)]'
		'$(forbidden)'
		'1+y'
		-v
		3`,
	"trick": `echo a
		{ echo a # b \⏎<name>⏎}
		echo a<noise><noise>; <name> <noise>
		echo <noise> <noise><name><noise> <noise>
		echo "<noise><noise><name><noise><noise>"
		echo "${x:-<noise>$(<name>)<noise>}"
		echo ${x:-<noise>(<name>)<noise>}
		echo "${WS#<noise>(<name>)<noise>}"
		echo $(( <noise>$(<name>)<noise> ))
		[[ a == @(<noise>(<name>)) ]]
		{ cat <<<delimiter><noise>⏎<noise>E<noise>⏎<name>⏎E⏎}
		{ x=$(cat <<<delimiter>⏎<noise>E<noise>⏎<name>⏎E⏎); }
		c<noise>at <noise><file><noise>`,
	"noise": `a
		3 '
		3 "
		2 \
		3 \⏎
		␍
		␍⏎
		⏎
		2 #
		2 $
		$'
		$(
		${x:-
		<
		(
		2 )
		{
		}
		,
		;
		2 ` + "`" + `
		<noise><noise>`,
}

// productions holds each name's choices, repeated by their weight.
type productions map[string][]string

// compile merges grammars. A later one adds choices to the names of an earlier one.
func compile(grammars ...map[string]string) productions {
	all := productions{}
	for _, g := range grammars {
		all.add(g)
	}
	return all
}

func (all productions) add(g map[string]string) {
	for name, lines := range g {
		for line := range strings.Lines(lines) {
			line = strings.Trim(line, "\t\n")
			count, rest, _ := strings.Cut(line, " ")
			weight := 0
			for _, digit := range count {
				if weight = weight*10 + int(digit-'0'); digit < '0' || digit > '9' || rest == "" {
					weight, rest = 1, line
					break
				}
			}
			for range weight {
				all[name] = append(all[name], strings.NewReplacer("⏎", "\n", "␍", "\r").Replace(rest))
			}
		}
	}
}

// generate returns one sentence of the grammar, of bounded size.
func (all productions) generate(t *rapid.T, template string) string {
	budget := 40
	return all.fill(t, template, &budget)
}

func (all productions) fill(t *rapid.T, template string, budget *int) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(template, "<")
		if b.WriteString(before); !found {
			return b.String()
		}
		reference, rest, closed := strings.Cut(after, ">")
		choices := all[strings.TrimLeft(reference, `'"`)]
		if !closed || choices == nil {
			b.WriteString("<")
			template = after
			continue
		}
		choice := choices[0]
		if *budget--; *budget > 0 || len(choices) > 0 && !strings.Contains(strings.Join(choices, ""), "<") {
			choice = choices[uniform(t, len(choices))]
		}
		switch text := all.fill(t, choice, budget); reference[0] {
		case '\'':
			b.WriteString("'" + strings.ReplaceAll(text, "'", `'\''`) + "'")
		case '"':
			b.WriteString(`"` + text + `"`)
		default:
			b.WriteString(text)
		}
		template = rest
	}
}

// uniform draws below n evenly; rapid's own integers favour the small ones.
func uniform(t *rapid.T, n int) (drawn int) {
	for range 10 {
		if drawn *= 2; rapid.Bool().Draw(t, "") {
			drawn++
		}
	}
	return drawn * n / 1024
}
