package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// The readings of a form that is walked both ways. With too many choices, choose gives neither.
const asBash, asZsh = "bash", "zsh"

var (
	// zshSuffix matches a subscript or a modifier after $name: $x[1], $x:h, $x:gs/a/b/.
	zshSuffix = lazyRegexp(`^(\[|:[gfw]*[aAcehlPqQrsStuFW&])`)
	// zshFlag matches what bash leaves as text after a $: $=x, $~x, $^x, $+x.
	zshFlag = lazyRegexp(`^[=~^+]+[\w@*#{]`)
	// zshRange matches braces with dots in them, and plainRange those that both shells expand alike.
	zshRange   = lazyRegexp(`\{[^{},]+\.\.[^{},]+\}`)
	plainRange = lazyRegexp(`^\{(\d+\.\.\d+(\.\.[1-9]\d*)?|[a-z]\.\.[a-z]|[A-Z]\.\.[A-Z])\}$`)
	// zshArithmetic matches the operators that bind differently in zsh, and the octal that it takes for decimal.
	zshArithmetic = lazyRegexp(`<<|>>|[&|^]|\*\*|\b0\d`)
	// sharedEscape matches the escapes of $'...' that both shells decode alike.
	sharedEscape = lazyRegexp(`\\([abeEfnrtv\\'"0-7]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4})`)
)

// zshWord reports the braces that zsh reads differently.
func (s *step) zshWord(word *syntax.Word) {
	var unquoted strings.Builder
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			unquoted.WriteString(lit.Value)
		} else {
			unquoted.WriteString("$")
		}
	}
	if unquoted.String() == "}" {
		s.zshDiffers(UnknownCode, s.written(word), "closes a group in zsh",
			"Quote it.")
	}
	for _, braces := range zshRange().FindAllString(unquoted.String(), -1) {
		if !plainRange().MatchString(braces) {
			s.zshDiffers(UnknownCode, s.written(word), "may be a range in zsh",
				"Use seq, or quote the braces.")
		}
	}
}

// zshPart reports parts[i] if zsh reads it differently, alone or with the text after it.
// It returns pieces with an unknown one added in that case.
func (s *step) zshPart(pieces []piece, parts []syntax.WordPart, i int, how mode) []piece {
	if !s.zsh {
		return pieces
	}
	next := ""
	if i+1 < len(parts) {
		if lit, ok := parts[i+1].(*syntax.Lit); ok {
			next = lit.Value
		}
	}
	switch part := parts[i].(type) {
	case *syntax.ParamExp:
		if part.Short && continuesInZsh(part.Param.Value, next) {
			s.zshDiffers(UnknownCode, s.written(part),
				"takes the text after it for a subscript or a modifier in zsh",
				"Put braces round the name, as in ${x}:h. For a part of a path, use dirname or basename.")
		}
	case *syntax.Lit:
		if strings.HasSuffix(part.Value, "$") && zshFlag().MatchString(next) || hasZshFlag(part.Value) {
			s.zshDiffers(UnknownCode, s.written(part), "begins an expansion in zsh",
				"Put a backslash before the $.")
		}
		if how == inOperand && strings.ContainsAny(part.Value, "(<{") { // ${x:-*(e:cmd:)}
			s.zshDiffers(UnknownCode, s.written(part), "is a pattern in zsh, which can run a command",
				"Quote it.")
		}
		if !how.quoted() && s.zshNamesPath(pieces, part.Value, how, i == 0, i == len(parts)-1) {
			return append(pieces, piece{text: partial.Any})
		}
	case *syntax.SglQuoted:
		if part.Dollar && !hasSharedEscapes(part.Value) {
			s.zshDiffers(UnknownCode, s.written(part), "has an escape that zsh decodes differently",
				"Write the character.")
		}
	case *syntax.DblQuoted:
		if part.Dollar {
			s.zshDiffers(UnknownCode, s.written(part), "keeps its $ in zsh",
				"Leave the $ out.")
		}
	}
	return pieces
}

