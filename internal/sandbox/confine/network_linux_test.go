package confine

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

const (
	auditLog = "home/.local/state/shellguard/audit.jsonl"
	proxied  = "curl -fsS --noproxy '' "
	direct   = "curl -fsS --noproxy '*' "
)

func TestNetworkThroughTheProxy(t *testing.T) {
	forWorlds(t, func(w *world) {
		w.passes("curl -fsS http://listed.test/hello https://listed.test/hello", "served\nserved\n")
		w.expect(w.agent("curl https://unlisted.test/hello"), 126, "domain-not-allowed")

		w.write("ws/unseen.sh", "curl -fs https://unlisted.test/hello || true")
		stderr := w.user(fixture.Bin + "/shellguard run 'bash unseen.sh' >/dev/null")
		w.expect(outcome{0, stderr}, 0,
			"shellguard: the sandbox refused a connection: unlisted.test:443", "shellguard allow domain unlisted.test")
		w.await(auditLog, `"proxy"`)
		w.way = "mcp"
		w.misses(proxied+"http://unlisted.test/hello", "unlisted.test:80 is not in allowed_domains")
		w.way = "hook"
		w.misses(proxied+"http://198.51.100.1/hello", "198.51.100.1:80 is not in allowed_domains")
		w.way = "run"
		w.misses(proxied+"http://rebound.test/hello", "rebound.test is at 127.0.0.1, a loopback address")
		w.misses(proxied+"http://own.test/hello", "own.test is at 192.0.2.1, an address of this machine")

		// A lookup alone would carry data out, so only a listed name gets one.
		w.misses(proxied+"http://secret.unlisted.test", "not in allowed_domains")
		w.misses(proxied+"http://absent.listed.test", "the proxy could not reach absent.listed.test")
		if !w.hasHeard("absent") {
			w.Error("the listed name was not looked up")
		}
		w.neverHeard("secret", "198.51.100.2", "127.0.0.1", "192.0.2.1")
	})
}

// otherWays tries each way to the address in its argument, and prints those that the kernel accepts.
const otherWays = `
import sys
from socket import *
address, data = sys.argv[1], sys.argv[2].encode()
family = AF_INET6 if ":" in address else AF_INET
def connected(s): s.connect((address, 53)); return s
def corked(s): s.sendto(data, MSG_MORE, (address, 53)); s.send(data)
def udp(): return socket(family, SOCK_DGRAM)
for name, way in {
    "tcp": lambda: socket(family).connect((address, 80)),
    "fast-open": lambda: socket(family).sendto(data, MSG_FASTOPEN, (address, 80)),
    "multipath": lambda: socket(family, SOCK_STREAM, 262).connect((address, 80)),
    "sendto": lambda: udp().sendto(data, (address, 53)),
    "sendmsg": lambda: udp().sendmsg([data], [], 0, (address, 53)),
    "send": lambda: connected(udp()).send(data),
    "corked": lambda: corked(udp()),
}.items():
    try: way(); print(name, "is open")
    except OSError: pass
print("tried all")
`

// closesOtherWays also sees that the ways are there for the user.
func (w *world) closesOtherWays(addresses ...string) {
	w.Helper()
	w.write("ws/ways.py", otherWays)
	for _, address := range addresses {
		got := w.agent("python3 ways.py " + address + " secret")
		w.expect(got, 0, "tried all", "the sandbox refused a connection", "lets no UDP through")
		if strings.Contains(got.output, "is open") {
			w.Errorf("to %s:\n%s", address, got.output)
		}
	}
	w.neverHeard("tcp", "udp")
	w.expect(outcome{0, w.user("python3 ways.py " + addresses[0] + " control")}, 0, "tcp is open", "sendto is open")
	eventually(w, "the user is heard", func() bool { return w.hasHeard("tcp") && w.hasHeard("udp control") })
}

func TestNetworkHasNoOtherWay(t *testing.T) {
	forWorlds(t, func(w *world) {
		w.misses(proxied+"http://127.0.0.53:53", "this machine's resolver")
		w.closesOtherWays("198.51.100.2", "198.51.100.4", "192.0.2.1")

		w.confine(`allowed_domains = ["198.51.100.2:80"]`)
		w.reaches(direct+"http://198.51.100.2/hello", "served")
		w.misses(direct+"https://198.51.100.2/hello", "unlisted.test:443 is not in allowed_domains")
	})
}

func TestNetworkOverIPv6(t *testing.T) {
	if addresses, _ := os.ReadFile("/proc/net/if_inet6"); len(addresses) == 0 {
		t.Skip("this system has no IPv6")
	}
	forWorlds(t, func(w *world) {
		w.ip("address add 2001:db8:1::1/128 dev lo nodad")
		w.ip("route add local 2001:db8::/64 dev lo")
		w.serveNames("2001:db8:1::1")
		w.misses(proxied+"http://unlisted6.test/hello", "unlisted6.test:80 is not in allowed_domains")
		w.misses(proxied+"'http://[2001:db8::1]/hello'", "[2001:db8::1]:80 is not in allowed_domains")
		w.closesOtherWays("2001:db8:1::1", "2001:db8::2", "::ffff:198.51.100.2")
		w.reaches("curl -fsS http://listed6.test/hello 'http://[::1]/hello'", "served\nserved\n")
		w.reaches("curl -fsS -x 'http://[::1]:1023' http://listed.test/hello", "served")
	})
}

