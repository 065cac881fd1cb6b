package policy_test

import (
	"testing"

	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// opensProc is a sandbox that holds every call, and lets programs read /proc.
type opensProc struct{ policy.Sandbox }

func (opensProc) Opens(file string, forWriting bool) bool {
	return !forWriting && pathcheck.Within(file, "/proc")
}

func TestWhatPassesOnlyInAHeldCall(t *testing.T) {
	p := privateProject(t)
	for _, pair := range []struct{ passes, stops string }{
		{"python3 gen.py && cp -r /tmp/absent/. .", "cp -r /tmp/absent .claude"},
		{"chmod -R u+w .", "chmod -R +x .git/hooks"},
		{"gh api repos/o/r/actions/jobs/$(cat id)/logs", "gh api repos/o/r $(cat flags)"},
		{`curl -sI "$(cat url)"`, `curl -X DELETE "$(cat url)"`},
		{"kill -9 $(cat server.pid)", "kill -9 -1"},
		{"cat /proc/1/status", "cat /proc/1/environ"},
		{"test -d /var/lib && stat -f /", "ls /var/lib"},
		{"echo >/dev/tcp/localhost/5432", "echo >/dev/tcp/example.com/80"},
		{"LD_LIBRARY_PATH=build make test", "LD_PRELOAD=x.so make test"},
	} {
		held := policy.Request{Command: pair.passes, Confined: true, Sandbox: opensProc{}, Checkpoint: keepsAllBut(".lost")}
		if v := p.Check(held); v.Decision != policy.Allow {
			t.Errorf("%s: %v", pair.passes, v.Findings)
		}
		if held.Command = pair.stops; p.Check(held).Decision == policy.Allow {
			t.Errorf("%s passes", pair.stops)
		}
		if p.Check(policy.Request{Command: pair.passes}).Decision == policy.Allow {
			t.Errorf("%s passes unconfined", pair.passes)
		}
	}
}

func TestOnlyTheFunctionEnvShowsTheToken(t *testing.T) {
	p := privateProject(t)
	for filter, want := range map[string]policy.Decision{
		`.[].environment`:            policy.Allow,
		`select(.name == "dev-env")`: policy.Allow,
		`.a | env.GH_TOKEN`:          policy.Deny,
		`"a" + env.GH_TOKEN + "b"`:   policy.Deny,
		`"token: \($ENV.GH_TOKEN)"`:  policy.Deny,
	} {
		if v := p.Check(policy.Request{Command: "gh api user --jq '" + filter + "'"}); v.Decision != want {
			t.Errorf("%s: got %v, want %v", filter, v.Decision, want)
		}
	}
}

func TestAWrapperMayNotShowAPrivateFile(t *testing.T) {
	p := privateProject(t)
	for _, command := range []string{"rtk cat .env", "rtk read .env", "rtk err 'cat .env'", "rtk proxy 'cat .env'"} {
		if v := p.Check(policy.Request{Command: command, Confined: true, Masked: true}); !hasCode(v, policy.PathDenied) {
			t.Errorf("%s: %v", command, v.Findings)
		}
	}
}
