// Package report renders a verdict as text, for a person or for a model.
package report

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// maxShown bounds the findings in a text; the JSON form has them all.
const maxShown = 50

// Escape shows control characters, which could redraw a terminal or hide text, as escapes.
func Escape(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD"):
			fmt.Fprintf(&b, `\x%02x`, text[i])
		case unicode.IsPrint(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

func label(d policy.Decision) string {
	if d == policy.Ask {
		return "needs approval"
	}
	return "denied"
}

// Brief returns the findings and their hints, without the command.
func Brief(v policy.Verdict) string {
	var b strings.Builder
	Printer{}.findings(&b, "", v)
	return strings.TrimSuffix(b.String()+Notices(v), "\n")
}

// Notices returns a line for each of the verdict's notices.
func Notices(v policy.Verdict) string {
	lines := make([]string, len(v.Notices))
	for i, notice := range v.Notices {
		lines[i] = "shellguard: " + Escape(notice)
	}
	return strings.Join(lines, "\n")
}

// A Printer writes verdicts with the command's offending parts marked.
type Printer struct{ Colour bool }

// Paint gives text the colour with an ANSI code, if the printer uses colour.
func (p Printer) Paint(code, text string) string {
	if !p.Colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Verdict writes v, with its segments if it has them.
func (p Printer) Verdict(w io.Writer, command string, v policy.Verdict) error {
	var b strings.Builder
	for _, segment := range v.Segments {
		p.segment(&b, command, segment)
	}
	if p.findings(&b, command, v); v.Decision == policy.Allow {
		b.WriteString("shellguard: " + p.Paint("1;32", "allowed") + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (p Printer) findings(b *strings.Builder, command string, v policy.Verdict) {
	var shown []policy.Finding
	worthSaying := withoutMootQuestions(v.Findings)
	for i, f := range worthSaying {
		// A yes covers them all, so a push must not hide behind fifty others.
		if i < maxShown || f.Code == policy.RuleMatched && len(shown) < 2*maxShown {
			shown = append(shown, f)
		}
	}
	for i, f := range shown {
		colour := "1;31"
		if f.Decision == policy.Ask {
			colour = "1;33"
		}
		fmt.Fprintf(b, "shellguard: %s: %s [%s]\n", p.Paint(colour, label(f.Decision)), Escape(f.Message), f.Code)
		if f.Start < f.End && f.End <= len(command) {
			before, marked, after := excerpt(command, f.Start, f.End)
			fmt.Fprintf(b, "  %s%s%s\n  %s%s\n", before, p.Paint(colour, marked), after,
				strings.Repeat(" ", Width(before)), p.Paint(colour, strings.Repeat("^", max(1, Width(marked)))))
		}
		if f.Origin != "" && len(v.Segments) > 0 {
			fmt.Fprintf(b, "  decided by %s\n", Escape(f.Origin))
		}
		if i+1 == len(shown) || shown[i+1].Hint != f.Hint {
			fmt.Fprintf(b, "shellguard: %s: %s\n", p.Paint("1", "hint"), Escape(f.Hint))
		}
	}
	if more := len(worthSaying) - len(shown); more > 0 {
		fmt.Fprintf(b, "shellguard: and %d more findings; --json lists them all\n", more)
	}
	cures(b, v)
}

// withoutMootQuestions leaves out a question about words that are denied outright, since nobody will be asked it.
func withoutMootQuestions(findings []policy.Finding) []policy.Finding {
	first := findings[:min(len(findings), maxShown)]
	return slices.DeleteFunc(slices.Clone(findings), func(question policy.Finding) bool {
		return question.Decision == policy.Ask && slices.ContainsFunc(first, func(f policy.Finding) bool {
			covers := f.Start < f.End && f.Start <= question.Start && question.End <= f.End
			return f.Decision == policy.Deny && f.Grant == "" && covers
		})
	})
}

// cures names the commands with which the user can let the call through.
func cures(b *strings.Builder, v policy.Verdict) {
	const mostGrants = 5
	var grants []string
	isCurable := v.MayBeApproved()
	for _, f := range v.Findings[:min(len(v.Findings), maxShown)] {
		isWritingToo := slices.ContainsFunc(v.Findings, func(o policy.Finding) bool { return o.Grant+" --read-only" == f.Grant })
		if f.Grant != "" && isCurable && !isWritingToo && !slices.Contains(grants, f.Grant) && len(grants) < mostGrants {
			grants = append(grants, f.Grant)
			fmt.Fprintf(b, "shellguard: the user can allow it with: %s\n", Escape(f.Grant))
		}
	}
	if v.CallID != "" && isCurable {
		fmt.Fprintf(b, "shellguard: the user can allow this one call with: shellguard allow once %s\n", Escape(v.CallID))
	}
	if v.Away {
		b.WriteString("shellguard: The user is away, so this is refused for now, and the question is kept for their return. " +
			"Do not wait, retry or work around it. Go on with other work, and say at the end what is left.\n")
	}
	if v.Enforced != nil {
		b.WriteString("shellguard: report_only is on, so this is not enforced\n")
	}
}

// excerpt returns the line that a span starts on, shortened and escaped.
func excerpt(command string, start, end int) (before, marked, after string) {
	const context, longest = 60, 100
	before = command[strings.LastIndexByte(command[:start], '\n')+1 : start]
	line, _, _ := strings.Cut(command[start:], "\n")
	marked, after = line[:min(len(line), end-start)], line[min(len(line), end-start):]
	if len(before) > context {
		before = "…" + strings.ToValidUTF8(before[len(before)-context:], "")
	}
	if len(marked) > longest {
		marked, after = shorten(marked, longest), ""
	}
	return Escape(before), Escape(marked), Escape(shorten(after, context))
}

func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// Fit shortens text to so many columns. It cuts out the middle, since a path or a message says most at its end.
func Fit(text string, columns int) string {
	if Width(text) <= columns {
		return text
	}
	runes := []rune(text)
	start, end := 0, len(runes)
	for used := Width("…"); ; {
		takesStart := start <= len(runes)-end
		next := runes[end-1]
		if takesStart {
			next = runes[start]
		}
		if used += Width(string(next)); used > columns {
			return string(runes[:start]) + "…" + string(runes[end:])
		}
		if takesStart {
			start++
		} else {
			end--
		}
	}
}

// Width estimates the columns that text takes on a terminal.
func Width(text string) (columns int) {
	for _, r := range text {
		switch {
		case r < 0x300:
			columns++
		case unicode.Is(unicode.Mn, r):
		case r >= 0x2e80 && r <= 0xd7a3 || r >= 0xf900 && r <= 0xfaff || r >= 0xff01 && r <= 0xff60 || r >= 0x1f300:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}

func (p Printer) segment(b *strings.Builder, command string, s policy.Segment) {
	fmt.Fprintf(b, "%s\n", p.Paint("1", Escape(shorten(command[min(s.Start, len(command)):min(s.End, len(command))], 120))))
	for _, name := range s.Executables {
		fmt.Fprintf(b, "  runs   %s\n", Escape(name))
	}
	for _, path := range s.Paths {
		admitted := "admitted by " + path.Root
		if path.Root == "" {
			admitted = "refused"
		}
		fmt.Fprintf(b, "  %-6s %s\n", path.Access, Escape(shorten(path.Word, 120)+" -> "+shorten(path.Resolved, 240)+" ("+admitted+")"))
	}
}

// YesGrants says what a yes adds to the policy, and whether that outlasts the call.
func YesGrants(grants []config.Grant, isRemembered bool) string {
	span := "for this call"
	if isRemembered {
		span = "for the rest of this session"
	}
	texts := make([]string, len(grants))
	for i, g := range grants {
		texts[i] = Escape(g.String())
	}
	return "shellguard: a yes allows, " + span + ": " + strings.Join(texts, "; ")
}

// Warn writes a message to stderr, each line with shellguard's name before it.
func Warn(message string) {
	for line := range strings.Lines(message) {
		// os.Stderr would end this process on a broken pipe.
		_, _ = syscall.Write(2, []byte("shellguard: "+Escape(strings.TrimSuffix(line, "\n"))+"\n"))
	}
}

// PrinterFor returns a printer that uses colour if the file is a terminal that wants it.
func PrinterFor(to *os.File) Printer {
	return Printer{Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(to.Fd()))}
}
