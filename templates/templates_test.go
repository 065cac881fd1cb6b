package templates_test

import (
	"fmt"
	"os/user"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/templates"
)

func ExampleValues_Expand() {
	values := templates.Values{FlowDir: "/srv/flows", RuntimeDir: "/srv/app", Getenv: func(string) string { return "" }}
	fmt.Println(values.Expand("{{flow.dir}}/scripts"))
	// Output: /srv/flows scripts <nil>
}

func TestExpand(t *testing.T) {
	account, err := user.Current()
	fixture.Must(t, err)
	bin := fixture.Dir(t)
	fixture.Write(t, bin+"/python3", "not executable")
	fixture.Write(t, bin+"/python", "#!/bin/sh\n")
	for _, c := range []struct {
		entry string
		env   map[string]string
		want  string // base and rest, or "error"
	}{
		{"<<runtime.cwd>>/../x", nil, "/cwd ../x"},
		{"build/", nil, "/flow build/"},
		{"$HOME", nil, "/flow $HOME"},
		{"/a/{b,{c,d}}", nil, "/ a/{b,{c,d}}"},
		{"~/x", map[string]string{"HOME": "/home"}, "/home x"},
		{"~/x", nil, account.HomeDir + " x"},
		{"{{runtime.tmp}}", nil, "/tmp "},
		{"{{runtime.tmp}}", map[string]string{"TMPDIR": "t"}, "/cwd/t "},
		{"{{runtime.venv}}/bin", nil, " bin"},
		{"{{runtime.venv}}", map[string]string{"CONDA_PREFIX": "/conda"}, "/conda "},
		{"{{runtime.python}}", map[string]string{"VIRTUAL_ENV": "/v", "CONDA_PREFIX": "/conda"}, "/v/bin/python "},
		{"{{runtime.python}}", map[string]string{"PATH": "/nowhere:" + bin}, bin + "/python "},
		{"{{flow.dir}}x", nil, "error"},
		{"x/{{flow.dir}}", nil, "error"},
		{"flow.dir}}", nil, "error"},
		{"~root", nil, "error"},
	} {
		base, rest, err := templates.Values{FlowDir: "/flow", RuntimeDir: "/cwd", Getenv: func(name string) string { return c.env[name] }}.Expand(c.entry)
		got := base + " " + rest
		if err != nil {
			got = "error"
		}
		if got != c.want {
			t.Errorf("%q: got %q (%v), want %q", c.entry, got, err, c.want)
		}
	}
}

func TestGetenvMayBeLeftOut(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	if base, rest, err := (templates.Values{FlowDir: "/a"}).Expand("~/x"); base != "/home/me" || rest != "x" || err != nil {
		t.Errorf("got %q, %q, %v", base, rest, err)
	}
}
