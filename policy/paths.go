package policy

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// checkAccess resolves a path that may be opened, and judges each file that it may lead to.
func (c *checker) checkAccess(a effects.Access) {
	if a.Path.Expanded && !c.config.Bool(config.ExpandPaths) {
		return
	}
	files, err := c.tree.Resolve(a.Dir, a.Path.Text, !a.Link)
	if stuck, ok := errors.AsType[*fs.PathError](err); ok {
		c.checkUnresolvable(a, stuck)
	}
	for _, file := range files {
		if number, ok := strings.CutPrefix(file, "/dev/fd/"); ok {
			c.checkDescriptor(a, number)
			continue
		}
		if host, ok := strings.CutPrefix(file, "/dev/tcp/"); ok && c.isHeld() { // bash connects there
			c.checkHostOfWord("the shell", a.Path.With("tcp://"+strings.Replace(host, "/", ":", 1)))
			continue
		}
		c.noteWrite(a, file)
		c.checkHarnessPathRules(a, file)
		v, root := c.judge(a, file)
		if v != nil {
			c.reportViolation(a, file, v)
		} else if a.MayWrite && c.isProtected(file) { // tool --fix .claude/settings.json
			why := "is " + c.WhyProtected(file) + ", and the tables do not say whether the program changes it"
			c.checkProblem(effects.Problem{Kind: effects.UnknownPath, Word: a.Path, Why: why})
		}
		c.explainAccess(a, file, root)
	}
}

// checkUnresolvable is for a loop of links, or a directory that is closed to us.
// The place where resolution stopped may be enough to refuse the path.
func (c *checker) checkUnresolvable(a effects.Access, stuck *fs.PathError) {
	if v, _ := c.permit(path.Clean(stuck.Path), effects.Read); v.denies() {
		c.reportViolation(a, stuck.Path, v)
		return
	}
	c.checkProblem(effects.Problem{Kind: effects.UnknownPath, Word: a.Path, Why: "cannot be resolved: " + cause(stuck)})
}

// firstChosenDescriptor is where the numbers begin that the shell picks, as for {fd}<file.
const firstChosenDescriptor = 10

// checkDescriptor judges /dev/fd/N as the file that the command has opened
// there, if any: "echo x 3<README >/dev/fd/3" writes to README.
func (c *checker) checkDescriptor(a effects.Access, number string) {
	wanted, notNumber := strconv.Atoi(number)
	opened := a.Files
	a.Files = nil
	for _, fd := range slices.Sorted(maps.Keys(opened)) {
		bothChosen := min(fd, wanted) >= firstChosenDescriptor
		if fd != wanted && !bothChosen && notNumber == nil {
			continue
		}
		a.Path.Text = opened[fd]
		changesListedFile := !partial.Tame(a.Path.Text) && a.Op != effects.Read
		if partial.HasAny(a.Path.Text) || changesListedFile {
			c.checkProblem(effects.Problem{Kind: effects.UnknownPath, Word: a.Path, Why: "stands for a file that is not known until the command runs"})
			continue
		}
		c.checkAccess(a)
	}
	if opened[wanted] == "" {
		c.explainAccess(a, "/dev/fd/"+number, "/dev/fd")
	}
}

// judge applies everything that the policy says to one resolved file of an
// access. It returns why the file is refused, or else the root that admits it.
func (c *checker) judge(a effects.Access, file string) (_ *violation, root string) {
	isOpenSocket := c.opensSocket(file, a.Program) && isSocket(file)
	if !a.Link && (file == "/dev/null" || isOpenSocket || c.isLoginKey(a, file)) {
		return nil, file
	}
	v, root := c.permitByNames(a, file)
	if v.is(PathOutside) && !v.denies() && c.needsNoGrant(a, file) && c.isHeld() {
		v, root = nil, file
	}
	switch {
	case v.denies():
	case a.Op == effects.Execute, a.Op == effects.Interpret:
		v = v.or(c.noExecViolation(file))
		if a.Listed {
			v = v.or(c.listedNoExecViolation(a, file))
		}
	case a.Op == effects.Write && (a.Whole || a.Places):
		v = v.or(c.violationBeneath(a, file))
	}
	if v != nil {
		return v, ""
	}
	return nil, root
}

// processFiles are the files of /proc/PID that show neither a process's memory nor its environment.
const processFiles = "status stat statm limits io comm cgroup mounts mountinfo smaps_rollup oom_score wchan cmdline"

// needsNoGrant reports whether an access outside the roots shows no file's content,
// or none that is anyone's own, and works in the sandbox as it is.
func (c *checker) needsNoGrant(a effects.Access, file string) bool {
	dir := path.Dir(file)
	switch {
	case c.request.isToolCall():
		return false
	case c.isInRuntimeDir(file):
		return true
	case a.Op == effects.Write:
		return false
	case programs.HasField("test stat readlink realpath", a.Program):
		return true
	}
	isProcessFile := programs.HasField(processFiles, path.Base(file)) || path.Base(dir) == "net"
	isStatistic := strings.HasPrefix(file, "/proc/") && isProcessFile && !a.Listed
	showsNoContent := a.Op != effects.Read || a.Program == "PATH" || programs.NeverOpensFiles(a.Program)
	sandbox, canTell := c.request.Sandbox.(opener)
	return (isStatistic || showsNoContent) && canTell && sandbox.Opens(file, false)
}

// permitByNames is permit for a file that may be reached through a final link.
// The link's own name counts as well as where it leads.
func (c *checker) permitByNames(a effects.Access, file string) (v *violation, root string) {
	v, root = c.permit(file, a.Op)
	v = v.or(c.privateViolation(a, file))
	names, _ := c.tree.Resolve(a.Dir, strings.TrimRight(a.Path.Text, "/"), false)
	for _, name := range names {
		// .venv/bin/python is a link to a program outside every root.
		if granted := c.executables.holding(name); granted != nil && a.Op == effects.Execute && v.is(PathOutside) {
			v, root = nil, granted.path
		}
		// "cat .env", where .env is a link to a file that is not denied.
		if name != file && a.Path.Text != "/" {
			v = v.or(c.forbidden(name, a.Op)).or(c.privateViolation(a, name))
		}
	}
	return v, root
}

func (c *checker) noExecViolation(file string) *violation {
	if len(c.noExec) == 0 {
		return nil
	}
	// cp evaluate.py x; python x
	for _, origin := range c.tree.Origins(file) {
		if listed := c.noExec.holding(origin); listed != nil {
			return notToBeRun(listed.entry)
		}
	}
	return nil
}

// listedNoExecViolation is for "find . -name '*.sh' -exec sh {} ';'".
func (c *checker) listedNoExecViolation(a effects.Access, dir string) *violation {
	for _, listed := range c.noExec {
		if isBeneath(listed.path, dir) && c.reaches(a, dir, listed.path) {
			return notToBeRun(listed.entry)
		}
	}
	return nil
}
