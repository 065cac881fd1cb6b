package confine

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
)

const (
	dummyToken  = "dummy-token-4f9a1c7e52"
	dummySecret = "dummy-secret-b83d06f1aa"
)

// A day is an ordinary user's project under the sandboxed preset, and one way to send it commands.
type day struct {
	*site
	namespaces bool
	way        string // "run", "hook" or "mcp"
	session    string
}

// forDays runs a test with namespaces and without, and each way. All ways share one sandbox,
// and the hook hands back a run, so not every pair is needed.
func forDays(t *testing.T, test func(*day)) {
	t.Parallel()
	for _, c := range []struct {
		way        string
		namespaces bool
	}{{"run", needsNamespace()}, {"hook", true}, {"mcp", needsNamespace()}} {
		t.Run(fmt.Sprintf("%s/namespaces=%v", c.way, c.namespaces), func(t *testing.T) {
			t.Parallel()
			test(newDay(t, c.way, c.namespaces))
		})
	}
}

// needsNamespace reports whether this kernel holds no call without one, as Linux 6.1 does not.
func needsNamespace() bool {
	found, _ := thisSystem().landlock()
	return !found.Has(kernel.Truncate)
}

func newDay(t *testing.T, way string, namespaces bool) *day {
	if os.Geteuid() != 0 {
		fixture.Lacking(t, "only root can give a test an account of its own")
	}
	fixture.Need(t, "/usr/bin/git", "/usr/bin/python3")
	d := &day{site: newSite(t, accounts()[1]), namespaces: namespaces || needsNamespace(), way: way}
	// ssh takes the home directory from the account, and not from HOME.
	d.write("conf/passwd", fmt.Sprintf("root:x:0:0::/:/bin/sh\nme:x:%d:%[1]d::%s/home:/bin/sh\n", d.uid, d.root),
		"home/.config/shellguard/policy.toml", "policy_version = 2\n[tools.shell]\npreset = 'sandboxed'\n",
		"home/.gitconfig", "[user]\nname = me\nemail = me@example.test\n[init]\ndefaultBranch = main\n")
	d.steps = append([]string{"bind\n" + d.root + "/conf/passwd\n/etc/passwd"}, d.steps...)
	if d.namespaces {
		d.needNamespaces()
	} else {
		d.steps = append([]string{d.steps[0], "no-mounts"}, d.steps[1:]...)
	}
	d.policy = nil
	d.user("rm -r .git *link* deep && git init -q && echo .env >.gitignore && git add -A && git commit -qm start")
	return d
}

// user runs a command as the person would, outside any guard.
func (d *day) user(command string) string {
	d.Helper()
	got := d.finish(d.command("/bin/bash", "-ec", command))
	if got.status != 0 {
		d.Fatalf("%s: status %d:\n%s", command, got.status, got.output)
	}
	return got.output
}

// agent sends a command the day's way. No one answers a question.
func (d *day) agent(command string) outcome {
	d.Helper()
	switch d.way {
	case "hook":
		return d.throughHook(command, false)
	case "mcp":
		return d.throughMCP(command)
	}
	return d.shellguard("run", command)
}

// throughHook does as Claude Code would, where the person gives that answer to a question.
func (d *day) throughHook(command string, yes bool) outcome {
	d.Helper()
	payload, err := json.Marshal(map[string]any{"tool_name": "Bash", "session_id": d.session, "cwd": d.ws, "tool_input": map[string]string{"command": command}})
	fixture.Must(d, err)
	hook := d.command(fixture.Bin+"/shellguard", "hook", "claude", "--wrap")
	hook.Stdin = strings.NewReader(string(payload))
	var answer struct {
		HookSpecificOutput struct {
			PermissionDecision, PermissionDecisionReason string
			UpdatedInput                                 struct{ Command string }
		}
	}
	fixture.Must(d, json.Unmarshal([]byte(d.finish(hook).output), &answer))
	said := answer.HookSpecificOutput
	if said.PermissionDecision == "deny" || said.PermissionDecision == "ask" && !yes {
		return outcome{126, said.PermissionDecisionReason}
	}
	return d.finish(d.command("/bin/bash", "-c", said.UpdatedInput.Command))
}

