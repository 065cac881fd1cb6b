package confine

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/pathcheck"
)

// The kernel does not say what it has refused. So the advice looks in the end of
// the output for a path beside one of these phrases, and holds that to the plan.
var (
	refusalPhrases = []string{
		"permission denied", "operation not permitted", "read-only file system", "resource busy", "eacces", "eperm", "erofs",
	}
	// A denied directory shows as empty.
	absencePhrases = []string{"no such file", "enoent"}
	offlinePhrases = []string{
		"unreachable", "connection refused", "could not resolve", "name resolution", "failed to connect", "eai_again", "econnrefused",
	}
)

// GeneralAdvice begins a note that guesses, since the output names no path.
const GeneralAdvice = "confinement may be the cause"

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// advice says what the sandbox has refused a command that started in dir, and what would grant it.
func (p *planner) advice(ended runner.Result, dir string) (notes []string) {
	const mostNotes, mostBytes = 3, 32 << 10
	if !p.Confined() {
		return nil
	}
	tail := func(text string) string { return text[max(0, len(text)-mostBytes):] }
	output := tail(ended.Stderr.Text) + "\n" + tail(ended.Stdout.Text)
	p.tree = tree{} // the command has changed it
	for line := range strings.Lines(output) {
		if note := p.adviceOnLine(line, dir); note != "" && !slices.Contains(notes, note) && len(notes) < mostNotes {
			notes = append(notes, note)
		}
	}
	if len(notes) > 0 || ended.Status == 0 || ended.TimedOut {
		return notes
	}
	if general := p.generalAdvice(output, ended.Status); general != "" {
		return []string{general}
	}
	return nil
}

func (p *planner) adviceOnLine(line, dir string) string {
	refused := mentions(line, refusalPhrases...)
	// This is all that git says of a local remote that it may not read.
	isUnreadRemote := mentions(line, "does not appear to be a git repository")
	if !refused && !isUnreadRemote && !mentions(line, absencePhrases...) {
		return ""
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n'\"`‘’“”:,;()<>=[]", r) })
	// A message names the program first, and the file last.
	for _, word := range slices.Backward(words) {
		file := p.tree.resolve(word)
		if !path.IsAbs(word) {
			file = p.tree.resolve(dir + "/" + word)
		}
		exists := p.tree.kind(file) != pathcheck.Missing
		if file == "" || !exists && !strings.Contains(word, "/") {
			continue
		}
		if why := p.terms.Policy.ExplainDenial(file); why != "" && (exists || refused) {
			return fmt.Sprintf("the sandbox refused %s: %s", file, why)
		}
		if isUnreadRemote && exists && strings.Contains(word, "/") && !within(file, p.Readable) && !within(file, p.Writable) {
			return fmt.Sprintf("the sandbox refused %s: the user can allow it with: shellguard allow path %s", file, shellquote.Word(file))
		}
		if cure := p.cureFor(file, mentions(line, "read-only", "erofs")); cure != "" && (refused || p.leavesOut(file)) {
			return fmt.Sprintf("the sandbox refused %s: %s", file, cure)
		}
	}
	return ""
}

// leavesOut reports whether a file, or the directory that it would be made in, is missing only from the command's own root.
func (p *planner) leavesOut(file string) bool {
	return p.OwnRoot && p.tree.exists(path.Dir(file)) && !within(file, p.Readable) && !within(file, p.Writable)
}

// cureFor says how a path that is not denied could be granted, or returns "" if the sandbox is not what stopped it.
func (p *planner) cureFor(file string, wasWrite bool) string {
	existing := file
	for p.tree.kind(existing) == pathcheck.Missing && existing != "/" {
		existing = path.Dir(existing)
	}
	access, root := pathcheck.Roots{Writable: p.Writable, ReadOnly: p.roots.ReadOnly}.Permit(file)
	isReadable := within(file, p.Readable)
	switch {
	case p.root != "" && file == p.tree.resolve(p.terms.AuditFile):
		return "hooks beneath the guard can add to the audit log only if the user names it in writable under [confine]"
	case pathcheck.Within(file, p.stateDir()):
		return "shellguard keeps copies of private files there, so no command may reach it"
	case pathcheck.Within(p.home, file):
		return "that holds far more than one task needs; name a folder inside it"
	case within(file, p.ownFiles):
		return "it is " + p.terms.Policy.WhyProtected(file) + ", and only the user may change it"
	case wasWrite && access == pathcheck.Writable && file == root && !within(path.Dir(file), p.Writable):
		return "a command may change what is in it, but not remove or rename it; the user can remove it"
	case access == pathcheck.Writable, within(file, []string{"/proc", "/sys", "/dev/tcp", "/dev/udp"}):
		return ""
	case p.limitsCommands() && isReadable && !wasWrite && p.tree.kind(file) == pathcheck.File && unix.Access(file, unix.X_OK) == nil:
		return "only_allowed_commands is on, and allowed_commands grants a program"
	case !isReadable && !wasWrite && existing == file && unix.Access(file, unix.R_OK) == nil:
		return fmt.Sprintf("the user can grant it with readable = [%q] under [confine], or with writable", p.withTilde(file))
	case unix.Access(existing, unix.W_OK) != nil: // the user could not write there either
		return ""
	case access == pathcheck.ReadOnly:
		return "read_only_paths makes " + root + " read-only"
	case existing == file:
		return fmt.Sprintf("the user can grant it with writable = [%q] under [confine]", p.withTilde(file))
	}
	folder := p.folderFor(file, existing)
	cure := fmt.Sprintf("the user can grant it with writable = [%q] under [confine]", p.withTilde(folder))
	if folder != existing {
		cure += ", once that exists"
	}
	return cure
}

// folderFor returns the narrowest directory whose grant would let file be made.
func (p *planner) folderFor(file, existing string) string {
	// Such as ~/.cache and ~/.local/share, which hold every program's files.
	isShared := strings.Count(strings.TrimPrefix(existing, p.home), "/") <= 2 && strings.HasPrefix(existing+"/.", p.home+"/.")
	if !isShared {
		return existing
	}
	next, _, _ := strings.Cut(file[len(existing)+1:], "/")
	return existing + "/" + next
}

func (p *planner) withTilde(file string) string {
	if rest, ok := strings.CutPrefix(file, p.home+"/"); ok {
		return "~/" + rest
	}
	return file
}

// generalAdvice is for a failure that names no path.
func (p *planner) generalAdvice(output string, status int) string {
	if mentions(output, ": unsupported file type", ": can only add regular files") {
		return "confinement may be the cause: git cannot read a file that denied_paths covers. If it holds no secret, " +
			`add an exception there, such as "!**/.env.staging"; otherwise keep it out of git, or name the other files`
	}
	const cannotExecute = 126
	refused := status == cannotExecute || mentions(output, refusalPhrases...) || mentions(output, "cross-device link")
	var keys []string
	if refused && p.root == "" {
		keys = append(keys, "allowed_paths, or readable or writable in [confine], grants a path")
	} else if refused {
		keys = append(keys, "readable or writable in [confine] grants a path")
	}
	if refused && p.limitsCommands() {
		keys = append(keys, "allowed_commands grants a program")
	}
	if p.offline() && (refused || mentions(output, offlinePhrases...)) {
		keys = append(keys, "network = true grants the network")
	}
	if keys == nil {
		return ""
	}
	return GeneralAdvice + "; in the policy, " + strings.Join(keys, "; ")
}
