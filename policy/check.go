package policy

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// Check is [Policy.Check].
func (p *Engine) Check(r Request) Verdict { return p.check(r, "") }

func (p *Engine) check(r Request, credentialed string) (v Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			v = Refusal(InternalError, fmt.Sprint("shellguard failed while checking this command: ", cause),
				"This is a bug in shellguard. Spell the command in a simpler way, and tell the user.")
		}
	}()
	if len(p.config.Sources) == 0 {
		return Refusal(NoPolicy, "there is no policy, so nothing is granted",
			"Pass --preset sandboxed, or have the user run `shellguard setup`, or `shellguard init` in the project.")
	}
	c := &checker{Engine: p, request: r, credentialed: credentialed, harness: harnessfiles.Named(r.Harness)}
	c.verdict = Verdict{Decision: Allow, Findings: []Finding{}, Notices: slices.Clone(p.config.Notices)}
	c.whyNotHeld = sync.OnceValue(c.askSandbox)
	if c.checkDirectory() {
		c.checkEnvironment()
		c.checkCommand()
		c.explainZsh()
		c.checkFiles()
		c.checkURLs()
		c.checkUnseenHosts()
		c.checkMarkers()
		c.finishReach()
		c.checkPrivateWrites()
		c.settleWaivable()
		c.checkLosses()
		c.verdict.Contained = r.WantsContained && c.verdict.Decision == Allow && c.isContained()
	}
	slices.SortStableFunc(c.verdict.Findings, func(a, b Finding) int { return a.Start - b.Start })
	slices.SortStableFunc(c.verdict.Segments, func(a, b Segment) int { return a.Start - b.Start })
	if p.Enforce(c.verdict).Enforced != nil {
		c.checkBehindRoots()
	}
	return p.Enforce(c.verdict)
}

// A checker is one call of Check. Its verdict starts as Allow, and only report changes that.
type checker struct {
	*Engine
	request Request
	harness *harnessfiles.Files
	verdict Verdict
	// credentialed is the program that the request would give credentials to, if any.
	credentialed string
	dir          string // where the command starts, resolved
	// whyNotHeld returns why the kernel will not hold the command, or nil if it will.
	whyNotHeld func() error

	tracker  gitlayout.Tracker
	tree     *effects.Tree
	runs     []effects.Run
	accesses []effects.Access
	problems []effects.Problem
	writes   []write
	// privateWrites pass only if a checkpoint keeps what they destroy.
	privateWrites []write
	waivable      []waivable
	unsureCd      partial.Word
	// plantsCode says that the call writes something that runs later. It is noted only for Contained.
	plantsCode bool

	reported    map[Finding]bool
	hasEnforced bool // see isAlwaysEnforced
	perSpan     map[partial.Span]int
	segments    map[partial.Span]int // indexes into the verdict's
	searched    int                  // see maxSearched
}

// maxPerSpan bounds the findings about one word, which a glob could multiply.
const maxPerSpan = 10

// report adds a finding about a part of the command, unless its decision is Allow.
func (c *checker) report(at partial.Span, f Finding) {
	if f.Decision == Allow {
		return
	}
	if c.reported == nil {
		c.reported, c.perSpan = map[Finding]bool{}, map[partial.Span]int{}
	}
	f.Start, f.End = at.Start, at.End
	// An approval or report_only must not pass over a finding that was left out.
	mustShow := f.Decision < c.verdict.Decision || isAlwaysEnforced(f) && !c.hasEnforced
	content := f
	content.Origin = "" // two layers may say the same
	if !c.reported[content] && !mustShow && c.perSpan[at] >= maxPerSpan {
		c.verdict.isCutShort = c.verdict.isCutShort || f.Decision == Deny
	} else if !c.reported[content] {
		c.reported[content] = true
		c.perSpan[at]++
		c.hasEnforced = c.hasEnforced || isAlwaysEnforced(f)
		if grant, ok := c.cureFor(f); ok {
			f.Grant = grant.Line()
		}
		c.verdict.Findings = append(c.verdict.Findings, f)
	}
	c.verdict.Decision = min(c.verdict.Decision, f.Decision)
}

