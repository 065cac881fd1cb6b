package mask

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const random = "d0u1m2m3y4D5U6M7M8Y9d0u1m2m3y4"

func TestFromFileFinds(t *testing.T) {
	const one, two = "dummy-one", "dummy-two"
	for content, want := range map[string][]Secret{
		"\ufeffexport API_KEY=dummy-one # note\r\nDB_PASS='dummy-two'\r\n": {{"API_KEY", one}, {"DB_PASS", two}},
		"# OLD_TOKEN=dummy-one":                       {{"OLD_TOKEN", one}},
		`SECRET="dummy # one" # note`:                 {{"SECRET", "dummy # one"}},
		`SECRET="dummy\"one"`:                         {{"SECRET", `dummy\"one`}, {"SECRET", `dummy"one`}},
		"A_KEY=\"dummy-one\nB_KEY=\"dummy-two\"":      {{"A_KEY", one}, {"B_KEY", two}},
		`{"apiKey": "dummy-one", "pwd":"dummy-two"}`:  {{"apiKey", one}, {"pwd", two}},
		"db:\n  password: dummy-one":                  {{"password", one}},
		"[a]\naws_secret_access_key = dummy-one":      {{"aws_secret_access_key", one}},
		"//r.example.com/:_authToken=dummy-one":       {{"_authToken", one}},
		"https://me:dummy-one@example.com":            {{"URL", one}},
		"DB_URL=postgres://me:dummy%2Done@db.test/a":  {{"DB_URL", "dummy%2Done"}, {"DB_URL", one}},
		"API=https://example.com/?v=1&key=dummy-one":  {{"API", one}},
		"DB=Server=db.test;Password=dummy-one":        {{"DB", one}},
		"PUBLIC_API_SECRET=dummy-one":                 {{"PUBLIC_API_SECRET", one}},
		"DSN=https://" + random + "@example.com/1":    {{"DSN", random}},
		"WEBHOOK_URL=https://example.com/a/" + random: {{"WEBHOOK_URL", random}},
		"THING=" + random:                             {{"THING", random}},
		"KEY=/" + random:                              {{"KEY", "/" + random}},
		"KEY=\"a b\n" + random + "\"\nA=b":            {{"KEY", "a b\n" + random}, {"KEY", random}},
		"key: |\n  a b\n  " + random + "\nb: c":       {{"key", "a b\n" + random}, {"key", random}},
	} {
		if got := FromFile([]byte(content)); !slices.Equal(got, want) {
			t.Errorf("FromFile(%q) = %q, want %q", content, got, want)
		}
	}
}

func TestFromFileAsPeopleSaveIt(t *testing.T) {
	const clean = "API_KEY=dummy-café\nDB_PASS='dummy-two'\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	inUTF16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		fixture.Must(t, err)
		return encoded
	}
	want := []Secret{{"API_KEY", "dummy-café"}, {"DB_PASS", "dummy-two"}}
	for form, content := range map[string]string{
		"BOM":                "\uFEFF" + clean,
		"CRLF":               windows,
		"no last newline":    strings.TrimSpace(clean),
		"UTF-16LE":           inUTF16(unicode.LittleEndian, windows),
		"UTF-16BE":           inUTF16(unicode.BigEndian, clean),
		"UTF-16, then UTF-8": inUTF16(unicode.LittleEndian, "PORT=80\r\n") + "\n" + clean,
	} {
		if got := FromFile([]byte(content)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", form, got)
		}
	}
	// Bytes that are not UTF-8 are printed as they are, so they must be masked as they are.
	if got := FromFile([]byte("\uFEFFAPI_KEY=dummy-caf\xe9")); !slices.Equal(got, []Secret{{"API_KEY", "dummy-caf\xe9"}}) {
		t.Errorf("Latin-1: got %q", got)
	}
}

func TestFromFileSpares(t *testing.T) {
	for _, line := range []string{
		"PORT=5432", "NODE_ENV=development", "API_KEY=", "API_KEY=short", "DB_PASSWORD=postgres",
		"MONKEY=long-tailed", "BYPASS=everything", "MAX_TOKENS=many-of-them", "GIT_AUTHOR_NAME=Some Body",
		"DB=db-1.c9a2k7x1y2z3.eu-1.example.com", "DB_URL=postgres://me@db.test:5432/a",
		"TOKEN_URL=https://example.com/oauth/token", "REGISTRY=https://example.com:8443/@scope/name",
		"TLS_KEY=/etc/ssl/private/site.key", "TLS_KEY=./certs/site.key", "AUTH_PROVIDER=some-provider",
		"API_KEY=${OTHER_KEY}", "API_KEY=$OTHER_KEY", "DB_URL=postgres://me:${DB_PASSWORD}@db.test",
		"PUBLISHABLE_KEY=" + random, "NEXT_PUBLIC_TOKEN=" + random, "GIT_SHA=" + random,
		"BUCKET=my-company-production-assets-2024", "# the secret is: kept somewhere else",
	} {
		if got := FromFile([]byte(line)); len(got) > 0 {
			t.Errorf("FromFile(%q) = %q", line, got)
		}
	}
}

func FuzzFromFile(f *testing.F) {
	f.Add("export A_KEY=\"dummy\\\"\none\", \"pwd\": 'x'\nkey: |\n  dummy-two\nU=a://b:dummy-three@c?pass=d")
	f.Fuzz(func(t *testing.T, content string) {
		for _, s := range FromFile([]byte(content)) {
			if len(s.Value) < minLength || s.Name == "" || strings.ContainsAny(s.Name, "]\n") {
				t.Errorf("got %q", s)
			}
		}
	})
}
