package toolchains

import (
	"maps"
	"slices"
	"strings"
)

var versions = Ecosystem{
	Name: "versions", // managers of many languages' versions
	Tools: []Tool{
		{Files: "mise.toml .mise.toml mise.local.toml", Programs: "mise", Readable: ".local/share/mise"},
		{Files: ".tool-versions", Programs: "asdf mise", Readable: ".asdf .tool-versions .local/share/mise"},
	},
	Readable: []string{
		"/.asdf", "/.tool-versions", "/.asdfrc",
		"/.local/share/mise", "/.config/mise/config.toml", "/.local/state/mise/trusted-configs",
	},
	Redirects: []Redirect{{
		Usual: "/.local/state/mise", Own: "mise", Env: []string{"MISE_STATE_DIR=$OWN"},
		Shared: []string{"trusted-configs"},
	}},
	Relocations:  []Relocation{{"ASDF_DATA_DIR", "/.asdf"}, {"MISE_DATA_DIR", "/.local/share/mise"}},
	Installation: []string{"/versions", "/installs"},
	VersionFiles: []VersionFile{{".tool-versions", asdfTools}, {"mise.toml", miseTools}, {".mise.toml", miseTools}},
}

func asdfTools(text string) (names []string) {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 {
			names = append(names, fields[0])
		}
	}
	return names
}

func miseTools(text string) []string {
	var mise struct{ Tools map[string]any }
	decodeTOML(text, &mise)
	return slices.Collect(maps.Keys(mise.Tools))
}
