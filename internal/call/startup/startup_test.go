package startup

import (
	"os/exec"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestExportsAndScriptSetWhatBashWould(t *testing.T) {
	fixture.Need(t, "bash")
	environ := []string{"HOME=/home/me", "OLD=old"}
	valueAfter := func(script string, env []string) string {
		cmd := exec.Command("bash", "--norc", "-c", script+`; echo "$V/$LD_LIBRARY_PATH"`)
		cmd.Env = env
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	for _, c := range []struct {
		text              string
		isTaken, runsCode bool
	}{
		{`export V=plain`, true, false},
		{`export V=`, true, false},
		{`export V=a\ b\\c`, true, false},
		{`export V="a\"b\c $OLD"'$x'`, true, false},
		{`export A=1;export V=$'a\tb\'c'$A;`, true, false},
		{`export V=~/bin:${OLD:+$OLD:}${NEW:-none}`, true, false},
		{`: || true && export V=1 LD_LIBRARY_PATH=lib`, true, false},
		{`eval V=early; export V=late`, true, true},
		{`export V=early; eval V=late`, true, true},
		{`eval OLD=new; export V=$OLD`, false, true},
		{`export V=a:~/bin`, false, true},
		{`export V=$(echo ran)`, false, true},
		{`export V=${NEW:-$(echo ran)}`, false, true},
		{`export V=$OSTYPE`, false, true},
		{`false && export V=1`, false, true},
		{`true || export V=1`, false, true},
		{`if false; then export V=1; fi`, false, true},
	} {
		text := c.text + "\n: && { shopt -u extglob; } && :"
		s, err := Read("", text, environ)
		fixture.Must(t, err)
		value, isTaken := s.Exports["V"]
		if _, isOutside := s.Exports["LD_LIBRARY_PATH"]; isOutside || isTaken != c.isTaken || s.RunsCode != c.runsCode {
			t.Errorf("%s: got %+v", c.text, s)
		}
		env := environ
		if isTaken {
			env = append([]string{"V=" + value}, environ...)
		}
		if got, want := valueAfter(s.Script, env), valueAfter(text, environ); got != want {
			t.Errorf("%s: got %q, want %q", c.text, got, want)
		}
	}
}
