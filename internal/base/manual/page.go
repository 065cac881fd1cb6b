package manual

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

// Page writes the man page of app, in roff. It has no date, so that a build can be repeated byte for byte.
func Page(w io.Writer, app *cli.App) error {
	var b strings.Builder
	all := commands(app, nil)
	fmt.Fprintf(&b, ".TH %s 1 \"\" \"shellguard %s\" \"User Commands\"\n.nh\n.ad l\n", roff(strings.ToUpper(app.Name)), roff(app.Version))
	fmt.Fprintf(&b, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.nf\n%s\n.fi\n.SH DESCRIPTION\n", roff(app.Name), roff(app.Usage), roff(all[0].synopsis))
	paragraphs(&b, sentence(app.Usage)+"\n\n"+app.Description)
	b.WriteString(".SH OPTIONS\n")
	options(&b, all[0].flags)
	if len(all) > 1 {
		b.WriteString(".SH COMMANDS\n")
	}
	for _, c := range all[1:] {
		fmt.Fprintf(&b, ".SS %s\n.nf\n%s\n.fi\n.PP\n", roff(c.path), roff(c.synopsis))
		paragraphs(&b, sentence(c.usage)+"\n\n"+c.description)
		options(&b, c.flags[:len(c.flags)-1]) // --help has been given above
	}
	b.WriteString(".SH SEE ALSO\n.BR shellguard (1),\n.BR shellguard\\-mcp (1),\nand the pages in\n.IR share/doc/shellguard .\n")
	_, err := io.WriteString(w, b.String())
	return err
}

func sentence(usage string) string {
	if usage == "" {
		return ""
	}
	return strings.ToUpper(usage[:1]) + usage[1:] + "."
}

// paragraphs fills prose, and keeps a paragraph with indented lines as it is.
func paragraphs(b *strings.Builder, text string) {
	for i, paragraph := range strings.Split(strings.TrimSpace(text), "\n\n") {
		if i > 0 {
			b.WriteString(".PP\n")
		}
		if strings.Contains("\n"+paragraph, "\n ") {
			b.WriteString(".nf\n" + roff(paragraph) + "\n.fi\n")
		} else {
			b.WriteString(roff(paragraph) + "\n")
		}
	}
}

func options(b *strings.Builder, flags []flag) {
	for _, f := range flags {
		fmt.Fprintf(b, ".TP\n\\fB%s\\fR", roff(strings.Join(f.spellings, ", ")))
		if f.value != "" {
			fmt.Fprintf(b, " \\fI%s\\fR", roff(f.value))
		}
		b.WriteString("\n" + roff(sentence(f.usage)) + "\n")
	}
}

// roff escapes text so that an example can be pasted from the page into a shell.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(text)
	return strings.ReplaceAll("\n"+text, "\n.", "\n\\&.")[1:]
}
