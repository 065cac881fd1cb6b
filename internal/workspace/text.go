package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
)

// Summary returns the lines that tell a user, or an agent, what the guard did.
func (r *Run) Summary() (lines []string) {
	for _, c := range filter(r.Changes, isReverted) {
		lines = append(lines, "reverted "+c.String())
	}
	if slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Reverted && c.After != nil }) {
		lines = append(lines, fmt.Sprintf("to get back what was removed or overwritten: shellguard recover --root %s --run %d --to NEW_DIR",
			ShellWords(string(r.Root)), r.ID))
	}
	lines = slices.Concat(lines, r.Notes, r.Errors)
	if len(r.Errors) > 0 {
		lines = append(lines, "the rollback is not complete; `shellguard recover` tries again", abandonHint)
	}
	return lines
}

// ShellWords joins words as they would be typed to a shell.
func ShellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%"
		if quoted[i] = word; word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Line describes a change with what became of it.
func (c Change) Line() string {
	if c.Reverted {
		return "reverted " + c.String()
	}
	return "kept     " + c.String()
}

// maxDiffBytes is the size of the largest file that is compared line by line.
const maxDiffBytes = 1 << 20

// WriteDiff writes a line for each change, and under it a unified diff where the file is text.
func (s *Store) WriteDiff(w io.Writer, r *Run) error {
	objects := s.objects()
	for _, c := range r.Changes {
		lines, err := textDiff(objects, c)
		if err != nil {
			lines = fmt.Appendf(nil, "  no diff: %v\n", err)
		}
		if _, err := fmt.Fprintf(w, "%s\n%s", c.Line(), lines); err != nil {
			return err
		}
	}
	return nil
}

func textDiff(objects *objects, c Change) ([]byte, error) {
	if sameContent(c.Before, c.After) {
		return nil, nil
	}
	names, texts := [2]string{"/dev/null", "/dev/null"}, [2][]byte{}
	for i, entry := range []*Entry{c.Before, c.After} {
		switch {
		case !entry.is(File):
			continue
		case entry.Unsaved:
			return nil, errors.New("it could not be saved")
		case entry.Size > maxDiffBytes:
			return nil, errors.New("it is larger than 1 MiB")
		}
		text, err := objects.read(entry)
		if err != nil {
			return nil, err
		}
		if bytes.IndexByte(text, 0) >= 0 || !utf8.Valid(text) {
			return nil, errors.New("it is not text")
		}
		names[i], texts[i] = (Name([]string{"a/", "b/"}[i]) + c.Path).String(), text
	}
	// The first line only repeats the names.
	_, lines, _ := bytes.Cut(diff.Diff(names[0], texts[0], names[1], texts[1]), []byte("\n"))
	return lines, nil
}
