package supervisor

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/internal/shell/credentials"
)

// serveSSH judges the host that the user's ssh configuration makes of the
// destination. ssh then connects by itself, so that a ProxyJump works.
func (s *Supervisor) serveSSH(st *start, ssh confine.Start, use credentials.Use) (reply, error) {
	// The first value of an option holds, so these beat the user's too.
	fixed := []string{"ssh", "-oControlMaster=no", "-oControlPath=none", "-oForwardAgent=no", "-oClearAllForwardings=yes", "-oUpdateHostKeys=no"}
	// -G prints the settings. Without -T it also warns that there is no terminal.
	ssh.Args = slices.Concat(fixed, []string{"-G", "-T"}, use.SSHOptions)
	settings, err := s.output(st, ssh)
	if err != nil {
		return reply{}, err
	}
	setting := func(name string) string {
		_, rest, _ := strings.Cut("\n"+settings, "\n"+name+" ")
		value, _, _ := strings.Cut(rest, "\n")
		return value
	}
	port, _ := strconv.Atoi(setting("port"))
	if verdict := s.Policy.CheckHost(setting("hostname"), port); s.admit(verdict) != nil {
		return reply{Status: StatusRefused}, nil
	}
	ssh.Args, ssh.OpenNetwork = slices.Concat(fixed, st.Args), true
	return s.awaitTransport(st, ssh)
}

// serveHTTP runs git's HTTP transport with the user's settings, in an empty
// repository. The real one's settings and files are the command's to write, and
// could make it run a program or show a secret. What it needs of the real one it
// gets through serveInnerGit.
func (s *Supervisor) serveHTTP(st *start, transport confine.Start) (reply, error) {
	if slices.Contains(st.gitArgs, "push") { // so that git hears of it before it has connected
		if err := s.judge(st, true); err != nil {
			return reply{}, err
		}
	}
	listing, err := s.output(st, s.plainGit(st.Dir, []string{"config", "--list", "--show-scope", "-z"}, usersGitFiles(s.Config.Env, st.Env)))
	if err != nil {
		return reply{}, err
	}
	settings := credentials.TransportConfig(listing, s.Sandbox.TrustedProgram("gh"))
	variables := []string{
		"GIT_DIR", s.dir + "/empty.git", "GIT_EXEC_PATH", s.dir + "/inner", "GIT_CONFIG_GLOBAL", os.DevNull, "GIT_CONFIG_NOSYSTEM", "1",
		"GIT_CONFIG_COUNT", strconv.Itoa(len(settings) / 2),
		"PATH", strings.Join(slices.Concat([]string{s.dir + "/inner"}, s.Sandbox.TrustedPath(), []string{s.dir + "/real-git-core"}), ":"),
	}
	for i := 0; i < len(settings); i += 2 {
		variables = append(variables, fmt.Sprint("GIT_CONFIG_KEY_", i/2), settings[i], fmt.Sprint("GIT_CONFIG_VALUE_", i/2), settings[i+1])
	}
	for pair := range slices.Chunk(variables, 2) {
		transport.Env = append(runner.WithVariable(transport.Env, pair[0], ""), pair[0]+"="+pair[1])
	}
	transport.Path, transport.Dir = s.dir+"/real-git-core/"+st.Program, s.dir
	return s.awaitTransport(st, transport)
}

// usersGitFiles returns the user's environment, with only the repository and the
// "git -c" settings of the command's. So "global" in a listing means the user's own file.
func usersGitFiles(users, commands []string) []string {
	isAmong := func(prefixes ...string) func(string) bool {
		return func(entry string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
		}
	}
	ofUser := isAmong("HOME=", "XDG_CONFIG_HOME=", "GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=")
	ofCommand := isAmong("GIT_DIR=", "GIT_CONFIG_PARAMETERS=", "GIT_CONFIG_COUNT=", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")
	only := func(env []string, keep func(string) bool) []string {
		return slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return !keep(entry) })
	}
	return append(only(users, ofUser), only(commands, ofCommand)...)
}

// plainGit returns the start of git in a sandbox like the command's own.
func (s *Supervisor) plainGit(dir string, args, env []string) confine.Start {
	process := runner.Process{Path: s.programs[credentials.Git], Args: append([]string{credentials.Git}, args...), Dir: dir, Env: env}
	return confine.Start{Job: confine.Job{Process: process, UpdatesCheckout: s.Reach.UpdatesCheckout, Supervise: s.supervise(requester{})}}
}

// serveInnerGit is for a program with credentials that runs git, as gh does.
// That would run the project's hooks, so it goes back to a sandbox without them.
func (s *Supervisor) serveInnerGit(st, outer *start) (reply, error) {
	isTransport := credentials.KindOf(outer.Program) == credentials.HTTP
	dir := st.Dir
	switch {
	case st.Program != credentials.Git || len(st.Args) == 0:
		return reply{RunHere: true}, nil
	case isTransport && strings.HasPrefix(st.Args[0], "credential-"): // one of the user's own helpers
		return reply{RunHere: true}, nil
	case isTransport && st.Args[0] == "send-pack" && !slices.Contains(outer.gitArgs, "push"):
		if err := s.judge(outer, true); err != nil {
			return reply{}, err
		}
	}
	if isTransport {
		dir = outer.Dir
	}
	return s.await(st, s.plainGit(dir, st.Args, outer.Env))
}

// launchGPGAgent starts the user's agent as their own gpg would, if none is
// running. Started by a confined gpg, it would serve the user from a sandbox.
func (s *Supervisor) launchGPGAgent() {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer null.Close()
	env := runner.WithVariable(s.Config.Env, "PATH", strings.Join(s.Sandbox.TrustedPath(), ":"))
	process := runner.Process{Path: s.Sandbox.TrustedProgram("gpgconf"), Args: []string{"gpgconf", "--launch", "gpg-agent"}, Dir: "/", Env: env}
	_, _ = runner.Await(process, []uintptr{null.Fd(), null.Fd(), null.Fd()}, func(int) {}) // failing that, gpg says what it lacks
}
