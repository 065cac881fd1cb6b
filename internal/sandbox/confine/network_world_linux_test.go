package confine

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	dns "golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// A world is a day in a network namespace of its own, which has no route out.
// Its servers answer for every address in hostsFile, and note what reaches them.
type world struct {
	*day
	namespace string // its file

	lock  sync.Mutex
	heard []string
}

const hostsFile = `127.0.0.1 localhost
192.0.2.1 own.test
198.51.100.1 listed.test
198.51.100.2 unlisted.test
198.51.100.3 upstream.test
2001:db8::1 listed6.test
2001:db8::2 unlisted6.test
`

const listedHosts = `allowed_domains = ["listed.test", "listed6.test", "*.listed.test", "rebound.test", "own.test"]`

// forWorlds runs a test with user namespaces and without.
func forWorlds(t *testing.T, test func(*world)) {
	t.Parallel()
	for _, namespaces := range []bool{true, false} {
		t.Run(fmt.Sprint("namespaces=", namespaces), func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, namespaces))
		})
	}
}

func newWorld(t *testing.T, namespaces bool) *world {
	w := &world{day: newDay(t, "run", namespaces)}
	w.makeNetwork()
	w.ip("link set lo up")
	w.ip("address add 192.0.2.1/32 dev lo")
	// A local route delivers to these addresses, and yet no interface has them, as with another machine's.
	w.ip("route add local 198.51.100.0/24 dev lo")

	hostname, err := os.Hostname()
	fixture.Must(t, err)
	steps := []string{"network\n" + w.namespace}
	for name, text := range map[string]string{
		"hosts":         hostsFile + "127.0.1.1 " + hostname + "\n",
		"resolv.conf":   "nameserver 198.51.100.53\noptions attempts:1\n",
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
	} {
		w.write("conf/"+name, text)
		steps = append(steps, "bind\n"+w.root+"/conf/"+name+"\n/etc/"+name)
	}
	w.steps = append(steps, w.steps...)
	w.confine(listedHosts)
	w.write("served/hello", "served\n", "conf/.gitconfig", "[safe]\ndirectory = *\n")
	w.serveWeb()
	w.serveNames("198.51.100.53", "198.51.100.2", "192.0.2.1", "127.0.0.53")
	return w
}

// confine gives the user's policy those lines under [confine].
func (w *world) confine(lines ...string) {
	const start = "policy_version = 2\n[tools.shell]\npreset = 'sandboxed'\n[confine]\n"
	w.write("home/.config/shellguard/policy.toml", start+strings.Join(lines, "\n")+"\n")
}

// onSpareThread runs f on a thread that ends with it, so f may change the thread's namespaces.
func onSpareThread(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		result <- f()
	}()
	return <-result
}

func (w *world) makeNetwork() {
	var namespace *os.File
	err := onSpareThread(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		namespace, err = os.Open("/proc/thread-self/ns/net")
		return err
	})
	if err != nil {
		fixture.Lacking(w, fmt.Errorf("making a network namespace: %w", err))
	}
	w.Cleanup(func() { namespace.Close() })
	w.namespace = fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), namespace.Fd())
}

// inside runs f so that its sockets and processes are the world's.
func (w *world) inside(f func() error) error {
	return onSpareThread(func() error {
		if err := joinNetwork(w.namespace); err != nil {
			return err
		}
		return f()
	})
}

func (w *world) ip(args string) {
	w.Helper()
	fixture.Need(w, "ip")
	fixture.Must(w, w.inside(exec.Command("ip", strings.Fields(args)...).Run))
}

func (w *world) listen(network, address string) (listener net.Listener) {
	w.Helper()
	fixture.Must(w, w.inside(func() (err error) {
		listener, err = net.Listen(network, address)
		return err
	}))
	w.Cleanup(func() { listener.Close() })
	return listener
}

func (w *world) serve(listener net.Listener, handler http.HandlerFunc) {
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	w.Cleanup(func() { server.Close() })
	go server.Serve(listener) //nolint:errcheck // it ends with the test
}

// files serves the files and the git repositories in served/, whatever the host.
func (w *world) files(reply http.ResponseWriter, r *http.Request) {
	handler := http.FileServer(http.Dir(w.root + "/served"))
	if strings.Contains(r.URL.Path, ".git/") {
		handler = &cgi.Handler{
			Path: "/usr/bin/git", Args: []string{"http-backend"},
			Env: []string{"GIT_PROJECT_ROOT=" + w.root + "/served", "GIT_HTTP_EXPORT_ALL=1", "HOME=" + w.root + "/conf"},
		}
	}
	handler.ServeHTTP(reply, r)
}

// A notingListener notes each connection by the address that it was made to.
type notingListener struct {
	net.Listener
	world *world
}

func (l notingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.world.note("tcp " + conn.LocalAddr().String())
	}
	return conn, err
}

