package gate

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	quotedStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	blockStyles  = yaml.LiteralStyle | yaml.FoldedStyle
)

// isBare reports whether a scalar has neither quotes nor a block's | or >.
func (n *node) isBare() bool { return n.Style&(quotedStyles|blockStyles) == 0 }

// mayBeTyped reports whether some loader could take bare text for a number, a
// date, a boolean or null. Loaders differ: to PyYAML 12:30 is 750 and "no" is
// false, while our library reads both as text. So such text never gains or loses its quotes.
func mayBeTyped(text string) bool {
	const (
		words         = "y n yes no on off true false null ~ = << .nan .inf +.inf -.inf"
		firstOfNumber = "0123456789+-."
		restOfNumber  = firstOfNumber + "_: abcdefABCDEFoOxXtTZ"
	)
	if !canBeBare(text, true) {
		return false
	}
	isNumberOrDate := beginsWithAny(text, firstOfNumber) && strings.Trim(text, restOfNumber) == ""
	return isNumberOrDate || among(words, strings.ToLower(text))
}

// canBeBare reports whether text reads back whole without quotes. inFlow is for the inside of [] or {}.
func canBeBare(text string, inFlow bool) bool {
	switch {
	case text == "", text == "-", text == "?", !fitsOneLine(text):
		return false
	case beginsWithAny(text, " #,[]{}&*!|>'\"%@`"):
		return false
	case strings.HasPrefix(text, "- "), strings.HasPrefix(text, "? "):
		return false
	case strings.HasPrefix(text, "---"), strings.HasPrefix(text, "..."): // they part documents
		return false
	case strings.HasSuffix(text, " "), strings.HasSuffix(text, ":"):
		return false
	case strings.Contains(text, ": "), strings.Contains(text, " #"):
		return false
	case inFlow:
		return text[0] != ':' && !strings.ContainsAny(text, ",[]{}?")
	}
	return true
}

func beginsWithAny(text, characters string) bool { return strings.IndexAny(text, characters) == 0 }

func fitsOneLine(text string) bool {
	return !strings.ContainsAny(text, "\n\t") && !strings.ContainsFunc(text, needsEscape)
}

// inlineScalar spells a scalar on one line, in its own style where that can hold it.
func inlineScalar(n *node, inFlow bool) string {
	switch {
	case n.isNull() && n.Value == "":
		return "null"
	case n.isBare() && canBeBare(n.Value, inFlow):
		return n.Value
	case n.Style&yaml.DoubleQuotedStyle == 0 && fitsOneLine(n.Value):
		return "'" + strings.ReplaceAll(n.Value, "'", "''") + "'"
	}
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`, "\r", `\r`).Replace(n.Value)
	return `"` + EscapeControls(escaped) + `"`
}

// suitsLiteral reports whether a scalar is to be written as a block beneath a |.
func suitsLiteral(n *node) bool {
	if !n.isScalar() || n.Style&yaml.DoubleQuotedStyle != 0 {
		return false
	}
	wantsBlock := n.Style&blockStyles != 0 || strings.Contains(n.Value, "\n")
	return wantsBlock && strings.TrimSpace(n.Value) != "" && !strings.ContainsFunc(n.Value, needsEscape)
}

// literalHeader returns the | that begins a block, with the marks that keep the text's edges as they are.
func literalHeader(text string) string {
	header := "|"
	if beginsWithAny(text, " \t\n") { // the first line does not show the indentation
		header += strconv.Itoa(indentStep)
	}
	switch {
	case strings.HasSuffix(text, "\n\n"):
		return header + "+"
	case strings.HasSuffix(text, "\n"):
		return header
	}
	return header + "-"
}
