package gate

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// An author writes random files in which any mapping may be anchored, aliased or merged.
type author struct {
	*rapid.T
	text    strings.Builder
	anchors int
}

func (a *author) pick(choices ...string) string { return rapid.SampledFrom(choices).Draw(a.T, "") }

func (a *author) alias() string {
	return fmt.Sprint("*a", rapid.IntRange(1, a.anchors).Draw(a.T, "alias"))
}

func (a *author) line(indent, text string) {
	a.text.WriteString(a.pick("", "", "\n", indent+"# above\n") + indent + text + a.pick("", "", " # beside") + "\n")
}

// mapping writes one as the value of lead, which is a key or a dash.
func (a *author) mapping(indent, lead string) {
	if a.anchors > 0 && a.pick("alias", "", "") != "" {
		a.line(indent, lead+" "+a.alias())
		return
	}
	start := a.text.Len()
	a.line(indent, lead+" @")
	indent += "  "
	if a.anchors > 0 && a.pick("merge", "") != "" {
		a.line(indent, "<<: "+a.pick(a.alias(), "["+a.alias()+", "+a.alias()+"]"))
	}
	keys := rapid.SampledFrom([]string{"tools", "run", "run_on", "goal", "agent", "steps", "parallel", "loop", "other"})
	for _, key := range rapid.SliceOfNDistinct(keys, 1, 4, rapid.ID).Draw(a.T, "keys") {
		switch {
		case key == "tools":
			a.line(indent, "tools:")
			a.line(indent, "- "+a.pick("read_file", "execute_command"))
		case len(indent) < 8 && (key == "steps" || key == "parallel"):
			a.line(indent, key+":")
			a.mapping(indent, "-")
			a.mapping(indent, "-")
		case len(indent) < 8 && (key == "loop" || key == "other"):
			a.mapping(indent, key+":")
		case key != "steps":
			a.line(indent, key+": "+a.pick("text", "'quoted'", "|+\n"+indent+"  kept\n", ">\n"+indent+"  folded"))
		default:
			a.line(indent, "steps: []")
		}
	}
	// Numbered once complete, so that nothing contains itself.
	a.anchors++
	text := a.text.String()
	a.text.Reset()
	a.text.WriteString(text[:start] + strings.Replace(text[start:], "@", fmt.Sprint("&a", a.anchors), 1))
}

func TestNoArrangementOfAnchorsKeepsCode(t *testing.T) {
	unearned, earned := options(t, researchTopic), options(t, codeTopic)
	rapid.Check(t, func(r *rapid.T) {
		a := author{T: r}
		a.mapping("", "variables:")
		a.mapping("", "agent:")
		a.line("", "steps:")
		a.mapping("", "-")
		input := a.text.String()

		output, _ := gated(r, input, unearned)
		file := load(r, output).(map[string]any)
		delete(file, "variables")
		for _, grant := range []string{"execute_command", "run:", "run_on:"} {
			if strings.Contains(fmt.Sprint(file), grant) {
				r.Fatalf("%s is left in\n%s", grant, output)
			}
		}
		output, _ = gated(r, input, earned)
		sameYAML(r, output, input)
	})
}
