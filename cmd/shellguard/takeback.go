package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/snapshot"
)

// takeBack carries out a rewind or an undo, and says what came of it.
func takeBack(c *cli.Context, project *snapshot.Checkpoints, request snapshot.RewindRequest, censor snapshot.Censor) error {
	done, err := project.Rewind(request)
	switch {
	case err != nil && len(done.Changes) == 0:
	case c.Bool("json"):
		err = errors.Join(err, printJSON(os.Stdout, done))
	default:
		o := takenBack{Rewind: done, request: request, verb: c.Command.Name, root: project.Root()}
		err = errors.Join(err, o.show(project.Diff(done.Git, done.Changes), censor))
	}
	if err == nil && (len(done.Left) > 0 || done.OnlyLost()) {
		return exit(1)
	}
	return err
}

// takenBack puts the result of a rewind or an undo into words.
type takenBack struct {
	snapshot.Rewind
	request    snapshot.RewindRequest
	verb, root string
}

func (t takenBack) show(diff snapshot.Diff, censor snapshot.Censor) (err error) {
	out := bufio.NewWriter(os.Stdout)
	fmt.Fprintf(out, t.headline()+"\n", fmt.Sprintf("call %d (%s)", t.To.Number, firstLine(t.To.Command)))
	if t.request.DryRun {
		err = writeDiff(out, diff, censor)
	} else {
		t.listChanges(out)
	}
	isStepped := t.request.To == snapshot.Last && !t.request.DryRun && !t.Unfinished && !t.Conflict
	if again := map[string]string{"rewind": "rewind last", "undo": "undo"}[t.verb]; isStepped && len(t.Changes) == 0 {
		fmt.Fprintf(out, "Another `shellguard %s` takes back the call before it.\n", again)
	}
	if t.Number != 0 {
		fmt.Fprintf(out, "To take this back: shellguard %s %d\n", t.verb, t.Number)
	}
	err = errors.Join(err, out.Flush())
	var lines []string
	for _, left := range t.Left {
		if !t.Conflict || left.IsConflict() {
			lines = append(lines, t.whyLeft(left))
		}
	}
	for _, folder := range t.Kept {
		lines = append(lines, fmt.Sprintf("kept the folder %s, since other files are in it", folder))
	}
	report.Warn(strings.Join(slices.Concat(slices.Compact(lines), t.Notes, t.waysPastConflict()), "\n"))
	return err
}

// headline has a %s for the call.
func (t takenBack) headline() string {
	switch {
	case t.Conflict:
		return "Cannot take back %s alone. Nothing was changed."
	case t.OnlyLost() && len(t.Left) == 0:
		return "Cannot bring back what %s deleted or replaced. Nothing was changed."
	case t.request.DryRun && t.request.Alone:
		return "Taking back %s would change:"
	case t.request.DryRun:
		return "Going back to before %s would change:"
	case len(t.Changes) == 0 && len(t.Left) > 0:
		return "Took back nothing of %s."
	case len(t.Changes) == 0 && t.request.Alone:
		return "Nothing of %s is left to take back."
	case t.request.Alone:
		return "Took back %s."
	}
	return "Went back to before %s."
}

func (t takenBack) listChanges(out io.Writer) {
	describe := func(c snapshot.Change) string {
		if slices.Contains(t.Merged, c.Path) {
			return strings.TrimSuffix(c.String(), ")") + ", with the later edits kept)"
		}
		return c.String()
	}
	for _, line := range slices.Concat(t.Git, snapshot.Collapse(snapshot.OutsideGit(t.Changes), describe)) {
		fmt.Fprintln(out, "  "+line)
	}
}

func (t takenBack) whyLeft(left snapshot.Gap) string {
	subject, inGit := left.Path.String(), isInGitDir(left)
	if inGit {
		subject = "the repository"
		if top := filepath.Dir(gitlayout.EnclosingGitDir(string(left.Path))); filepath.Base(top) != "." {
			subject += " in " + snapshot.Name(top).String()
		}
	}
	switch {
	case left.Why == snapshot.ChangedSince && t.Conflict:
		return fmt.Sprintf("conflict: %s %s", subject, t.whatConflicts(left))
	case left.Why == snapshot.ChangedSince && inGit && t.request.Alone:
		return fmt.Sprintf("left %s as it is: it has been changed since", subject)
	case left.Why == snapshot.ChangedSince:
		return fmt.Sprintf("left %s as it is: it has been changed since; --force overwrites it", subject)
	case left.Why == snapshot.Uncertain:
		return fmt.Sprintf("left %s as it is: it changed while the call ran, and that may have been you; to take it back: %s", subject, t.commandFor(left.Path))
	case left.Why == snapshot.OtherWorktree && inGit:
		return fmt.Sprintf("left what belongs to another worktree in %s as it is", subject)
	case left.Why == snapshot.OtherWorktree:
		return fmt.Sprintf("left %s as it is: it belongs to another worktree", subject)
	case left.Why == snapshot.ObjectsMissing:
		return fmt.Sprintf("left %s as it is: its old references would point to objects that are gone", subject)
	case left.Why == snapshot.InUse:
		return fmt.Sprintf("left %s as it is: it is in use", subject)
	}
	return fmt.Sprintf("could not bring back %s (%s)", subject, left.Why)
}

func isInGitDir(left snapshot.Gap) bool { return gitlayout.EnclosingGitDir(string(left.Path)) != "" }

func (t takenBack) whatConflicts(left snapshot.Gap) string {
	if isInGitDir(left) {
		return "has moved on, and what came later builds on the call"
	}
	if _, err := os.Lstat(filepath.Join(t.root, string(left.Path))); err != nil {
		return "is gone, or its folder is"
	}
	return "has been changed since, and the two changes cannot be merged"
}

// waysPastConflict returns the commands that get past a conflict.
func (t takenBack) waysPastConflict() (lines []string) {
	if !t.Conflict {
		return nil
	}
	const mostPaths = 10
	lines = []string{fmt.Sprintf("to see what the call did: shellguard diff %d", t.To.Number)}
	if len(t.Clean) > 0 && len(t.Clean) <= mostPaths {
		lines = append(lines, "to take back only the other files: "+t.commandFor(t.Clean...))
	}
	if slices.ContainsFunc(t.Left, func(left snapshot.Gap) bool { return left.IsConflict() && isInGitDir(left) }) {
		return append(lines, fmt.Sprintf("to take back the later calls too: shellguard rewind %d", t.To.Number))
	}
	var named []snapshot.Name
	for _, path := range t.request.Paths {
		named = append(named, snapshot.Name(path))
	}
	return append(lines, "to take back all that it can, over the later changes, which are saved first: "+t.commandFor(named...)+" --force")
}

// commandFor returns the same command for some paths, as it works from the current directory.
func (t takenBack) commandFor(paths ...snapshot.Name) string {
	command := fmt.Sprintf("shellguard %s %d", t.verb, t.To.Number)
	for _, name := range paths {
		path := string(name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(t.root, path)
		}
		path, _ = filepath.Rel(t.request.Dir, path) // both are absolute
		if strings.HasPrefix(path, "-") {
			path = "./" + path
		}
		command += " " + shellquote.Word(snapshot.Name(path).String())
	}
	return command
}
