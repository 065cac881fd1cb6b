package shellquote

import "testing"

// The harness package holds these to a real bash, with generated text.
func TestCommand(t *testing.T) {
	got := Command("if", "--a", "./b_1", "", "c d", "it's", "=e", "~", "f*g")
	if want := `'if' --a ./b_1 '' 'c d' 'it'\''s' '=e' '~' 'f*g'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
