package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A declaration is the options of declare, typeset, local, export or readonly.
type declaration struct {
	on, off declareFlags // given with "-" and with "+"
	local   bool
}

func parseDeclaration(args []partial.Word) (d declaration, operands []partial.Word) {
	for len(args) > 0 && isFlagGroup(args[0].Text) && partial.Known(args[0].Text) {
		group := args[0].Text
		if group[0] == '-' {
			d.on = append(d.on, declareFlags(group[1:])...)
		} else {
			d.off = append(d.off, declareFlags(group[1:])...)
		}
		args = args[1:]
	}
	return d, args
}

// followsDeclaration reports whether the builtin accepts the options, and they make no name reference.
func (s *step) followsDeclaration(builtin string, d declaration) bool {
	switch {
	case builtin == "export":
		return d.on.allIn(exportLetters) && len(d.off) == 0
	case builtin == "readonly":
		return d.on.allIn(readonlyLetters) && len(d.off) == 0
	case builtin == "local" && len(s.frames) == 0:
		return false
	}
	return d.on.allIn(declareLetters) && d.off.allIn(declareLetters) && !d.on.has(flagReference)
}

// apply returns attrs as the options change them. Only +x and +i take one away.
func (d declaration) apply(attrs attributes) attributes {
	removed := d.off.attributes() & (exported | integer)
	return (attrs | d.on.attributes()) &^ removed
}

// A declareFlag is an option letter of declare and the builtins like it.
type declareFlag byte

const (
	flagArray         declareFlag = 'a'
	flagAssociative   declareFlag = 'A'
	flagFunctions     declareFlag = 'f'
	flagFunctionNames declareFlag = 'F'
	flagGlobal        declareFlag = 'g'
	flagInteger       declareFlag = 'i'
	flagLower         declareFlag = 'l'
	flagReference     declareFlag = 'n'
	flagUnexport      declareFlag = 'n' // what the letter means to export
	flagPrint         declareFlag = 'p'
	flagReadonly      declareFlag = 'r'
	flagUpper         declareFlag = 'u'
	flagExport        declareFlag = 'x'
)

// The letters that each builtin takes. The dash is that of "--".
const (
	declareLetters  = "-aAfFgilnprtux"
	exportLetters   = "-fnp"
	readonlyLetters = "-aAfp"
)

type declareFlags []declareFlag

func (f declareFlags) has(flag declareFlag) bool { return slices.Contains(f, flag) }

func (f declareFlags) allIn(letters string) bool { return strings.Trim(string(f), letters) == "" }

func (f declareFlags) attributes() (attrs attributes) {
	for _, flag := range f {
		switch flag {
		case flagExport:
			attrs |= exported
		case flagArray:
			attrs |= array
		case flagAssociative:
			attrs |= associative
		case flagInteger:
			attrs |= integer
		case flagReadonly:
			attrs |= readonly
		case flagLower, flagUpper:
			attrs |= transformed
		default:
		}
	}
	return attrs
}
