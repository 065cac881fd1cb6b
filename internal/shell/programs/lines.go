package programs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A lineFilter is a way to call some programs so that each value in their input is printed whole, or not at all.
type lineFilter struct {
	programs string
	// without lists the options that would cut or change a line.
	without string
	// words, if set, must match each argument that is not a file.
	words string
}

// The patterns with which "grep -o" shows only names.
const (
	upToEquals    = `\^\[\^#?=#?\](\[\^#?=#?\]|[*+]|\\\+)*=?` // ^[^=]*
	capitals      = `\^(\[[A-Z0-9_-]+\]|[*+]|\\\+)+`          // ^[A-Z_]+
	nameAndEquals = `\^(\[[A-Za-z0-9_-]+\]|\\w|[*+]|\\\+)+=`  // ^\w+=
)

var lineFilters = []lineFilter{
	{programs: "cat tac nl sort uniq wc comm file md5sum sha1sum sha256sum shasum"},
	{programs: "diff", without: "-y --side-by-side"},
	{programs: "head tail", without: "-c --bytes"},
	{programs: "grep egrep fgrep", without: "-o --only-matching"},
	{programs: "rg", without: "-o --only-matching -r --replace -M --max-columns"},
	// These keep only the names, or only whole values.
	{programs: "grep egrep rg", words: `-[oEPhinvs]+|` + upToEquals + "|" + capitals + "|" + nameAndEquals},
	{programs: "jq yq", words: `-[rcS]+|keys|\.[\w.]*( *\| *keys)?`},
	{programs: "cut", words: `-s|-d|-d=|=|-f|(-f)?[12]-?`},
	{programs: "awk gawk", words: `-F|-F=|=|(/[^/]*/ *)?\{ *print \$1( *"[^"]*")? *\}`},
	{programs: "sed", words: `-[nEre]+|([\d,$]*|/[^/]*/)[pdq]|s[/|#]=\.[*+]\$?[/|#][^&\\;]*[/|#]g?`},
}

// KeepsValuesWhole reports whether masking can still find each value that a call prints from its input.
func KeepsValuesWhole(name string, args []partial.Word, call *Invocation) bool {
	return slices.ContainsFunc(lineFilters, func(f lineFilter) bool {
		if !HasField(f.programs, name) || len(call.Unsure) > 0 || len(call.Commands) > 0 {
			return false
		}
		if f.words == "" {
			return !call.Has(strings.Fields(f.without)...)
		}
		harmless := regexp.MustCompile(`^(` + f.words + `)$`)
		return !slices.ContainsFunc(args, func(arg partial.Word) bool {
			isFile := slices.ContainsFunc(call.Uses, func(use Use) bool { return use.Role == Read && use.Word == arg })
			return !isFile && !harmless.MatchString(arg.Text)
		})
	})
}

// Encodes reports whether a program's purpose is to spell its input in another way.
func Encodes(name string) bool {
	return HasField("base64 base32 basenc xxd od hexdump hd rev fold", name)
}

// CopiesFiles reports whether a program only gives a file's content another name on this machine.
func CopiesFiles(name string) bool { return HasField("cp mv ln install", name) }

// ChangesInPlace reports whether a program, when it writes a file, takes its content nowhere else.
func ChangesInPlace(name string) bool {
	return HasField("rm unlink truncate touch chmod tee sed perl", name)
}
