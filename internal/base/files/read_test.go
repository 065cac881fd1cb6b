package files

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestLinesBackwardAreWholeWhateverTheirLength(t *testing.T) {
	name := fixture.Dir(t) + "/file"
	for _, text := range []string{"a", "a\n\nb\n", "first\n" + strings.Repeat("long", 1<<17) + "\nlast", strings.Repeat("one\ntwelve bytes\n", 1<<14)} {
		fixture.Write(t, name, text)
		file, err := os.Open(name)
		fixture.Must(t, err)
		var got []string
		for line := range LinesBackward(file) {
			got = append(got, string(line))
		}
		fixture.Must(t, file.Close())
		if slices.Reverse(got); !slices.Equal(got, strings.Split(text, "\n")) {
			t.Errorf("%.20q came back as %d other lines", text, len(got))
		}
	}
}
