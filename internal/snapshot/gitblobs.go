package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // only its size
	"encoding/hex"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// gitPrograms are where git is looked for. PATH is not used, since an agent may be able to write to it.
var gitPrograms = []string{"/usr/bin/git", "/run/current-system/sw/bin/git"}

// blobID returns the id that a hash holds for a file that is left to git. A SHA-1 has zeros after it.
func (h Hash) blobID() string {
	return hex.EncodeToString(bytes.TrimSuffix(h[:], make([]byte, len(h)-sha1.Size)))
}

// A blobReader asks git about blobs. It has a git directory of its own, so git
// reads no configuration of the project's, runs nothing and fetches nothing.
type blobReader struct {
	dir      string
	deadline *deadline
}

// newBlobReader makes a git directory with no objects, for ids like the one given.
func newBlobReader(like Hash, o *objects) (*blobReader, error) {
	dir, err := os.MkdirTemp(o.dir, scratchPrefix)
	if err != nil {
		return nil, err
	}
	err = gitlayout.MakeEmpty(dir)
	if err == nil && len(like.blobID()) > 2*sha1.Size {
		err = os.WriteFile(dir+"/config", []byte("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &blobReader{dir: dir, deadline: &o.deadline}, nil
}

func (r *blobReader) close() { _ = os.RemoveAll(r.dir) } // a sweep takes what is left

// ask runs git cat-file in a mode, on a directory of objects. It calls use for each
// file in turn, with whether there is a blob of its size, and with what git gives of that.
func (r *blobReader) ask(mode, objectsDir string, files []*node, use func(i int, found bool, content io.Reader) error) error {
	limited, cancel := context.WithTimeout(context.Background(), r.deadline.left())
	defer cancel()
	var ids strings.Builder
	for _, file := range files {
		ids.WriteString(file.Hash.blobID() + "\n")
	}
	git := exec.CommandContext(limited, gitProgram(), "cat-file", "--buffer", mode)
	git.Dir, git.Stdin = r.dir, strings.NewReader(ids.String())
	git.Env = []string{"GIT_DIR=" + r.dir, "GIT_OBJECT_DIRECTORY=" + objectsDir, "GIT_CONFIG_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1"}
	output, err := git.StdoutPipe()
	if err == nil {
		err = git.Start()
	}
	if err != nil {
		return err
	}
	answers := bufio.NewReaderSize(output, bufferSize)
	for i := 0; i < len(files) && err == nil; i++ {
		err = readAnswer(answers, mode == "--batch", func(size int64, content io.Reader) error {
			return use(i, size == files[i].Size, content)
		})
		if err == nil && r.deadline.passed() {
			err = errTimeUp
		}
	}
	cancel()
	_ = git.Wait() // all that matters has been read
	return err
}

// readAnswer reads "ID blob SIZE" and perhaps the content, or else "ID missing", for which the size is -1.
func readAnswer(answers *bufio.Reader, hasContent bool, use func(size int64, content io.Reader) error) error {
	line, err := answers.ReadString('\n')
	if err != nil {
		return err
	}
	_, digits, isBlob := strings.Cut(strings.TrimSuffix(line, "\n"), " blob ")
	size, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case strings.HasSuffix(line, " missing\n"):
		return use(-1, nil)
	case !isBlob || err != nil:
		return errors.New("git has something other than a blob")
	case !hasContent:
		return use(size, nil)
	}
	content := &io.LimitedReader{R: answers, N: size}
	if err := use(size, content); err != nil {
		return err
	}
	_, err = answers.Discard(int(content.N) + len("\n"))
	return err
}

// gitProgram returns "" if there is none.
func gitProgram() string {
	for _, program := range gitPrograms {
		if exists(program) {
			return program
		}
	}
	return ""
}
