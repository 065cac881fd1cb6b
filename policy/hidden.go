package policy

// This file explains a hidden variable to a command that misses it.

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// A Failure is a command that has run, and has not succeeded.
type Failure struct {
	Command string
	// Programs are those that it names, and Env is what it started with.
	Programs, Env []string
	// Output is what it printed, after masking.
	Output string
}

// CheckFailure has a finding for each hidden variable that the output names, and
// that the command lacked. One that the command itself names is left to Check.
func (p *Engine) CheckFailure(f Failure) Verdict {
	received := slices.Clone(f.Env)
	for _, credential := range p.Permissions().Credentials {
		if slices.Contains(f.Programs, credential.Program) {
			received = append(received, credential.Env...)
		}
	}
	var findings []Finding
	for _, entry := range p.config.Env {
		name, _, _ := strings.Cut(entry, "=")
		isThis := func(other string) bool { return strings.HasPrefix(other, name+"=") }
		if p.hiddenBy(name) == nil || slices.ContainsFunc(received, isThis) || mentions(f.Command, name) {
			continue
		}
		if mentions(strings.ReplaceAll(f.Output, "[hidden: "+name+"]", " "), name) {
			findings = append(findings, p.explainHidden(name))
		}
	}
	return verdictOfAll(findings)
}

// noteHiddenVariables tells a command that names a hidden variable why it will
// find it unset. After a plain hook, the harness's shell still has it.
func (c *checker) noteHiddenVariables() {
	if c.request.HiddenEnv || len(c.config.List(config.HiddenVariables)) == 0 {
		return
	}
	for _, entry := range c.config.Env {
		name, _, _ := strings.Cut(entry, "=")
		if _, replaced := c.request.Env[name]; replaced || !mentions(c.request.Command, name) {
			continue
		}
		if c.hiddenBy(name) != nil && !setsVariable(c.request.Command, name) {
			f := c.explainHidden(name)
			c.verdict.Notices = append(c.verdict.Notices, f.Message+"; "+f.Hint)
		}
	}
}

func (p *Engine) explainHidden(name string) Finding {
	origin := p.hiddenBy(name).Origin.String()
	f := Finding{Code: VariableHidden, Subject: name, Origin: origin, Message: fmt.Sprintf("%s is hidden from commands (%s)", name, origin)}
	grant := config.Grant{Key: config.HiddenVariables, Text: name}
	if err := p.WhyNotGranted(grant); err != nil {
		f.Hint = "it cannot be passed on: " + err.Error()
		return f
	}
	f.Grant = grant.Line()
	f.Hint = "the user can pass it on, still masked, with: " + f.Grant
	return f
}

func (p *Engine) whyNotPassedOn(name string) error {
	if programs.ChangesShell(name) {
		return errors.New("it changes how the shell starts, so no command gets it")
	}
	for _, e := range p.EntriesHiding(name) {
		if e.Origin.Source.Role == config.FromAdmin {
			return fmt.Errorf("the administrator hides it, at %s", e.Origin)
		}
	}
	return nil
}

// EntriesHiding returns the entries of [environment] hidden that hide a variable.
func (p *Engine) EntriesHiding(name string) (entries []*config.Entry) {
	for _, e := range p.config.List(config.HiddenVariables) {
		if hides(e, name) {
			entries = append(entries, e)
		}
	}
	return entries
}

// mentions reports whether text has name as a whole word.
func mentions(text, name string) bool {
	notInName := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Contains(text, name) && slices.Contains(strings.FieldsFunc(colours().ReplaceAllString(text, ""), notInName), name)
}

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

// setsVariable is true of "KEY=test make", "read KEY" and "unset KEY", and false of "KEY=$KEY make".
func setsVariable(command, name string) bool {
	name = regexp.QuoteMeta(name)
	assigns := regexp.MustCompile(`\b` + name + `:?=|\b(read|unset|for) +(-\w+ +)*` + name + `\b|\b(env -u|printf -v) +` + name + `\b`)
	copies := regexp.MustCompile(`\b` + name + `="?\$(` + name + `\b|\{` + name + `\})`)
	return assigns.MatchString(command) && !copies.MatchString(command)
}
