package policy_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/policy"
)

// These tests only ask for verdicts. Nothing is looked up or dialled.

const (
	hostAsks   = "ask:domain-not-allowed"
	hostDenied = "deny:domain-not-allowed"
)

// withDomains loads a policy that has those lines under [confine].
func withDomains(t *testing.T, lines string, env ...string) *policy.Policy {
	t.Helper()
	root := fixture.Tree(t)
	text := "policy_version = 2\n[tools.shell]\nallowed_paths = ['.']\n[confine]\n" + lines
	p, err := policy.LoadBytes([]byte(text), policy.Options{Dir: root + "/ws", Env: append(fixture.Env(root), env...)})
	fixture.Must(t, err)
	return p
}

func TestCheckHost(t *testing.T) {
	const (
		listed   = `allowed_domains = ["a.test", "*.b.test", "db.test:5432", "198.51.100.1", "[2001:db8::1]"]`
		denied   = `denied_domains = ["bad.b.test", "localhost:5432"]`
		onlyDeny = `denied_domains = ["*", "!a.test"]`
		both     = listed + "\n" + denied
	)
	for _, c := range []struct {
		lines, host string
		port        int
		want        string
	}{
		{"", "any.test", 443, "allow"},
		{"allowed_domains = []", "any.test", 443, hostAsks},
		{"allowed_domains = []", "localhost", 3000, "allow"},
		{both, "A.Test.", 443, "allow"},
		{both, "www.a.test", 443, hostAsks},
		{both, "a.test.c.test", 443, hostAsks},
		{both, "x.y.b.test", 443, "allow"},
		{both, "b.test", 443, hostAsks},
		{both, "bad.b.test", 443, hostDenied},
		{both, "db.test", 5432, "allow"},
		{both, "db.test", 22, hostAsks},
		{both, "db.test", 0, hostAsks},
		{both, "198.51.100.1", 80, "allow"},
		{both, "::ffff:198.51.100.1", 80, "allow"},
		{both, "198.51.100.2", 80, hostAsks},
		{both, "2001:db8::1", 80, "allow"},
		{both, "2001:db8::2", 80, hostAsks},
		{both, "169.254.169.254", 80, hostAsks},
		{both, "127.0.0.1", 5433, "allow"},
		{both, "127.9.9.9", 5432, hostDenied},
		{both, "::1", 5432, hostDenied},
		{both, "0.0.0.0", 5432, hostDenied},
		{both, "db.localhost", 5432, hostDenied},
		{both, "127.0.0.53", 53, hostDenied},
		{both, "127.1", 80, hostDenied},
		{both, "0x7f000001", 80, hostDenied},
		{both, "c.test\x00.b.test", 443, hostDenied},
		{both, "fe80::1%eth0", 80, hostDenied},
		{both, "", 80, hostDenied},
		{denied, "any.test", 443, "allow"},
		{onlyDeny, "a.test", 443, "allow"},
		{onlyDeny, "b.test", 443, hostDenied},
		{onlyDeny, "localhost", 3000, "allow"},
	} {
		if got := outcome(withDomains(t, c.lines).Engine().CheckHost(c.host, c.port)); got != c.want {
			t.Errorf("%q, port %d: got %s, want %s, with\n%s", c.host, c.port, got, c.want, c.lines)
		}
	}
}

func TestTheUsersLocalProxyIsClosed(t *testing.T) {
	for variable, port := range map[string]int{
		"https_proxy=http://me:dummy@localhost:3128": 3128,
		"HTTP_PROXY=127.0.0.1:8080":                  8080,
		"ALL_PROXY=socks5h://[::1]":                  1080,
	} {
		p := withDomains(t, "allowed_domains = []", variable)
		if got := outcome(p.Engine().CheckHost("127.0.0.1", port)); got != hostDenied {
			t.Errorf("%s: its port got %s", variable, got)
		}
		if got := outcome(p.Engine().CheckHost("127.0.0.1", port+1)); got != "allow" {
			t.Errorf("%s: the next port got %s", variable, got)
		}
	}
}