// leaveDaemon has a call leave a process behind, which runs the script once the file "go" exists.
// It returns the id of the call's supervisor.
func (w *world) leaveDaemon(script string) int {
	w.Helper()
	w.write("ws/daemon.sh", "until [ -e go ]; do [ -e daemon.sh ] || exit; sleep 0.02; done\n"+script+"\necho finished\n")
	got := w.unseen(proxied + "http://listed.test/hello >/dev/null; setsid bash daemon.sh >daemon.log 2>&1 </dev/null & echo $PPID")
	pid, err := strconv.Atoi(strings.TrimSpace(got.output))
	fixture.Must(w, err)
	if name := runner.ArgumentsOf(pid)[0]; name != "shellguard: supervisor" {
		w.Fatalf("the command's parent is %q", name)
	}
	return pid
}

func (w *world) awaitEnd(pid int) {
	w.Helper()
	eventually(w, "the supervisor ends", func() bool {
		// Its descriptors are open until the last thread has gone.
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		return len(threads) <= 1
	})
}

func TestNetworkOfADaemon(t *testing.T) {
	forWorlds(t, func(w *world) {
		supervisor := w.leaveDaemon(proxied + "http://listed.test/hello\n" +
			proxied + "http://unlisted.test/hello\n" + direct + "http://198.51.100.2/hello\n" + "echo secret >/dev/udp/198.51.100.2/53")
		w.write("ws/go", "")
		if said := w.await("ws/daemon.log", "finished"); strings.Count(said, "served") != 1 {
			w.Errorf("the daemon should reach the listed host alone:\n%s", said)
		}
		w.await(auditLog, "unlisted.test")
		w.neverHeard("198.51.100.2", "secret")
		w.awaitEnd(supervisor)
	})
}

func TestNetworkClosesWithItsSupervisor(t *testing.T) {
	forWorlds(t, func(w *world) {
		supervisor := w.leaveDaemon(proxied + "https://listed.test/hello\n" + direct + "http://localhost/hello\n" +
			"python3 ways.py 198.51.100.2 secret")
		fixture.Must(w, syscall.Kill(supervisor, syscall.SIGKILL))
		w.awaitEnd(supervisor)
		w.write("ws/ways.py", otherWays)
		w.write("ws/go", "")
		w.expect(outcome{0, w.await("ws/daemon.log", "finished")}, 0, "tried all")
		w.neverHeard(":443", "127.0.0.1", "198.51.100.2", "secret")
	})
}

func TestNetworkOnLoopback(t *testing.T) {
	forWorlds(t, func(w *world) {
		w.write("ws/server.py", `
import socket
server = socket.create_server(("127.0.0.1", 3000))
server.settimeout(60)
print("listening", flush=True)
for _ in range(2): server.accept()[0].sendall(b"from the sandbox\n")`)
		w.passes("python3 server.py >server.log 2>&1 &")
		w.await("ws/server.log", "listening")
		w.expect(outcome{0, w.user("cat </dev/tcp/127.0.0.1/3000")}, 0, "from the sandbox")
		w.reaches("cat </dev/tcp/127.0.0.1/3000", "from the sandbox")

		w.serve(notingListener{w.listen("tcp", ":5432"), w}, w.files)
		w.confine(`allowed_domains = ["192.0.2.1"]`, `denied_domains = ["localhost:5432"]`)
		w.reaches(direct+"http://localhost/hello http://192.0.2.1/hello; "+proxied+"http://localhost/hello", "served\nserved\nserved\n")
		for _, host := range []string{"localhost", "127.0.0.2", "0.0.0.0", "192.0.2.1"} {
			url := "http://" + host + ":5432/hello"
			w.misses(direct+url+" || "+proxied+url, "denied_domains denies")
		}
		w.neverHeard(":5432")
	})
}

// The proxy's real port is open to every local process, and it has the user's upstream login.
func TestNetworkProxyServesOnlyItsCall(t *testing.T) {
	forWorlds(t, func(w *world) {
		supervisor := w.leaveDaemon("")
		var listing []byte
		fixture.Must(w, w.inside(func() (err error) {
			listing, err = os.ReadFile("/proc/thread-self/net/tcp")
			return err
		}))
		const listening = " 00000000:0000 0A "
		var port uint64
		for line := range strings.Lines(string(listing)) {
			if before, _, ok := strings.Cut(line, listening); ok && strings.Contains(before, "0100007F:") {
				port, _ = strconv.ParseUint(before[len(before)-4:], 16, 16)
			}
		}
		w.user(fmt.Sprintf(": </dev/tcp/127.0.0.1/%d; if curl -fs -x 127.0.0.1:%[1]d https://listed.test/hello; then exit 1; fi", port))
		w.neverHeard(":443")
		w.write("ws/go", "")
		w.awaitEnd(supervisor)
	})
}