// continuesInZsh reports whether zsh takes next for part of the $name before it.
func continuesInZsh(name, next string) bool {
	if next == "" {
		return false
	}
	isLength := name == "#" && (continuesName(next[:1]) || strings.ContainsAny(next[:1], "@*?-")) // $#x
	isLongNumber := partial.Numeric(name) && next[0] >= '0' && next[0] <= '9'                     // $10
	return isLength || isLongNumber || zshSuffix().MatchString(next)
}

func hasZshFlag(text string) bool {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == '$' && zshFlag().MatchString(text[i+1:]) {
			return true
		}
	}
	return false
}

// hasSharedEscapes reports whether $'text' is the same in both shells. Only zsh keeps a NUL,
// but $'\0' alone is the usual delimiter of read.
func hasSharedEscapes(text string) bool {
	hasNUL := strings.Contains(decodeEscapes(text), "\x00") && text != `\0`
	return !hasNUL && !strings.Contains(sharedEscape().ReplaceAllString(text, ""), `\`)
}

// zshNamesPath reports whether zsh may put a path where bash leaves text: it expands ~name
// and =program last, so that ~$user, $empty~ and x==ls count.
func (s *step) zshNamesPath(before []piece, text string, how mode, first, last bool) bool {
	if how.assigns() && strings.Contains(text, ":=") {
		return true
	}
	if slices.ContainsFunc(before, func(p piece) bool { return p.text != "" && p.text != partial.Count }) {
		return false
	}
	name, _, hasSlash := strings.Cut(text, "/")
	switch {
	case strings.HasPrefix(text, "~"):
		return !first || !last && !hasSlash || strings.Contains(name, `\`)
	case strings.HasPrefix(text, "=="): // no program has such a name, which is an error
		s.mayAbort()
	case strings.HasPrefix(text, "="):
		return text != "=" || !last
	}
	return false
}

// zshTildeMode returns the mode for an argument such as prefix=~/x, whose tilde only bash expands.
func (s *step) zshTildeMode(word *syntax.Word) mode {
	switch s.choose(asBash, asZsh) {
	case asZsh:
		return inWord
	case partial.Any:
		s.zshDiffers(UnknownPath, s.written(word), "keeps its ~ in zsh",
			"Write $HOME.")
	}
	return inAssignment
}

// zshParameter reports an array that zsh reads differently, and says whether the value is the same in both shells.
func (s *step) zshParameter(p *syntax.ParamExp) (same bool) {
	name := p.Param.Value
	v := s.get(name)
	_, isShellsOwn := dynamic(name)
	isList := p.Index == nil && listKindOf(name) != notList
	isJoined := name == "*"
	if word, ok := p.Index.(*syntax.Word); ok {
		isList = listKindOf(word.Lit()) != notList
		isJoined = word.Lit() == "*"
	}
	switch {
	case isShellsOwn && p.Index != nil: // ${PIPESTATUS[0]}, for which zsh has nothing
	case p.Index == nil && !isList && v.isArray() && !isShellsOwn:
		s.zshDiffers(UnknownPath, s.written(p), `is every element of the array in zsh`,
			`Write "${`+name+`[@]}".`)
		return false
	case p.Index != nil && !isList:
		s.zshDiffers(UnknownCode, s.written(p),
			`has a subscript, which zsh reads differently`,
			`Write "${`+name+`[@]:N:1}", or loop over the array.`)
		return false
	case p.Index != nil && !v.isArray() && (len(v.values) > 0 || p.Slice != nil): // zsh takes its characters
		return false
	}
	if p.Slice != nil && p.Slice.Offset != nil && zshSuffix().MatchString(":"+s.source.Text(p.Slice.Offset)) {
		s.zshDiffers(UnknownCode, s.written(p), "has a modifier in zsh",
			"Put a $ before the offset's name.")
		return false
	}
	changesText := p.Repl != nil || p.Exp != nil || p.Slice != nil
	if isJoined && (changesText || s.ifs() != defaultIFS) { // zsh joins the elements at another point
		return false
	}
	return s.zshOperator(p)
}

// zshHasEmptyWord reports whether "${a[@]}" is to be walked as zsh takes it when a is unset: as one empty word.
func (s *step) zshHasEmptyWord(p *syntax.ParamExp) bool {
	v := s.get(p.Param.Value)
	isUnset := len(v.values) == 0 && !v.isArray()
	if p.Index == nil || p.Length || !isUnset {
		return false
	}
	reading := s.choose(asBash, asZsh)
	if reading == partial.Any {
		s.zshDiffers(UnknownPath, s.written(p), "is one empty word in zsh",
			"Set the array to () first.")
	}
	return reading == asZsh
}

// zshKeepsSeparator reports whether text ends in a separator, as a:b: does with IFS=:, which only bash drops.
func (s *step) zshKeepsSeparator(text string) bool {
	if !s.zsh {
		return false
	}
	text = strings.TrimRight(text, defaultIFS)
	return text != "" && strings.Contains(s.ifs(), text[len(text)-1:])
}

// zshOperator reports whether the operator of ${x...} gives the same text in both shells.
func (s *step) zshOperator(p *syntax.ParamExp) (same bool) {
	if p.Excl {
		s.mayAbort()
		return false
	}
	if p.Repl != nil {
		hasPlainText := p.Repl.With == nil || !strings.ContainsAny(s.source.Text(p.Repl.With), `\&~'"$`)
		isSet := len(s.byName(p.Param.Value).texts) > 0 // only zsh replaces in an unset variable
		return isSet && hasPlainText && s.isSharedPattern(p.Repl.Orig)
	}
	if p.Exp == nil {
		return true
	}
	switch p.Exp.Op.String() {
	case "#", "##", "%", "%%":
		return s.isSharedPattern(p.Exp.Word)
	case "-", "+", "=", "?": // after "local x", zsh has it set and bash does not
		v, declared := s.vars.get(p.Param.Value)
		return p.Index == nil && listKindOf(p.Param.Value) == notList && (!declared || len(v.values) > 0)
	case "^", "^^", ",", ",,", "@":
		s.mayAbort()
	}
	return true
}

