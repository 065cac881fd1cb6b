package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// gitObjects runs git on a repository's objects. Git is given a directory of our own for all
// the rest, so it reads none of the repository's settings, and knows no hook, filter or remote.
type gitObjects struct {
	saved *objects
	// gitDir is the repository's, and standIn the one that git is given.
	program, gitDir, standIn string
	// haves has lines for git rev-list that leave out what the repository's references reach.
	haves string
	// isPartial says that it is a partial clone, in which files and trees may be missing.
	isPartial bool
}

// maxGitTime is the longest that one git command may take.
const maxGitTime = 5 * time.Minute

// withGit lets work run git in an empty directory, on no repository.
func (c *Checkpoints) withGit(o *objects, work func(*gitObjects) error) error {
	g := &gitObjects{saved: o, program: c.findGit(), standIn: c.dir + "/" + scratchPrefix + newToken()}
	if g.program == "" {
		return errors.New("there is no git outside the project")
	}
	if err := os.MkdirAll(g.standIn, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(g.standIn)
	return work(g)
}

// withGitObjects lets work use the objects in a git directory.
func (c *Checkpoints) withGitObjects(o *objects, gitDir string, work func(*gitObjects) error) error {
	for _, dir := range []string{gitDir + "/objects", gitDir + "/objects/pack"} {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is not a directory", Name(dir))
		}
	}
	packs, _ := namesIn(gitDir + "/objects/pack") // git says so if it cannot read them
	return c.withGit(o, func(g *gitObjects) error {
		g.gitDir = gitDir
		g.isPartial = slices.ContainsFunc(packs, func(name string) bool { return strings.HasSuffix(name, ".promisor") })
		if err := errors.Join(g.makeStandIn(), g.findHaves()); err != nil {
			return err
		}
		return work(g)
	})
}

// findGit prefers the system's, and never returns one in the project or the temporary directory.
func (c *Checkpoints) findGit() string {
	writable := slices.Concat([]string{c.root, c.main, os.TempDir(), "/tmp", "/private/tmp"}, c.others)
	for _, dir := range filepath.SplitList("/opt/homebrew/bin:/usr/bin:" + os.Getenv("PATH")) {
		program, err := filepath.EvalSymlinks(dir + "/git")
		isWritable := func(top string) bool { return pathcheck.Within(program, top) || pathcheck.Within(dir, top) }
		if err == nil && filepath.IsAbs(dir) && !slices.ContainsFunc(writable, isWritable) {
			return program
		}
	}
	return ""
}

func (g *gitObjects) makeStandIn() error {
	config := "[core]\nrepositoryformatversion = 1\nbare = true\ncommitGraph = false\n"
	for _, setting := range gitlayout.ParseConfig(files.ReadStart(g.gitDir+"/config", gitlayout.LargestConfig)) {
		if setting.Key == "extensions.objectformat" && setting.Value == "sha256" {
			config += "[extensions]\nobjectFormat = sha256\n"
		}
	}
	err := os.MkdirAll(g.standIn+"/refs", 0o700)
	shallow := files.ReadStart(g.gitDir+"/shallow", gitlayout.LargestIndex)
	for name, text := range map[string]string{"HEAD": "ref: refs/heads/none\n", "config": config, "shallow": shallow} {
		err = errors.Join(err, os.WriteFile(g.standIn+"/"+name, []byte(text), 0o600))
	}
	return err
}

func (g *gitObjects) findHaves() error {
	var names []string
	for name, hash := range gitlayout.ReadRefs(g.gitDir) {
		if names = append(names, hash); strings.HasPrefix(name, "refs/heads/") {
			names = append(names, hash+"^{tree}") // an index is no child of a commit
		}
	}
	found, err := g.present(names)
	if len(found) > 0 {
		g.haves = "^" + strings.Join(found, "\n^") + "\n"
	}
	return err
}

func (g *gitObjects) run(in io.Reader, out io.Writer, args ...string) error {
	until := time.Now().Add(maxGitTime)
	if at := g.saved.deadline.at.Load(); at != nil {
		until = *at
	}
	limited, cancel := context.WithDeadline(context.Background(), until)
	defer cancel()
	var complaint bytes.Buffer
	git := exec.CommandContext(limited, g.program, args...)
	git.Dir, git.Stdin, git.Stdout, git.Stderr = g.standIn, in, out, &complaint
	git.Env = []string{"GIT_DIR=" + g.standIn, "GIT_OBJECT_DIRECTORY=" + g.gitDir + "/objects", "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C"}
	if err := git.Run(); err != nil {
		return fmt.Errorf("git %s: %w: %s", args[0], errors.Join(limited.Err(), err), Name(strings.TrimSpace(complaint.String())))
	}
	return nil
}

