package mask

import (
	"bytes"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
)

// FromFile returns the secret-looking values of a dotenv file.
// It also reads the "key: value" and "key = value" lines of JSON, YAML and INI files.
//
// A value with escapes is returned both as grep would print it and as a program would.
// Each long line of a value with several is also returned alone, as grep prints single lines.
func FromFile(content []byte) []Secret {
	decoded, _ := files.DecodeText(content) // what it cannot decode is still read below
	assignments := readAssignments(string(decoded))
	if !bytes.Equal(decoded, content) {
		// A shell's >> appends UTF-8 even to a file that began as UTF-16.
		assignments = append(assignments, readAssignments(string(content))...)
	}
	var secrets []Secret
	seen := map[string]bool{}
	for _, a := range assignments {
		for _, value := range secretsIn(a) {
			if !seen[value] && !isTrivial(value) {
				seen[value] = true
				secrets = append(secrets, Secret{a.name, value})
			}
		}
	}
	return secrets
}

// An assignment gives a name a value, which is as it is written, less any quotes.
type assignment struct{ name, value string }

func readAssignments(text string) []assignment {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var all []assignment
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		if name, written, ok := cutName(line); ok {
			// The value may run on past this line.
			var value string
			value, rest = readValue(text[len(line)-len(written):], indentOf(line))
			all = append(all, assignment{name, value})
		}
		text = rest
	}
	return all
}

// cutName splits a line at its "=" or ":". A line that is commented out
// counts too, as a key that was set aside often still works.
func cutName(line string) (name, written string, ok bool) {
	line = strings.TrimLeft(line, " \t#;-{,")
	line = strings.TrimPrefix(line, "export ")
	if strings.HasPrefix(line, "//") {
		// As in .npmrc: //registry.example.com/:_authToken=value
		_, line, _ = strings.Cut(line, "/:")
	}
	separator := strings.IndexAny(line, "=:")
	if separator < 0 {
		return "", "", false
	}
	name = strings.Trim(line[:separator], " \t\"'")
	if strings.HasPrefix(line[separator:], "://") {
		return "URL", line, isName(name) // alone on its line, as in .git-credentials
	}
	return name, strings.TrimLeft(line[separator+1:], " \t"), isName(name)
}

func isName(text string) bool {
	isForeign := func(r rune) bool { return !isLetter(r) && !isDigit(r) && !strings.ContainsRune("_-.", r) }
	return text != "" && !strings.ContainsFunc(text, isForeign)
}

// readValue returns the value that text begins with, and the lines after it.
func readValue(text string, indent int) (value, rest string) {
	if quoted, after, ok := cutQuoted(text); ok {
		return quoted, after
	}
	line, rest, _ := strings.Cut(text, "\n")
	line, _, _ = strings.Cut(line, " #")
	line, _, _ = strings.Cut(line, "\t#")
	line = strings.Trim(line, " \t\"'`")
	if slices.Contains([]string{"|", "|-", "|+", ">", ">-", ">+"}, line) {
		return cutBlock(rest, indent)
	}
	return line, rest
}

// cutQuoted reads a quoted value, which may span lines.
func cutQuoted(text string) (value, rest string, ok bool) {
	if strings.IndexAny(text[:min(1, len(text))], "\"'`") != 0 {
		return "", "", false
	}
	quote := text[0]
	for i := 1; i < len(text); i++ {
		if text[i] == '\\' && quote == '"' {
			i++
			continue
		}
		if text[i] != quote {
			continue
		}
		value = text[1:i]
		trailing, rest, _ := strings.Cut(text[i+1:], "\n")
		if strings.HasPrefix(trailing, ",") {
			return value, text[i+1:], true // JSON's next member may be on this line
		}
		// A quote left open must not swallow the assignments up to the next one's opening quote.
		isLeftOpen := strings.Contains(value, "\n") && strings.Count(trailing, string(quote))%2 == 1
		return value, rest, !isLeftOpen
	}
	return "", "", false
}

// cutBlock reads the lines of a YAML block, which are indented further than its key.
func cutBlock(text string, indent int) (value, rest string) {
	var lines []string
	for text != "" {
		line, after, _ := strings.Cut(text, "\n")
		if line != "" && indentOf(line) <= indent {
			break
		}
		lines = append(lines, strings.TrimSpace(line))
		text = after
	}
	return strings.TrimSpace(strings.Join(lines, "\n")), text
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func unescape(value string) string {
	if !strings.Contains(value, `\`) {
		return value
	}
	return strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\$`, "$", `\/`, "/", `\\`, `\`).Replace(value)
}
