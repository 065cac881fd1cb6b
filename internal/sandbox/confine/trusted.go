package confine

import (
	"os"
	"slices"

	"github.com/shellguard/shellguard/internal/sandbox/kernel"
)

// TrustedProgram returns the first program of that name on shellguard's own PATH
// that no confined command can have written, or "".
func (s *Sandbox) TrustedProgram(name string) string {
	for _, dir := range s.TrustedPath() {
		file := dir + "/" + name
		if info, err := os.Stat(file); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 && s.IsTrusted(file) {
			return file
		}
	}
	return ""
}

// TrustedPath returns the directories on shellguard's own PATH that no confined command can write to.
func (s *Sandbox) TrustedPath() []string { return slices.Clone(s.trustedPath()) }

// IsTrusted reports whether no confined command can change what an absolute name leads to.
func (s *Sandbox) IsTrusted(name string) bool {
	p := &planner{Plan: kernel.Plan{Writable: s.writable()}}
	resolved := p.trusted(name)
	return resolved != "" && !within(resolved, p.Writable)
}