// deny reports what no entry of a policy can permit.
func (c *checker) deny(at partial.Span, code Code, message, hint string) {
	c.report(at, Finding{Decision: Deny, Code: code, Message: message, Hint: hint})
}

var errUnconfined = errors.New("the command is not confined")

func (c *checker) isHeld() bool { return c.whyNotHeld() == nil }

func (c *checker) askSandbox() error {
	switch {
	case c.request.Confined:
		return nil
	case c.request.Sandbox == nil:
		return errUnconfined
	}
	return c.request.Sandbox.Holds(c.dir)
}

// checkDirectory reports whether the call's directory exists and is permitted.
func (c *checker) checkDirectory() bool {
	dir, err := c.resolveDirectory()
	if err != nil {
		c.deny(partial.Span{}, BadDirectory,
			fmt.Sprintf("the working directory %s cannot be used: %s", quote(c.config.Abs(c.request.Dir)), cause(err)),
			"Name an existing directory, absolute or relative to "+c.config.Dir+".")
		return false
	}
	c.dir = dir
	if v, _ := c.permit(dir, effects.Read); v != nil && !c.request.isToolCall() {
		c.report(partial.Span{}, v.finding(dir, fmt.Sprintf("the working directory is %s, %s", quote(dir), v.why)))
	}
	return c.verdict.Decision != Deny
}

func (c *checker) resolveDirectory() (string, error) {
	dir, err := pathcheck.Resolve(c.config.Dir, c.request.Dir)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(c.config.Abs(c.request.Dir))
	if err == nil && !info.IsDir() {
		err = errors.New("not a directory")
	}
	return dir, err
}

// checkCommand has the walk say what the command may do, and judges each of those things.
func (c *checker) checkCommand() {
	if strings.Trim(c.request.Command, " \t\n") == "" {
		c.tree = &effects.Tree{}
		if !c.request.isToolCall() {
			c.deny(partial.Span{}, EmptyCommand, "the command is empty", "Give a command to run.")
		}
		return
	}
	found := effects.Walk(effects.Input{
		Command:         c.request.Command,
		Dialect:         c.request.Dialect,
		Dir:             c.dir,
		LookupEnv:       c.lookupEnv,
		Env:             c.request.Env,
		TrustedPath:     c.config.Getenv("PATH"),
		HiddenEnv:       c.request.HiddenEnv,
		PrefixIsCommand: !c.config.Bool(config.AllowEnvPrefix),
		Wrappers:        c.config.Texts(config.Wrappers),
		MayList:         c.mayList,
		Hides:           c.isHidden,
		MayBeZsh:        c.request.MayBeZsh,
	})
	c.tree, c.runs, c.unsureCd = found.Tree, found.Runs, found.UnsureCd
	c.accesses, c.problems = found.Accesses, found.Problems
	c.verdict.Reach.Background = found.Background
	c.noteHiddenVariables()
	for _, problem := range found.Problems {
		c.checkProblem(problem)
	}
	for _, run := range found.Runs {
		c.checkRun(run)
	}
	c.checkHarnessCommandRules()
	for _, access := range found.Accesses {
		c.checkAccess(access)
	}
}

// checkFiles judges the paths of a file tool as it would a program's.
func (c *checker) checkFiles() {
	for _, file := range c.request.Files {
		if c.isHarnessFile(file) {
			c.verdict.LeftToHarness = true
			continue
		}
		c.checkAccess(c.accessOf(file))
		c.checkGitSettings(file)
	}
}

func (c *checker) accessOf(file File) effects.Access {
	a := effects.Access{Dir: c.dir, Path: partial.Word{Text: file.Path}, Program: "the tool"}
	a.Link, a.Whole = file.Remove, file.Remove
	if file.Write || file.Remove {
		a.Op = effects.Write
	}
	return a
}
