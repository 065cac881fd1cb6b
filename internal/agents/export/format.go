package export

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/call"
)

// A Format is how one harness keeps the settings of its sandbox.
type Format struct {
	*harnessfiles.Files
	// UserFile and ProjectFile are in the harness's two folders. The lists of the second add to the first's.
	UserFile, ProjectFile string
	// Needs are the programs without which the sandbox does not start on Linux.
	Needs []string
	// NeedsGitDirs says that it closes .git unless [Grants.GitDirs] names it.
	NeedsGitDirs bool
	// CoversOnlyExisting says that it cannot be given a read-only path that is absent.
	CoversOnlyExisting bool
	// Reload is how long a running harness takes to notice a change, or 0 if it must be restarted.
	Reload time.Duration
	// Gaps are what this sandbox leaves open, besides what they all do.
	Gaps []string

	// Read returns a file of settings, or nil if there is none.
	Read func(path string) ([]byte, error)
	// Add returns the text with the grants in it. If they are there already, it changes nothing.
	Add func(text []byte, g Grants, inProject bool) ([]byte, []Edit, error)
	// Remove takes out what Add has put in.
	Remove func(text []byte, edits []Edit) ([]byte, error)
	// InForce returns what all the settings together open to a session, or why they cannot be relied on.
	InForce func(dirs.Place, Run) (Opened, error)
}

// An Edit is one change that Add has made, for a file that cannot mark it.
type Edit struct {
	// Key has dots between its levels. Item is what was added to its list, or Old the JSON that it had.
	Key  string `json:"key"`
	Item string `json:"item,omitempty"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// A Run is what a hook knows of the running harness. The zero value is one that is yet to start.
type Run struct {
	// Transcript is the file in which the harness records it.
	Transcript string
	// OpensHostsUnasked says that the harness may add a host for this call without asking the person.
	OpensHostsUnasked bool
}

// Opened is what a sandbox lets a command write and reach.
type Opened struct {
	Writable, Hosts []string
	// AsksAboutHosts says that the harness asks about any other host, and does not refuse it.
	AsksAboutHosts bool
	// Since, if set, is when the harness read its settings.
	Since time.Time
}

// ReadingGap is the largest difference from shellguard's own sandbox.
const ReadingGap = "a script can read every file that the policy does not deny, and not only those in its roots"

var commonGaps = []string{
	ReadingGap,
	"a denied pattern such as **/id_rsa holds only in the project, and for a plain name at the top of your home directory",
	"the exceptions to a denied path are denied too",
	"git and gh cannot read your keys and logins, so a push has to leave the sandbox",
	"git is not watched as it runs: git add can stage a private file, and a script's push with a login that git can reach is not asked about",
	"a script can read a hidden variable out of its parent process, if only the hook hides it",
	"a script can change the hooks of a nested repository, and make a file that runs later, such as .envrc, where there is none; nothing puts them back",
	"closed_sockets and local ports are left to the harness, which closes Unix sockets, and on macOS opens every local port",
	"only the folder where the harness starts is the project, and not the rest of its repository or the other worktrees",
	"a yes at a prompt opens no path and no host; `shellguard allow` does",
}

// Print returns settings that do without the hook, and what does not carry over into them.
func (f *Format) Print(s call.Setup) (text []byte, gaps []string, err error) {
	t := f.translate(s)
	t.Alone = t.variables()
	text, _, err = f.Add(nil, t.Grants, false)
	gaps = slices.Concat(commonGaps, f.Gaps)
	gaps = append(gaps, "rules, private paths, masking, checkpoints and the log need the hook")
	if t.lack != nil {
		gaps = append(gaps, t.lack.Error())
	}
	if !t.admitsWriting(".") {
		gaps = append(gaps, "the policy does not let commands write the whole project, and the harness may")
	}
	for _, entry := range t.leftOut {
		gaps = append(gaps, "left out: "+entry)
	}
	return text, gaps, err
}

// lack returns which program the harness's sandbox misses on this system, if any.
func (f *Format) lack() error {
	for _, program := range f.Needs {
		if _, err := exec.LookPath(program); err != nil && runtime.GOOS == "linux" {
			return fmt.Errorf("it needs %s, which is not on PATH", program)
		}
	}
	return nil
}

// Try returns why the sandbox cannot start here, if it cannot. On Linux it runs bubblewrap.
func (f *Format) Try(ctx context.Context) error {
	if err := f.lack(); err != nil || runtime.GOOS != "linux" {
		return err
	}
	trial := exec.CommandContext(ctx, "bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true")
	if output, err := trial.CombinedOutput(); err != nil {
		return fmt.Errorf("bubblewrap does not start here: %s", cmp.Or(strings.TrimSpace(string(output)), err.Error()))
	}
	return nil
}

// Conflict returns why the user's own settings cannot take grants, as when they are stricter.
func (f *Format) Conflict(place dirs.Place) error {
	text, err := f.Read(f.UserPath(place))
	if err == nil {
		_, _, err = f.Add(text, Grants{}, false)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.UserPath(place), err)
	}
	return nil
}
