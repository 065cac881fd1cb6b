package policy

import "testing"

func TestAYesCoversOnlyWhatWasAsked(t *testing.T) {
	asked := Finding{Decision: Ask, Code: PathOutside, Subject: "/srv/a", Access: "read", Start: 4, End: 10}
	unknown := Finding{Decision: Ask, Code: UnresolvedPath, Subject: "$file", Start: 4, End: 9}
	for name, c := range map[string]struct {
		yes    Finding
		change func(*Finding)
		want   bool
	}{
		"the same finding":             {asked, func(*Finding) {}, true},
		"another subject":              {asked, func(f *Finding) { f.Subject = "/srv/b" }, false},
		"a write for a read":           {asked, func(f *Finding) { f.Access = "write" }, false},
		"another code":                 {asked, func(f *Finding) { f.Code = CommandNotAllowed }, false},
		"another place in the command": {asked, func(f *Finding) { f.Start = 5 }, false},
		"a missing grant":              {asked, func(f *Finding) { f.Decision, f.Grant = Deny, "shellguard allow path /srv/a" }, true},
		"a denial by name":             {asked, func(f *Finding) { f.Decision = Deny }, false},

		"what an unknown word turns out to be": {unknown, func(*Finding) {}, true},
		"a word after the unknown one":         {unknown, func(f *Finding) { f.Start, f.End = 9, 12 }, false},
		"a word before the unknown one":        {unknown, func(f *Finding) { f.Start, f.End = 0, 4 }, false},
		"an unknown word that is then denied":  {unknown, func(f *Finding) { f.Decision, f.Grant = Deny, "shellguard allow path /srv/a" }, false},
	} {
		now := asked
		c.change(&now)
		if got := (Verdict{Findings: []Finding{now}}).IsAnsweredBy([]Finding{c.yes}); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAYesMustCoverEveryFinding(t *testing.T) {
	first := Finding{Decision: Ask, Code: PathOutside, Subject: "/srv/a"}
	second := Finding{Decision: Ask, Code: PathOutside, Subject: "/srv/b"}
	both := Verdict{Findings: []Finding{first, second}}
	if both.IsAnsweredBy([]Finding{first}) {
		t.Error("one yes answered two questions")
	}
	if !both.IsAnsweredBy([]Finding{second, first}) {
		t.Error("two yeses did not answer two questions")
	}
	both.isCutShort = true
	if both.IsAnsweredBy(both.Findings) {
		t.Error("a yes covered findings that were left out of the verdict")
	}
}
