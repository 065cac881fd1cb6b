package jsonscan

import (
	"encoding/json"
	"testing"
)

func FuzzUnquote(f *testing.F) {
	for _, seed := range []string{`""`, `"a\"\\\/\b\f\n\r\tb"`, `"\\u \u00e9\ud83d"`, "\"caf\xe9\""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, quoted []byte) {
		var want string
		if len(quoted) < 2 || quoted[0] != '"' || quoted[len(quoted)-1] != '"' || json.Unmarshal(quoted, &want) != nil {
			return
		}
		if got := Unquote(quoted); got != want {
			t.Errorf("%s: got %q, want %q", quoted, got, want)
		}
	})
}
