package confine

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// readListed reads files that the check cannot name.
const readListed = "xargs cat <names"

func TestUnresolvedWithoutNamespaces(t *testing.T) {
	for _, guarded := range []string{".env", "a/b/c/d/e/.env", ".git/hooks/pre-commit"} {
		t.Run(guarded, func(t *testing.T) {
			s := newSite(t, accounts()[0])
			fixture.Must(t, os.RemoveAll(s.ws))
			s.write("ws/names", "notes", "ws/notes", "plain", "ws/.env.example", "")
			// Not the preset, whose /tmp holds the binary under test.
			s.usePolicy(`[tools.shell]
allowed_paths = ["."]
read_only_paths = [".git/hooks"]
denied_paths = ["**/.env"]
on_unresolved = "confine"
[confine]
mode = "auto"
namespaces = false`)
			holds := func() bool {
				terms := s.load(config.Options{File: s.policy[1], Flow: s.ws})
				sandbox, err := ForCommands(terms)
				return err == nil && terms.Policy.Check(policy.Request{Command: readListed, Dir: s.ws, Sandbox: sandbox}).Decision == policy.Allow
			}
			s.expect(s.run("auto", "--json", readListed), 0, "plain", `"confined":true`)
			before := holds()
			s.write("ws/"+guarded, "")
			s.expect(s.run("auto", "--json", readListed), 126, `"decision":"ask"`, "namespaces = false")
			s.expect(s.run("auto", "--json", "cat notes"), 0, fmt.Sprintf(`"confined":%v`, !strings.HasSuffix(guarded, ".env")))
			if after := holds(); !before || after {
				t.Errorf("a check without a run allowed it: %v, and then %v", before, after)
			}
		})
	}
}

func TestUnresolvedBeyondTheSearch(t *testing.T) {
	forToolUsers(t, func(s *site) {
		widen := func(count int) {
			for i := range count {
				fixture.Must(s, os.MkdirAll(fmt.Sprintf("%s/ws/d%d", s.root, i), 0o755))
			}
		}
		doctor := func() outcome { return s.shellguard("doctor", "--verbose", "--preset", "coding") }
		s.write("ws/server/.env", "KEY=1\n", "ws/names", "server/.env")
		if got := doctor(); strings.Contains(got.output, "denied globs") {
			s.Errorf("in a small project:\n%s", got.output)
		}
		widen(3000)
		s.expect(s.run("auto", readListed), 123, "Permission denied")
		s.expect(s.script("auto", "cat server/.env", "--json"), 1, `"confined":true`)
		fixture.Must(s, os.MkdirAll(s.root+"/ws"+strings.Repeat("/deep", thorough.depth+1), 0o755))
		s.expect(s.run("auto", readListed), 126, "too large to search")
		s.expect(s.run("auto", "--json", "true"), 0, `"confined":false`)
		s.expect(doctor(), 0, "off  denied globs in the whole project")
	})
}
