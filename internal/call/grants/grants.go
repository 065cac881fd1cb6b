// Package grants is what "shellguard allow", "revoke" and "review" do. A grant for
// good is an entry of the user's own files, and one for a while is a record in the state.
package grants

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
)

// Terms say where a grant holds, and for how long.
type Terms struct {
	// ForUser makes it hold in every project, and not only in this one.
	ForUser bool
	// Lifetime is 0 for good.
	Lifetime time.Duration
}

// A Listed is a grant that is in force.
type Listed struct {
	Kind     string `json:"kind"`
	Value    string `json:"value"`
	ReadOnly bool   `json:"read_only,omitempty"`
	// Scope is "repository", "user" or "session".
	Scope   string    `json:"scope"`
	File    string    `json:"file,omitempty"`
	Expires time.Time `json:"expires,omitzero"`

	entry  *config.Entry
	stored config.Grant
}

// Allow makes a grant, and returns where it is kept.
func Allow(s call.Setup, g config.Grant, terms Terms) (where string, err error) {
	c := s.Config
	err = s.Policy.WhyNotGranted(g)
	if g.Key == config.AllowedDomains && len(c.Sources) == 0 { // the hook names a preset
		err = c.CheckGrant(g)
	}
	if err != nil {
		return "", fmt.Errorf("cannot allow %s: %w", g, err)
	}
	for _, l := range List(c) {
		if isWider := l.entry != nil && l.entry.Key == config.AllowedPaths; isWider && g.Key == config.ReadOnlyPaths && l.Value == g.Text {
			return "in " + l.File + " already, and for writing too; to narrow that, revoke it first", nil
		}
	}
	if err := settleTies(c, g, terms); err != nil {
		return "", err
	}
	if terms.Lifetime > 0 {
		g.Expires = time.Now().Add(terms.Lifetime)
		if !terms.ForUser {
			g.Project = c.Project()
		}
		return "until " + g.Expires.Format(time.DateTime), config.StoreGrant(c.Place, g)
	}
	file := c.LocalFile
	if terms.ForUser {
		file = usersFile(c)
	}
	if hider := otherFileHiding(s, g); hider != nil && terms.ForUser {
		return "", fmt.Errorf("cannot allow %s in every project: %s hides it; leave out --user", g, hider.Origin)
	}
	isThere := func(l Listed) bool { return l.File == file && l.entry.Key == g.Key && l.Value == g.Text }
	if slices.ContainsFunc(List(c), isThere) {
		return "in " + file + " already", nil
	}
	return "in " + file, edit(file, func(content []byte) ([]byte, error) { return config.WithEntry(file, content, g.Key, g.Written()) })
}

// ClosesOtherHosts reports whether a grant would start a list of hosts where there is none, and so limit them.
func ClosesOtherHosts(c *config.Config, g config.Grant, terms Terms) bool {
	if g.Key != config.AllowedDomains || g.Text == "*" || terms.Lifetime > 0 {
		return false
	}
	if !terms.ForUser {
		return !c.Limits(g.Key)
	}
	elsewhere := c.Place
	elsewhere.Dir = "/"
	users, err := config.Load(config.Options{Place: elsewhere})
	return err != nil || !users.Limits(g.Key)
}

// otherFileHiding returns an entry that hides a grant's variable, and that the user's own file cannot lift.
func otherFileHiding(s call.Setup, g config.Grant) *config.Entry {
	for _, e := range s.Policy.EntriesHiding(g.Text) {
		if role := e.Origin.Source.Role; g.Key == config.HiddenVariables && role != config.FromPreset && role != config.FromUser {
			return e
		}
	}
	return nil
}

// settleTies takes back the user's own grants of the same path that would beat the new one.
func settleTies(c *config.Config, g config.Grant, terms Terms) error {
	for _, l := range List(c) {
		isForGood := l.entry != nil
		// A read-only entry only gives way to a grant for a while, and holds again after it.
		isUpgraded := g.Key == config.AllowedPaths && l.ReadOnly && isForGood && terms.Lifetime == 0
		isDowngraded := g.Key == config.ReadOnlyPaths && !l.ReadOnly && !isForGood
		if l.Kind != g.Kind() || l.Value != g.Text || !isUpgraded && !isDowngraded {
			continue
		}
		if err := l.revoke(c); err != nil {
			return err
		}
	}
	return nil
}

func (l Listed) revoke(c *config.Config) error {
	if l.entry == nil {
		return config.RemoveGrant(c.Place, l.stored)
	}
	return edit(l.File, func(content []byte) ([]byte, error) {
		return config.WithoutEntry(l.File, content, l.entry.Key, l.entry.String())
	})
}

func usersFile(c *config.Config) string {
	if user := c.Source(config.FromUser); user != nil {
		return user.File
	}
	return config.UserFiles(c.Place)[0]
}

// List returns the grants of the user's own files, and those for a while or for a session.
func List(c *config.Config) []Listed {
	list := []Listed{}
	scopes := map[config.Role]string{config.FromLocal: "repository", config.FromUser: "user"}
	for _, key := range config.GrantKeys {
		for _, e := range c.Granted(key) {
			l := listed(config.Grant{Key: key, Text: e.Text})
			if key.HoldsPaths() {
				l.Value = new(config.Resolver).Resolve(e.Path)
			}
			l.Scope, l.File, l.entry = scopes[e.Origin.Source.Role], e.Origin.Source.File, e
			// An entry stands once more for each worktree.
			isRepeat := slices.ContainsFunc(list, func(o Listed) bool { return o.File == l.File && o.entry.Key == key && o.entry.Text == e.Text })
			if l.Scope != "" && !isRepeat {
				list = append(list, l)
			}
		}
	}
	for _, g := range config.StoredGrants(c.Place, c.Project()) {
		l := listed(g)
		l.Scope, l.Expires, l.stored = scopeOf(g), g.Expires, g
		list = append(list, l)
	}
	return list
}

func listed(g config.Grant) Listed {
	return Listed{Kind: g.Kind(), Value: g.Text, ReadOnly: g.Key == config.ReadOnlyPaths}
}

func scopeOf(stored config.Grant) string {
	switch {
	case stored.Session != "":
		return "session"
	case stored.Project != "":
		return "repository"
	}
	return "user"
}

// Revoke takes back each grant of that kind and value, and returns them.
func Revoke(c *config.Config, kind, value string) (revoked []Listed, err error) {
	for _, l := range List(c) {
		isNarrower := kind == "push" && strings.HasPrefix(l.Value, value+" ") || kind == "socket" && strings.HasSuffix(l.Value, ":"+value)
		if l.Kind != kind || l.Value != value && !isNarrower {
			continue
		}
		if err := l.revoke(c); err != nil {
			return revoked, err
		}
		revoked = append(revoked, l)
	}
	if revoked == nil {
		return nil, fmt.Errorf("you have not allowed the %s %s; `shellguard allow --list` shows what you have, "+
			`and a "!" entry in a policy file lifts a preset's`, kind, value)
	}
	return revoked, nil
}

// edit replaces a file at one stroke, one process at a time. A link stays a link.
func edit(file string, change func([]byte) ([]byte, error)) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(file))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		content, err = []byte("policy_version = 2\n"), nil
	}
	if err == nil {
		content, err = change(content)
	}
	if err != nil {
		return err
	}
	return files.Write(new(config.Resolver).Resolve(file), content, 0o600)
}
