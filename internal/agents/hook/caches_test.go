package hook

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestAScriptCannotReachACacheByAHardLink(t *testing.T) {
	fixture.NeedConfinement(t)
	for _, c := range []struct{ policy, cache, folder, want string }{
		{"", ".local/share/pnpm/store", "node_modules/.pnpm", "text"},
		{"", ".bun/install/cache", "node_modules", "text"},
		{"", ".cache/uv", ".venv/lib/python3/site-packages", "text"},
		{"[confine]\nwritable = ['~/.bun/install/cache']", ".bun/install/cache", "node_modules", "text+"},
	} {
		p := newProject(t, sandboxedPolicy+c.policy)
		fixture.Write(t, p.root+"/ws/edit", "#!/bin/sh\nprintf + >>$1; cat $1")
		for _, name := range []string{"/first/a.js", "/later/a.js"} {
			cached, linked := p.root+"/home/"+c.cache+name, p.root+"/ws/"+c.folder+name
			fixture.Write(t, cached, "text")
			fixture.Must(t, os.MkdirAll(filepath.Dir(linked), 0o755))
			fixture.Must(t, os.Link(cached, linked))
			output, _ := p.shell("ws", fixture.Bin+"/shellguard run -- './edit "+linked+"'")
			if got, _ := os.ReadFile(cached); string(got) != c.want || output != "text+" {
				t.Errorf("%+v: %s has %q, and the script printed %q", c, name, got, output)
			}
		}
	}
}
