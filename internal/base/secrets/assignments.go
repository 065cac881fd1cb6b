package secrets

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// An assignment gives a name a value, in one of the ways that it may be read.
type assignment struct{ name, value string }

// A reader takes a private file apart. Readers of dotenv files disagree, so it keeps each of their readings.
type reader struct {
	// name is the latest one, or at first the file's own.
	name string
	all  []assignment
}

func readAssignments(file, text string) []assignment {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\\\r\n", "\\\n").Replace(text)
	r := reader{name: file}
	isOneLine := !strings.Contains(strings.TrimSpace(text), "\n")
	isOneValue := isKeyFile(file) || isOneLine && !strings.HasPrefix(file, ".env")
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		bare := strings.TrimSpace(line)
		name, written, isAssignment := cutName(line)
		switch {
		case strings.HasPrefix(bare, "-----BEGIN"):
			body, after, _ := strings.Cut(rest, "-----END")
			r.add(strings.TrimSpace(bare + "\n" + body))
			_, rest, _ = strings.Cut(after, "\n")
		case isCollection(bare) && !section().MatchString(bare):
			r.readCollection(bare)
		case isAssignment:
			r.name = name
			rest = r.readValue(text[len(line)-len(written):], indentOf(line))
		case strings.HasPrefix(bare, "- "), startsWithQuote(bare): // an item of a list
			rest = r.readValue(text[len(line)-len(strings.TrimLeft(line, " \t-")):], indentOf(line))
		case strings.HasPrefix(bare, "#"), section().MatchString(bare):
			for _, login := range FindInWord(bare) {
				r.add(bare[login.Start:login.End])
			}
		case isOneValue, isURL(bare), looksLikePassword(bare) && !strings.Contains(bare, " "):
			r.all = append(r.all, assignment{file, bare})
		}
		text = rest
	}
	return r.all
}

var (
	section = pattern(`^\[+[\w .:-]+\]+$`)
	// declaration matches what may stand before a name. A line that is commented out counts, as a key that was set aside often still works.
	declaration = pattern(`^[\s#;,-]*((export|set|readonly|local|declare\s+-\w+)\s+|//\S*/:)?`)
	quotedName  = pattern(`^["']([^"'\f\v]+)["']\s*[:=][ \t]*`)
	// member matches a name or a value inside brackets or braces.
	member = pattern(`("(?:[^"\\]|\\.)*"|'[^']*'|[^\s,:=\[\]{}"']+)\s*([:=]?)`)
)

// cutName splits a line at its "=" or ":".
func cutName(line string) (name, written string, ok bool) {
	line = line[len(declaration().FindString(line)):]
	if match := quotedName().FindStringSubmatch(line); match != nil {
		return strings.NewReplacer(" ", "_", "\t", "_", "]", "_").Replace(match[1]), line[len(match[0]):], true
	}
	separator := strings.IndexAny(line, "=:")
	if separator < 0 || strings.HasPrefix(line[separator:], "://") {
		return "", "", false
	}
	name, written = strings.Trim(line[:separator], " \t\"'"), strings.TrimLeft(line[separator+1:], " \t")
	isPadded := strings.Trim(written, "=\r\n") == "" && looksRandom(name) // Base64
	return name, written, name != "" && !isPadded && !strings.ContainsAny(name, " \t[]()$/+")
}

func (r *reader) add(readings ...string) {
	for _, value := range slices.Compact(readings) {
		r.all = append(r.all, assignment{r.name, value})
	}
}

