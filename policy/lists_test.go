package policy

import (
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

func TestEveryMatchOfAGlobHoldsItsLiteral(t *testing.T) {
	// Each part of a glob, and a text that it matches.
	parts := [][2]string{
		{"a", "a"}, {".env", ".env"}, {"/", "/"}, {"*", "x"}, {"?", "x"}, {"/**/", "/"}, {"[bcd]", "c"}, {"[^bcd]", "x"},
		{"{long,x}", "x"}, {"{long,{x,y}}", "y"}, {"{long,}", ""}, {`\*`, "*"}, {`{lo\}ng,x}`, "x"}, {"]", "]"},
	}
	rapid.Check(t, func(t *rapid.T) {
		var glob, name string
		for _, part := range rapid.SliceOfN(rapid.SampledFrom(parts), 1, 5).Draw(t, "parts") {
			glob, name = glob+part[0], name+part[1]
		}
		if matches, _ := doublestar.Match(glob, name); matches && !strings.Contains(name, longestLiteral(glob)) {
			t.Fatalf("%s matches %s, which lacks %s", glob, name, longestLiteral(glob))
		}
	})
}
