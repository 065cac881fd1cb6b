package main

import "github.com/shellguard/shellguard/internal/audit"

func init() { examinations = append(examinations, examination{60, "Audit log", examineAudit}) }

func examineAudit(d *checkup) {
	s := audit.DefaultSettings(d.place)
	if d.policy != nil {
		s = d.policy.Settings()
	}
	if !s.Audit.Enabled {
		d.say("off")
		return
	}
	switch path, err := audit.Probe(s); {
	case err == nil:
		d.say("%s", path)
	case audit.Excused(s, err):
		d.problem("calls are not logged: %v", err)
	default:
		d.problem("no command can run, as the log cannot be written: %v", err)
	}
}
