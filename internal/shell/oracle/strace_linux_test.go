package oracle

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/pathcheck"
)

// tracedPrograms work on local files alone, so their samples are safe to run in a throwaway tree.
var tracedPrograms = strings.Fields(`cat tac head tail wc sort uniq shuf cut paste join comm nl fold expand pr rev base64
	od md5sum split csplit tee dd ls cp mv ln link install rm unlink shred mkdir mkfifo mktemp touch truncate chmod date
	grep rg sed awk jq find diff diff3 cmp file xxd hexdump strings column iconv patch sqlite3
	tar bsdtar gzip zstd zcat zip unzip rsync git`)

// harmlessWords fill in the kinds of sample that are about files.
var harmlessWords = map[string]string{
	"read": "docs/guide.md", "write": "notes.txt", "fill": "build", "text": "data.json", "changes": "", "keeps": "",
}

// Each file of the tree that a sample really opens or changes is one that the walk foresaw.
func TestSamplesUnderStrace(t *testing.T) {
	requireStrace(t)
	content, err := os.ReadFile("../../../testdata/samples.txt")
	fixture.Must(t, err)
	withEffects := 0
	for line := range strings.Lines(string(content)) {
		kind, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		command = strings.TrimSpace(command)
		program, _, _ := strings.Cut(command, " ")
		word, isAboutFiles := harmlessWords[kind]
		if _, err := exec.LookPath(program); err != nil || !isAboutFiles || !slices.Contains(tracedPrograms, program) {
			continue
		}
		command = strings.ReplaceAll(command, "{}", word)
		observed, unforeseen := compareWithStrace(t, command, command)
		for _, e := range unforeseen {
			t.Errorf("%q: the walk did not foresee %+v", command, e)
		}
		if observed > 0 {
			withEffects++
		}
	}
	if t.Logf("%d samples had effects", withEffects); withEffects < 100 {
		t.Error("too few for the test to mean anything")
	}
}

// The comparison must see each kind of effect, or the test above could not fail.
func TestStraceSeesWhatTheWalkMissed(t *testing.T) {
	requireStrace(t)
	for _, command := range []string{
		"cat README.md", "echo x > notes.txt", "rm notes.txt", "mkdir x", "mv notes.txt x", "chmod 600 notes.txt",
	} {
		if _, unforeseen := compareWithStrace(t, "cat notes.txt", command); len(unforeseen) == 0 {
			t.Errorf("%q was taken for cat notes.txt", command)
		}
	}
}

func requireStrace(t *testing.T) {
	fixture.Need(t, "strace")
	if err := exec.Command("strace", "-o", os.DevNull, "true").Run(); err != nil {
		fixture.Lacking(t, "strace does not work here: "+err.Error())
	}
}

// An effect is a file that was opened or changed.
type effect struct {
	file    string
	changed bool
}

// compareWithStrace walks one command and runs another, which is the same except in the test of this function.
func compareWithStrace(t *testing.T, walked, run string) (observed int, unforeseen []effect) {
	root := fixture.Tree(t)
	isGit := strings.HasPrefix(run, "git ")
	if isGit {
		inWorkspace(t, root, "sh", "-c", "rm -r .git; git init -q; git add -A; git commit -qm start")
	}
	found := effects.Walk(effects.Input{
		Command: walked, Dir: root + "/ws", LookupEnv: dirs.Place{Env: fixture.Env(root)}.LookupEnv,
		MayList: func(string) bool { return true },
	})
	foreseen := foreseenEffects(found)
	before := filesBeneath(root)
	log := fixture.Dir(t) + "/log"
	inWorkspace(t, root, "strace", "-fzy", "-e", "trace=%file", "-o", log, "bash", "-c", run)
	after := filesBeneath(root)

	for _, e := range tracedEffects(t, log, root+"/ws") {
		isRegular, existed := before[e.file]
		_, exists := after[e.file]
		isTemporary := !existed && !exists
		readsRepository := isGit && !e.changed // git reads what it tracks unasked
		if isTemporary || readsRepository || !e.changed && !isRegular {
			continue
		}
		observed++
		if !slices.ContainsFunc(foreseen, e.isCoveredBy) {
			unforeseen = append(unforeseen, e)
		}
	}
	return observed, unforeseen
}

// isCoveredBy counts a directory for all beneath it, and a name for those that are made from it: x.gz, xaa.
func (e effect) isCoveredBy(foreseen effect) bool {
	isNamedAfter := filepath.Dir(e.file) == filepath.Dir(foreseen.file) && strings.HasPrefix(e.file, foreseen.file)
	return (pathcheck.Within(e.file, foreseen.file) || isNamedAfter) && (foreseen.changed || !e.changed)
}

func foreseenEffects(found effects.Effects) (foreseen []effect) {
	for _, a := range found.Accesses {
		files, _ := found.Tree.Resolve(a.Dir, a.Path.Text, !a.Link)
		for _, file := range files {
			foreseen = append(foreseen, effect{file, a.Op == effects.Write})
		}
	}
	return foreseen
}

func inWorkspace(t *testing.T, root string, argv ...string) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	program := exec.CommandContext(ctx, argv[0], argv[1:]...)
	program.Dir = root + "/ws"
	program.Env = append(fixture.Env(root), "GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0", "GIT_EDITOR=true",
		"GIT_AUTHOR_NAME=dev", "GIT_COMMITTER_NAME=dev", "EMAIL=dev@example.test")
	_ = program.Run() // a sample may fail, and still have effects
	fixture.Must(t, ctx.Err())
}

// filesBeneath says of each path whether it is a regular file.
func filesBeneath(root string) map[string]bool {
	files := map[string]bool{}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		files[path] = err == nil && entry.Type().IsRegular()
		return nil
	})
	return files
}

var (
	tracedOpen   = regexp.MustCompile(`^\d+ +(?:open|creat).* = \d+<(.*)>$`)
	opensToWrite = regexp.MustCompile(`creat\(|O_WRONLY|O_RDWR|O_CREAT`)
	tracedChange = regexp.MustCompile(`^\d+ +(?:unlink|rmdir|rename|mkdir|mknod|link|f?chmod|[fl]?chown|truncate|utime)`)
	tracedPath   = regexp.MustCompile(`(?:<([^>]*)>, )?"([^"]*)"`)
)

// tracedEffects reads strace's log of a command that started in dir.
func tracedEffects(t *testing.T, log, dir string) (all []effect) {
	content, err := os.ReadFile(log)
	fixture.Must(t, err)
	for line := range strings.SplitSeq(string(content), "\n") {
		if opened := tracedOpen.FindStringSubmatch(line); opened != nil {
			all = append(all, effect{opened[1], opensToWrite.MatchString(line)})
		}
		entersDir := strings.Contains(line, " chdir(")
		if !entersDir && !tracedChange.MatchString(line) {
			continue
		}
		for _, named := range tracedPath.FindAllStringSubmatch(line, -1) {
			from, file := named[1], named[2]
			if from == "" {
				from = dir
			}
			if !filepath.IsAbs(file) {
				file = filepath.Join(from, file)
			}
			if entersDir {
				dir = file
			} else {
				all = append(all, effect{file, true})
			}
		}
	}
	return all
}
