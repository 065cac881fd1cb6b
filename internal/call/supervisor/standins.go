package supervisor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/sandbox/proxy"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/internal/shell/credentials"
	"github.com/shellguard/shellguard/policy"
)

// standInFlag makes this binary a stand-in: "--stand-in NAME REAL-PROGRAM ARGS...".
const standInFlag = "--stand-in"

// stagingName is the stand-in that keeps private files out of git. No program can have such a name.
const stagingName = "git/staging"

// TakeOverStandIn never returns if this process was started as a stand-in.
func TakeOverStandIn() {
	if len(os.Args) >= 4 && os.Args[1] == standInFlag {
		os.Exit(standIn(os.Args[2], os.Args[3], os.Args[4:]))
	}
}

// standIns are small scripts that come before the real programs, and ask the supervisor to start them:
//
//	bin/       first on the command's PATH. Its git is the real one, but for what takes untracked files
//	git-core/  its GIT_EXEC_PATH, with the HTTP transports and git replaced
//	empty.git/ the repository that an HTTP transport sees
//	inner/     first on the PATH of a program with credentials. Its git runs without them
type standIns struct {
	dir string
	// programs has the real program for each name.
	programs map[string]string
}

// prepareStandIns makes those that this call needs, unless an earlier call has.
// Without them, the real programs run, and have no credentials.
func (s *Supervisor) prepareStandIns() {
	if !s.Sandbox.Active() {
		return
	}
	s.programs = map[string]string{}
	for _, name := range s.standInNames() {
		if program := s.Sandbox.TrustedProgram(name); program != "" {
			s.programs[name] = program
		}
	}
	self, err := os.Executable()
	if len(s.programs) == 0 || err != nil {
		return
	}
	// An upgrade of git may add to its directory.
	git, _ := os.Stat(s.programs[credentials.Git])
	identity := fmt.Sprint(self, s.programs, s.guardsStaging())
	if git != nil {
		identity += git.ModTime().String()
	}
	dir := s.Config.StateDir() + "/stand-ins/" + files.Digest([]byte(identity))[:16]
	if _, err := os.Lstat(dir); err == nil || s.writeStandIns(dir, self) == nil {
		s.dir, s.Sandbox.StandIns = dir, dir
	}
}

func (s *Supervisor) standInNames() (names []string) {
	granted := s.Sandbox.Permissions().Credentials
	for _, c := range granted {
		names = append(names, c.Program)
		if c.Program == credentials.Git {
			names = append(names, credentials.Names(credentials.SSH, credentials.SSHSigner, credentials.GPG)...)
		}
	}
	for _, name := range credentials.Names(credentials.Inspector) {
		if granted != nil || slices.Contains(s.Reach.Programs, name) {
			names = append(names, name)
		}
	}
	if granted != nil || s.guardsStaging() {
		names = append(names, credentials.Git)
	}
	return names
}

// guardsStaging reports whether there may be private files, and a git to take them.
func (s *Supervisor) guardsStaging() bool {
	granted := s.Sandbox.Permissions()
	return len(granted.Private) > 0 && (!granted.OnlyListedPrograms || s.Policy.Lists(credentials.Git))
}

