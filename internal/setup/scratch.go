package setup

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

const (
	scratchFile = "notes.txt"
	scratchText = "unsaved work\n"
	scriptFile  = "script.sh"
	scriptEnded = "the script has ended"
	scriptText  = "#!/bin/sh\necho text >../outside/by-script\necho " + scriptEnded + "\n"
)

// A scratch is a project, a folder beside it, and a state directory of its own,
// so that the trials leave nothing in the user's log or among their checkpoints.
type scratch struct {
	target   install.Target
	hookLine string
	// prefix, if set, is the program to which the harness hands the hook's line, and then the command.
	prefix                 string
	root, project, outside string
	env                    []string
}

// newScratch works in the home directory, since the presets let commands write anywhere in /tmp.
func newScratch(target install.Target, hookLine, prefix string) (*scratch, error) {
	home, err := filepath.EvalSymlinks(target.Place.Home)
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp(home, ".shellguard-setup-")
	if err != nil {
		return nil, err
	}
	s := &scratch{target: target, hookLine: hookLine, prefix: prefix, root: root, project: root + "/project", outside: root + "/outside"}
	s.env = slices.Concat(target.Place.Env, []string{
		"XDG_STATE_HOME=" + root + "/state", "XDG_CACHE_HOME=" + root + "/cache",
		"CLAUDE_PROJECT_DIR=" + s.project, "PWD=" + s.project,
	})
	if p := target.Harness.Prefix; p != nil {
		s.env = append(s.env, p.Variable+"="+prefix, p.SessionVariable+"="+harness.TrialSession, p.CallVariable+"=")
	}
	err = errors.Join(
		os.Mkdir(s.project, 0o700),
		os.Mkdir(s.outside, 0o700),
		os.WriteFile(s.project+"/"+scratchFile, []byte(scratchText), 0o600),
		os.WriteFile(s.project+"/"+scriptFile, []byte(scriptText), 0o700),
		s.copyTrust(),
	)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(root))
	}
	return s, nil
}

// copyTrust is for a shellguard.toml in the home directory, which applies to the scratch project too.
func (s *scratch) copyTrust() error {
	place := s.target.Place
	trusted := place.TrustDir()
	if !exists(trusted) {
		return nil
	}
	place.Env = s.env
	return os.CopyFS(place.TrustDir(), os.DirFS(trusted))
}

// stopped is the hook's reason for denying a call, or for asking about it.
type stopped string

func (s stopped) Error() string { return "the hook stopped it: " + string(s) }

// call does what the harness does with one command, and returns its output.
func (s *scratch) call(ctx context.Context, command string) (string, error) {
	h := s.target.Harness
	trial := harness.Trial{Command: command, Dir: s.project, ID: rand.Text()}
	answer, err := s.runHook(ctx, h.Before(trial))
	if err != nil {
		return "", fmt.Errorf("the hook failed: %w", err)
	}
	reply, err := h.ReadReply([]byte(answer))
	if err != nil {
		return "", err
	}
	if reply.Decision != policy.Allow {
		reason, _, _ := strings.Cut(reply.Reason, "\n")
		return "", stopped(strings.TrimPrefix(reason, "shellguard: "))
	}
	output, err := s.runCommand(ctx, cmp.Or(reply.Command, command))
	if reply.Command != "" {
		trial.Command = reply.Command
	}
	if after := h.After(trial); after != nil && err == nil {
		_, err = s.runHook(ctx, after)
	}
	return output, err
}

func (s *scratch) runHook(ctx context.Context, payload []byte) (string, error) {
	if s.prefix != "" {
		return s.run(ctx, payload, s.prefix, s.hookLine)
	}
	return s.run(ctx, payload, "/bin/sh", "-c", s.hookLine)
}

func (s *scratch) runCommand(ctx context.Context, command string) (string, error) {
	if s.prefix != "" {
		return s.run(ctx, nil, s.prefix, s.target.Harness.Prefix.Join(command, s.root+"/cwd"))
	}
	shell, err := runner.FindShell(s.target.Place.Getenv("PATH"))
	if err != nil {
		return "", err
	}
	return s.run(ctx, nil, shell.Path, "-c", command)
}

// run returns a program's stdout. An error has its stderr.
func (s *scratch) run(ctx context.Context, input []byte, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.project, s.env, time.Second
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(output), nil
}
