package config

import (
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
)

const grantVersion = 1

type storedGrant struct {
	Version int `json:"version"`
	Grant
}

// Each grant has a file of its own, so that calls that add some at once lose none.
func grantsDir(place dirs.Place) string { return place.StateDir() + "/grants" }

func grantFile(place dirs.Place, g Grant) string {
	identity, _ := json.Marshal([]string{g.Key.String(), g.Text, g.Project, g.Session}) // strings always encode
	return grantsDir(place) + "/" + files.Digest(identity) + ".json"
}

// StoreGrant keeps a grant until it expires.
func StoreGrant(place dirs.Place, g Grant) error {
	return files.WriteRecord(grantFile(place, g), storedGrant{Version: grantVersion, Grant: g})
}

// RemoveGrant takes a stored grant back.
func RemoveGrant(place dirs.Place, g Grant) error { return files.RemoveRecord(grantFile(place, g)) }

// WithStoredGrants returns the policy with the grants of one session. For "", those are the ones for all sessions.
func (c *Config) WithStoredGrants(session string) *Config {
	grants := slices.DeleteFunc(StoredGrants(c.Place, c.Project()), func(g Grant) bool { return g.Session != session })
	if len(grants) == 0 {
		return c
	}
	return c.WithGrants(grants)
}

// StoredGrants returns those that hold in a project now. One that cannot be read grants nothing.
func StoredGrants(place dirs.Place, project string) (grants []Grant) {
	entries, _ := os.ReadDir(grantsDir(place))
	for _, entry := range entries {
		var g storedGrant
		text, err := os.ReadFile(grantsDir(place) + "/" + entry.Name())
		switch {
		case err != nil, json.Unmarshal(text, &g) != nil:
		case g.Version != grantVersion, !slices.Contains(GrantKeys, g.Key):
		case time.Now().After(g.Expires):
			_ = RemoveGrant(place, g.Grant) // it counts for nothing either way
		case g.Project == "" || g.Project == project:
			grants = append(grants, g.Grant)
		}
	}
	return grants
}