// isSharedPattern is false if only zsh sees a group in the pattern, or only bash a wildcard from a variable.
func (s *step) isSharedPattern(word *syntax.Word) bool {
	if word == nil {
		return false
	}
	return !slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.Lit:
			return strings.ContainsAny(part.Value, "()|<")
		case *syntax.ParamExp:
			isBare := part.Exp == nil && part.Repl == nil && part.Index == nil && syntax.ValidName(part.Param.Value)
			return !isBare || strings.ContainsAny(s.text(part.Param.Value), `*?[\`)
		case *syntax.SglQuoted, *syntax.DblQuoted:
			return false
		}
		return true
	})
}

// zshFields returns the pieces of a word as one shell or the other would split and glob them.
// zsh does neither to $x, and only splits $(cmd).
func (s *step) zshFields(pieces []piece) []piece {
	differs := func(p piece) bool {
		if !p.splits {
			return false
		}
		isDivided := !p.substituted && indexByteIn(p.text, s.ifs()) < len(p.text)
		return isDivided || p.expanded && strings.ContainsAny(p.text, `*?[\`)
	}
	if !s.zsh || !slices.ContainsFunc(pieces, differs) {
		return pieces
	}
	switch s.choose(asBash, asZsh) {
	case asBash:
		return pieces
	case partial.Any:
		return []piece{{text: partial.Any, splits: true}}
	}
	pieces = slices.Clone(pieces)
	for i, p := range pieces {
		if p.splits && p.text != "" {
			pieces[i].splits = p.substituted
			pieces[i].globs = !p.expanded
		}
	}
	return pieces
}

// zshGlob reports whether **/ is to be walked as zsh takes it, through every directory.
func (s *step) zshGlob(word partial.Word, pattern string) (recursive bool) {
	if !s.zsh || !strings.Contains(pattern, "**/") {
		return false
	}
	reading := s.choose(asBash, asZsh)
	if strings.Contains(pattern, "***/") || reading == partial.Any {
		s.zshDiffers(UnknownPath, word, "may follow links through every directory in zsh",
			"Use find.")
	}
	return reading == asZsh
}

// zshEchoDiffers reports whether zsh's echo prints something else: it decodes escapes unasked, and drops a first "-".
func zshEchoDiffers(flags, text string) bool {
	decodes := strings.Contains(text, `\`) && !strings.ContainsAny(flags, "eE")
	return decodes || text == "-" || strings.HasPrefix(text, "- ")
}
