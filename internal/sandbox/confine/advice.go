package confine

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/pathcheck"
)

// The kernel does not say what it has refused. So the advice looks in the end of
// the output for a path beside one of these phrases, and holds that to the plan.
var (
	refusalPhrases = []string{
		"permission denied", "operation not permitted", "read-only file system", "resource busy", "eacces", "eperm", "erofs",
	}
	// A denied directory shows as empty. Where mounts alone hold the files, so does all that is outside the roots.
	absencePhrases = []string{"no such file", "enoent"}
	offlinePhrases = []string{"network is unreachable", "resolve host", "name resolution", "connection refused", "econnrefused", "connect to"}
)

// A RefusedPath is a path that the sandbox kept from a command, as the command's output shows.
type RefusedPath struct {
	Path string // resolved
	// Grant is the "shellguard allow" line that opens it, or "" if none does.
	Grant string
	// Hint says why it is closed, or how to open it.
	Hint string
	// access is what Grant gives: "read" or "write".
	access string
}

func (r RefusedPath) String() string {
	return fmt.Sprintf("the sandbox refused %s: %s", r.Path, r.Hint)
}

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// advice says what the sandbox has refused a command that started in dir, and what would grant it.
func (p *planner) advice(ended runner.Result, dir string) (refused []RefusedPath, notes []string) {
	const mostNotes = 3
	if !p.Confined() {
		return nil, nil
	}
	tail := func(text string) string { return text[max(0, len(text)-mostOutput):] }
	output := tail(ended.Stderr.Text) + "\n" + tail(ended.Stdout.Text)
	refused = p.refusedIn(output, dir)
	for _, r := range refused[:min(len(refused), mostNotes)] {
		notes = append(notes, r.String())
	}
	if ended.Status != 0 && mentions(output, ": unsupported file type", ": can only add regular files") {
		notes = append(notes, "git cannot read a file that denied_paths covers. If it holds no secret, the user can "+
			`add an exception there, such as "!**/.env.staging"; otherwise keep it out of git, or name the other files`)
	}
	hasNoSocket := mentions(output, "socket") && mentions(output, refusalPhrases...)
	if p.Offline && ended.Status != 0 && (hasNoSocket || mentions(output, offlinePhrases...)) {
		notes = append(notes, "the policy has network = false, so no host can be reached, not even this machine's own servers")
	}
	if mentions(output, "scp: ") && mentions(output, "host key verification failed", "permission denied (publickey") {
		notes = append(notes, "scp gets neither the user's keys nor their known hosts; ssh does after a yes, as in ssh HOST 'cat >FILE' <FILE")
	}
	for _, limit := range knownLimits {
		if mentions(output, limit.phrase) {
			notes = append(notes, limit.note)
		}
	}
	return refused, notes
}

// mostOutput is how many bytes are searched at the end of a stream.
const mostOutput = 32 << 10

// refusedIn returns the first paths that some output shows were refused.
func (p *planner) refusedIn(output, dir string) (refused []RefusedPath) {
	const mostPaths = 20
	if !p.Confined() {
		return nil
	}
	p.tree = tree{} // the command has changed it
	for line := range strings.Lines(output) {
		if r := p.refusedOnLine(line, dir); r.Hint != "" && !slices.Contains(refused, r) {
			refused = append(refused, r)
		}
		if len(refused) == mostPaths {
			break
		}
	}
	return refused
}

const crossesMounts = "a rename cannot cross mounts, as from /tmp into the project; " +
	"make the file beside its target, or use mv or shutil.move"

// knownLimits are what no grant lifts, by the phrase with which a program reports it.
var knownLimits = []struct{ phrase, note string }{
	{"invalid cross-device link", crossesMounts},
	{"exdev: cross-device link", crossesMounts},
	{"no usable sandbox!", "Chromium cannot make its own sandbox inside this one; start it with --no-sandbox"},
}

// refusedOnLine returns the zero value if the line names no path that the sandbox has refused.
func (p *planner) refusedOnLine(line, dir string) RefusedPath {
	refused := mentions(line, refusalPhrases...)
	// This is all that git says of a local remote that it may not read.
	isUnreadRemote := mentions(line, "does not appear to be a git repository")
	if !refused && !isUnreadRemote && !mentions(line, absencePhrases...) {
		return RefusedPath{}
	}
	// A message names the program first, and the file last.
	for _, name := range slices.Backward(p.namesIn(line, dir)) {
		file := p.resolveIn(dir, name)
		exists := p.tree.kind(file) != pathcheck.Missing
		if file == "" || !exists && !strings.Contains(name, "/") {
			continue
		}
		if why := p.terms.Policy.ExplainDenial(file); why != "" && (exists || refused) {
			return RefusedPath{Path: file, Hint: why}
		}
		isOutOfSight := exists && strings.Contains(name, "/") && !within(file, p.Readable) && !within(file, p.Writable)
		if isUnreadRemote && isOutOfSight {
			return p.offer(file, config.Grant{Key: config.AllowedPaths, Text: file})
		}
		if !refused && !isOutOfSight {
			continue
		}
		if r := p.cureFor(file, mentions(line, "read-only", "erofs")); r.Hint != "" {
			return r
		}
	}
	return RefusedPath{}
}

