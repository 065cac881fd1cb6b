package audit

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

func TestOptionalFields(t *testing.T) {
	finding := policy.Finding{Code: policy.PathOutside, Subject: "/srv/lib", Access: "read", Origin: "p.toml:3"}
	full := Event{
		CallID: "c1", ReportOnly: true, ExitCode: new(0),
		Verdict: policy.Verdict{Findings: []policy.Finding{finding}},
	}
	with, _ := json.Marshal(newEntry(config.Empty(dirs.Place{}), full))
	without, _ := json.Marshal(newEntry(config.Empty(dirs.Place{}), Event{}))
	for _, field := range []string{
		`"call_id":"c1"`, `"enforced":false`, `"exit_code":0`,
		`"subject":"/srv/lib"`, `"access":"read"`, `"origin":"p.toml:3"`,
	} {
		if !strings.Contains(string(with), field) {
			t.Errorf("%s lacks %s", with, field)
		}
		if name, _, _ := strings.Cut(field, ":"); strings.Contains(string(without), name) {
			t.Errorf("%s has %s", without, name)
		}
	}
}
