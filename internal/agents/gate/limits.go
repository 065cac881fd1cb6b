package gate

import (
	"errors"
	"fmt"
	"strings"
)

// Together these keep the gate under 256 MiB, whatever a file holds.
const (
	maxBytes  = 4 << 20
	maxDepth  = 100
	maxValues = 300_000
	// maxCopies is how many of the values may be made by aliases. Their text is held to maxBytes.
	maxCopies = 100_000
	// maxMarks bounds the library's own tree, which is complete before its values can be counted.
	maxMarks = 300_000

	// HeapTarget is for [runtime/debug.SetMemoryLimit]. Without it, garbage would double what the limits allow.
	HeapTarget = 192 << 20
)

// checkCost refuses text that the library could not read in bounded memory.
func checkCost(text string) error {
	if countMarks(text) > maxMarks {
		return fmt.Errorf("the file has more than the limit of %d punctuation marks that could begin a value", maxMarks)
	}
	for line := range strings.FieldsFuncSeq(text, isLineBreak) {
		// The library copies the directive's text, however long, into each node that uses it.
		if strings.HasPrefix(line, "%TAG") {
			return errors.New("the %TAG directive is refused; use plain YAML")
		}
	}
	return nil
}

// countMarks counts what could begin a value or a comment, even inside a
// string. No mark begins more than two values, as the comma does in {a, b}.
func countMarks(text string) (marks int) {
	previous := ' '
	for _, r := range text {
		endsDash := previous == '-' && (r == ' ' || r == '\t' || isLineBreak(r))
		if endsDash || strings.ContainsRune(",:?[{#", r) {
			marks++
		}
		previous = r
	}
	return marks
}

func isLineBreak(r rune) bool { return r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' }
