package snapshot

import "os"

// An identity tells a directory from a later one at the same path, which often
// gets the same inode. The device is left out, since a reboot may renumber it.
type identity struct {
	Inode uint64 `json:"inode"`
	// Born and Generation are 0 where the file system has none.
	Born       int64  `json:"born_ns,omitempty"`
	Generation uint32 `json:"generation,omitempty"`
}

// rootReplaced reports whether something other than the run's folder is at its path.
func (j *journal) rootReplaced() bool {
	if _, err := os.Lstat(j.root()); isAbsent(err) || j.Identity == (identity{}) {
		return false
	}
	now := identify(j.root())
	if now.Generation == 0 || j.Identity.Generation == 0 { // a closed directory does not tell it
		now.Generation = j.Identity.Generation
	}
	return now != j.Identity
}

// adoptRoot records that the directory now at the root is the one to roll back.
func (g *guard) adoptRoot() error {
	if !g.rootReplaced() {
		return nil
	}
	g.Identity = identify(g.root())
	return g.saveJournal()
}
