package doctor

import (
	"cmp"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
)

// Details returns all that lies behind the summary: the whole policy with origins, and each layer.
func (r *Report) Details() []string {
	t := &text{}
	t.heading("Policy")
	if r.Policy.Error == "" {
		r.Policy.describe(t)
		t.heading("Confinement")
		r.Confinement.describe(t)
	} else {
		t.say("it does not load")
	}
	t.heading("Checkpoints")
	r.Checkpoints.describe(t)
	t.heading("Harnesses")
	for _, h := range r.Harnesses {
		h.describeHooks(t)
	}
	t.heading("Audit log")
	t.say("%s", cmp.Or(r.AuditLog, "off"))
	return t.lines
}

func (p Policy) describe(t *text) {
	c := p.setup.Config
	for _, source := range c.Sources {
		t.say("from %s (%s)", cmp.Or(source.File, source.Preset), source.Role)
	}
	if c.Source(config.FromLocal) == nil {
		t.say("your own additions for this repository can go in %s", c.LocalFile)
	}
	for _, source := range sourcesOfEntries(c) {
		t.heading("Entries of " + describeSource(source))
		t.describeEntries(c, func(e *config.Entry) bool { return describeSource(e.Origin.Source) == describeSource(source) })
	}
	t.heading("What follows")
	t.describeAllowlist(c, func(*config.Entry) bool { return true })
	examples, wrong := p.setup.Policy.VerifyExamples()
	t.say("rule examples: %d of %d hold", examples-len(wrong), examples)
}

// sourcesOfEntries returns each source that has an entry in force. nil stands for the defaults.
func sourcesOfEntries(c *config.Config) (sources []*config.Source) {
	seen := map[string]bool{}
	for _, key := range config.Keys() {
		for _, e := range entriesOf(c, key) {
			if name := describeSource(e.Origin.Source); !seen[name] {
				seen[name] = true
				sources = append(sources, e.Origin.Source)
			}
		}
	}
	return sources
}

func describeSource(source *config.Source) string {
	if source != nil && source.File != "" {
		return source.File
	}
	return config.Origin{Source: source}.String()
}

func (c Confinement) describe(t *text) {
	if c.Mode == "off" {
		t.say(`mode: off, so the kernel enforces nothing; mode = "auto" in [confine] would give:`)
	} else {
		t.say("mode: %s, for `shellguard run` and a hook with --wrap", c.Mode)
	}
	for _, p := range c.Protections {
		state := "off"
		if p.On {
			state = "on"
		}
		t.say("%-4s %s: %s", state, p.Name, p.Detail)
	}
}

func (c Checkpoints) describe(t *text) {
	if c.Project == "" {
		t.say("off")
	} else {
		t.say("on for %s, up to %s in all", c.Project, c.MaxSize)
	}
	t.say("the store takes %.1f MiB", float64(c.StoreBytes)/(1<<20))
}

func (h Harness) describeHooks(t *text) {
	if len(h.Hooks) == 0 {
		t.say("%s: not installed", h.Name)
	}
	for _, hook := range h.Hooks {
		if len(hook.Flags) > 0 {
			hook.Path += ", with " + strings.Join(hook.Flags, " ")
		}
		t.say("%s: installed in %s", h.Name, hook.Path)
	}
}
