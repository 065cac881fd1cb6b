package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/setup"
)

// describePlan says what was found, and what will be written.
func describePlan(plan *setup.Plan, isImporting bool) []string {
	var titles []string
	for _, hook := range plan.Hooks {
		titles = append(titles, hook.Harness.Title)
	}
	lines := []string{"Harnesses: " + cmp.Or(strings.Join(titles, ", "), "none was found")}
	if toolchains := plan.Policy.Toolchains; toolchains != nil {
		lines = append(lines, "Toolchains: "+strings.Join(toolchains, ", "))
	}
	lines = append(lines, "")
	lines = append(lines, describePolicy(&plan.Policy)...)
	for _, hook := range plan.Hooks {
		lines = append(lines, describeHook(hook)...)
	}
	lines = append(lines, explainFlags(plan.Hooks)...)
	return append(lines, describeImports(plan.Policy.Imports, isImporting)...)
}

func describePolicy(policy *setup.UserPolicy) []string {
	path := policy.Change.Path
	switch {
	case !policy.IsNew() && policy.NamedPreset() == "coding":
		return []string{"Keep your policy, " + path, fmt.Sprintf("  with preset = %q it would confine more, and ask less", setup.Preset)}
	case !policy.IsNew():
		return []string{"Keep your policy, " + path}
	}
	lines := []string{
		"Write your policy, " + path,
		"  preset " + setup.Preset + ": commands stay in the project, reach only listed hosts, and can be rewound",
	}
	for _, need := range policy.Needs {
		lines = append(lines, describeNeed(need))
	}
	return lines
}

func describeHook(hook setup.Hook) []string {
	title := hook.Harness.Title
	switch {
	case hook.Err != nil:
		return []string{fmt.Sprintf("Leave out %s: %v", title, hook.Err)}
	case !hook.IsNeeded():
		return []string{fmt.Sprintf("Keep the hook for %s, in %s", title, hook.Change.Path)}
	}
	line := fmt.Sprintf("Install the hook for %s, in %s", title, hook.Change.Path)
	if flags := hook.Flags.Args(); flags != nil {
		line += ", with " + strings.Join(flags, " ")
	}
	if earlier := hook.Earlier; earlier != nil && earlier.Flags != hook.Flags {
		return []string{line, "  its flags were: " + describeFlags(earlier.Flags)}
	}
	return []string{line}
}

func explainFlags(hooks []setup.Hook) (lines []string) {
	if slices.ContainsFunc(hooks, func(h setup.Hook) bool { return h.IsNeeded() && h.Flags.Wrap }) {
		lines = append(lines, "  --wrap runs each command in the sandbox, where there is one, and keeps secrets from it")
	}
	for _, h := range hooks {
		if h.IsNeeded() && h.Flags.InHarnessSandbox() {
			lines = append(lines, fmt.Sprintf("  --sandbox harness has %s's own sandbox hold them, and adds the policy's paths and hosts to its %s", h.Harness.Title, h.Harness.Sandbox.UserFile))
		}
	}
	if slices.ContainsFunc(hooks, func(h setup.Hook) bool { return h.IsNeeded() && h.Flags.ApproveContained }) {
		lines = append(lines, "  --approve-contained skips the harness's prompt for a call that can do only what the policy permits")
	}
	return lines
}

func describeFlags(flags install.HookFlags) string {
	return cmp.Or(strings.Join(flags.Args(), " "), "none")
}

func describeImports(imports []setup.Import, isImporting bool) (lines []string) {
	verb := "Optional (--import): add"
	if isImporting {
		verb = "Add"
	}
	for _, one := range imports {
		lines = append(lines, fmt.Sprintf("%s your permissions for %s to your policy: %d as they are, %d changed, %d left out",
			verb, one.Harness.Title, one.Kept, one.Changed, one.Skipped))
		if one.Lifts != nil {
			lines = append(lines, "  no harness would then ask before: "+strings.Join(one.Lifts, "; "))
		}
		if !isImporting {
			continue
		}
		for _, note := range one.Notes {
			lines = append(lines, "  "+note.String())
		}
	}
	return lines
}

func printPlannedFiles(plan *setup.Plan) error {
	changes, err := plan.Changes()
	for _, change := range changes {
		fmt.Printf("\nWould write %s:\n%s", report.Escape(change.Path), change.New)
		printScript(change)
	}
	return err
}

func describeProofs(hook setup.Hook, proofs []setup.Proof) []string {
	lines := []string{"", "Trying the hook for " + hook.Harness.Title + ":"}
	for _, p := range proofs {
		switch {
		case p.Failure != nil:
			lines = append(lines, fmt.Sprintf("  FAILED  %s: %v", p.Claim, p.Failure))
		case p.Untried != "":
			lines = append(lines, fmt.Sprintf("  skipped %s: %s", p.Claim, p.Untried))
		default:
			lines = append(lines, "  ok      "+p.Claim)
		}
	}
	if hook.Err != nil {
		lines = append(lines, fmt.Sprint("  FAILED  ", hook.Err))
	}
	return lines
}

// nextSteps suggests switching off a harness's prompts only once every layer has been seen to work.
func nextSteps(hook setup.Hook, proofs []setup.Proof) (lines []string) {
	if !hook.IsNeeded() {
		return nil
	}
	for _, step := range hook.Next() {
		lines = append(lines, "  "+step)
	}
	isWhole := !slices.ContainsFunc(proofs, func(p setup.Proof) bool { return p.Untried != "" })
	if how := hook.Unattended(); how != "" && isWhole {
		lines = append(lines, fmt.Sprintf("  No hook can skip %s's own prompts. To leave it alone with shellguard, %s.", hook.Harness.Title, how))
	}
	return lines
}

func describeUnprotected(hook setup.Hook) (lines []string) {
	for _, gap := range slices.Compact(hook.LeftOpen()) {
		lines = append(lines, "  "+hook.Harness.Title+": "+gap)
	}
	return lines
}