// hashes returns the lines of git's answer that are an object's name.
func (g *gitObjects) hashes(input string, args ...string) ([]string, error) {
	var out strings.Builder
	err := g.run(strings.NewReader(input), &out, args...)
	return slices.DeleteFunc(strings.Split(out.String(), "\n"), func(line string) bool { return !gitlayout.IsHash(line) }), err
}

// present returns those of the objects that are there.
func (g *gitObjects) present(names []string) ([]string, error) {
	return g.hashes(asLines(names), "cat-file", "--batch-check=%(objectname)")
}

func asLines(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return strings.Join(words, "\n") + "\n"
}

// reachedBy returns the objects that some tips or an index reach, and no reference does. Unless
// it is lenient, a missing one is an error. Beside the index lie the shared ones that it may need.
func (g *gitObjects) reachedBy(tips []string, index *FileState, lenient bool) ([]string, error) {
	args := []string{"rev-list", "--stdin", "--objects", "--no-object-names"}
	if lenient || g.isPartial {
		args = append(args, "--missing=allow-any")
	}
	if index.is(File) {
		if err := g.putInStandIn("index", index); err != nil {
			return nil, err
		}
		args = append(args, "--indexed-objects")
	}
	return g.hashes(asLines(tips)+g.haves, args...)
}

func (g *gitObjects) putInStandIn(name string, entry *FileState) error {
	text, err := g.saved.read(entry)
	if err != nil {
		return err
	}
	return files.Write(g.standIn+"/"+name, text, 0o600)
}

// neededBy returns the objects that to take changes back would need, and that nothing reaches now.
func (g *gitObjects) neededBy(n needs, lenient bool) (needed []string, err error) {
	for _, c := range n.indexes {
		err = errors.Join(err, g.linkSharedIndexes(absolute(Name(parentOf(string(c.Path))))))
	}
	for _, c := range n.sharedIndexes {
		err = errors.Join(err, g.putInStandIn(filepath.Base(string(c.Path)), c.Before))
	}
	if err != nil {
		return nil, err
	}
	all := map[string]bool{}
	for _, c := range n.indexes {
		staged, err := g.reachedBy(nil, c.Before, lenient)
		if err != nil {
			return nil, err
		}
		if len(staged) == 0 {
			continue
		}
		still, _ := g.reachedBy(nil, c.After, true) // a damaged index stages nothing
		maps.Copy(all, setWithout(staged, still))
	}
	if lenient {
		n.tips, err = g.present(n.tips)
	}
	if err == nil && len(n.tips) > 0 {
		needed, err = g.reachedBy(n.tips, nil, lenient)
	}
	return slices.AppendSeq(needed, maps.Keys(all)), err
}

func (g *gitObjects) linkSharedIndexes(dir string) error {
	names, err := namesIn(dir)
	for _, name := range names {
		if strings.HasPrefix(name, gitlayout.SharedIndexPrefix) && isGone(nameOf(g.standIn+"/"+name)) {
			err = errors.Join(err, os.Symlink(dir+"/"+name, g.standIn+"/"+name))
		}
	}
	return err
}

func setWithout(members, others []string) map[string]bool {
	set := map[string]bool{}
	for _, member := range members {
		set[member] = true
	}
	for _, other := range others {
		delete(set, other)
	}
	return set
}

// savePack puts a pack of some objects in the store. It leaves out those that are borrowed from another repository.
func (g *gitObjects) savePack(hashes []string, limit int64) (*FileState, error) {
	file, err := os.Create(g.standIn + "/pack")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := g.run(strings.NewReader(asLines(hashes)), file, "pack-objects", "--stdout", "--local", "--window=0", "-q"); err != nil {
		return nil, err
	}
	pack := &FileState{Kind: File}
	if pack.Size, err = file.Seek(0, io.SeekEnd); err != nil || pack.Size > limit {
		return nil, errors.Join(err, errTooLarge)
	}
	pack.Hash, pack.Size, err = g.saved.save(file, pack.Size)
	return pack, err
}

// addPack gives the repository the objects of a saved pack.
func (g *gitObjects) addPack(pack *FileState) error {
	return g.saved.withObject(pack, func(file *os.File) (Hash, error) {
		return pack.Hash, g.run(file, io.Discard, "index-pack", "--stdin") // git checks the content
	})
}