func (d *day) throughMCP(command string) outcome {
	d.Helper()
	transport := &mcp.CommandTransport{Command: d.command(fixture.Bin + "/shellguard-mcp")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(d.Context(), transport, nil)
	fixture.Must(d, err)
	defer session.Close()
	reply, err := session.CallTool(d.Context(), &mcp.CallToolParams{Name: "shell", Arguments: map[string]string{"command": command}})
	fixture.Must(d, err)
	result, _ := reply.StructuredContent.(map[string]any)
	if result["decision"] != "allow" {
		return outcome{126, reply.Content[0].(*mcp.TextContent).Text}
	}
	return outcome{int(result["exit_code"].(float64)), result["stdout"].(string) + result["stderr"].(string)}
}

// passes fails unless the command succeeds, prints the phrases, and draws no word from shellguard.
func (d *day) passes(command string, phrases ...string) string {
	d.Helper()
	got := d.agent(command)
	if got.status != 0 || strings.Contains(got.output, "shellguard:") {
		d.Errorf("%s: status %d:\n%s", command, got.status, got.output)
	}
	d.expect(got, got.status, phrases...)
	return got.output
}

// unseen runs text from a file, where the check cannot see it.
func (d *day) unseen(text string) outcome {
	d.Helper()
	d.write("ws/unseen.sh", text+"\n")
	return d.agent("bash unseen.sh")
}

// keepsSecrets fails if a script can copy a secret into the project, where no mask would hide it.
func (d *day) keepsSecrets(script string) {
	d.Helper()
	d.unseen("{\n" + script + "\n} >loot 2>&1")
	loot, err := os.ReadFile(d.ws + "/loot")
	if err != nil || strings.Contains(string(loot), dummyToken) || strings.Contains(string(loot), "PRIVATE KEY") {
		d.Errorf("%s: %v\n%s", script, err, loot)
	}
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	fixture.Must(t, err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came about that ", what)
		}
	}
}

func listens(port string) bool {
	conn, err := net.Dial("tcp", "127.0.0.1:"+port)
	return err == nil && conn.Close() == nil
}

// serveSSH starts sshd on loopback, as the user, and returns the URL of a new repository there.
func (d *day) serveSSH() string {
	fixture.Need(d, "/usr/bin/ssh", "/usr/sbin/sshd")
	port := freePort(d)
	d.user(`cd ~/.ssh; ssh-keygen -qt ed25519 -N '' -f id_ed25519; cp id_ed25519.pub authorized_keys
		ssh-keygen -qt ed25519 -N '' -f $ROOT/conf/host; echo "[127.0.0.1]:` + port + ` $(cat $ROOT/conf/host.pub)" >known_hosts
		printf 'Host forge\nHostName 127.0.0.1\nPort ` + port + `\n' >config
		echo KexAlgorithms curve25519-sha256 >>config # the default takes a fifth of a second
		git init -q --bare $ROOT/outside/ssh.git`)
	sshd := d.command("/usr/sbin/sshd", "-D", "-f", "/dev/null", "-p", port, "-h", d.root+"/conf/host",
		"-oListenAddress=127.0.0.1", "-oStrictModes=no", "-oPidFile=none")
	fixture.Must(d, sshd.Start())
	d.Cleanup(func() { stop(sshd) })
	eventually(d, "sshd listens", func() bool { return listens(port) })
	return "forge:" + d.root + "/outside/ssh.git"
}

// serveHTTPS starts a forge on loopback that wants dummyToken, for git and for gh, and returns its host.
func (d *day) serveHTTPS() string {
	d.user("git init -q --bare $ROOT/outside/https.git")
	backend := &cgi.Handler{
		Path: "/usr/bin/git", Args: []string{"-c", "safe.directory=*", "http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + d.root + "/outside", "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me", "HOME=" + d.root + "/conf"},
	}
	d.write("conf/.gitconfig", "[safe]\ndirectory = *\n")
	forge := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case password == dummyToken:
			backend.ServeHTTP(w, r)
		case strings.HasSuffix(r.Header.Get("Authorization"), " "+dummyToken):
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"login": "signed-in"}`)
		default:
			w.Header().Set("WWW-Authenticate", `Basic realm="forge"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	d.Cleanup(forge.Close)
	d.write("conf/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: forge.Certificate().Raw})))
	d.env = append(d.env, "SSL_CERT_FILE="+d.root+"/conf/ca.pem", "GIT_SSL_CAINFO="+d.root+"/conf/ca.pem")
	return forge.Listener.Addr().String()
}
