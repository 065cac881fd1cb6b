package supervisor

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/call/mask"
)

const largestPrivateFile = 256 << 10

// maskFilter returns what keeps the values of hidden variables, and the secrets
// in private files, out of the output. It is nil if there can be none.
func (s *Supervisor) maskFilter() func(io.Writer) io.WriteCloser {
	hidden := s.Policy.HiddenVariables()
	if len(hidden)+len(s.Sandbox.Permissions().Private) == 0 {
		return nil
	}
	masker := sync.OnceValue(func() *mask.Masker {
		var secrets []mask.Secret
		for _, entry := range hidden {
			name, value, _ := strings.Cut(entry, "=")
			// Such as SSH_AUTH_SOCK, which only says where something is.
			if _, err := os.Lstat(value); err != nil || !strings.HasPrefix(value, "/") {
				secrets = append(secrets, mask.Secret{Name: name, Value: value})
			}
		}
		for _, file := range s.Sandbox.PrivateFiles(s.process.Dir) {
			secrets = append(secrets, mask.FromFile([]byte(readPrivate(file)))...)
		}
		return mask.New(secrets)
	})
	return func(to io.Writer) io.WriteCloser { return masker().Writer(to) }
}

// readPrivate follows a link, as a worktree's .env often is one.
func readPrivate(file string) string {
	resolved, _ := filepath.EvalSymlinks(file)
	return files.ReadStart(resolved, largestPrivateFile)
}
