package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/shellguard/shellguard/internal/agents/export"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/internal/config"
)

var codexSandbox = export.Format{
	Files: &harnessfiles.Codex, UserFile: "config.toml", ProjectFile: "config.toml",
	NeedsGitDirs: true, CoversOnlyExisting: runtime.GOOS == "linux",
	Gaps: []string{
		"Codex takes no exceptions to the patterns of hidden variables, so it hides those too",
		"on Linux, a script can make settings for another harness where the project has none, since Codex would lay empty files over absent ones",
	},
	Read: ReadSettings, Add: addToCodex, Remove: removeFromCodex, InForce: inForceInCodex,
}

// Codex rewrites its file, and keeps each line's comment. So every line of
// shellguard's has a mark, and a line of the user's that must give way is kept behind one.
const (
	byteOrderMark = "\uFEFF"
	codexProfile  = "shellguard"
	addedMark     = " # shellguard v1"
	replacedMark  = "# shellguard v1 replaces: "
)

var choosesSandbox = regexp.MustCompile(`^\s*(sandbox_mode|default_permissions)\s*=`)

func addToCodex(text []byte, g export.Grants, inProject bool) ([]byte, []export.Edit, error) {
	own, err := removeFromCodex(text, nil)
	if err != nil {
		return nil, nil, err
	}
	var theirs codexConfig
	if err := toml.Unmarshal(own, &theirs); err != nil {
		return nil, nil, err
	}
	if chosen := theirs.DefaultPermissions; chosen != "" && !strings.HasPrefix(chosen, ":") {
		return nil, nil, fmt.Errorf("it chooses a profile of your own, %s, whose limits would be lost; import it, and take default_permissions out", chosen)
	}
	isReadOnly := theirs.SandboxMode == "read-only" || theirs.DefaultPermissions == ":read-only"
	if !inProject && (isReadOnly || isFalse(theirs.SandboxWorkspaceWrite.NetworkAccess)) {
		return nil, nil, errors.New("it keeps commands from writing, or from the network, and shellguard's profile would lift that")
	}
	var head, body []string
	tables := codexTables(g, inProject)
	if !inProject {
		head = []string{"default_permissions = " + tomlString(codexProfile)}
	}
	if _, hasOwn := theirs.Features["network_proxy"]; !inProject && !hasOwn {
		tables = append(tables, "[features.network_proxy]", "enabled = true")
	}
	inTable := false
	rest, hasMark := strings.CutPrefix(string(own), byteOrderMark)
	beginsStatement := func() bool { return toml.Unmarshal([]byte(strings.Join(body, "")), new(codexConfig)) == nil }
	for line := range strings.Lines(rest) {
		inTable = inTable || strings.HasPrefix(strings.TrimSpace(line), "[") && beginsStatement()
		if !inProject && !inTable && choosesSandbox.MatchString(line) && beginsStatement() {
			line = replacedMark + line
		}
		body = append(body, line)
	}
	if len(own) > 0 && own[len(own)-1] != '\n' {
		body = append(body, "\n")
	}
	result := strings.Join(slices.Concat(marked(head), body, marked(tables)), "")
	if hasMark {
		result = byteOrderMark + result
	}
	if err := toml.Unmarshal([]byte(result), new(codexConfig)); err != nil || extendsInlineTable.Match(own) {
		return nil, nil, errors.Join(errors.New("write features and permissions as [tables], and none named "+codexProfile), err)
	}
	if slices.Equal(sortedLines(result), sortedLines(string(text))) { // Codex has only added its own tables after them
		return text, nil, nil
	}
	return []byte(result), nil, nil
}

var extendsInlineTable = regexp.MustCompile(`(?m)^(features|permissions)\s*=\s*\{`)

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func marked(lines []string) (all []string) {
	for _, line := range lines {
		all = append(all, line+addedMark+"\n")
	}
	return all
}

func tomlString(text string) string { return string(jsonobject.Marshal(text)) }

