package hook

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/pathcheck"
)

const maxPathBytes = 4096

var errLongPath = errors.New("a path is longer than the limit of 4,096 bytes")

// readings returns each file that a harness may take name to mean. They tidy a
// model's paths in ways that differ by tool and by version, so all must pass.
func readings(dir, name string) ([]string, error) {
	switch {
	case len(name) > maxPathBytes:
		return nil, errLongPath
	case strings.ContainsRune(name, 0) || strings.TrimFunc(name, isBlank) != name:
		return nil, fmt.Errorf("the path %.200q has a NUL in it, or white space at an end", name)
	}
	byText := func(name string) string { return filepath.Clean(from(dir, name)) } // ".." before links, unlike the kernel
	names := []string{name}
	for _, tidy := range []func(string) string{withoutBackslashes, withoutMention, withHome, withoutScheme, byText, withoutPercents, byText} {
		for _, name := range names {
			if tidied := tidy(name); !slices.Contains(names, tidied) {
				names = append(names, tidied)
			}
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		parent, base := filepath.Split(from(dir, name))
		resolved, err := pathcheck.Resolve("/", parent)
		entry := filepath.Join(resolved, base)
		repeated := err == nil && seen[entry]
		seen[entry] = seen[entry] || err == nil
		return repeated
	}), nil
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

// from makes name absolute without cleaning it.
func from(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

func withoutBackslashes(name string) string { return strings.ReplaceAll(name, `\`, "") }

func withoutMention(name string) string {
	if rest, ok := strings.CutPrefix(name, "@"); ok {
		return "./" + strings.TrimLeft(rest, `/\`)
	}
	return name
}

func withHome(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		dir, _ := dirs.Home(os.Getenv) // without one, no policy has loaded
		return dir + "/" + name[1:]
	}
	return name
}

func withoutScheme(name string) string {
	if rest, ok := strings.CutPrefix(name, "file://"); ok {
		_, path, _ := strings.Cut(rest, "/")
		return "/" + path
	}
	return name
}

func withoutPercents(name string) string {
	if decoded, err := url.PathUnescape(name); err == nil {
		return decoded
	}
	return name
}

// directory returns the one directory that name, as a model wrote it, can mean.
func directory(dir, name string) (string, error) {
	names, err := readings(dir, name)
	found := from(dir, name) // if none exists, the check says so
	var first os.FileInfo
	for _, reading := range names {
		switch info, err := os.Stat(from(dir, reading)); {
		case err != nil:
		case first == nil:
			first, found = info, from(dir, reading)
		case !os.SameFile(first, info):
			return "", fmt.Errorf("the directory %.200q could be %.200q or %.200q; give its plain, whole path", name, found, reading)
		}
	}
	return found, err
}
