package policy

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/secrets"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// checkMarkers refuses to write back what masking has shown in place of a secret, which would replace the real value.
func (c *checker) checkMarkers() {
	if c.request.IsMarked == nil || !c.Masks() {
		return
	}
	for _, name := range secrets.MarkedNames(c.request.Command + "\n" + c.request.Content) {
		marker := secrets.Marker(name)
		if !c.mayWriteAnew(marker) || !c.request.IsMarked(name) {
			continue
		}
		c.report(partial.Span{}, Finding{
			Decision: Deny, Code: MarkerWritten, Subject: name,
			Message: quote(marker) + " only stands for a secret in what you were shown, and written to a file it would replace the real value",
			Hint:    "Leave that line as it is, and change the others in place, with a small edit or sed -i.",
		})
	}
}

// mayWriteAnew reports whether the call may put a text into a file that does not have it yet.
func (c *checker) mayWriteAnew(text string) bool {
	written := slices.Clone(c.accesses)
	for _, file := range c.request.Files {
		written = append(written, c.accessOf(file))
	}
	return c.hasUnseenEffects() || slices.ContainsFunc(written, func(a effects.Access) bool {
		file, _ := pathcheck.Resolve(a.Dir, a.Path.Text)
		if a.Op != effects.Write || pathcheck.Within(file, "/dev") || pathcheck.Within(file, "/proc") {
			return false
		}
		return c.MayHoldSecrets(file) || !strings.Contains(files.ReadStart(file, secrets.LargestFile), text)
	})
}
