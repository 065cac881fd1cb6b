package survey

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
)

// An asker runs the user's own tools where the project has no say in what they do.
type asker struct {
	dirs.Place        // without the variables and the PATH entries that lead into the project
	project    string // "" if there is none
}

func newAsker(place dirs.Place) asker {
	a := asker{Place: place}
	if top, ok := projectTop(place); ok {
		a.project = top
	}
	a.Env = nil
	for _, variable := range place.Env {
		name, value, _ := strings.Cut(variable, "=")
		switch {
		case name == "PATH":
			dirs := slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool {
				return !filepath.IsAbs(dir) || a.isInProject(dir)
			})
			a.Env = append(a.Env, "PATH="+strings.Join(dirs, ":"))
		case isFromRunner(place, name):
		case !a.mentionsProject(value): // as PYTHONPATH and NODE_OPTIONS may
			a.Env = append(a.Env, variable)
		}
	}
	a.Env = append(a.Env, toolchains.Gather(func(e toolchains.Ecosystem) []string { return e.QuietEnv })...)
	return a
}

// isFromRunner reports whether a variable may hold the project's settings, as under "npm run".
func isFromRunner(place dirs.Place, variable string) bool {
	runners := toolchains.Gather(func(e toolchains.Ecosystem) []toolchains.Runner { return e.Runners })
	return slices.ContainsFunc(runners, func(r toolchains.Runner) bool {
		return place.Getenv(r.Sign) != "" && strings.HasPrefix(variable, r.Prefix)
	})
}

func (a asker) isInProject(path string) bool {
	if a.project == "" {
		return false
	}
	return pathcheck.Within(filepath.Clean(path), a.project) || pathcheck.Within(new(config.Resolver).Resolve(path), a.project)
}

func (a asker) mentionsProject(value string) bool {
	words := strings.FieldsFunc(value, func(c rune) bool { return strings.ContainsRune(` :="'`, c) })
	return slices.ContainsFunc(append(words, value), func(word string) bool { return filepath.IsAbs(word) && a.isInProject(word) })
}

// find returns the first of the programs that is installed, or "".
func (a asker) find(programs ...string) string {
	for _, program := range programs {
		for _, dir := range filepath.SplitList(a.Getenv("PATH")) {
			if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && !a.isInProject(path) {
				return path
			}
		}
	}
	return ""
}

// ask returns what a program prints. It runs in "/", since tools obey the files of their directory and those above.
func (a asker) ask(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.WaitDelay = "/", a.Env, time.Second
	output, err := command.Output()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errors.New("no answer in time")
	}
	if err != nil { // its own message may hold a URL with a password
		return "", fmt.Errorf("`%s %s` failed: %w", filepath.Base(program), strings.Join(args, " "), err)
	}
	return string(output), nil
}
