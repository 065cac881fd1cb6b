package confine

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// heardOnly fails if the name server was asked for any other name.
func (w *world) heardOnly(names ...string) {
	w.Helper()
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, event := range w.heard {
		if name, isQuery := strings.CutPrefix(event, "name "); isQuery && !slices.Contains(names, strings.TrimSuffix(name, ".")) {
			w.Errorf("the name server was asked for %s", name)
		}
	}
}

// reportsOnce fails unless a script fails, and shellguard says one thing: how to allow the host.
func (w *world) reportsOnce(script, host string) {
	w.Helper()
	got := w.unseen(script + " || exit 7")
	w.expect(got, 7, "shellguard allow domain "+host+"\n")
	if strings.Count(got.output, "shellguard:") != 1 {
		w.Errorf("%s should draw one note:\n%s", script, got.output)
	}
}

// start runs a server as the user, until the test ends.
func (w *world) start(script string) {
	server := w.command("/bin/bash", "-ec", script)
	fixture.Must(w, server.Start())
	w.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGINT) // it may have failed
		_ = server.Wait()
	})
}

func TestLookupsOfRealDatabases(t *testing.T) {
	fixture.Need(t, "/usr/bin/redis-server", "/usr/bin/psql")
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if found == nil {
		fixture.Lacking(t, "PostgreSQL is not installed")
	}
	forWorlds(t, func(w *world) {
		w.env = append(w.env, "PG="+filepath.Dir(found[0]), "PGDATA="+w.root+"/outside/data", "PGDATABASE=postgres")
		w.user("$PG/initdb --no-sync >/dev/null; echo host all all all trust >$PGDATA/pg_hba.conf")
		w.start("exec $PG/postgres -F -k '' -h 0.0.0.0")
		w.start("exec redis-server --save '' --protected-mode no --dir ../outside")
		w.user("for _ in {1..600}; do pg_isready -qh 127.0.0.1 && redis-cli ping && exit; sleep 0.05; done; exit 1")

		w.confine(`allowed_domains = ["db.corp.test:5432", "*.listed.test"]`)
		w.reaches(`psql -h db.corp.test -Atc "select 'at ' || inet_server_addr()"; redis-cli -h db.listed.test ping`, "at 198.51.100.5", "PONG")
		w.reportsOnce("redis-cli -h db.corp.test ping", "'db.corp.test:6379'")
		w.reportsOnce("psql -h secret.corp.test -c 'select 1'", "secret.corp.test")
		w.reportsOnce("redis-cli -h secret.corp.test ping", "secret.corp.test")
		w.reportsOnce("psql -h 198.51.100.5 -c 'select 1'", "'198.51.100.5:5432'")
		w.heardOnly("db.corp.test", "db.listed.test")
	})
}

const searchDomains = "nameserver 127.0.0.53\nsearch a.test b.test corp.test\n"

// A resolving program fetches /hello from $HOST without a proxy.
type resolving struct {
	name, needs string
	// build runs as the test, in the project.
	build, fetch string
}

const (
	clientInC = `#include <netdb.h>
int main(int count, char **args) {
	struct addrinfo *at;
	return getaddrinfo(args[1], "80", 0, &at) || connect(socket(at->ai_family, SOCK_STREAM, 0), at->ai_addr, at->ai_addrlen);
}`
	clientInGo = `package main
import ("net"; "os")
func main() { if _, err := net.Dial("tcp", os.Args[1]+":80"); err != nil { os.Exit(1) } }`
	clientInJava = `class Client { public static void main(String[] args) throws Exception { new java.net.Socket(args[0], 80); } }`
)

var resolvingPrograms = []resolving{
	{name: "glibc", needs: "curl", fetch: direct + "http://$HOST/hello"},
	{name: "glibc over UDP", needs: "curl", fetch: "RES_OPTIONS= " + direct + "http://$HOST/hello"},
	{name: "musl", needs: "musl-gcc", build: "musl-gcc -static -o client client.c", fetch: "./client $HOST"},
	{name: "Go", needs: "go", build: "CGO_ENABLED=0 go build -o client client.go", fetch: "./client $HOST"},
	{name: "Node", needs: "node", fetch: `node -e "net.connect(80, '$HOST', process.exit)"`},
	{name: "Java", needs: "javac", build: "javac Client.java", fetch: "JAVA_TOOL_OPTIONS= java -XX:TieredStopAtLevel=1 Client $HOST"},
}

func TestLookupsOfEachResolver(t *testing.T) {
	t.Parallel()
	for _, p := range resolvingPrograms {
		t.Run(p.name, func(t *testing.T) {
			if _, err := os.Stat("/usr/bin/javac"); err != nil && p.needs == "javac" {
				t.Skip(err)
			}
			fixture.Need(t, p.needs)
			t.Parallel()
			w := newWorld(t, true)
			w.stage(systems["an old container"]...)
			w.write("ws/client.c", clientInC, "ws/client.go", clientInGo, "ws/Client.java", clientInJava, "conf/resolv.conf", searchDomains)
			build := exec.Command("bash", "-c", p.build)
			build.Dir = w.ws
			fixture.Must(t, build.Run())
			if p.needs == "node" {
				w.provide(client{program: "node"})
			}
			w.confine(`allowed_domains = ["db.corp.test", "listed.test", "*.listed.test"]`)
			w.reaches("for HOST in db.listed.test db listed.test $(hostname); do " + p.fetch + "; done")
			w.reportsOnce("HOST=secret.corp.test; "+p.fetch, "secret.corp.test")
			w.reportsOnce("HOST=secret; "+p.fetch, "secret")
			w.heardOnly("db.corp.test", "db.listed.test")
			w.neverHeard("tcp 198.51.100.6")
		})
	}
}

