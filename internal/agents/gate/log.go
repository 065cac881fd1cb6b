package gate

import (
	"fmt"
	"strings"
)

// A Level says what kind of [Event] it is.
type Level string

// The levels.
const (
	Warning Level = "WARNING" // something was dropped
	Notice  Level = "NOTICE"  // something was kept that deserves a look
	Info    Level = "INFO"    // what a merge did
)

// An Event is one line of the log. Operators search for the wording, so it stays as it is.
type Event struct {
	Level   Level
	Line    int // in the input; 0 for a merge
	Message string
}

const (
	notRequested = "task did not request code execution"
	noShell      = notRequested + ", so a shell command cannot be emitted"
)

func (g *gate) log(level Level, at *node, format string, args ...any) {
	g.events = append(g.events, Event{level, at.Line, fmt.Sprintf(format, args...)})
}

// quote and quoteAll print as Python does.
func quote(text string) string {
	const longest = 200
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `\'`) + "'"
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
