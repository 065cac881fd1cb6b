package hosts

import (
	"net/netip"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"example.com":                     "example.com:80",
		"Example.COM.:8080":               "example.com:8080",
		"my_db-1.test:65535":              "my_db-1.test:65535",
		"xn--bcher-kva.test":              "xn--bcher-kva.test:80",
		"1.2.3.example.com":               "1.2.3.example.com:80",
		"0xygen":                          "0xygen:80",
		"127.0.0.1.":                      "127.0.0.1:80",
		"[2001:DB8:0::1]":                 "[2001:db8::1]:80",
		"[::ffff:192.0.2.1]:1":            "192.0.2.1:1",
		strings.Repeat("a", 63) + ".test": strings.Repeat("a", 63) + ".test:80",
	} {
		if got, err := Parse(text, 80); err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for want, texts := range map[string][]string{
		"cannot hold":  {"a.test\x00.example.com", "a%2e.test", "a b", "a@b.test", "a.test/", "a.test\n"},
		"Punycode":     {"bücher.test", "\u212a.test"},
		"four decimal": {"127.1", "2130706433", "0x7f000001", "0177.0.0.1", "127.0.0.0X1", "256.0.0.1", "a.1"},
		"brackets":     {"::1", "2001:db8::1:443", "[example.com]", "[192.0.2.1]", "[::1]x:1", "["},
		"zone":         {"[fe80::1%eth0]:80", "[::1%.example.com]"},
		"a port":       {"a.test:", "a.test:0", "a.test:65536", "a.test:+1", "a.test:http"},
		"each part":    {"", ".", ":80", "a..test", "a.test..", strings.Repeat("a", 64) + ".test"},
		"at most":      {strings.Repeat("a.", 125) + "test"},
	} {
		for _, text := range texts {
			if got, err := Parse(text, 80); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Parse(%q) = %v, %v; want an error with %q", text, got, err, want)
			}
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, matches, misses string }{
		{"Example.com.", "example.com example.com:1", "a.example.com badexample.com example.com.test"},
		{"*.example.com", "a.example.com a.b.example.com:22", "example.com badexample.com 192.0.2.1"},
		{"db.example.com:5432", "db.example.com:5432", "db.example.com:5433 db.example.com"},
		{"192.0.2.1", "192.0.2.1:80 [::ffff:c000:201]", "192.0.2.10"},
		{"[2001:db8::1]:443", "[2001:db8:0::1]:443", "[2001:db8::1]:80 [2001:db8::2]:443"},
		{"localhost:5", "localhost:5 a.localhost:5 127.9.9.9:5 [::1]:5 0.0.0.0:5 [::]:5", "localhost:6 localhost.test:5"},
		{"127.0.0.1", "localhost [::ffff:127.0.0.1]", "notlocalhost 128.0.0.1"},
		{"*", "example.com 192.0.2.1:1 [::1]", ""},
		{"*:22", "example.com:22", "example.com:23"},
	} {
		p, err := ParsePattern(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		if p.IsEverything() != (c.pattern == "*") {
			t.Errorf("%s: IsEverything = %v", c.pattern, p.IsEverything())
		}
		for want, texts := range map[bool]string{true: c.matches, false: c.misses} {
			for text := range strings.FieldsSeq(texts) {
				if target, err := Parse(text, 0); err != nil || p.Matches(target) != want {
					t.Errorf("%s against %s: want %v (%v)", c.pattern, text, want, err)
				}
			}
		}
	}
	if (Pattern{}).Matches(Target{}) {
		t.Error("the zero pattern matches")
	}
}

func TestAnUnknownPortMayMatch(t *testing.T) {
	p, _ := ParsePattern("db.test:5432")
	for target, want := range map[Target]bool{
		{"db.test", 0}: true, {"db.test", 5432}: true, {"db.test", 1}: false, {"web.test", 0}: false,
	} {
		if p.MayMatch(target) != want {
			t.Errorf("MayMatch(%v) is not %v", target, want)
		}
	}
}

func TestParsePatternRefuses(t *testing.T) {
	for want, texts := range map[string][]string{
		`as in "example.com"`: {"https://example.com/a", "git@example.com:a/b"},
		"host alone":          {"example.com/a", "10.0.0.0/8", "https://*.example.com"},
		"only wildcard":       {"**.example.com", "a*.example.com", "example.*", ".example.com", "*example.com"},
		"not an address":      {"*.192.0.2.1", "*.[::1]"},
		"four decimal":        {"*.2.1"},
		"a port":              {"*:0"},
		"each part":           {"", "*."},
	} {
		for _, text := range texts {
			if _, err := ParsePattern(text); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("ParsePattern(%q): %v; want an error with %q", text, err, want)
			}
		}
	}
}

func TestSpecial(t *testing.T) {
	for want, texts := range map[string]string{
		"a loopback address":       "127.0.0.1 127.8.8.8 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::",
		"an unspecified address":   "0.0.0.0 0.1.2.3 ::",
		"a link-local address":     "169.254.1.1 fe80::1%eth0",
		"a multicast address":      "224.0.0.1 ff02::1",
		"the broadcast address":    "255.255.255.255",
		"a cloud metadata address": "169.254.169.254 100.100.100.200 168.63.129.16 fd00:ec2::254%a 64:ff9b::a9fe:a9fe",
		"":                         "10.0.0.1 192.168.1.1 100.100.100.201 fd00::1 192.0.2.1 64:ff9b::c000:201 2002:c000:201::",
	} {
		for text := range strings.FieldsSeq(texts) {
			if got := Special(netip.MustParseAddr(text)); got != want {
				t.Errorf("Special(%s) = %q, want %q", text, got, want)
			}
		}
	}
	if Special(netip.Addr{}) == "" {
		t.Error("the zero address is ordinary")
	}
}

func TestFromURL(t *testing.T) {
	for word, want := range map[string]string{
		"https://example.com":              "example.com:443",
		"HTTP://u:p@Example.com:81/a@b":    "example.com:81",
		"http://example.com:/":             "example.com:80",
		"http://a.test#@b.test":            "a.test:80",
		"http://a.test?u=http://b.test":    "a.test:80",
		"http://a.test:1@b.test":           "b.test:80",
		"ssh://a.test#@b.test/r":           "b.test:22",
		"ws://[::1]/":                      "[::1]:80",
		"git+https://example.com/r":        "example.com:443",
		"ssh+git://example.com/r":          "example.com:22",
		"git://example.com/r":              "example.com:9418",
		"gopher://example.com":             "example.com",
		"git@example.com:a/b.git":          "example.com:22",
		"git@[2001:db8::1]:a":              "[2001:db8::1]:22",
		"git@a.test:http://b.test":         "a.test:22",
		`http://a.test\@b.test`:            "",
		"http://127.1/":                    "",
		"http://{a,b}.test/":               "",
		"file://localhost/etc/hosts":       "",
		"./a@b:c":                          "",
		"me@example.com":                   "",
		"HEAD:README.md":                   "",
		"see the page https://example.com": "",
	} {
		if got, ok := FromURL(word); got.String() != want || ok != (want != "") {
			t.Errorf("FromURL(%q) = %v, %v; want %q", word, got, ok, want)
		}
	}
}
