package audit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/call/mask"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

const (
	// shortestValue keeps TOKEN=1 from masking every 1.
	shortestValue = 6
	// These bound the work for one line of the log.
	mostNamesInDir   = 512
	mostSecretFiles  = 16
	secretFileLength = 64 << 10
)

// knownValues returns the secrets that a command could hold with nothing to mark them.
func knownValues(c *config.Config, e Event) (values []string) {
	for _, entry := range c.Env {
		if name, value, _ := strings.Cut(entry, "="); secretName(name) {
			values = append(values, value)
		}
	}
	for name, value := range e.Request.Env {
		if secretName(name) {
			values = append(values, value)
		}
	}
	if e.Policy != nil {
		for _, entry := range e.Policy.HiddenVariables() {
			_, value, _ := strings.Cut(entry, "=")
			values = append(values, value)
		}
		for _, file := range secretFiles(c, e.Policy, c.Abs(e.Request.Dir)) {
			for _, secret := range mask.FromFile([]byte(files.ReadStart(file, secretFileLength))) {
				values = append(values, secret.Value)
			}
		}
	}
	for i, value := range values {
		values[i] = strings.TrimSpace(value) // a token that was read from a file often keeps its newline
	}
	return slices.DeleteFunc(values, isHarmless)
}

// isHarmless is true of a setting such as "disabled", and of the path in SSH_AUTH_SOCK.
func isHarmless(value string) bool {
	if len(value) < shortestValue || mask.IsOrdinary(value) {
		return true
	}
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil
}

// secretFiles returns the files that private_paths names outright, and the private or denied
// ones, such as .env, in dir and at the top of the project. A deeper search would slow every call.
func secretFiles(c *config.Config, p *policy.Engine, dir string) (files []string) {
	private := c.List(config.PrivatePaths)
	if len(private)+len(c.List(config.DeniedPaths)) == 0 {
		return nil
	}
	var named []string
	for _, entry := range private {
		if entry.Glob == "" {
			named = append(named, entry.Path)
		}
	}
	for _, dir := range slices.Compact([]string{dir, c.ProjectRoot}) {
		for _, name := range namesIn(dir) {
			if file := filepath.Join(dir, name); p.IsPrivate(file) || p.Denies(file) {
				named = append(named, file)
			}
		}
	}
	for _, name := range named[:min(len(named), mostSecretFiles)] {
		file, _ := filepath.EvalSymlinks(name) // a worktree's .env often is a link
		// A password manager may serve .env through a pipe, and would prompt.
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			files = append(files, file)
		}
	}
	return files
}

// namesIn returns some or all of the names in a directory, and none if it cannot be read.
func namesIn(dir string) []string {
	opened, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer opened.Close()
	names, _ := opened.Readdirnames(mostNamesInDir)
	slices.Sort(names) // .env comes before any number of keys
	return names
}

func (r *redactor) findKnown(text string) (secrets []span) {
	for _, value := range r.known {
		secrets = append(secrets, occurrences(text, value)...)
	}
	return secrets
}

func occurrences(text, value string) (all []span) {
	for from := 0; ; {
		at := strings.Index(text[from:], value)
		if at < 0 {
			return all
		}
		start := from + at
		from = start + len(value)
		all = append(all, span{start, from})
	}
}

// isDistinctive reports whether a value has both letters and digits, as few words of a command do.
func isDistinctive(value string) bool {
	return strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
}
