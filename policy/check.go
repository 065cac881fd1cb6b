package policy

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/parser"
	"github.com/shellguard/shellguard/pathcheck"
)

// A Request is a command to be judged, or the files of a tool that takes none.
type Request struct {
	Command string
	Files   []File
	// Dir is where it starts: absolute, or relative to the runtime directory.
	Dir string
	// Env is added to the policy's environment.
	Env map[string]string
	// Dialect is that of the shell that will run the command.
	Dialect parser.Dialect
	// HiddenEnv says that the shell's environment cannot be seen, as in a hook.
	// A variable that is not set is then unresolved, not empty.
	HiddenEnv bool
	// Confined says that the kernel will hold the command to the policy's paths.
	Confined bool
	// Explain asks for [Verdict.Segments].
	Explain bool
}

// A File is a path that a tool opens by itself, with no shell to expand it.
type File struct {
	Path   string
	Write  bool
	Remove bool // deletes or moves the name itself
}

// Check judges a request. It never panics, and what it cannot judge it denies.
func (p *Policy) Check(r Request) (v Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			v = Refusal(InternalError, fmt.Sprint("shellguard failed while checking this command: ", cause),
				"This is a bug in shellguard. Spell the command in a simpler way, and tell the user.")
		}
	}()
	if len(p.settings.Sources) == 0 {
		return Refusal(NoPolicy, "there is no policy, so nothing is granted",
			"Pass --preset coding, or have the user run `shellguard init` in the project.")
	}
	c := checker{Policy: p, request: r, verdict: Verdict{Decision: Allow, Findings: []Finding{}}}
	if c.directory() {
		c.environment()
		c.effects()
	}
	slices.SortStableFunc(c.verdict.Findings, func(a, b Finding) int { return a.Start - b.Start })
	slices.SortStableFunc(c.verdict.Segments, func(a, b Segment) int { return a.Start - b.Start })
	return c.verdict
}

// A checker is one call of Check.
type checker struct {
	*Policy
	request  Request
	verdict  Verdict
	dir      string
	tree     *effects.Tree
	unsureCd partial.Word

	reported map[Finding]bool
	perSpan  map[partial.Span]int
	segments map[partial.Span]int
	searched int
}

// maxPerSpan bounds the findings about one word, which a glob could multiply.
const maxPerSpan = 10

func (c *checker) report(decision Decision, code Code, at partial.Span, message, hint string) {
	if decision == Allow {
		return
	}
	finding := Finding{code, decision, message, hint, at.Start, at.End}
	if c.reported == nil {
		c.reported, c.perSpan = map[Finding]bool{}, map[partial.Span]int{}
	}
	if !c.reported[finding] && (c.perSpan[at] < maxPerSpan || decision < c.verdict.Decision) {
		c.reported[finding] = true
		c.perSpan[at]++
		c.verdict.Findings = append(c.verdict.Findings, finding)
	}
	c.verdict.Decision = min(c.verdict.Decision, decision)
}

// directory reports whether the call's directory exists and is permitted.
func (c *checker) directory() bool {
	dir, err := pathcheck.Resolve(c.settings.Dir, c.request.Dir)
	var info os.FileInfo
	if err == nil {
		info, err = os.Stat(c.settings.Abs(c.request.Dir))
	}
	if err != nil || !info.IsDir() {
		why := "not a directory"
		if err != nil {
			why = cause(err)
		}
		c.report(Deny, BadDirectory, partial.Span{}, fmt.Sprintf("the working directory %s cannot be used: %s", quote(c.settings.Abs(c.request.Dir)), why),
			"Name an existing directory, absolute or relative to "+c.settings.Dir+".")
		return false
	}
	c.dir = dir
	if breach, _ := c.permit(dir, effects.Read); breach != nil && (c.request.Command != "" || len(c.request.Files) == 0) {
		c.report(Deny, breach.code, partial.Span{}, fmt.Sprintf("the working directory is %s, %s", quote(dir), breach.why), breach.hint)
		return false
	}
	return true
}

func (c *checker) environment() {
	for _, name := range slices.Sorted(maps.Keys(c.request.Env)) {
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(c.request.Env[name], "\x00"):
			c.report(Deny, BadRequest, partial.Span{}, quote(name)+" cannot be put in an environment", "Give each variable as NAME=value, without NUL bytes.")
		case programs.ChangesShell(name):
			c.problem(effects.Problem{Kind: effects.StartupVariable, Word: partial.Word{Text: name}})
		}
	}
}

func (c *checker) lookupEnv(name string) (string, bool) {
	if value, ok := c.request.Env[name]; ok {
		return value, true
	}
	if name == "OLDPWD" && c.request.HiddenEnv {
		return "", false
	}
	value, ok := c.settings.LookupEnv(name)
	if ok && programs.ChangesShell(name) { // the runner leaves it out
		return "", false
	}
	return value, ok
}

func (c *checker) effects() {
	found := effects.Effects{Tree: &effects.Tree{}}
	switch {
	case strings.Trim(c.request.Command, " \t\n") != "":
		found = effects.Walk(effects.Input{
			Command: c.request.Command, Dialect: c.request.Dialect, Dir: c.dir,
			LookupEnv: c.lookupEnv, Env: c.request.Env, TrustedPath: c.settings.Getenv("PATH"), HiddenEnv: c.request.HiddenEnv,
			PrefixIsCommand: !c.settings.Shell.AllowEnvPrefix,
			MayList: func(dir string) bool {
				breach, _ := c.permit(dir, effects.Read)
				return breach == nil
			},
		})
	case len(c.request.Files) == 0:
		c.report(Deny, EmptyCommand, partial.Span{}, "the command is empty", "Give a command to run.")
	}
	c.tree, c.unsureCd = found.Tree, found.UnsureCd
	for _, problem := range found.Problems {
		c.problem(problem)
	}
	for _, run := range found.Runs {
		c.run(run)
	}
	for _, access := range found.Accesses {
		c.access(access)
	}
	for _, file := range c.request.Files {
		access := effects.Access{Dir: c.dir, Path: partial.Word{Text: file.Path}, Program: "the tool", Link: file.Remove, Whole: file.Remove}
		if file.Write || file.Remove {
			access.Op = effects.Write
		}
		c.access(access)
	}
}

// segment returns the explanation of the segment at a span.
func (c *checker) segment(at partial.Span) *Segment {
	if _, ok := c.segments[at]; !ok {
		if c.segments == nil {
			c.segments = map[partial.Span]int{}
		}
		c.segments[at] = len(c.verdict.Segments)
		c.verdict.Segments = append(c.verdict.Segments, Segment{at.Start, at.End, []string{}, []PathUse{}})
	}
	return &c.verdict.Segments[c.segments[at]]
}