func TestAListedNameMayNotLeadToASpecialAddress(t *testing.T) {
	special := map[string][]string{
		"loopback":    {"127.0.0.1", "127.8.8.8", "::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"},
		"unspecified": {"0.0.0.0", "0.1.2.3", "::"},
		"link-local":  {"169.254.0.1", "fe80::1", "fe80::1%eth0"},
		"multicast":   {"224.0.0.1", "ff02::1"},
		"broadcast":   {"255.255.255.255"},
		"metadata": {
			"169.254.169.254", "::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe",
			"100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254",
		},
	}
	ordinary := []string{"198.51.100.1", "10.0.0.1", "172.16.0.1", "192.168.0.1", "100.100.100.201", "fd12::1", "2001:db8::1"}
	for _, entry := range []string{"a.test", "*", "*:80"} {
		p := withDomains(t, "allowed_domains = ['"+entry+"']")
		for kind, addresses := range special {
			for _, address := range addresses {
				v := p.Engine().CheckAddress("a.test", netip.MustParseAddr(address), 80, false)
				if outcome(v) != hostDenied || !strings.Contains(v.Findings[0].Message, kind) {
					t.Errorf("with %q, %s is not refused as %s: %+v", entry, address, kind, v)
				}
			}
		}
		for _, address := range ordinary {
			for isOwn, want := range map[bool]string{false: "allow", true: hostDenied} {
				if got := outcome(p.Engine().CheckAddress("a.test", netip.MustParseAddr(address), 80, isOwn)); got != want {
					t.Errorf("with %q, %s (own: %v) got %s", entry, address, isOwn, got)
				}
			}
		}
	}
}

func TestAddressesInTheLists(t *testing.T) {
	const ownIsListed = "allowed_domains = ['a.test', '10.0.0.1']\n"
	for _, c := range []struct {
		lines, address string
		port           int
		isOwn          bool
		want           string
	}{
		{"allowed_domains = ['a.test', 'localhost:80']", "127.0.0.1", 80, true, "allow"},
		{"allowed_domains = ['a.test', 'localhost:80']", "127.0.0.1", 81, true, hostDenied},
		{"allowed_domains = ['a.test', 'localhost']", "127.0.0.1", 53, true, hostDenied},
		{ownIsListed, "10.0.0.1", 80, true, "allow"},
		{ownIsListed + "denied_domains = ['localhost:80']", "10.0.0.1", 80, true, hostDenied},
		{ownIsListed + "denied_domains = ['localhost:80']", "10.0.0.1", 80, false, "allow"},
		{"denied_domains = ['10.0.0.1']", "10.0.0.1", 80, false, hostDenied},
		{"denied_domains = ['*', '!a.test', '10.0.0.1']", "10.0.0.1", 80, false, hostDenied},
		{"denied_domains = ['*', '!a.test', '10.0.0.1']", "10.0.0.2", 80, false, "allow"},
		{"denied_domains = ['*:80', '!a.test']", "10.0.0.2", 80, false, "allow"},
	} {
		v := withDomains(t, c.lines).Engine().CheckAddress("a.test", netip.MustParseAddr(c.address), c.port, c.isOwn)
		if got := outcome(v); got != c.want {
			t.Errorf("%s, port %d: got %s, want %s, with\n%s", c.address, c.port, got, c.want, c.lines)
		}
	}
}

