package policy

import (
	"path"
	"slices"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/internal/toolchains"
	"github.com/shellguard/shellguard/pathcheck"
)

// IsPrivate reports whether private_paths covers a path that has been resolved.
func (p *Policy) IsPrivate(resolved string) bool { return p.private.matching(resolved) != nil }

// privateViolation refuses to read or overwrite a private file by name. Asking
// whether it exists passes, and so does making one that does not.
func (c *checker) privateViolation(a effects.Access, file string) *violation {
	entry := c.private.matching(file)
	if entry == nil || a.Op == effects.Read && c.showsNoContent(a) {
		return nil
	}
	found, err := pathcheck.Lstat(file)
	isAbsent := err == nil && found.Kind == pathcheck.Missing
	// "python -m venv .env" makes a directory of that name, which holds no secret.
	if a.Op == effects.Write && isAbsent || c.isInVirtualEnvironment(file) {
		return nil
	}
	return &violation{
		code: PathDenied, entry: entry,
		why:  "which private_paths keeps from commands (" + entry.Text + ")",
		hint: "Programs may load it themselves. If the task needs a value in it, or a change to it, ask the user.",
	}
}

func (c *checker) isInVirtualEnvironment(file string) bool {
	outermost := file
	for dir := path.Dir(file); dir != "/" && c.IsPrivate(dir); dir = path.Dir(dir) {
		outermost = dir
	}
	marker, _ := pathcheck.Lstat(outermost + "/pyvenv.cfg")
	return marker.Kind == pathcheck.File
}

// showsNoContent is true of "test -f .env", "git check-ignore .env" and "node --env-file .env".
func (c *checker) showsNoContent(a effects.Access) bool {
	if programs.NeverOpensFiles(a.Program) {
		return true
	}
	return slices.ContainsFunc(c.runs, func(r effects.Run) bool {
		if r.Segment != a.Segment || r.Call == nil || path.Base(r.Name.Text) != a.Program {
			return false
		}
		isOperand := slices.ContainsFunc(r.Call.Operands, func(word partial.Word) bool { return word.Span == a.Path.Span })
		isLoaded := programs.LoadsEnvFile(a.Program, r.Args, a.Path.Span)
		return isLoaded || isOperand && programs.LeavesOperandsUnopened(a.Program, r.Call)
	})
}

// dependencySources returns where the policy's toolchains keep other people's code, which may be read by name.
func dependencySources(c *config.Config) (list pathList) {
	var r config.Resolver
	for _, ecosystem := range toolchains.Named(c.Texts(config.Toolchains)) {
		for _, source := range ecosystem.Sources {
			for _, place := range toolchains.Places(c.Place, source) {
				list = append(list, listedPath{path: r.Resolve(place)})
			}
		}
	}
	return list
}
