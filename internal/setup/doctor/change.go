package doctor

import (
	"slices"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/config/trust"
)

// DescribeChange says what trusting content as the project file would change.
// The first time, that is all that the file says.
func DescribeChange(place dirs.Place, file string, content []byte) ([]string, error) {
	after, err := config.LoadAsTrusted(place, file, content)
	if err != nil {
		return nil, err
	}
	accepted, err := trust.In(place, file)
	if err != nil {
		return nil, err
	}
	if accepted.Accepts(content) {
		return []string{file + " is trusted as it is."}, nil
	}
	t := &text{}
	before, err := config.LoadAsTrusted(place, file, accepted.Latest)
	if accepted.Latest == nil || err != nil {
		isInFile := func(e *config.Entry) bool { return e.Origin.Source != nil && e.Origin.Source.File == file }
		t.heading(file + " says:")
		t.describeEntries(after, isInFile)
		t.describeAllowlist(after, isInFile)
		t.describePresets(place, after)
		return t.lines, nil
	}
	changes := config.Differences(before, after)
	if len(changes) == 0 {
		return []string{file + " changes nothing in the policy that was trusted last."}, nil
	}
	t.heading(file + " has changed since it was trusted:")
	if before.Text(config.Preset) != after.Text(config.Preset) { // its name says more than its hundred entries
		changes = slices.DeleteFunc(changes, isInPreset)
	}
	t.describeChanges(changes)
	return t.lines, nil
}

func (t *text) describePresets(place dirs.Place, after *config.Config) {
	if users, projects := config.UsersPreset(place), after.Text(config.Preset); users != "" && users != projects {
		t.say("Its preset, %s, replaces yours, %s, in this project. `shellguard doctor` will show what that leaves.", projects, users)
	}
}

func isInPreset(change config.Change) bool {
	source := change.Origin.Source
	return source != nil && source.Role == config.FromPreset && change.Key != config.Preset
}

func (t *text) describeChanges(changes []config.Change) {
	for _, key := range config.Keys() {
		var added, removed []*config.Entry
		for _, change := range changes {
			if change.Key == key && change.Added {
				added = append(added, change.Entry)
			} else if change.Key == key {
				removed = append(removed, change.Entry)
			}
		}
		t.list("- "+key.ShortName(), shown(removed))
		t.list("+ "+key.ShortName(), shown(added))
	}
}