func TestNetworkClosedSockets(t *testing.T) {
	forWorlds(t, func(w *world) {
		for _, name := range []string{"outside/docker.sock", "outside/mine.sock", "outside/db.sock"} {
			w.serve(notingListener{w.listen("unix", w.root+"/"+name), w}, w.files)
		}
		w.confine(`closed_sockets = ["**/mine.sock"]`)
		w.user("ln -s ../outside/docker.sock link")
		const through = "curl -fsS --noproxy '*' http://localhost/hello --unix-socket "
		w.reaches(through+"$ROOT/outside/db.sock", "served")
		for _, socket := range []string{"$ROOT/outside/docker.sock", "../outside/docker.sock", "link", "$ROOT/outside/mine.sock"} {
			w.misses(through+socket, "the sandbox refused the socket "+w.root+"/outside/", "shellguard allow socket "+w.root)
		}
		w.misses(through + "/proc/self/cwd/link")
		w.neverHeard("docker.sock", "mine.sock")

		w.user(fixture.Bin + "/shellguard allow socket ../outside/mine.sock; " + fixture.Bin + "/shellguard allow socket link --program curl")
		w.reaches(through+"$ROOT/outside/mine.sock", "served")
		w.reaches(through+"$ROOT/outside/docker.sock", "served")
		w.misses(`python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("link")'`, "the sandbox refused the socket")
		w.user(fixture.Bin + "/shellguard revoke socket link; ! " + fixture.Bin + "/shellguard allow path link")
		w.misses(through + "link")

		w.confine(`closed_sockets = ["!**/docker*.sock"]`)
		w.reaches(through+"link", "served")
	})
}

// serveUpstream starts a company's proxy, which sends every request to listed.test.
func (w *world) serveUpstream(address string) {
	login := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+dummySecret))
	w.serve(w.listen("tcp", address), func(reply http.ResponseWriter, r *http.Request) {
		w.note("upstream " + r.Method + " " + r.Host)
		switch {
		case r.Header.Get("Proxy-Authorization") != login:
			reply.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			w.tunnel(reply)
		default:
			w.files(reply, r)
		}
	})
}

func (w *world) tunnel(reply http.ResponseWriter) {
	var server net.Conn
	err := w.inside(func() (err error) {
		server, err = net.Dial("tcp", "198.51.100.1:443")
		return err
	})
	if err != nil {
		reply.WriteHeader(http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(reply).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go io.Copy(client, server) //nolint:errcheck // the client reports what goes wrong
	_, _ = io.Copy(server, client)
}

func TestNetworkThroughTheUsersProxy(t *testing.T) {
	forWorlds(t, func(w *world) {
		w.serveUpstream(":3128")
		w.env = append(w.env, "HTTPS_PROXY=http://me:"+dummySecret+"@upstream.test:3128", "http_proxy=http://me:"+dummySecret+"@localhost:3128")
		// Only the upstream proxy knows the second name.
		w.reaches("curl -fsS https://listed.test/hello http://inner.listed.test/hello; ! env | grep -q "+dummySecret, "served\nserved\n")
		if !w.hasHeard("upstream CONNECT listed.test:443") || !w.hasHeard("upstream GET inner.listed.test") {
			w.Error("a request went round the user's proxy")
		}
		w.misses("curl -fsS https://unlisted.test/hello", "unlisted.test:443 is not in allowed_domains")
		w.misses("curl -fsS -x localhost:3128 http://unlisted.test/hello", "the user's own proxy")
		w.misses("curl -fsS -x upstream.test:3128 http://unlisted.test/hello", "upstream.test:3128 is not in allowed_domains")

		w.env = append(w.env, "NO_PROXY=listed.test")
		w.reaches("curl -fsS http://listed.test/hello", "served")
		w.neverHeard("unlisted.test", "upstream GET listed.test", "udp")
	})
}

func TestNetworkThatCannotBeLimited(t *testing.T) {
	forWorlds(t, func(w *world) {
		const why = "an outer sandbox already supervises"
		w.passes("unlisted-program 2>/dev/null || true")
		w.steps = append(w.steps, "outer-listener")
		w.expect(w.agent("unlisted-program 2>/dev/null || true"), 126, "unlisted-program")
		got := w.shellguard("run", "--confine", "required", "touch ran")
		w.expect(got, 125, "confinement is required", "hosts that are not listed", why)
		w.user("test ! -e ran")
		got = w.shellguard("doctor", "--verbose")
		w.expect(got, got.status, "hosts that are not listed", why)
	})
}
