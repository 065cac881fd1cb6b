package snapshot

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// A signature is the bytes at an offset by which a kind of file is known.
type signature struct {
	offset int
	bytes  string
}

// fileDatabases are those that are one file, and companions with its name and a suffix.
// Any of them may show one of the signatures.
var fileDatabases = []struct {
	suffixes   []string
	signatures []signature
}{
	{[]string{"-wal", "-shm", "-journal"}, []signature{ // SQLite
		{0, "SQLite format 3\x00"}, {0, "\x37\x7f\x06\x82"}, {0, "\x37\x7f\x06\x83"}, {0, "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"},
	}},
	{[]string{".wal"}, []signature{{8, "DUCK"}}}, // DuckDB
}

// dataFolders are the sets of names that mark a folder as one database.
var dataFolders = [][]string{
	{"PG_VERSION"},              // PostgreSQL
	{"ibdata1"},                 // MySQL, MariaDB
	{"WiredTiger"},              // MongoDB
	{"CURRENT", "LOCK"},         // LevelDB, RocksDB, Pebble
	{"KEYREGISTRY", "MANIFEST"}, // Badger
	{"data.mdb", "lock.mdb"},    // LMDB
	{"appendonly.aof.manifest"}, // Redis, Valkey
	{"member/snap/db"},          // etcd
}

// A database is files that make sense only together: its paths, the main one first, with all beneath them.
type database []Name

// databasesIn returns the databases of which the trails change a part.
func (c *Checkpoints) databasesIn(trails map[Name][]Change) (found []database) {
	f := databaseFinder{project: c, objects: c.store.objects(), trails: trails, folders: map[string]string{}}
	for path := range trails {
		if gitlayout.EnclosingGitDir(string(path)) != "" {
			continue
		}
		if db := f.databaseOf(string(path)); db != nil {
			found = append(found, db)
		}
	}
	slices.SortFunc(found, slices.Compare)
	return slices.CompactFunc(found, slices.Equal)
}

// A databaseFinder goes by what is there now, and by what the trails show to have been there.
type databaseFinder struct {
	project *Checkpoints
	objects *objects
	trails  map[Name][]Change
	// folders caches dataFolderOf.
	folders map[string]string
}

func (f *databaseFinder) databaseOf(path string) database {
	if folder := f.dataFolderOf(parentOf(path)); folder != "" {
		return database{Name(folder)}
	}
	starts := map[Name][]string{}
	for _, kind := range fileDatabases {
		db := database{Name(path)}
		for _, suffix := range kind.suffixes {
			if main, isCompanion := strings.CutSuffix(path, suffix); isCompanion {
				db[0] = Name(main)
			}
		}
		for _, suffix := range kind.suffixes {
			db = append(db, db[0]+Name(suffix))
		}
		for _, member := range db {
			if starts[member] == nil {
				starts[member] = f.startsOf(member)
			}
			if slices.ContainsFunc(starts[member], func(start string) bool { return hasSignature(start, kind.signatures) }) {
				return db
			}
		}
	}
	return nil
}

// dataFolderOf returns the outermost data folder at or above dir, or "". The project itself is none.
func (f *databaseFinder) dataFolderOf(dir string) string {
	folder, known := f.folders[dir]
	if known || pathcheck.Within(f.project.root, absolute(Name(dir))) {
		return folder
	}
	folder = f.dataFolderOf(parentOf(dir))
	isMissing := func(name string) bool { return f.trails[Name(join(dir, name))] == nil && isGone(Name(join(dir, name))) }
	if folder == "" && slices.ContainsFunc(dataFolders, func(marks []string) bool { return !slices.ContainsFunc(marks, isMissing) }) {
		folder = dir
	}
	f.folders[dir] = folder
	return folder
}

// startsOf returns the first bytes of a file as it is, and as it was before the calls.
func (f *databaseFinder) startsOf(path Name) []string {
	starts := []string{files.ReadStart(absolute(path), signatureSpace)}
	if trail := f.trails[path]; len(trail) > 0 {
		starts = append(starts, f.objects.startOf(trail[len(trail)-1].Before))
	}
	return starts
}

// signatureSpace is how much of a file's beginning may hold a signature.
const signatureSpace = 16

// startOf returns the first bytes of a saved file, or "".
func (o *objects) startOf(entry *FileState) string {
	if !entry.is(File) {
		return ""
	}
	return files.ReadStart(o.path(entry.Hash), signatureSpace)
}

func hasSignature(start string, signatures []signature) bool {
	return slices.ContainsFunc(signatures, func(s signature) bool {
		return strings.HasPrefix(start[min(s.offset, len(start)):], s.bytes)
	})
}