func TestHostsThatACommandNames(t *testing.T) {
	p := withDomains(t, "allowed_domains = ['a.test', 'shell.test:22']\ndenied_domains = ['bad.test']")
	for _, c := range []struct{ asks, nearMiss string }{
		{"curl https://b.test/x", "curl https://a.test/b.test"},
		{"curl -sS b.test", "curl -sS -o b.test a.test"},
		{"curl --url https://b.test", "curl -H 'Origin: https://b.test' https://a.test"},
		{"curl https://a.test@b.test/", "curl https://b.test@a.test/"},
		{"curl https://a.test https://b.test", "curl https://a.test http://localhost:3000"},
		{`curl "https://b.test/$(date)"`, `curl "https://$(date)/b.test"`},
		{"curl shell.test", "ssh shell.test"},
		{"env A=1 bash -c 'curl b.test'", "echo curl b.test"},
		{"wget https://b.test/x", "wget -O b.test https://a.test/x"},
		{"git clone https://b.test/x.git", "git clone https://a.test/x.git b.test"},
		{"git clone git@b.test:x.git", "git clone git@shell.test:80/x.git"},
		{"git clone b.test:x.git", "git clone ./b.test"},
		{"ssh me@b.test", "ssh me@a.test ping b.test"},
		{"ssh -p 2222 shell.test", "ssh -p 22 shell.test"},
	} {
		expect(t, p, hostAsks, c.asks)
		expect(t, p, "allow", c.nearMiss)
	}
	expect(t, p, hostDenied, "curl https://bad.test")
	expect(t, withDomains(t, ""), "allow", "curl https://b.test")

	f := p.Check(policy.Request{Command: "curl https://b.test:8443/x"}).Findings[0]
	if f.Subject != "b.test:8443" || f.Grant != "shellguard allow domain 'b.test:8443'" {
		t.Errorf("the finding does not name the host and its cure: %+v", f)
	}
}

func TestURLsOfAFetchTool(t *testing.T) {
	p := withDomains(t, "allowed_domains = ['a.test']\ndenied_domains = ['bad.test']")
	for url, want := range map[string]string{
		"https://a.test/?next=https://b.test": "allow",
		"a.test/page":                         "allow",
		"http://localhost:3000":               "allow",
		"https://b.test/a.test":               hostAsks,
		"https://a.test.b.test":               hostAsks,
		"https://b.test#@a.test":              hostAsks,
		"https://bad.test":                    hostDenied,
		`https://b.test\@a.test`:              hostDenied,
		"http://2130706433/":                  hostDenied,
	} {
		if got := outcome(p.Check(policy.Request{URLs: []string{url}})); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
	if got := outcome(withDomains(t, "").Check(policy.Request{URLs: []string{"http://2130706433/"}})); got != "allow" {
		t.Errorf("with no list: got %s", got)
	}
}

func TestCheckLookup(t *testing.T) {
	for _, c := range []struct{ lines, name, want string }{
		{"allowed_domains = ['db.test:5432']", "db.test", "allow"},
		{"allowed_domains = ['db.test:5432']", "x.db.test", hostAsks},
		{"allowed_domains = ['*.a.test']\ndenied_domains = ['db.a.test:22']", "db.a.test", "allow"},
		{"allowed_domains = ['*.a.test']\ndenied_domains = ['db.a.test']", "db.a.test", hostDenied},
		{"allowed_domains = ['db.test:22']\ndenied_domains = ['*:22']", "db.test", hostDenied},
		{"denied_domains = ['*', '!db.test:5432']", "db.test", "allow"},
		{"denied_domains = ['*', '!db.test:5432']", "other.test", hostDenied},
	} {
		if got := outcome(withDomains(t, c.lines).Engine().CheckLookup(c.name)); got != c.want {
			t.Errorf("%s: got %s, want %s, with\n%s", c.name, got, c.want, c.lines)
		}
	}
}

func TestOnlyAnUnlimitedStarOpensTheNetwork(t *testing.T) {
	for lines, want := range map[string]bool{
		"allowed_domains = ['*']":                              true,
		"allowed_domains = ['*:443']":                          false,
		"allowed_domains = ['*']\ndenied_domains = ['a.test']": false,
	} {
		p := withDomains(t, lines).Engine()
		reachesResolver := p.CheckSocket("/run/nscd/socket", policy.Caller{}).Decision == policy.Allow
		if p.Permissions().OpensNetwork != want || reachesResolver != want {
			t.Errorf("open should be %v with\n%s", want, lines)
		}
	}
}
