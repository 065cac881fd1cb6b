package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

func (s *step) echo(args []partial.Word) stream {
	flags := ""
	for len(args) > 0 && isEchoOption(args[0].Text) {
		flags += args[0].Text
		args = args[1:]
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		if arg.Loose && !isListedOrNumeric(arg.Text) {
			return unknownOutput
		}
		texts[i] = arg.Text
	}
	text := strings.Join(texts, " ")
	if !s.echoIsPredictable(flags, text) {
		return unknownOutput
	}
	if strings.Contains(flags, "e") {
		text = decodeEscapes(text)
	}
	if strings.Contains(flags, "n") {
		return stream{text: text}
	}
	return line(text)
}

func isEchoOption(text string) bool {
	return len(text) > 1 && text[0] == '-' && strings.Trim(text[1:], "neE") == ""
}

// echoIsPredictable reports whether every echo that the shell may have prints the same.
func (s *step) echoIsPredictable(flags, text string) bool {
	hasEscapes := strings.Contains(text, `\`)
	if s.zsh && zshEchoDiffers(flags, text) {
		return false
	}
	if s.posix { // dash decodes escapes unasked, and prints any option but -n
		portableFlags := flags == "" || flags == "-n"
		return portableFlags && !hasEscapes
	}
	if !hasEscapes || !strings.Contains(flags, "e") {
		return true
	}
	return !strings.Contains(flags, "E") && plainEscapes(text)
}

// plainEscapes reports whether text has only the escapes that every echo and printf agree on.
func plainEscapes(text string) bool {
	return !strings.Contains(strings.NewReplacer(`\\`, "", `\n`, "", `\t`, "").Replace(text), `\`)
}

// printf returns what printf prints, for the conversions %s and %d.
func printf(args []partial.Word) string {
	if len(args) == 0 || !isPlainFormat(args[0].Text) {
		return partial.Any
	}
	if slices.ContainsFunc(args, func(w partial.Word) bool { return w.Loose && !hasListed(w.Text) }) {
		return partial.Any
	}
	var out strings.Builder
	format, values := args[0].Text, args[1:]
	for out.Len() < maxPrinted { // the format is used again while values are left
		used, ok := formatOnce(&out, format, values)
		if !ok {
			return partial.Any
		}
		if used == 0 || used >= len(values) {
			return out.String()
		}
		values = values[used:]
	}
	return partial.Any
}

// isPlainFormat reports whether format is known, is no option, and has only plain
// escapes, or a \0 that no digit can follow, as in '%s\0'.
func isPlainFormat(format string) bool {
	if !partial.Known(format) || strings.HasPrefix(format, "-") {
		return false
	}
	withoutNULs := strings.NewReplacer(`\0%`, "%", `\\`, "").Replace(strings.TrimSuffix(format, `\0`))
	return plainEscapes(withoutNULs)
}

// formatOnce writes one pass over format, and returns how many values it asked for.
// It reports false at a conversion that is not followed.
func formatOnce(out *strings.Builder, format string, values []partial.Word) (used int, ok bool) {
	for {
		text, after, found := strings.Cut(format, "%")
		out.WriteString(decodeEscapes(text))
		if !found {
			return used, true
		}
		verb := strings.TrimLeft(after, "0123456789")
		padsWithSpaces := verb != after && after[0] != '0' // %5d, but not %05d
		switch {
		case strings.HasPrefix(after, "%"):
			out.WriteByte('%')
		case strings.HasPrefix(after, "s"):
			if used < len(values) {
				out.WriteString(values[used].Text)
			}
			used++
		case strings.HasPrefix(verb, "d") && !padsWithSpaces:
			out.WriteString(partial.Number)
			used++
		default:
			return used, false
		}
		format = verb[1:]
	}
}
