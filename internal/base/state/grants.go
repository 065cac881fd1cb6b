package state

import (
	"encoding/json"
	"os"
	"time"
)

// A Grant is an entry that is added to a policy for a while.
type Grant struct {
	Version int       `json:"version"`
	Key     string    `json:"key"`
	Text    string    `json:"text"`
	Expires time.Time `json:"expires"`
	// Project is empty in a grant for all of them, and Session in one for all sessions.
	Project string `json:"project,omitempty"`
	Session string `json:"session,omitempty"`
}

const grantVersion = 1

// Each grant has a file of its own, so that calls that add some at once lose none.
func (p Place) grantsDir() string { return p.StateDir() + "/grants" }

func (p Place) grantFile(g Grant) string {
	identity, _ := json.Marshal([]string{g.Key, g.Text, g.Project, g.Session}) // strings always encode
	return p.grantsDir() + "/" + Digest(identity) + ".json"
}

// AddGrant stores a grant.
func (p Place) AddGrant(g Grant) error {
	g.Version = grantVersion
	return writeRecord(p.grantFile(g), g)
}

// RemoveGrant takes a grant back.
func (p Place) RemoveGrant(g Grant) error { return removeRecord(p.grantFile(g)) }

// Grants returns those that hold in a project now. One that cannot be read grants nothing.
func (p Place) Grants(project string) (grants []Grant) {
	entries, _ := os.ReadDir(p.grantsDir())
	for _, entry := range entries {
		var g Grant
		stored, err := os.ReadFile(p.grantsDir() + "/" + entry.Name())
		switch {
		case err != nil, json.Unmarshal(stored, &g) != nil, g.Version != grantVersion:
		case time.Now().After(g.Expires):
			_ = p.RemoveGrant(g) // it counts for nothing either way
		case g.Project == "" || g.Project == project:
			grants = append(grants, g)
		}
	}
	return grants
}
