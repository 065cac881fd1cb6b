package main

import "github.com/shellguard/shellguard/internal/confine"

func init() { examinations = append(examinations, examination{20, "Confinement", examineConfinement}) }

func examineConfinement(d *checkup) {
	if d.policy == nil {
		d.say("not examined, as the policy did not load")
		return
	}
	mode := d.policy.Settings().Confine.Mode
	if mode == "off" {
		d.say(`mode: off, so the kernel enforces nothing; mode = "auto" in [confine] would give:`)
	} else {
		d.say("mode: %s", mode)
	}
	for _, p := range confine.Protections(d.policy) {
		switch {
		case !p.Wanted:
			d.say("off  %s: the policy does not have %s", p.Name, p.Means)
		case p.Lack != nil:
			d.say("off  %s: %v", p.Name, p.Lack)
		default:
			d.say("on   %s: %s", p.Name, p.Means)
		}
	}
	if _, err := confine.ForCommands(d.policy, ""); err != nil {
		d.problem("every run is refused: %v", err)
	}
}
