package settings

import (
	"slices"

	"github.com/shellguard/shellguard/internal/config"
)

// Copy returns settings that share nothing changeable with c.
func Copy(c *config.Config, protected []string) *Settings {
	s := &Settings{Place: c.Place, Shell: shell(c), config: c, protected: protected}
	s.Env = slices.Clone(c.Env)
	s.Confine = Confine{
		Mode: c.Text(config.ConfineMode), Namespaces: c.Bool(config.Namespaces),
		Network: c.Bool(config.Network), OnlyAllowedCommands: c.Bool(config.OnlyAllowedCommands),
		Readable: paths(c.List(config.Readable)), Writable: paths(c.List(config.Writable)),
	}
	s.Audit = Audit{c.Bool(config.AuditEnabled), path(c.Value(config.AuditPath))}
	s.Gate = Gate{c.Text(config.GateCodeExecution), c.ByCategory(config.GateKeywords), c.ByCategory(config.GateTools)}
	if c.GuardsWorkspace() {
		s.Workspace = &Workspace{
			Root: path(c.Value(config.WorkspaceRoot)), Report: path(c.Value(config.WorkspaceReport)),
			Mode:  c.Text(config.WorkspaceMode),
			Allow: c.Texts(config.WorkspaceAllow), Deny: c.Texts(config.WorkspaceDeny),
			Ignore: c.Texts(config.WorkspaceIgnore), NoExec: c.Texts(config.WorkspaceNoExec),
			AllowNewFiles: c.Bool(config.WorkspaceAllowNewFiles), NoDefaultIgnore: c.Bool(config.WorkspaceNoDefaultIgnore),
			LockParent: c.Bool(config.WorkspaceLockParent), Timeout: c.Value(config.WorkspaceTimeout).Duration(),
		}
	}
	for _, source := range c.Sources {
		s.Sources = append(s.Sources, Source{source.File, source.Preset, string(source.Role)})
	}
	return s
}

func shell(c *config.Config) Shell {
	s := Shell{
		Preset: c.Text(config.Preset), OnUnlisted: c.Text(config.OnUnlisted), OnUnresolved: c.Text(config.OnUnresolved),
		AllowlistEnabled: c.Bool(config.AllowlistEnabled), AllowEnvPrefix: c.Bool(config.AllowEnvPrefix),
		ExpandPaths: c.Bool(config.ExpandPaths), AllowUnquotedHeredocs: c.Bool(config.AllowUnquotedHeredocs),
		AllowedPaths: paths(c.List(config.AllowedPaths)), ReadOnlyPaths: paths(c.List(config.ReadOnlyPaths)),
		ExecutablePaths: paths(c.List(config.ExecutablePaths)), NoExecFiles: paths(c.List(config.NoExecFiles)),
	}
	denials := len(c.List(config.DeniedPaths))
	for i, e := range c.Flat(config.DeniedPaths) {
		s.DeniedPaths = append(s.DeniedPaths, Pattern{Path: path(e), Glob: e.Glob, Except: i >= denials})
	}
	for _, name := range c.Texts(config.AllowedCommands) {
		s.AllowedCommands = append(s.AllowedCommands, Command(name))
	}
	for _, e := range c.List(config.Rules) {
		s.Rules = append(s.Rules, Rule{e.Text, e.Rule.Decision, e.Rule.Reason, slices.Clone(e.Rule.Match), slices.Clone(e.Rule.NotMatch)})
	}
	return s
}

func path(e *config.Entry) Path { return Path{e.String(), e.Path} }

func paths(entries []*config.Entry) (list []Path) {
	for _, e := range entries {
		list = append(list, path(e))
	}
	return list
}
