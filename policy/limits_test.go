package policy_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// A loop over real files gets more steps than one of the same length that the text alone makes.
func TestLimitsGrowWithTheFiles(t *testing.T) {
	root := fixture.Tree(t)
	fixture.Must(t, os.Mkdir(root+"/ws/data", 0o755))
	for i := range 5000 {
		fixture.Must(t, os.WriteFile(fmt.Sprintf("%s/ws/data/%d.json", root, i), nil, 0o644))
	}
	p := load(t, root, map[string]any{"allowed_commands": generous})
	const body = `; do cp "$f" "$f.old"; cat "$f" > "$f.new" && mv "$f.new" "$f"; done`
	expect(t, p, "allow", "for f in data/*.json"+body)
	expect(t, p, "deny:limit-exceeded", "for f in data/{0..4999}.json"+body)
	expect(t, p, "deny:limit-exceeded", "for f in data/*; do cat data/*; done")
}
