package hook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// A tool says which fields of a tool's input mean what. Where several keys are
// given, each that is present is judged.
type tool struct {
	names string

	command string // the shell command
	dir     string // where it starts, if not in the payload's directory
	instead string // a field that may stand in place of the command
	// foreign says that the command is for a shell that shellguard cannot read.
	foreign bool

	reads, writes, removes string // paths, one of which is required
	searches               string // directories; without one, the payload's
	globs                  string // patterns, which may lead out of those
	filters                string // patterns that choose among the files beneath those
	fetches                string // URLs, or text with URLs in it
	patch                  string // text in the apply_patch format
	// guessesWith is a field with which the harness, given a relative path that
	// does not exist, picks any file whose path ends in it.
	guessesWith string
	// makes is a folder of the project that the tool writes in, if its input names none.
	makes string
	// isGuess says that no table has the tool.
	isGuess bool
}

func (h *Harness) toolFor(c toolCall) (tool, bool) {
	for _, t := range h.tools {
		if slices.Contains(strings.Fields(t.names), c.tool) {
			return t, true
		}
	}
	return guessTool(c.tool, c.input)
}

// arguments returns a tool's input. Copilot may send it as a string, which holds
// either JSON or a patch; the tool then is what that makes it.
func (t tool) arguments(input []byte) (tool, jsonobject.Object, error) {
	if text, isString := jsonobject.Unquote(input); isString {
		if !strings.HasPrefix(text, "{") && t.patch+t.writes != "" {
			return tool{patch: "patch"}, jsonobject.Object{"patch": input}, nil
		}
		input = []byte(text)
	}
	arguments, err := jsonobject.Parse(input)
	if err != nil {
		return t, nil, fmt.Errorf("its input: %w", err)
	}
	return t, arguments, nil
}

// request says what a call of the tool from dir would do.
func (t tool) request(input jsonobject.Object, dir string) (r policy.Request, err error) {
	r = policy.Request{Dir: dir, HiddenEnv: true}
	switch {
	case t.foreign:
		return r, errors.New("shellguard reads only bash and sh; use the bash tool")
	case t.fetches != "":
		r.URLs, err = urls(input, t.fetches)
		return r, err
	case t.command != "":
		var chosen string
		if err := input.Text(t.command, &r.Command); err != nil {
			return r, err
		}
		if t.dir != "" {
			err = input.Text(t.dir, &chosen)
		}
		if err == nil && chosen != "" {
			r.Dir, err = directory(dir, chosen)
		}
		return r, err
	}
	files, err := t.files(input, dir)
	if err != nil {
		return r, err
	}
	if len(files) == 0 {
		return r, errors.New("it names no file")
	}
	for _, file := range files {
		names, err := readings(dir, file.Path)
		if err != nil {
			return r, err
		}
		for _, file.Path = range names {
			r.Files = append(r.Files, file)
		}
		if len(r.Files) > 2*maxPaths { // a few readings of each are usual, but not dozens
			return r, errTooManyPaths
		}
	}
	if t.isGuess {
		r.Files = withoutAbsentReads(r.Files, dir)
	}
	return r, nil
}

// files returns the paths in the input, as they are written.
func (t tool) files(input jsonobject.Object, dir string) ([]policy.File, error) {
	switch {
	case t.patch != "":
		var patch string
		if err := input.Text(t.patch, &patch); err != nil {
			return nil, err
		}
		return patchFiles(patch)
	case t.searches != "":
		return t.searched(input)
	}
	names, err := paths(input, t.reads+t.writes+t.removes)
	var files []policy.File
	if t.makes != "" && len(names) == 0 {
		names = []string{t.makes}
	}
	for _, name := range names {
		if t.guesses(input, dir, name) {
			return nil, fmt.Errorf("%.200q does not exist, and the harness would guess at another file; give the whole path", name)
		}
		files = append(files, policy.File{Path: name, Write: t.writes != "", Remove: t.removes != ""})
	}
	return files, err
}

func (t tool) guesses(input jsonobject.Object, dir, name string) bool {
	if t.guessesWith == "" || filepath.IsAbs(name) || string(input.Get(t.guessesWith)) == `""` {
		return false
	}
	_, err := os.Stat(filepath.Join(dir, name))
	return err != nil
}

// urls returns the "url" field whole, and of any other the words that look like one.
func urls(input jsonobject.Object, keys string) (found []string, err error) {
	for key := range strings.FieldsSeq(keys) {
		var text string
		if err := input.Text(key, &text); err != nil {
			return nil, err
		}
		if key == "url" && text != "" {
			found = append(found, text)
			continue
		}
		for word := range strings.FieldsSeq(text) {
			if strings.Contains(word, "://") {
				found = append(found, word)
			}
		}
	}
	if len(found) == 0 {
		return nil, errors.New("it names no URL")
	}
	return found, nil
}

// maxPaths bounds the paths of one call.
const maxPaths = 1000

var errTooManyPaths = errors.New("it names more than the limit of 1,000 paths")

func paths(input jsonobject.Object, keys string) (names []string, err error) {
	for key := range strings.FieldsSeq(keys) {
		more, err := input.List(key)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(more, func(name string) bool { return len(name) > maxPathBytes }) {
			return nil, errLongPath
		}
		names = append(names, more...)
	}
	return names, nil
}