func (p *planner) resolveIn(dir, name string) string {
	if path.IsAbs(name) {
		return p.tree.resolve(name)
	}
	return p.tree.resolve(dir + "/" + name)
}

// unpunctuated matches text up to the next punctuation. An apostrophe inside a word is none.
var unpunctuated = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:\\b'\\b|[^\t\r\n'\"`‘’“”:,;()<>=[\\]])+") })

// namesIn splits a message into the words that could be paths, and keeps a path with spaces whole.
func (p *planner) namesIn(line, dir string) (names []string) {
	for _, phrase := range unpunctuated().FindAllString(line, -1) {
		for words := strings.Fields(phrase); len(words) > 0; {
			length := p.wordsInName(words, dir)
			names, words = append(names, strings.Join(words[:length], " ")), words[length:]
		}
	}
	return names
}

// wordsInName returns how many of the leading words make one name.
func (p *planner) wordsInName(words []string, dir string) int {
	const mostWords = 8
	exists := func(name string) bool { return p.tree.kind(p.resolveIn(dir, name)) != pathcheck.Missing }
	for length := min(len(words), mostWords); length > 1; length-- {
		name := strings.Join(words[:length], " ")
		// A file that is yet to be made ends in a word that no sentence has, as "/srv/my notes.txt" does.
		endsLikePath := strings.ContainsAny(strings.TrimSuffix(words[length-1], "."), "./")
		isNewFile := strings.Contains(words[0], "/") && endsLikePath && !strings.Contains(name, " /") && exists(path.Dir(name))
		if isNewFile || exists(name) {
			return length
		}
	}
	return 1
}

// offer words the grant that would open a file, or why there is none.
func (p *planner) offer(file string, grant config.Grant) RefusedPath {
	r := RefusedPath{Path: file}
	switch err := p.terms.Policy.WhyNotGranted(grant); {
	case p.root != "" && grant.Key == config.ReadOnlyPaths: // a guarded program gets nothing from "shellguard allow"
		r.Hint = "the user can add " + grant.Text + " to readable under [confine], or to writable"
	case p.root != "":
		r.Hint = "the user can add " + grant.Text + " to writable under [confine]"
	case err != nil:
		r.Hint = err.Error()
	case grant.Key == config.ReadOnlyPaths: // "permission denied" does not say which was tried
		r.Grant, r.access = grant.Line(), "read"
		r.Hint = "for reading (or without --read-only, for writing), the user can allow it with: " + r.Grant
	default:
		r.Grant, r.access = grant.Line(), "write"
		r.Hint = "the user can allow it with: " + r.Grant
	}
	if err := unix.Access(grant.Text, unix.F_OK); err != nil && (r.Grant != "" || p.root != "") {
		r.Hint = "once " + grant.Text + " exists, " + r.Hint
	}
	return r
}

// cureFor says how a path that is not denied could be granted. It gives no hint if the sandbox is not what stopped it.
func (p *planner) cureFor(file string, wasWrite bool) RefusedPath {
	existing := file
	for p.tree.kind(existing) == pathcheck.Missing && existing != "/" {
		existing = path.Dir(existing)
	}
	access, root := pathcheck.Roots{Writable: p.Writable, ReadOnly: p.roots.ReadOnly}.Permit(file)
	isReadable := within(file, p.Readable)
	closed := func(why string) RefusedPath { return RefusedPath{Path: file, Hint: why} }
	switch {
	case p.root != "" && file == p.tree.resolve(p.terms.AuditFile):
		return closed("hooks beneath the guard can add to the audit log only if the user names it in writable under [confine]")
	case pathcheck.Within(file, p.stateDir()):
		return closed("shellguard keeps copies of private files there, so no command may reach it")
	case pathcheck.Within(p.home, file):
		return closed("that holds far more than one task needs; name a folder inside it")
	case within(file, p.ownFiles):
		return closed("it is " + p.terms.Policy.WhyProtected(file) + ", and only the user may change it")
	case wasWrite && access == pathcheck.Writable && file == root && !within(path.Dir(file), p.Writable):
		return closed("a command may change what is in it, but not remove or rename it; the user can remove it")
	case wasWrite && access == pathcheck.Writable && within(file, p.readOnly): // such as .claude, for the settings that it may come to hold
		return p.offer(file, config.Grant{Key: config.AllowedPaths, Text: existing})
	case access == pathcheck.Writable, within(file, []string{"/proc", "/sys", "/dev/tcp", "/dev/udp"}):
		return RefusedPath{}
	case p.limitsCommands() && isReadable && !wasWrite && p.tree.kind(file) == pathcheck.File && unix.Access(file, unix.X_OK) == nil:
		return closed("only_allowed_commands is on, and allowed_commands grants a program")
	case !isReadable && !wasWrite && existing == file && unix.Access(file, unix.R_OK) == nil:
		return p.offer(file, config.Grant{Key: config.ReadOnlyPaths, Text: file})
	case unix.Access(existing, unix.W_OK) != nil: // the user could not write there either
		return RefusedPath{}
	case access == pathcheck.ReadOnly:
		return closed("read_only_paths makes " + root + " read-only")
	case existing == file:
		return p.offer(file, config.Grant{Key: config.AllowedPaths, Text: file})
	}
	return p.offer(file, config.Grant{Key: config.AllowedPaths, Text: p.folderFor(file, existing)})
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
