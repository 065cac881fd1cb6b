package snapshot

import (
	"fmt"
	"os/signal"
	"strconv"
)

const viaUndo = "undo"

// An Undo is what came of taking a run back.
type Undo struct {
	Of *Run
	// Run records the undo, which can itself be undone. It is nil if there was nothing to do.
	Run *Run
	// Refused are the paths that were left, since they or their surroundings have changed.
	Refused []Name
}

// Undo takes back the changes that a run kept; see [Store.Run] for the id.
func (s *Store) Undo(root string, id int) (Undo, error) {
	g, _, err := s.enter(root, false)
	if err != nil {
		return Undo{}, err
	}
	defer g.held.release()
	var u Undo
	if err := s.migrateRuns(s.folder(root)); err != nil {
		return u, err
	}
	if u.Of, err = s.Run(root, id); err != nil || u.Of.Kept == 0 {
		return u, err
	}
	// The journal says strict, so an undo that is cut short is rolled back whole.
	if err := g.takeSnapshot(Rules{Mode: Strict, Deny: u.Of.Rules.Deny, Ignore: u.Of.Rules.Ignore}, nil); err != nil {
		return u, fmt.Errorf("nothing was undone, since the snapshot failed: %w", err)
	}
	var steps []Change
	if steps, u.Refused = planUndo(g.objects, filter(u.Of.Changes, isKept), g.before); len(steps) == 0 {
		return u, nil
	}
	defer signal.Stop(holdSignals())
	if err := g.begin(s.historyFor(root), GuardedProgram{Via: viaUndo, Program: []string{"shellguard", "undo", "--run", strconv.Itoa(u.Of.ID)}}); err != nil {
		return u, err
	}
	_, err = g.takeBack(steps, g.before)
	if g.run.Status = 0; err != nil || len(u.Refused) > 0 {
		g.run.Status = 1
	}
	g.keepAll, g.Dirs, u.Run = true, nil, g.run
	g.finish()
	return u, err
}
