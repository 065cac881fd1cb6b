package mask

import (
	"bytes"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func dummies() *Masker {
	return New([]Secret{{"SHORT", "dummy-value"}, {"LONG", "dummy-value-longer\n"}, {"TWIN", "dummy-value"}})
}

func TestString(t *testing.T) {
	for text, want := range map[string]string{
		"a dummy-value.":                            "a [hidden: SHORT].",
		"dummy-value-longer":                        "[hidden: LONG]",
		"dummy-value-long":                          "[hidden: SHORT]-long",
		"dummy-valuedummy-value":                    "[hidden: SHORT][hidden: SHORT]",
		"\x1b[31m\x1b[Kdummy\x1b[m\x1b[K-value\r\n": "\x1b[31m\x1b[K[hidden: SHORT]\x1b[m\x1b[K\r\n",
		"\x1b[31mdummy\x1b[m value\r\x1b[3":         "\x1b[31mdummy\x1b[m value\r\x1b[3",
		"dummy-valu MAX_KEYS=10":                    "dummy-valu MAX_KEYS=10",
	} {
		if got := dummies().String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
	}
}

// withShortOnes masks even the values that New would skip.
func withShortOnes(secrets ...Secret) *Masker { return &Masker{newIndex(secrets)} }

func TestLineBreaksOfAnyKind(t *testing.T) {
	for _, inSecret := range []string{"\n", "\r\n"} {
		for _, inText := range []string{"\n", "\r\n", "\r\r\n"} {
			if got := New([]Secret{{"A", "one" + inSecret + "dummy"}}).String("one" + inText + "dummy\r\n"); got != "[hidden: A]\r\n" {
				t.Errorf("%q as %q: got %q", inSecret, inText, got)
			}
		}
	}
}

func TestShortValuesAreWholeWords(t *testing.T) {
	m := withShortOnes(Secret{"PW", "hunter2"}, Secret{"PIN", "x7k2"}, Secret{"TINY", "abc"})
	for text, want := range map[string]string{
		"hunter2":               "[hidden: PW]",
		"me:hunter2@db _x7k2_":  "me:[hidden: PW]@db _[hidden: PIN]_",
		"\x1b[1mhunter2\x1b[0m": "\x1b[1m[hidden: PW]\x1b[0m",
		"hunter22 ax7k2 abc":    "hunter22 ax7k2 abc",
	} {
		if got := m.String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMarkersIn(t *testing.T) {
	got := dummies().MarkersIn("[hidden: SHORT] [hidden: OTHER] [hidden: LONG] [hidden: SHORT] [hidden: TWIN]")
	if !slices.Equal(got, []string{"LONG", "SHORT"}) {
		t.Errorf("got %q", got)
	}
	if got := dummies().MarkersIn("SHORT [hidden: LONGER] [hidden: LONG"); got != nil {
		t.Errorf("got %q", got)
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

func TestFlushShowsNoMoreThanAThird(t *testing.T) {
	m := withShortOnes(Secret{"KEY", "sk-dummy-value"}, Secret{"PW", "hunter2"}, Secret{"LONG", strings.Repeat("0123456789", 4)})
	for _, c := range []struct {
		pieces []string
		shown  string
	}{
		{[]string{"Running tests"}, "Running tests"},
		{[]string{"Running tests", "k", "ip"}, "Running testskip"},
		{[]string{"sk-dummy", "-value"}, "[hidden: KEY]"},
		{strings.Split("sk-dummy-value", ""), "sk-d[hidden: KEY]"},
		{strings.Split("sk-dummy-valu", ""), "sk-d"},
		{strings.Split("hunter2 ", ""), "hu[hidden: PW] "},
		{strings.Split("hunter22", ""), "hunter22"},
		{strings.Split("012345678901234", ""), "01234567"},
	} {
		var out strings.Builder
		w := m.Writer(&out)
		for _, piece := range c.pieces {
			fmt.Fprint(w, piece)
			fixture.Must(t, w.Flush())
		}
		if out.String() != c.shown {
			t.Errorf("%q showed %q, want %q", c.pieces, out.String(), c.shown)
		}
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
	isLetter := func(at int) bool { return 0 <= at && at < len(text) && text[at] != ' ' }
	var out strings.Builder
	for at := 0; at < len(text); {
		var best Secret
		for _, s := range secrets {
			counts := len(s.Value) >= minLength || !isLetter(at-1) && !isLetter(at+len(s.Value))
			if counts && len(s.Value) > len(best.Value) && strings.HasPrefix(text[at:], s.Value) {
				best = s
			}
		}
		if best.Value == "" {
			out.WriteByte(text[at])
		} else {
			out.WriteString("[hidden: " + best.Name + "]")
		}
		at += max(1, len(best.Value))
	}
	return out.String()
}

// drawCase returns secrets that overlap and begin one another, and a text of them and of the filler.
func drawCase(t *rapid.T, filler string) (secrets []Secret, text string) {
	values := rapid.SliceOfN(rapid.StringMatching(`[ab][ab ]{2,10}[ab]`), 1, 6).Draw(t, "values")
	values = append(values, values[0]+"ab")
	for i, value := range values {
		secrets = append(secrets, Secret{fmt.Sprint(i), value})
	}
	piece := rapid.OneOf(rapid.SampledFrom(values), rapid.StringMatching(filler))
	return secrets, strings.Join(rapid.SliceOfN(piece, 0, 20).Draw(t, "pieces"), "")
}

func inPieces(t *rapid.T, m *Masker, text string, pauses bool) string {
	var out strings.Builder
	w := m.Writer(&out)
	for text != "" {
		n := rapid.IntRange(0, len(text)).Draw(t, "n")
		fmt.Fprint(w, text[:n])
		if text = text[n:]; pauses {
			_ = w.Flush() // a Builder cannot fail
		}
	}
	w.Close()
	return out.String()
}

func seed(t *testing.T) { fixture.Must(t, flag.Set("rapid.seed", "1")) }

func TestMaskingFollowsTheDefinition(t *testing.T) {
	seed(t)
	rapid.Check(t, func(t *rapid.T) {
		secrets, text := drawCase(t, `[ab ]{0,9}`)
		if got, want := withShortOnes(secrets...).String(text), slowly(secrets, text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAnySplitGivesTheSameOutput(t *testing.T) {
	seed(t)
	rapid.Check(t, func(t *rapid.T) {
		secrets, text := drawCase(t, `([ab \r\x1b]|\x1b\[1m){0,9}`)
		m := withShortOnes(secrets...)
		if got, want := inPieces(t, m, text, false), m.String(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if got, want := inPieces(t, m, text, true), m.String(text); strings.Count(got, markerStart) != strings.Count(want, markerStart) {
			t.Fatalf("with pauses, got %q, want the markers of %q", got, want)
		}
	})
}

func TestBytesWithoutASecretPassUnchanged(t *testing.T) {
	seed(t)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(dummy|-|[\r\n\x00\x1b\[1mK]|.){0,40}`).Draw(t, "text")
		if got := inPieces(t, dummies(), text, true); got != text {
			t.Fatalf("got %q", got)
		}
	})
}

// tokens returns secrets that begin like words of the text, which is the harder case.
func tokens(count int) (secrets []Secret) {
	for i := range count {
		start := []string{"sk-test-", "shell", "the", "comm", "ghp_"}[i%5]
		secrets = append(secrets, Secret{"TOKEN", fmt.Sprintf("%s%02d-dummy-value-for-a-benchmark", start, i)})
	}
	return secrets
}

func keyLines(count int) (secrets []Secret) {
	random := rand.NewChaCha8([32]byte{})
	for range count {
		line := make([]byte, 48)
		_, _ = random.Read(line) // it cannot fail
		secrets = append(secrets, Secret{"KEY", base64.StdEncoding.EncodeToString(line)})
	}
	return secrets
}

func BenchmarkWriter(b *testing.B) {
	text, err := os.ReadFile("../../../README.md")
	fixture.Must(b, err)
	for _, c := range []struct {
		name    string
		secrets []Secret
		text    []byte
	}{
		{"100 tokens", tokens(100), text},
		{"100 tokens at a terminal", tokens(100), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))},
		{"100 key lines", keyLines(100), text},
		{"100 tokens and short ones", append(tokens(100), Secret{"A", "hunter2"}, Secret{"B", "x7k2"}, Secret{"C", "s3cr3t"}), text},
		{"5000 key lines", keyLines(5000), text},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := withShortOnes(c.secrets...).Writer(io.Discard)
			b.SetBytes(int64(len(c.text)))
			for b.Loop() {
				if _, err := w.Write(c.text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	secrets := keyLines(5000)
	for b.Loop() {
		New(secrets)
	}
}
