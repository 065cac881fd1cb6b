package gate

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/shellguard/shellguard/internal/base/files"
)

// ReadAll reads a file for [Apply]. It stops one byte past the size limit,
// which is enough for Apply to name it.
func ReadAll(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, maxBytes+1)) }

// decodeText returns content as UTF-8, with LF line ends and no byte order mark.
func decodeText(content []byte) (string, error) {
	if len(content) > maxBytes {
		return "", errors.New("it is larger than the limit of 4 MiB")
	}
	decoded, err := files.DecodeText(content)
	if err != nil {
		return "", err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("line %d: this is not UTF-8 text; save the file as UTF-8", number)
		}
	}
	return text, nil
}

// comments returns the lines of text that are comments.
func comments(text string) string {
	var found strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimLeft(line, " \t"); strings.HasPrefix(line, "#") {
			found.WriteString(line)
		}
	}
	return strings.TrimSpace(found.String())
}

// unfence returns the inside of a Markdown code fence, on its own line numbers,
// or "" if there is no fence. An indented fence belongs to a YAML string.
func unfence(text string) (string, error) {
	var inside strings.Builder
	fences, number, begun := 0, 0, false
	for line := range strings.Lines(text) {
		number++
		start := line
		if !begun {
			start = strings.TrimSpace(line)
			begun = start != ""
		}
		switch {
		case strings.HasPrefix(start, "```") || strings.HasPrefix(start, "~~~"):
			if fences++; fences > 2 {
				return "", fmt.Errorf("line %d: a second code fence begins; expected one document", number)
			}
			inside.WriteByte('\n')
		case fences == 1:
			inside.WriteString(line)
		case fences == 0:
			inside.WriteByte('\n')
		}
	}
	switch fences {
	case 0:
		return "", nil
	case 1:
		return "", errors.New("the code fence is never closed, so the answer may have been cut short")
	}
	return inside.String(), nil
}
