package manual

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

// Completion writes a script that completes app's commands, flags and their values.
// The script never starts the program.
func Completion(w io.Writer, shell string, app *cli.App, choices Choices) error {
	var b strings.Builder
	switch all := commands(app, choices); shell {
	case "bash":
		bash(&b, all)
	case "zsh":
		zsh(&b, all)
	case "fish":
		fish(&b, all)
	default:
		return fmt.Errorf("there are no completions for %q; the shells are bash, zsh, fish", shell)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (c command) wordList() string {
	var texts []string
	for _, w := range c.words {
		texts = append(texts, w.text)
	}
	return strings.Join(texts, " ")
}

func quotedPaths(all []command) (paths []string) {
	for _, c := range all {
		paths = append(paths, quote(c.path))
	}
	return paths
}

const bashHead = `_%[1]s() {
	local current=$2 previous=$3 command=%[1]s word flags words files=
	[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ $word == -- ]] && { compopt -o default; return; }
		case "$command $word" in %[2]s) command+=" $word" ;; esac
	done
	case $command in
`

const bashTail = `	esac
	[[ $current == -* ]] && words=$flags
	[[ -z $words && -n $files ]] && compopt -o default
	COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -F _%[1]s %[1]s
`

func bash(b *strings.Builder, all []command) {
	fmt.Fprintf(b, bashHead, all[0].path, strings.Join(quotedPaths(all), "|"))
	for _, c := range all {
		var spellings []string
		fmt.Fprintf(b, "\t%s)\n\t\tcase $previous in\n", quote(c.path))
		for _, f := range c.flags {
			spellings = append(spellings, f.spellings...)
			action := "words=" + quote(strings.Join(f.choices, " "))
			switch {
			case f.value == "":
				continue
			case f.takesDir():
				action = "compopt -o dirnames"
			case f.takesFile():
				action = "files=yes"
			}
			fmt.Fprintf(b, "\t\t%s) %s ;;\n", strings.Join(f.spellings, "|"), action)
		}
		fmt.Fprintf(b, "\t\t*) flags=%s words=%s files=yes ;;\n\t\tesac ;;\n", quote(strings.Join(spellings, " ")), quote(c.wordList()))
	}
	fmt.Fprintf(b, bashTail, all[0].path)
}

func zsh(b *strings.Builder, all []command) {
	function := func(path string) string { return "_" + strings.ReplaceAll(path, " ", "_") }
	fmt.Fprintf(b, "#compdef %s\n", all[0].path)
	for _, c := range all {
		fmt.Fprintf(b, "\n%s() {\n\tlocal context state state_descr line\n\tlocal -A opt_args\n\t_arguments -S", function(c.path))
		for _, f := range c.flags {
			for _, spelling := range f.spellings {
				fmt.Fprintf(b, " \\\n\t\t%s", quote(zshFlag(spelling, f)))
			}
		}
		switch {
		case !c.leaf:
			b.WriteString(" \\\n\t\t'1:command:->command' '*::argument:->argument' && return\n\tlocal -a names=(\n")
			for _, w := range c.words {
				fmt.Fprintf(b, "\t\t%s\n", quote(w.text+":"+w.usage))
			}
			fmt.Fprintf(b, "\t)\n\tcase $state in\n\tcommand) _describe command names ;;\n"+
				"\targument) (( $+functions[%[1]s_$words[1]] )) && %[1]s_$words[1] ;;\n\tesac\n}\n", function(c.path))
		case len(c.words) > 0:
			fmt.Fprintf(b, " \\\n\t\t%s\n}\n", quote("1:name:("+c.wordList()+")"))
		default:
			b.WriteString(" \\\n\t\t'*:argument:_files'\n}\n")
		}
	}
	// It works both from a directory of $fpath and when it is sourced.
	fmt.Fprintf(b, "\nif [[ $funcstack[1] == _%[1]s ]]; then _%[1]s \"$@\"; else compdef _%[1]s %[1]s; fi\n", all[0].path)
}

func zshFlag(spelling string, f flag) string {
	usage := "[" + strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`).Replace(f.usage) + "]"
	action := " "
	switch {
	case f.value == "":
		return spelling + usage
	case len(f.choices) > 0:
		action = "(" + strings.Join(f.choices, " ") + ")"
	case f.takesDir():
		action = "_files -/"
	case f.takesFile():
		action = "_files"
	}
	return "*" + spelling + "=" + usage + ":" + f.value + ":" + action
}

const fishHead = `function __%[1]s_at
	set -l at %[1]s
	for word in (commandline -opc)[2..-1]
		contains -- "$at $word" %[2]s; and set at "$at $word"
	end
	test "$at" = "$argv"
end
`

func fish(b *strings.Builder, all []command) {
	quote := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'" }
	fmt.Fprintf(b, fishHead, all[0].path, strings.Join(quotedPaths(all), " "))
	for _, c := range all {
		complete := fmt.Sprintf("complete -c %[1]s -n '__%[1]s_at %[2]s'", all[0].path, c.path)
		for _, w := range c.words {
			fmt.Fprintf(b, "%s -f -a %s -d %s\n", complete, quote(w.text), quote(w.usage))
		}
		for _, f := range c.flags {
			b.WriteString(complete)
			for _, spelling := range f.spellings {
				if long, ok := strings.CutPrefix(spelling, "--"); ok {
					b.WriteString(" -l " + long)
				} else {
					b.WriteString(" -s " + spelling[1:])
				}
			}
			switch {
			case f.takesDir():
				b.WriteString(" -x -a '(__fish_complete_directories)'")
			case f.takesFile():
				b.WriteString(" -r -F")
			case f.value != "":
				b.WriteString(" -x -a " + quote(strings.Join(f.choices, " ")))
			}
			b.WriteString(" -d " + quote(f.usage) + "\n")
		}
	}
}