func TestLookupsUnderAListedSearchDomain(t *testing.T) {
	fixture.Need(t, "/usr/bin/curl")
	w := newWorld(t, true)
	w.write("conf/resolv.conf", "nameserver 127.0.0.53\nsearch listed.test\n")
	w.confine(`allowed_domains = ["*.listed.test"]`)
	w.reaches(direct+"http://db/hello && exec 3<>/dev/tcp/db.listed.test/80", "served")
	w.reportsOnce("HOST=secret.corp.test; "+direct+"http://$HOST/hello", "secret.corp.test")
	w.heardOnly("db.listed.test")
}

func TestLookupsByOtherRecords(t *testing.T) {
	fixture.Need(t, "node", "/usr/bin/dig", "/usr/bin/host")
	if exec.Command("node", "-e", "process.exit(+(process.versions.ares < '1.34'))").Run() != nil {
		t.Skip("the c-ares of this Node may not read use-vc")
	}
	t.Parallel()
	w := newWorld(t, true)
	w.provide(client{program: "node"})
	ask := func(kind, name string) string { // through c-ares
		return `node -e "dns.promises.resolve('` + name + `', '` + kind + `').then(console.log)"`
	}
	w.reaches(ask("A", "db.listed.test")+";"+ask("SRV", "db.listed.test")+";"+ask("TXT", "db.listed.test"), "198.51.100.4", "5432", "some text")
	w.reportsOnce(ask("TXT", "secret.corp.test")+" || "+ask("SRV", "secret.corp.test")+" || "+ask("ANY", "secret.corp.test"), "secret.corp.test")
	w.misses("dig db.listed.test", "run dig +tcp")
	w.reaches("dig +tcp db.listed.test; host -T -t a db.listed.test", "198.51.100.4")
	w.reaches("! getent hosts 198.51.100.6")
	w.heardOnly("db.listed.test")
}

func TestLookupsOnEachSystem(t *testing.T) {
	forSystems(t, func(w *world) {
		w.reaches(direct+"http://db.listed.test/hello; RES_OPTIONS= "+direct+"http://db.listed.test/hello", "served\nserved\n")
		w.reportsOnce(direct+"http://unlisted.test/hello", "unlisted.test")
		w.misses(direct+"http://own.listed.test/hello", "own.listed.test is at 192.0.2.1, an address of this machine")
		w.misses(direct+"http://local.listed.test/hello", "a link-local address")
		w.neverHeard("tcp 198.51.100.2", "tcp 192.0.2.1")
	})
}

func TestLookupsOfThisMachine(t *testing.T) {
	t.Parallel()
	hostname, err := os.Hostname()
	fixture.Must(t, err)
	w := newWorld(t, true)
	for _, hosts := range []string{"", "192.0.2.1 " + hostname + "\n"} {
		w.write("conf/hosts", hosts)
		w.confine("allowed_domains = []")
		w.passes("curl -fsS http://"+hostname+"/hello && "+direct+"http://"+hostname+"/hello", "served\nserved\n")
		w.confine(`denied_domains = ["localhost:80"]`)
		w.misses(direct+"http://$(hostname)/hello || "+proxied+"http://$(hostname)/hello", "denied_domains denies")
	}
	w.write("conf/hosts", "127.0.0.1 myapp.local\n")
	w.confine("allowed_domains = []")
	w.passes("curl -fsS http://myapp.local/hello", "served\n")
	w.heardOnly()
}

const echoOverUDP = `
server = socket.socket(type=socket.SOCK_DGRAM); server.bind(("127.0.0.1", 0))
client = socket.socket(type=socket.SOCK_DGRAM); client.connect(server.getsockname()); client.send(b"echo")
server.sendto(*server.recvfrom(9)); print(client.recv(9))`

func TestAnOpenNetworkIsOpenToEveryProgram(t *testing.T) {
	forSystems(t, func(w *world) {
		w.serve(notingListener{w.listen("unix", w.root+"/outside/docker.sock"), w}, w.files)
		w.write("ws/echo.py", "import socket"+echoOverUDP)
		w.misses("python3 echo.py", "lets no UDP through", "shellguard allow domain '*'")
		w.write("ws/chatty.py", "import socket\nsocket.socket(type=socket.SOCK_DGRAM)\nwhile True: print(1)")
		if got := w.run("auto", "set -o pipefail; python3 chatty.py | head -1"); strings.Contains(got.output, "UDP") {
			w.Errorf("a closed pipe is blamed on UDP: %s", got.output)
		}

		w.user(fixture.Bin + "/shellguard allow domain '*'")
		w.reaches("python3 echo.py; "+direct+"http://secret.corp.test/hello; echo sent >/dev/udp/198.51.100.2/53", "b'echo'", "served")
		eventually(w, "the datagram arrives", func() bool { return w.hasHeard("udp sent") })
		w.misses(direct+"http://localhost/hello --unix-socket $ROOT/outside/docker.sock", "the sandbox refused the socket")
	})
}