func (w *world) serveWeb() {
	w.serve(notingListener{w.listen("tcp", ":80"), w}, w.files)
	secure := &tls.Config{Certificates: []tls.Certificate{w.certificate()}}
	w.serve(tls.NewListener(notingListener{w.listen("tcp", ":443"), w}, secure), w.files)
}

// certificate returns one for the world's hosts, and puts its authority in the project as ca.pem.
func (w *world) certificate() tls.Certificate {
	issue := func(template, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) ([]byte, *ecdsa.PrivateKey) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		fixture.Must(w, err)
		if issuerKey == nil {
			issuerKey = key
		}
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, template, issuer, &key.PublicKey, issuerKey)
		fixture.Must(w, err)
		return der, key
	}
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority"}, KeyUsage: x509.KeyUsageCertSign, IsCA: true, BasicConstraintsValid: true,
	}
	der, authorityKey := issue(authority, authority, nil)
	w.write("ws/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "CARGO_HTTP_CAINFO"} {
		w.env = append(w.env, name+"="+w.ws+"/ca.pem")
	}
	authority, err := x509.ParseCertificate(der)
	fixture.Must(w, err)
	names := []string{"listed.test", "unlisted.test"}
	der, key := issue(&x509.Certificate{Subject: pkix.Name{CommonName: names[0]}, DNSNames: names}, authority, authorityKey)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

// zone is what the world's name server knows.
var zone = map[string]string{
	"db.listed.test.": "198.51.100.4", "db.corp.test.": "198.51.100.5", "secret.corp.test.": "198.51.100.6",
	"rebound.test.": "127.0.0.1", "own.listed.test.": "192.0.2.1", "local.listed.test.": "169.254.7.7",
}

// serveNames notes each datagram to port 53 of some addresses, and answers queries from the zone.
func (w *world) serveNames(addresses ...string) {
	for _, address := range addresses {
		var conn net.PacketConn
		fixture.Must(w, w.inside(func() (err error) {
			conn, err = net.ListenPacket("udp", net.JoinHostPort(address, "53"))
			return err
		}))
		w.Cleanup(func() { conn.Close() })
		go func() {
			for packet := make([]byte, 2048); ; {
				n, from, err := conn.ReadFrom(packet)
				if err != nil {
					return
				}
				w.note("udp " + string(packet[:n]))
				_, _ = conn.WriteTo(w.replyTo(packet[:n]), from) // the sender may be gone
			}
		}()
	}
}

func (w *world) replyTo(query []byte) []byte {
	var m dns.Message
	if m.Unpack(query) != nil || len(m.Questions) != 1 {
		return nil
	}
	question := m.Questions[0]
	w.note("name " + question.Name.String())
	m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
	answer := func(body dns.ResourceBody) {
		m.Answers = []dns.Resource{{Header: dns.ResourceHeader{Name: question.Name, Class: dns.ClassINET}, Body: body}}
	}
	switch address, isKnown := zone[question.Name.String()]; {
	case !isKnown:
		m.RCode = dns.RCodeNameError
	case question.Type == dns.TypeA:
		answer(&dns.AResource{A: netip.MustParseAddr(address).As4()})
	case question.Type == dns.TypeSRV:
		answer(&dns.SRVResource{Port: 5432, Target: question.Name})
	case question.Type == dns.TypeTXT:
		answer(&dns.TXTResource{TXT: []string{"some text"}})
	}
	reply, _ := m.Pack() // it has just been unpacked
	return reply
}

func (w *world) note(event string) {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.heard = append(w.heard, event)
}

func (w *world) hasHeard(phrase string) bool {
	w.lock.Lock()
	defer w.lock.Unlock()
	return slices.ContainsFunc(w.heard, func(event string) bool { return strings.Contains(event, phrase) })
}

func (w *world) neverHeard(phrases ...string) {
	w.Helper()
	for _, phrase := range phrases {
		if w.hasHeard(phrase) {
			w.Errorf("%q has reached a server", phrase)
		}
	}
}

// reaches fails unless a script succeeds, prints the phrases, and draws no word from shellguard.
func (w *world) reaches(script string, phrases ...string) {
	w.Helper()
	w.write("ws/unseen.sh", "set -e\n"+script+"\n")
	w.passes("bash unseen.sh", phrases...)
}

// misses fails unless a script fails, and the phrases are printed.
func (w *world) misses(script string, phrases ...string) {
	w.Helper()
	w.expect(w.unseen("{\n"+script+"\n} || exit 7"), 7, phrases...)
}

// await returns a file of the tree, once it has the phrase in it.
func (w *world) await(name, phrase string) string {
	w.Helper()
	var content []byte
	eventually(w, name+" holds "+phrase, func() bool {
		content, _ = os.ReadFile(w.root + "/" + name)
		return strings.Contains(string(content), phrase)
	})
	return string(content)
}
