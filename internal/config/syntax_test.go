package config

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestUnreadableTextNamesItsCause(t *testing.T) {
	const (
		inTOML = "[tools.shell]\ndenied_paths = ['secret']"
		inJSON = `{"tools": {"shell": {"denied_paths": ["secret"]}}}`
	)
	inUTF16 := func(mark unicode.BOMPolicy) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, mark).NewEncoder().String(inTOML)
		fixture.Must(t, err)
		return encoded
	}
	for _, c := range []struct{ name, refused, want, near string }{
		{"/p.toml", inJSON, "p.toml:1: not valid TOML", inTOML},
		{"/p.JSON", inTOML, "p.JSON:1: not valid JSON", inJSON},
		{"/dev/fd/63", inJSON + ",", "not valid JSON, and not valid TOML", inJSON},
		{"/dev/fd/63", inTOML + ",", "63:2: not valid JSON, and not valid TOML", inTOML},
		{"/p.toml", inUTF16(unicode.IgnoreBOM), "save the file as UTF-8", inUTF16(unicode.UseBOM)},
		{"/p.toml", inUTF16(unicode.UseBOM) + "\n", "save the file as UTF-8", strings.ReplaceAll(inTOML, "\n", "\r")},
		{
			"/p.toml", strings.Replace(inTOML, "secret", "secret\u200b ", 1),
			`p.toml:2: tools.shell.denied_paths: "secret\u200b" begins or ends with a zero-width space`,
			inTOML + " # pasted\u200b",
		},
		{
			"/agent.json", strings.Replace(inJSON, "secret", "\uFEFFsecret", 1), "zero-width space",
			strings.Replace(inJSON, "{", `{"system": "pasted\u200b", `, 1),
		},
	} {
		if _, err := parseAlone(c.name, c.refused); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %q: got %v, want %s", c.name, c.refused, err, c.want)
		}
		if got, err := parseAlone(c.name, c.near); err != nil || len(got.List(DeniedPaths)) != 1 {
			t.Errorf("%s, %q: the denial was not read: %v", c.name, c.near, err)
		}
	}
}
