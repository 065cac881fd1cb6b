package mask

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func dummies() *Masker {
	return New([]Secret{{"SHORT", "dummy-value"}, {"LONG", "dummy-value-longer\n"}, {"TWIN", "dummy-value"}})
}

func TestString(t *testing.T) {
	for text, want := range map[string]string{
		"a dummy-value.":         "a [hidden: SHORT].",
		"dummy-value-longer":     "[hidden: LONG]",
		"dummy-value-long":       "[hidden: SHORT]-long",
		"dummy-valuedummy-value": "[hidden: SHORT][hidden: SHORT]",
		"dummy-valu MAX_KEYS=10": "dummy-valu MAX_KEYS=10",
	} {
		if got := dummies().String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTrivialValuesAreSkipped(t *testing.T) {
	for value, isSkipped := range map[string]bool{
		"": true, "true": true, "seven77": true, "86400000": true, "Disabled": true, "xxxxxxxxxx": true,
		"eight888": false, "123456789012": false, "disabled1": false,
	} {
		if New([]Secret{{"A", value}}).Empty() != isSkipped {
			t.Errorf("%q: skipped is not %v", value, isSkipped)
		}
	}
}

func TestNilHidesNothing(t *testing.T) {
	var m *Masker
	var out strings.Builder
	w := m.Writer(&out)
	fmt.Fprint(w, m.String("text"))
	if err := w.Close(); err != nil || out.String() != "text" || !m.Empty() {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestWriterHoldsOnlyWhatCouldBeginASecret(t *testing.T) {
	var out strings.Builder
	w := dummies().Writer(&out)
	for _, step := range []struct{ write, shown string }{
		{"Continue? ", "Continue? "},
		{"a dum", "a "},
		{"p", "dump"},
		{"dummy-value", ""},
		{"-longer", "[hidden: LONG]"},
		{"dummy-value-l", ""},
	} {
		fmt.Fprint(w, step.write)
		if out.String() != step.shown {
			t.Errorf("writing %q showed %q, want %q", step.write, out.String(), step.shown)
		}
		out.Reset()
	}
	if err := w.Close(); err != nil || out.String() != "[hidden: SHORT]-l" {
		t.Errorf("Close showed %q, %v", out.String(), err)
	}
}

func TestWriterReportsErrors(t *testing.T) {
	reader, out := io.Pipe()
	reader.Close()
	if _, err := fmt.Fprint(dummies().Writer(out), "text"); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

// slowly masks by the definition.
func slowly(secrets []Secret, text string) string {
	var out strings.Builder
	for text != "" {
		var best Secret
		for _, s := range secrets {
			if !isTrivial(s.Value) && len(s.Value) > len(best.Value) && strings.HasPrefix(text, s.Value) {
				best = s
			}
		}
		if best.Value == "" {
			out.WriteByte(text[0])
		} else {
			out.WriteString("[hidden: " + best.Name + "]")
		}
		text = text[max(1, len(best.Value)):]
	}
	return out.String()
}

func TestAnySplitGivesTheSameOutput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// With two letters, secrets overlap and begin one another.
		values := rapid.SliceOfN(rapid.StringMatching(`[ab]{8,12}`), 1, 6).Draw(t, "values")
		values = append(values, values[0]+"ab")
		var secrets []Secret
		for i, value := range values {
			secrets = append(secrets, Secret{fmt.Sprint(i), value})
		}
		piece := rapid.OneOf(rapid.SampledFrom(values), rapid.StringMatching(`[ab ]{0,9}`))
		text := strings.Join(rapid.SliceOfN(piece, 0, 20).Draw(t, "pieces"), "")
		m, want := New(secrets), slowly(secrets, text)

		var out strings.Builder
		w := m.Writer(&out)
		for rest := text; rest != ""; {
			n := rapid.IntRange(0, len(rest)).Draw(t, "n")
			fmt.Fprint(w, rest[:n])
			rest = rest[n:]
		}
		w.Close()
		if out.String() != want || m.String(text) != want {
			t.Fatalf("Writer gave %q and String %q, want %q", out.String(), m.String(text), want)
		}
	})
}

func BenchmarkWriter(b *testing.B) {
	text, err := os.ReadFile("../../../README.md")
	if err != nil {
		b.Fatal(err)
	}
	var secrets []Secret
	for i := range 20 {
		// They begin like words of the text, which is the harder case.
		start := []string{"sk-test-", "shell", "the", "comm", "ghp_"}[i%5]
		secrets = append(secrets, Secret{"TOKEN", fmt.Sprintf("%s%02d-dummy-value-for-a-benchmark", start, i)})
	}
	w := New(secrets).Writer(io.Discard)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := w.Write(text); err != nil {
			b.Fatal(err)
		}
	}
}