// readValue reads the value that text begins with, and returns the lines after it.
func (r *reader) readValue(text string, indent int) (rest string) {
	if quoted, trailing, rest, ok := cutQuoted(text); ok {
		r.add(quoted, unescape(quoted))
		if strings.HasPrefix(trailing, ",") { // JSON's next member may be on this line
			r.readCollection(trailing)
		} else if joined, _, _ := strings.Cut(trailing, " "); joined != "" && joined != ";" { // 'it'\''s'
			r.add(quoted+text[:1]+joined, unquote(text[:1]+quoted+text[:1]+joined))
		}
		r.readFurther(trailing)
		return rest
	}
	line, rest, _ := strings.Cut(text, "\n")
	value, _, _ := strings.Cut(strings.ReplaceAll(line, "\t#", " #"), " #")
	value = strings.TrimSpace(value)
	switch {
	case slices.Contains([]string{"|", "|-", "|+", ">", ">-", ">+"}, value):
		block, rest := cutBlock(rest, indent)
		r.add(block)
		return rest
	case strings.HasPrefix(value, "<<"):
		block, rest, _ := strings.Cut(rest, "\n"+strings.Trim(value, `<-"'`))
		r.add(block)
		return rest
	case strings.HasSuffix(value, `\`):
		next, rest, _ := strings.Cut(rest, "\n")
		r.add(strings.TrimSuffix(value, `\`), next, strings.TrimSuffix(value, `\`)+next)
		return rest
	case isCollection(value):
		if r.readCollection(value); strings.ContainsAny(value, `"'`) {
			return rest
		}
	}
	value = strings.Trim(value, "\"'`")
	beforeHash, _, _ := strings.Cut(value, "#")
	r.add(value, strings.TrimRight(value, ",;"), unquote(value), cmp.Or(beforeHash, value))
	r.readFurther(value)
	return rest
}

// readFurther is for "export A=1 B=2".
func (r *reader) readFurther(trailing string) {
	for _, word := range strings.Split(trailing, " ")[1:] {
		if name, written, ok := cutName(word); ok && name == strings.ToUpper(name) {
			r.all = append(r.all, assignment{name, unquote(written)})
		}
	}
}

func isCollection(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// readCollection reads JSON on one line, and the inline lists and tables of YAML, TOML and HCL.
func (r *reader) readCollection(text string) {
	for _, match := range member().FindAllStringSubmatch(text, -1) {
		word := match[1]
		if startsWithQuote(word) && len(word) >= len(`""`) {
			word = word[1 : len(word)-1]
		}
		if match[2] == "" {
			r.add(word, unescape(word))
		} else if IsPlainName(word) {
			r.name = word
		}
	}
}

func startsWithQuote(text string) bool { return text != "" && strings.ContainsAny(text[:1], "\"'`") }

// cutQuoted reads a quoted value, which may span lines, and what trails it on its last line.
func cutQuoted(text string) (value, trailing, rest string, ok bool) {
	if !startsWithQuote(text) {
		return "", "", "", false
	}
	quote := text[:1]
	if strings.HasPrefix(text, strings.Repeat(quote, 3)) {
		quote = text[:3]
	}
	for i := len(quote); i < len(text); i++ {
		isEscape := text[i] == '\\' && (quote[0] == '"' || isFollowedByMore(text[i+1:], quote))
		if isEscape {
			i++
		} else if strings.HasPrefix(text[i:], quote) {
			value = text[len(quote):i]
			trailing, rest, _ = strings.Cut(text[i+len(quote):], "\n")
			// A quote left open must not swallow the assignments up to the next one's opening quote.
			isLeftOpen := strings.Contains(value, "\n") && strings.Count(trailing, quote)%2 == 1
			return value, trailing, rest, !isLeftOpen
		}
	}
	return "", "", "", false
}

// isFollowedByMore is true of the first quote in 'it\'s', which some readers take as escaped.
func isFollowedByMore(text, quote string) bool {
	line, _, _ := strings.Cut(text, "\n")
	return strings.HasPrefix(line, quote) && strings.Count(line, quote)%2 == 0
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

var escapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\'`, "'", `\$`, "$", `\/`, "/", `\\`, `\`, "$$", "$")

func unescape(value string) string {
	if text, err := strconv.Unquote(`"` + value + `"`); err == nil && text != value {
		return text
	}
	return escapes.Replace(value)
}

// unquote takes a shell's quotes and backslashes out of a word.
func unquote(word string) string {
	return strings.NewReplacer(`\'`, "'", `\"`, `"`, `\\`, `\`, `\`, "", "'", "", `"`, "", "$$", "$").Replace(word)
}
