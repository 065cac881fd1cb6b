package snapshot

import "testing"

func TestBytecodeOfProtectedSources(t *testing.T) {
	rules := Rules{Mode: Restricted, Deny: []string{"e.py", "d"}, Ignore: DefaultIgnore}
	l := newLab(t, `mkdir __pycache__ ../elsewhere; touch e.py s.py e2.py __pycache__/{e,s,e2}.cpython-312.pyc; sleep 0.1`)
	for _, c := range []struct{ program, check string }{
		{"", "test -e __pycache__/e.cpython-312.pyc"},
		{"for f in __pycache__/*; do echo x >$f; done; chmod 500 __pycache__", `test "$(cd __pycache__; echo *)" = 'e2.cpython-312.pyc s.cpython-312.pyc'`},
		{"chmod 700 __pycache__; rm -r __pycache__; touch ../elsewhere/e.x.pyc; ln -s ../elsewhere __pycache__", "test ! -e __pycache__; test -e ../elsewhere/e.x.pyc"},
	} {
		if run := l.guard(rules, c.program); run.Reverted > 0 {
			t.Errorf("%s: %v", c.program, run.Changes)
		}
		l.sh(c.check)
	}
}
