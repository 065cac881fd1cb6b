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
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/secrets"
)

func dummies() *Masker {
	return maskerOf(Secret{"SHORT", "dummy-value"}, Secret{"LONG", "dummy-value-longer"}, Secret{"TWIN", "dummy-value"})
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

type Secret struct{ Name, Value string }

func maskerOf(pairs ...Secret) *Masker {
	var all []secrets.Secret
	for _, pair := range pairs {
		all = append(all, secrets.Secret{Name: pair.Name, Value: pair.Value})
	}
	return New(all)
}

func TestLineBreaksOfAnyKind(t *testing.T) {
	for _, inSecret := range []string{"\n", "\r\n"} {
		for _, inText := range []string{"\n", "\r\n", "\r\r\n"} {
			if got := maskerOf(Secret{"A", "one" + inSecret + "dummy"}).String("one" + inText + "dummy\r\n"); got != "[hidden: A]\r\n" {
				t.Errorf("%q as %q: got %q", inSecret, inText, got)
			}
		}
	}
}

func TestShortValuesAreWholeWords(t *testing.T) {
	m := maskerOf(Secret{"PW", "hunter2"}, Secret{"PIN", "x7k2"}, Secret{"TINY", "abc"})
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
	m := maskerOf(Secret{"KEY", "sk-dummy-value"}, Secret{"PW", "hunter2"}, Secret{"LONG", strings.Repeat("0123456789", 4)})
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
func slowly(pairs []Secret, text string) string {
	isLetter := func(at int) bool { return 0 <= at && at < len(text) && text[at] != ' ' }
	var out strings.Builder
	for at := 0; at < len(text); {
		var best Secret
		for _, s := range pairs {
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

// drawCase returns pairs that overlap and begin one another, and a text of them and of the filler.
func drawCase(t *rapid.T, filler string) (pairs []Secret, text string) {
	values := rapid.SliceOfN(rapid.StringMatching(`[ab][ab ]{2,10}[ab]`), 1, 6).Draw(t, "values")
	values = append(values, values[0]+"ab")
	for i, value := range values {
		pairs = append(pairs, Secret{fmt.Sprint(i), value})
	}
	piece := rapid.OneOf(rapid.SampledFrom(values), rapid.StringMatching(filler))
	return pairs, strings.Join(rapid.SliceOfN(piece, 0, 20).Draw(t, "pieces"), "")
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
		pairs, text := drawCase(t, `[ab ]{0,9}`)
		if got, want := maskerOf(pairs...).String(text), slowly(pairs, text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAnySplitGivesTheSameOutput(t *testing.T) {
	seed(t)
	rapid.Check(t, func(t *rapid.T) {
		pairs, text := drawCase(t, `([ab \r\x1b]|\x1b\[1m){0,9}`)
		m := maskerOf(pairs...)
		if got, want := inPieces(t, m, text, false), m.String(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if got, want := inPieces(t, m, text, true), m.String(text); strings.Count(got, "[hidden: ") != strings.Count(want, "[hidden: ") {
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

// tokens returns pairs that begin like words of the text, which is the harder case.
func tokens(count int) (pairs []Secret) {
	for i := range count {
		start := []string{"sk-test-", "shell", "the", "comm", "ghp_"}[i%5]
		pairs = append(pairs, Secret{"TOKEN", fmt.Sprintf("%s%02d-dummy-value-for-a-benchmark", start, i)})
	}
	return pairs
}

func keyLines(count int) (pairs []Secret) {
	random := rand.NewChaCha8([32]byte{})
	for range count {
		line := make([]byte, 48)
		_, _ = random.Read(line) // it cannot fail
		pairs = append(pairs, Secret{"KEY", base64.StdEncoding.EncodeToString(line)})
	}
	return pairs
}

func BenchmarkWriter(b *testing.B) {
	text, err := os.ReadFile("../../../README.md")
	fixture.Must(b, err)
	for _, c := range []struct {
		name  string
		pairs []Secret
		text  []byte
	}{
		{"100 tokens", tokens(100), text},
		{"100 tokens at a terminal", tokens(100), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))},
		{"100 key lines", keyLines(100), text},
		{"100 tokens and short ones", append(tokens(100), Secret{"A", "hunter2"}, Secret{"B", "x7k2"}, Secret{"C", "s3cr3t"}), text},
		{"5000 key lines", keyLines(5000), text},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := maskerOf(c.pairs...).Writer(io.Discard)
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
	pairs := keyLines(5000)
	for b.Loop() {
		maskerOf(pairs...)
	}
}
