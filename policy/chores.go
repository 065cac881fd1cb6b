package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/credentials"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// choreViolation is privateViolation for a call whose output is masked.
func (c *checker) choreViolation(a effects.Access, file string, entry *config.Entry) *violation {
	if c.isOrdinary(a, file) {
		return nil
	}
	if hint := c.whyNoChore(a, file); hint != "" {
		return keptPrivate(entry, hint)
	}
	if a.Op == effects.Write {
		c.privateWrites = append(c.privateWrites, write{Access: a, path: file})
	}
	return nil
}

// isOrdinary is true of a tracked file. Once it has been edited it may hold the user's own key, and is so only to git and to file tools.
func (c *checker) isOrdinary(a effects.Access, file string) bool {
	isTracked, isUnchanged := c.tracker.State(file)
	if !isTracked || !c.isPrivateOnlyByPreset(file) {
		return false
	}
	return isUnchanged || a.Program == credentials.Git || c.request.isToolCall()
}

// whyNoChore returns what to do instead of something that masking cannot follow, or else "".
func (c *checker) whyNoChore(a effects.Access, file string) (hint string) {
	_, isFullyMasked := readPrivate(file)
	switch {
	case c.request.isToolCall():
		return "Use the shell, where cat shows it with its secrets masked, and >> or sed -i changes it."
	case programs.CopiesFiles(a.Program):
		return unless(c.writesOnlyPrivateFiles(a), "Copy it only to a name that is private too, such as .env in another worktree.")
	case a.Op == effects.Write:
		return unless(a.Program == "" || programs.ChangesInPlace(a.Program), "Change it with >>, sed -i, cp or rm.")
	case !isFullyMasked && !isAbsent(file):
		return "It is not a small file of plain UTF-8 settings, so its secrets cannot be masked. Programs may load it themselves."
	case a.Op == effects.Interpret:
		encodes := slices.ContainsFunc(c.runs, func(r effects.Run) bool { return programs.Encodes(path.Base(r.Name.Text)) })
		return unless(!encodes, "Masking cannot follow a value that is encoded, so load it in a command that encodes nothing.")
	}
	return unless(c.showsValuesWhole(a), "Masking cannot follow that. Show it with cat or grep, or load it with `set -a; source FILE`.")
}

func unless(passes bool, hint string) string {
	if passes {
		return ""
	}
	return hint
}

// showsValuesWhole reports whether what reads a file, and all that it is piped to, leaves each value as masking knows it.
func (c *checker) showsValuesWhole(a effects.Access) bool {
	isRead := false
	for i, r := range c.runs {
		isRedirected := a.Program == ""
		if r.Segment != a.Segment || !isRedirected && path.Base(r.Name.Text) != a.Program {
			continue
		}
		if slices.ContainsFunc(pipelineFrom(c.runs[i:]), c.losesValues) {
			return false
		}
		isRead = true
	}
	return isRead
}

// pipelineFrom returns the first run, and those that may get its output through pipes.
func pipelineFrom(runs []effects.Run) []effects.Run {
	stages := []effects.Run{runs[0]}
	for _, r := range runs[1:] {
		hasEnded := !stages[len(stages)-1].Stdout.IsPipe
		if hasEnded && (len(stages) == 1 || !r.ReadsPipe) {
			break
		}
		if r.ReadsPipe {
			stages = append(stages, r)
		}
	}
	return stages
}

func (c *checker) losesValues(r effects.Run) bool {
	name := r.Name.Text
	if r.Call == nil || r.Stdout.IsSubstituted || !programs.KeepsValuesWhole(name, r.Args, r.Call) {
		return true
	}
	isShown := slices.Contains([]string{"", "/dev/null", "/dev/stdout", "/dev/stderr"}, r.Stdout.File)
	return !isShown && !c.staysPrivate(r.Dir, r.Stdout.File) || !c.writesOnlyPrivateFiles(effects.Access{Segment: r.Segment, Program: name})
}

// writesOnlyPrivateFiles reports whether the program of an access leaves nothing in an ordinary file.
func (c *checker) writesOnlyPrivateFiles(by effects.Access) bool {
	isUnknown := func(p effects.Problem) bool { return by.Segment.Start <= p.Start && p.End <= by.Segment.End }
	return !slices.ContainsFunc(c.problems, isUnknown) && !slices.ContainsFunc(c.accesses, func(a effects.Access) bool {
		isItsWrite := a.Segment == by.Segment && a.Program == by.Program && a.Op == effects.Write
		return isItsWrite && !c.staysPrivate(a.Dir, a.Path.Text) && !c.receivesNothing(a)
	})
}

// receivesNothing is true of the first file in "mv new .env", and of the folder in "cp .env ../worktree/".
func (c *checker) receivesNothing(a effects.Access) bool {
	file, _ := pathcheck.Resolve(a.Dir, a.Path.Text)
	entry, _ := pathcheck.Lstat(file)
	isFollowed := slices.ContainsFunc(c.accesses, func(other effects.Access) bool {
		return other.Segment == a.Segment && other.Program == a.Program && other.Path.Start > a.Path.Start
	})
	return isFollowed && a.Program == "mv" || entry.Kind == pathcheck.Dir || strings.HasSuffix(a.Path.Text, "/")
}

// staysPrivate reports whether a name leads only to private files.
func (c *checker) staysPrivate(dir, name string) bool {
	files, err := c.tree.Resolve(dir, name, true)
	return err == nil && len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return !c.IsPrivate(file) })
}

// checkPrivateWrites refuses to overwrite or remove a private file that no checkpoint keeps. The agent cannot type its values again.
func (c *checker) checkPrivateWrites() {
	for _, w := range c.privateWrites {
		if c.harmOf(w) == harmless || !c.mayGoAhead() {
			continue
		}
		isSaved := c.request.Checkpoint != nil && c.config.Bool(config.CheckpointsEnabled) && c.config.ProjectRoot != ""
		if !isSaved || len(c.request.Checkpoint.Missing(c.verdict.Reach, w.path)) > 0 {
			hint := "No checkpoint keeps it, so you may only add to it, with >>."
			c.reportViolation(w.Access, w.path, keptPrivate(c.private.matching(w.path), hint))
		}
	}
}
