package hook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// A tool is one of a harness's, or one that its table lacks.
type tool struct {
	harness.Tool
	// isGuess says that the fields are guessed from the input.
	isGuess bool
}

func (h Hook) toolFor(c harness.Call) (tool, bool) {
	for _, t := range h.Harness.Tools {
		if slices.Contains(strings.Fields(t.Names), c.Tool) {
			return tool{Tool: t}, true
		}
	}
	return guessTool(c.Tool, c.Input)
}

// arguments returns a tool's input. A harness may send it as a string, which holds
// either JSON or a patch; the tool then is what that makes it.
func (t tool) arguments(input []byte) (tool, jsonobject.Object, error) {
	if text, isString := jsonobject.Unquote(input); isString {
		if !strings.HasPrefix(text, "{") && t.Patch+t.Writes != "" {
			return tool{Tool: harness.Tool{Patch: "patch"}}, jsonobject.Object{"patch": input}, nil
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
	case t.Foreign:
		return r, errors.New("shellguard reads only bash and sh; use the bash tool")
	case t.Fetches != "":
		r.URLs, err = urls(input, t.Fetches)
		return r, err
	case t.Command != "":
		var chosen string
		if err := input.Text(t.Command, &r.Command); err != nil {
			return r, err
		}
		if t.Dir != "" {
			err = input.Text(t.Dir, &chosen)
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
	if slices.ContainsFunc(files, func(file policy.File) bool { return file.Write }) {
		r.Content = string(jsonobject.Marshal(input))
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
	case t.Patch != "":
		var patch string
		if err := input.Text(t.Patch, &patch); err != nil {
			return nil, err
		}
		return patchFiles(patch)
	case t.Searches != "":
		return t.searched(input)
	}
	names, err := paths(input, t.Reads+t.Writes+t.Removes)
	var files []policy.File
	if t.Makes != "" && len(names) == 0 {
		names = []string{t.Makes}
	}
	for _, name := range names {
		if t.guesses(input, dir, name) {
			return nil, fmt.Errorf("%.200q does not exist, and the harness would guess at another file; give the whole path", name)
		}
		files = append(files, policy.File{Path: name, Write: t.Writes != "", Remove: t.Removes != ""})
	}
	return files, err
}

func (t tool) guesses(input jsonobject.Object, dir, name string) bool {
	if t.GuessesWith == "" || filepath.IsAbs(name) || string(input.Get(t.GuessesWith)) == `""` {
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
