package effects

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// operator applies ${x OP word}, or reports that the result is the word.
func (s *step) operator(v value, p *syntax.ParamExp, how mode) (_ value, operand bool) {
	op := p.Exp.Op.String()
	switch strings.TrimPrefix(op, ":") {
	case "-", "+", "=", "?":
		return s.alternative(v, p, how)
	case "#", "##", "%", "%%":
		pattern := s.pattern(p.Exp.Word)
		return v.each(func(text string) string { return s.trim(text, pattern, parseTrimOp(op)) }), false
	case "^", "^^", ",", ",,":
		pattern := s.pattern(p.Exp.Word)
		return v.each(func(text string) string { return changeCase(text, pattern, op) }), false
	case "@":
		if p.Exp.Word.Lit() == "P" { // ${x@P}
			s.problem(UnknownCode, s.written(p), "expands a value as a prompt, which runs the commands in it")
		}
	default:
		s.unsupported(p, "the operator "+op+" is not followed")
	}
	return v.unknown(), false
}

// alternative applies ${x-word}, ${x+word}, ${x=word} and ${x?word}, with or without a colon.
func (s *step) alternative(v value, p *syntax.ParamExp, how mode) (_ value, operand bool) {
	op, orEmpty := strings.CutPrefix(p.Exp.Op.String(), ":")
	text := strings.Join(v.texts, " ")
	missing := len(v.texts) == 0
	if orEmpty {
		missing = text == ""
	}
	if v.anyLength || mayBeEmpty(text) {
		const isSet, isMissing = "set", "missing"
		switch s.choose(isSet, isMissing) {
		case isMissing:
			missing, v = true, value{}
		case partial.Any: // too many choices to try both
			s.operand(nil, p.Exp.Word, how)
			if op == "=" {
				s.assign(p.Param.Value, s.written(p).With(partial.Any))
			}
			return v.unknown(), false
		}
	}
	usesWord := missing
	if op == "+" {
		usesWord = !missing
	}
	switch {
	case !usesWord || op == "?":
		// Dead code is checked too.
		s.fork(s.world).operand(nil, p.Exp.Word, how)
		isNoWord := v.list == separateList && len(v.texts) == 0 // "${@+word}" without arguments
		if op == "+" && !isNoWord {
			v = value{}
		}
		return v, false
	case op == "=":
		assigned := s.written(p).With(s.concatenate(s.operand(nil, p.Exp.Word, how)))
		if p.Index != nil || p.Excl {
			s.problem(UnknownCode, s.written(p), "assigns through a subscript or another variable")
		}
		s.assign(p.Param.Value, assigned)
		return single(s.get(p.Param.Value).first()), false
	}
	return v, true
}

// mayBeEmpty reports whether text is made only of unknown parts that could each be nothing.
func mayBeEmpty(text string) bool {
	return text != "" && strings.Count(text, partial.Any)+strings.Count(text, partial.Count) == len(text)
}

// operand expands the word of ${x:-word}.
func (s *step) operand(pieces []piece, word *syntax.Word, how mode) []piece {
	pieces = append(pieces, how.result(""))
	switch {
	case word == nil:
		return pieces
	case how.quoted():
		return s.expandParts(pieces, word.Parts, inQuotedOperand)
	}
	return s.expandParts(pieces, word.Parts, inOperand)
}

// changeCase applies ${x^}, ${x^^}, ${x,} and ${x,,}.
func changeCase(text, pattern, op string) string {
	if pattern != "" || hasWide(text) {
		return partial.Any
	}
	change, end := strings.ToUpper, len(text)
	if op[0] == ',' {
		change = strings.ToLower
	}
	if len(op) == 1 {
		end = min(end, 1)
	}
	return change(text[:end]) + text[end:]
}

// slice applies ${x:offset:length}.
func (s *step) slice(v value, p *syntax.ParamExp) value {
	isList := v.list != notList
	text := strings.Join(v.texts, "")
	size := len(text)
	if isList {
		size = len(v.texts)
	}
	offset, count, ok := s.sliceBounds(p, size, isList)
	needsLocale := !isList && hasWide(text)
	if !ok || v.anyLength || needsLocale {
		s.mayAbort()
		return v.unknown()
	}
	offset = min(offset, size)
	end := offset + min(count, size-offset)
	if isList {
		return value{texts: v.texts[offset:end], list: v.list}
	}
	return single(text[offset:end], true)
}

// sliceBounds evaluates the offset and the length, and reports whether both are known and in range.
func (s *step) sliceBounds(p *syntax.ParamExp, size int, isList bool) (offset, count int, ok bool) {
	offset, err := strconv.Atoi(s.arithmetic(p.Slice.Offset))
	ok = err == nil
	isArguments := isList && p.Index == nil
	if isArguments && offset >= 0 { // ${@:1} begins at the first, and ${@:0} at $0
		offset--
		ok = ok && offset >= 0
	}
	count = size
	if p.Slice.Length != nil {
		count, err = strconv.Atoi(s.arithmetic(p.Slice.Length))
		ok = ok && err == nil
	}
	if offset < 0 { // ${x: -2}
		offset += size
	}
	if count < 0 && !isList { // ${x:0:-2}
		count += size - offset
	}
	return offset, count, ok && offset >= 0 && count >= 0
}
