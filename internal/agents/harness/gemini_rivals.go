package harness

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
)

// isDisabledInGemini goes by the user's settings, since a project's may not be trusted.
func isDisabledInGemini(place dirs.Place, r Rival) bool {
	dir := harnessfiles.Gemini.Dir(place)
	disabled := readJSON(dir+"/settings.json").Field("hooksConfig", "disabled").Elements()
	if slices.ContainsFunc(disabled, func(n jsonedit.Node) bool { return n.Text() == cmp.Or(r.name, r.Command) }) {
		return true
	}
	if !strings.HasPrefix(r.File, dir+"/extensions/") {
		return false
	}
	name := readJSON(filepath.Join(r.File, "../../gemini-extension.json")).Field("name").Text()
	isDisabled := false
	// Each rule is a folder, with "!" before it to disable, and "*" after it for all beneath. The last to match counts.
	for _, rule := range readJSON(dir+"/extensions/extension-enablement.json").Field(name, "overrides").Elements() {
		folder, disables := strings.CutPrefix(rule.Text(), "!")
		folder, isTree := strings.CutSuffix(folder, "*")
		if here := place.Dir + "/"; here == folder || isTree && strings.HasPrefix(here, folder) {
			isDisabled = disables
		}
	}
	return isDisabled
}

// isGeminiGuarded is true only where prompts cannot be switched off. A key does that, and the hook is not told.
func isGeminiGuarded(place dirs.Place, _ Call) bool {
	forbidsYolo := func(dir string) string {
		return readJSON(dir+"/settings.json").Field("security", "disableYoloMode").Text()
	}
	return forbidsYolo(harnessfiles.Gemini.Dir(place)) == "true" && forbidsYolo(place.Abs(".gemini")) != "false"
}