func (s *Supervisor) writeStandIns(dir, self string) error {
	if err := os.MkdirAll(path.Dir(dir), 0o700); err != nil {
		return err
	}
	sweepStandIns(path.Dir(dir))
	draft, err := os.MkdirTemp(path.Dir(dir), "draft")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	write := func(folder, name, program string) error {
		script := "#!/bin/sh\nexec " + shellquote.Command(self, standInFlag, name, program) + " \"$@\"\n"
		return errors.Join(os.MkdirAll(draft+"/"+folder, 0o700), os.WriteFile(draft+"/"+folder+"/"+name, []byte(script), 0o500))
	}
	err = os.Symlink(self, draft+"/shellguard")
	for name, program := range s.programs {
		if name != credentials.Git {
			err = errors.Join(err, write("bin", name, program))
		} else {
			err = errors.Join(err, write("inner", name, program), mirrorGitCore(program, draft, write))
		}
	}
	if git := s.programs[credentials.Git]; err == nil && git != "" && s.guardsStaging() {
		err = writeStagingGit(draft, self, git)
	}
	if err != nil {
		return err
	}
	// Another call may have been quicker.
	if err := os.Rename(draft, dir); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

// writeStagingGit puts a script in git's place: for commands, and for git's own aliases and hooks.
// It starts shellguard only if an argument may be a subcommand that takes untracked files.
func writeStagingGit(draft, self, git string) error {
	const script = `#!/bin/sh
for word; do
	case $word in %s) exec %s "$@" ;; esac
done
exec %s "$@"
`
	text := fmt.Sprintf(script, strings.Join(credentials.StagingCommands, "|"),
		shellquote.Command(self, standInFlag, stagingName, git), shellquote.Command(git))
	_ = os.Remove(draft + "/git-core/git") // not every installation has one
	return errors.Join(
		os.MkdirAll(draft+"/bin", 0o700), os.WriteFile(draft+"/bin/git", []byte(text), 0o500), os.Symlink("../bin/git", draft+"/git-core/git"),
	)
}

// mirrorGitCore links to each of git's own programs, but for the HTTP transports.
func mirrorGitCore(git, draft string, write func(folder, name, program string) error) error {
	ask := exec.Command(git, "--exec-path")
	ask.Dir, ask.Env = "/", []string{}
	output, err := ask.Output()
	if err != nil {
		return err
	}
	core := strings.TrimSpace(string(output))
	entries, err := os.ReadDir(core)
	err = errors.Join(err, os.Mkdir(draft+"/git-core", 0o700), os.Symlink(core, draft+"/real-git-core"))
	err = errors.Join(err, gitlayout.MakeEmpty(draft+"/empty.git"))
	for _, entry := range entries {
		if name := entry.Name(); credentials.KindOf(name) == credentials.HTTP {
			err = errors.Join(err, write("git-core", name, core+"/"+name))
		} else {
			err = errors.Join(err, os.Symlink(core+"/"+name, draft+"/git-core/"+name))
		}
	}
	return err
}

// sweepStandIns deletes those of a binary that is gone.
func sweepStandIns(parent string) {
	links, _ := filepath.Glob(parent + "/*/shellguard")
	for _, link := range links {
		if _, err := os.Stat(link); errors.Is(err, os.ErrNotExist) {
			_ = os.RemoveAll(path.Dir(link)) // the next sweep tries again
		}
	}
}

func (s *Supervisor) credentialOf(program string) (policy.Credential, bool) {
	granted := s.Sandbox.Permissions().Credentials
	i := slices.IndexFunc(granted, func(c policy.Credential) bool { return c.Program == program })
	if i < 0 {
		return policy.Credential{}, false
	}
	return granted[i], true
}

func (s *Supervisor) opensNetwork() bool { return s.Sandbox.Permissions().OpensNetwork }

// commandEnvironment points the command at the proxy and at the stand-ins.
func (s *Supervisor) commandEnvironment(env []string) []string {
	if s.Sandbox.Proxied() {
		env = proxy.Environment(env, proxyPort)
	}
	if s.Sandbox.Proxied() && !s.opensNetwork() {
		// Older C libraries and c-ares take the supervisor's answer to a look-up only over TCP.
		options := dirs.Place{Env: env}.Getenv("RES_OPTIONS") + " use-vc"
		env = runner.WithVariable(env, "RES_OPTIONS", strings.TrimSpace(options))
	}
	if s.dir == "" {
		return env
	}
	env = runner.WithVariable(env, "PATH", s.dir+"/bin:"+dirs.Place{Env: env}.Getenv("PATH"))
	if _, ok := s.credentialOf(credentials.Git); (ok || s.guardsStaging()) && s.programs[credentials.Git] != "" {
		env = runner.WithVariable(env, "GIT_EXEC_PATH", s.dir+"/git-core")
	}
	return env
}
