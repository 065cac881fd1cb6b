package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/shellguard/shellguard/internal/config"
)

// Summary returns one screen: what protects each harness, each problem with its cure, and the verdict.
func (r *Report) Summary() []string {
	lines := []string{"Policy: " + r.describeSources()}
	if present := r.present(); len(present) > 0 {
		lines = slices.Concat(lines, []string{""}, Table(present))
	}
	lines = append(lines, r.Notes...)
	if len(r.Problems) > 0 {
		lines = append(lines, "")
	}
	for _, p := range r.Problems {
		if p.Harness != "" {
			p.Message = p.Harness + ": " + p.Message
		}
		lines = append(lines, "PROBLEM: "+p.Message, "   cure: "+p.Cure)
	}
	return append(lines, "", r.describeVerdict())
}

func (r *Report) describeSources() string {
	if r.Policy.Error != "" {
		return "it does not load"
	}
	var names []string
	for _, source := range r.Policy.Sources {
		name := source.File
		if rest, inHome := strings.CutPrefix(name, r.place.Home+"/"); inHome {
			name = "~/" + rest
		}
		if source.Role == string(config.FromPreset) {
			name = "preset " + source.Preset
		}
		names = append(names, name)
	}
	return cmp.Or(strings.Join(names, " + "), "none is found here")
}

// Table returns a row for each harness, and then the reason for each gap.
func Table(harnesses []Harness) []string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Harness\tChecked\tConfined\tNetwork\tCheckpoints")
	for _, h := range harnesses {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", h.Title, h.Checked.word("no"), h.Confined.word("no"), h.Network.word("open"), h.Checkpoints.word("no"))
	}
	_ = table.Flush() // it writes to memory
	lines := strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
	return append(lines, describeGaps(harnesses)...)
}

// describeGaps gives each reason once, after the harnesses that it holds for.
func describeGaps(harnesses []Harness) (lines []string) {
	var reasons []string
	titles := map[string][]string{}
	for _, h := range harnesses {
		for _, reason := range h.reasons() {
			if titles[reason] == nil {
				reasons = append(reasons, reason)
			}
			if !slices.Contains(titles[reason], h.Title) {
				titles[reason] = append(titles[reason], h.Title)
			}
		}
	}
	for _, reason := range reasons {
		lines = append(lines, "  "+strings.Join(titles[reason], ", ")+": "+reason)
	}
	return lines
}

func (h Harness) reasons() (reasons []string) {
	for _, layer := range h.all() {
		if !layer.On && layer.Detail != "" {
			reasons = append(reasons, layer.Detail)
		}
	}
	return append(reasons, h.Notes...)
}

func (r *Report) describeVerdict() string {
	var problems string
	switch n := len(r.Problems); {
	case n == 1:
		problems = " Cure the problem above."
	case n > 1:
		problems = fmt.Sprintf(" Cure the %d problems above.", n)
	}
	switch r.Verdict {
	case Protected:
		return "Verdict: protected."
	case PartlyProtected:
		return "Verdict: partly protected." + problems
	}
	if problems == "" && !r.hasHook() {
		return "Verdict: no harness is protected. `" + setupCommand + "` installs the hooks."
	}
	return "Verdict: no harness is protected." + problems
}