// codexTables returns the lines of the profile.
func codexTables(g export.Grants, inProject bool) (lines []string) {
	absolute, relative, domains := map[string]string{}, map[string]string{}, map[string]string{}
	grant := func(access string, paths ...string) {
		for _, path := range paths {
			if filepath.IsAbs(path) {
				absolute[path] = access
			} else {
				relative[strings.TrimPrefix(path, "./")] = access
			}
		}
	}
	grant("write", g.Writable...)
	grant("write", g.GitDirs...) // or no commit can be made
	if g.GitDirs != nil {
		grant("read", g.GitDirs[0]+"/hooks", g.GitDirs[0]+"/config")
	}
	grant("read", g.ReadOnly...)
	grant("deny", g.Denied...)
	for _, host := range g.Hosts {
		domains[host] = "allow"
	}
	for _, host := range g.DeniedHosts {
		domains[host] = "deny"
	}
	profile := "[permissions." + codexProfile
	if !inProject {
		absolute[":root"] = "read"
		isOnline := g.Loopback || g.Hosts != nil || g.ProjectsAddHosts
		lines = []string{profile + ".network]", fmt.Sprint("enabled = ", isOnline), fmt.Sprint("allow_local_binding = ", g.Loopback)}
	}
	if g.Temp {
		absolute[":tmpdir"] = "write"
	}
	table := func(name string, entries map[string]string) {
		for i, key := range slices.Sorted(maps.Keys(entries)) {
			if i == 0 {
				lines = append(lines, profile+"."+name+"]")
			}
			lines = append(lines, tomlString(key)+" = "+tomlString(entries[key]))
		}
	}
	table("network.domains", domains)
	table("filesystem", absolute)
	table(`filesystem.":workspace_roots"`, relative)
	if g.Alone != nil && g.Alone.Patterns != nil {
		lines = append(lines, "[shell_environment_policy]", "exclude = "+string(jsonobject.Marshal(g.Alone.Patterns)))
	}
	return lines
}

func removeFromCodex(text []byte, _ []export.Edit) (own []byte, err error) {
	inAddedTable := false
	rest := bytes.TrimPrefix(text, []byte(byteOrderMark))
	own = append(own, text[:len(text)-len(rest)]...)
	for line := range strings.Lines(string(rest)) {
		content := strings.TrimSpace(line)
		isAdded := strings.HasSuffix(content, addedMark)
		if strings.HasPrefix(content, "[") {
			inAddedTable = isAdded
		}
		switch isSetting := content != "" && content[0] != '#'; {
		case isAdded:
		case inAddedTable && isSetting: // it would fall into another table
			return nil, fmt.Errorf("a table of shellguard's has a line of your own; move or delete %q", content)
		default:
			own = append(own, strings.TrimPrefix(line, replacedMark)...)
		}
	}
	return own, nil
}

// inForceInCodex reads the files, and then the transcript, since a flag can override them.
func inForceInCodex(place dirs.Place, run export.Run) (opened export.Opened, err error) {
	userFile := harnessfiles.Codex.Dir(place) + "/config.toml"
	var user codexConfig
	for _, path := range slices.Compact(slices.Concat([]string{userFile}, codexProjectFiles(place))) {
		text, unread := ReadSettings(path)
		own, _ := removeFromCodex(text, nil) // such a file has been found to drift
		var all, others codexConfig
		if err := cmp.Or(unread, toml.Unmarshal(text, &all), toml.Unmarshal(own, &others)); err != nil {
			return opened, fmt.Errorf("%s cannot be read: %w", path, err)
		}
		if path == userFile {
			user = all
		}
		proxy, setsProxy := others.Features["network_proxy"]
		isOurs := len(own) != len(text)
		switch {
		case all.SandboxMode != "", cmp.Or(all.DefaultPermissions, codexProfile) != codexProfile:
			return opened, errors.New(path + " chooses another sandbox")
		case others.Permissions[codexProfile] != nil, setsProxy && proxy != true:
			return opened, errors.New(path + " changes shellguard's profile, or features.network_proxy")
		case path != userFile && isOurs && !user.trusts(place):
			return opened, errors.New(path + " counts only once Codex trusts the project")
		}
		var profile struct {
			Permissions map[string]struct {
				Network struct{ Domains map[string]string }
			}
		}
		_ = toml.Unmarshal(text, &profile) // only a profile of the user's own can differ
		for host, access := range profile.Permissions[codexProfile].Network.Domains {
			if access == "allow" {
				opened.Hosts = append(opened.Hosts, host)
			}
		}
	}
	if run.Transcript == "" {
		return opened, nil
	}
	started, turn := readCodexTranscript(run.Transcript)
	if turn.Field("active_permission_profile", "id").Text() != codexProfile || started.IsZero() {
		return opened, errors.New("this session of Codex does not use shellguard's profile")
	}
	opened.Since = started
	for _, root := range turn.Field("sandbox_policy", "writable_roots").Elements() {
		opened.Writable = append(opened.Writable, root.Text())
	}
	return opened, nil
}

// codexProjectFiles returns the settings from the harness's folder up to the top of its repository.
func codexProjectFiles(place dirs.Place) (paths []string) {
	repository, _ := gitlayout.Find(place.Dir)
	for dir := place.Dir; ; dir = filepath.Dir(dir) {
		paths = append(paths, dir+"/.codex/config.toml")
		if repository.Top == "" || dir == repository.Top || dir == "/" {
			return paths
		}
	}
}

func (c codexConfig) trusts(place dirs.Place) bool {
	return c.Projects[place.Dir].TrustLevel == "trusted" || c.Projects[config.ProjectAt(place)].TrustLevel == "trusted"
}
