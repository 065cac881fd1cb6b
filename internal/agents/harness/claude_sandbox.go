package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/agents/export"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
)

var claudeSandbox = export.Format{
	Files: &harnessfiles.Claude, UserFile: "settings.json", ProjectFile: "settings.local.json",
	Needs: []string{"bwrap", "socat"}, Reload: 1500 * time.Millisecond,
	Gaps: []string{
		`Claude Code takes no "*" for a host, so where the policy lists none it asks about each`,
		"Claude Code hides variables by name, so only those that are set now are listed",
		"on Linux, Claude Code lays devices over absent files of settings, and git add -A then fails",
	},
	Read: ReadSettings, Add: addToClaude, Remove: removeFromJSON, InForce: inForceInClaude,
}

func addToClaude(text []byte, g export.Grants, inProject bool) ([]byte, []export.Edit, error) {
	e := newJSONEditor(text)
	if !inProject {
		e.set("sandbox.enabled", true)
		e.set("sandbox.failIfUnavailable", true)
		e.set("sandbox.autoAllowBashIfSandboxed", false) // the hook says which prompts are skipped
		if g.Loopback {
			e.ensure("sandbox.network.allowLocalBinding", true) // the user's own false stays
		} else {
			e.set("sandbox.network.allowLocalBinding", false)
		}
		if !g.ProjectsAddHosts && !slices.Contains(g.Hosts, "*") { // with it, a project's hosts do not count
			e.set("sandbox.network.strictAllowlist", true)
		}
	}
	if g.Alone != nil {
		e.set("sandbox.allowUnsandboxedCommands", false)
		variables := []map[string]string{}
		for _, name := range g.Alone.Names {
			variables = append(variables, map[string]string{"name": name, "mode": "deny"})
		}
		e.set("sandbox.credentials.envVars", variables)
	}
	// It grants the project itself. Only a permission rule can name a path in every project.
	for _, path := range g.Writable {
		if filepath.IsAbs(path) {
			e.add("sandbox.filesystem.allowWrite", path)
		}
	}
	deny := func(paths []string, key, tool string) {
		for _, path := range paths {
			if filepath.IsAbs(path) {
				e.add("sandbox.filesystem."+key, path)
			} else {
				e.add("permissions.deny", tool+"("+path+")")
			}
		}
	}
	deny(g.Denied, "denyRead", "Read")
	deny(slices.Concat(g.ReadOnly, g.Denied), "denyWrite", "Edit")
	for _, host := range g.Hosts {
		if host != "*" {
			e.add("sandbox.network.allowedDomains", host)
		}
	}
	for _, host := range g.DeniedHosts {
		e.add("sandbox.network.deniedDomains", host)
	}
	return e.result()
}

// harmlessInClaude are the keys under "sandbox" that open nothing, or that inForceInClaude weighs.
var harmlessInClaude = []string{
	"enabled", "failIfUnavailable", "autoAllowBashIfSandboxed", "allowUnsandboxedCommands", "ignoreViolations", "credentials",
	"filesystem.allowWrite", "filesystem.denyWrite", "filesystem.denyRead",
	"network.allowedDomains", "network.deniedDomains", "network.strictAllowlist", "network.allowLocalBinding", "network.allowManagedDomainsOnly",
}

// inForceInClaude reads the settings from the lowest to the highest, so that the last word holds.
func inForceInClaude(place dirs.Place, _ export.Run) (opened export.Opened, err error) {
	opened = export.Opened{Writable: []string{"."}, AsksAboutHosts: true}
	var switchedOff error
	for i, path := range slices.Concat(claudeSettings(place), harnessfiles.Claude.SystemFiles()) {
		text, unread := ReadSettings(path)
		root, unparsed := jsonedit.Parse(text, false)
		if err := cmp.Or(unread, unparsed); err != nil {
			return opened, fmt.Errorf("%s cannot be read: %w", path, err)
		}
		sandbox, isProjects := root.Field("sandbox"), i == 1 || i == 2
		if !isProjects && sandbox.Field("network", "strictAllowlist").Text() == "true" {
			opened.AsksAboutHosts = false
		}
		if key := wideningKey(sandbox); key != "" {
			return opened, fmt.Errorf("%s has sandbox.%s, which may open more than the policy does", path, key)
		}
		if enabled := sandbox.Field("enabled"); enabled.Text() == "true" {
			switchedOff = nil
		} else if enabled.Exists() {
			switchedOff = errors.New(path + " switches it off")
		}
		base := filepath.Dir(path)
		if isProjects {
			base = place.Dir
		}
		addOpenedByClaude(&opened, root, place, base)
	}
	return opened, switchedOff
}

// wideningKey returns the first key that is set, and is not known to be harmless.
func wideningKey(sandbox jsonedit.Node) string {
	if !sandbox.Exists() {
		return ""
	}
	var keys map[string]any
	_ = json.Unmarshal(sandbox.Bytes(), &keys) // what is no object does not enable the sandbox
	for _, group := range []string{"filesystem", "network"} {
		inner, _ := keys[group].(map[string]any)
		for key, value := range inner {
			keys[group+"."+key] = value
		}
		delete(keys, group)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		list, isList := keys[key].([]any)
		isUnset := keys[key] == false || isList && len(list) == 0
		if !isUnset && !slices.Contains(harmlessInClaude, key) {
			return key
		}
	}
	return ""
}

// addOpenedByClaude adds what one file opens, whose relative paths start from base. Its permission rules count too.
func addOpenedByClaude(opened *export.Opened, root jsonedit.Node, place dirs.Place, base string) {
	addPath := func(path, from string) {
		if i := strings.IndexAny(path, "*?[{"); i >= 0 {
			path = filepath.Dir(path[:i] + "x")
		}
		if rest, inHome := strings.CutPrefix(path+"/", "~/"); inHome {
			path = filepath.Join(place.Home, rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(from, path)
		}
		opened.Writable = append(opened.Writable, filepath.Clean(path))
	}
	for _, path := range root.Field("sandbox", "filesystem", "allowWrite").Elements() {
		addPath(path.Text(), base)
	}
	for _, path := range root.Field("permissions", "additionalDirectories").Elements() {
		addPath(path.Text(), place.Dir)
	}
	for _, host := range root.Field("sandbox", "network", "allowedDomains").Elements() {
		opened.Hosts = append(opened.Hosts, host.Text())
	}
	for _, rule := range root.Field("permissions", "allow").Elements() {
		tool, subject, _ := strings.Cut(strings.TrimSuffix(rule.Text(), ")"), "(")
		host, namesHost := strings.CutPrefix(subject, "domain:")
		switch {
		case tool == "WebFetch" && namesHost:
			opened.Hosts = append(opened.Hosts, host)
		case tool != "Edit" || subject == "":
		case strings.HasPrefix(subject, "/") && !strings.HasPrefix(subject, "//"):
			addPath("."+subject, base)
		default:
			addPath(subject, place.Dir)
		}
	}
}
