package proxy

import (
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

func TestWhichWayARequestGoes(t *testing.T) {
	const direct = "resolve site.test, dial 203.0.113.1:443"
	for _, c := range []struct{ env, host, history string }{
		{"HTTPS_PROXY=up.test:1 ALL_PROXY=up.test:2", "site.test:443", "dial up.test:1"},
		{"HTTPS_PROXY=up.test:1 https_proxy=up.test:2", "site.test:443", "dial up.test:2"},
		{"HTTPS_PROXY=up.test:1 HTTP_PROXY=http://up.test", "site.test:80", "dial up.test:80"},
		{"HTTP_PROXY=up.test:1", "site.test:443", direct},
		{"all_proxy=up.test:1 NO_PROXY=a.test,site.test", "site.test:443", direct},
		{"all_proxy=up.test:1", "127.0.0.1:1", "own 127.0.0.1, dial 127.0.0.1:1"},
		{"all_proxy=up.test:1", "denied.test:1", "refused denied.test:1"},
		{"all_proxy=up.test:1", "203.0.113.66:1", "refused 203.0.113.66"},
		{"all_proxy=socks5://up.test", "closed.test:1", "resolve closed.test, refused 203.0.113.66"},
	} {
		s := newStage(t, func(c wire) {
			send(c, established)
			readAll(c)
		}, strings.Fields(c.env)...)
		s.ask(t, connect(c.host))
		if s.history() != c.history {
			t.Errorf("%s to %s did %q, want %q", c.env, c.host, s.history(), c.history)
		}
	}
}

func TestHTTPUpstream(t *testing.T) {
	const env, login = "ALL_PROXY=http://me:du%6Dmy@up.test:1", "Proxy-Authorization: Basic bWU6ZHVtbXk=|"
	_, got := newStage(t, mirror, env).fetch(t, "GET http://site.test/a HTTP/1.1|Host: a|Proxy-Authorization: x||")
	if got != crlf("GET http://site.test/a HTTP/1.1|Host: site.test|Connection: close|"+login+"|") {
		t.Errorf("plain: %q", got)
	}
	got = newStage(t, func(c wire) {
		expect(t, c, crlf("CONNECT site.test:22 HTTP/1.1|Host: site.test:22|"+login+"|"))
		send(c, established+"banner ")
		echo(c)
	}, env).ask(t, connect("site.test:22")+"hello")
	if got != established+"banner hello" {
		t.Errorf("tunnel: %q", got)
	}
}

func TestSOCKSUpstream(t *testing.T) {
	for proxy, dialogue := range map[string][]string{
		"socks5://up.test": {
			"\x05\x01\x00", "\x05\x00",
			"\x05\x01\x00\x01\xcb\x00\x71\x01\x00\x16", "\x05\x00\x00\x01abcdpp",
		},
		"socks5h://me:dummy@up.test": {
			"\x05\x02\x00\x02", "\x05\x02",
			"\x01\x02me\x05dummy", "\x01\x00",
			"\x05\x01\x00\x03\x09site.test\x00\x16", "\x05\x00\x00\x03\x02abpp",
		},
	} {
		s := newStage(t, func(c wire) {
			for i := 0; i < len(dialogue); i += 2 {
				expect(t, c, dialogue[i])
				send(c, dialogue[i+1])
			}
			echo(c)
		}, "ALL_PROXY="+proxy)
		if got := s.ask(t, connect("site.test:22")+"hello"); got != established+"hello" {
			t.Errorf("%s: %q", proxy, got)
		}
	}
}

func TestUpstreamErrorsAreClearAndKeepThePassword(t *testing.T) {
	for _, c := range []struct{ proxy, answer, want string }{
		{"https://me:dummy@up.test", "", "only http://"},
		{"http://me:dummy%@up.test", "", "not a proxy's URL"},
		{"http://dummy:1/a@up.test", "", "not a proxy's URL"},
		{"http://me:dummy@203.0.113.9", "", "reaching the proxy in ALL_PROXY"},
		{"http://me:dummy@up.test", crlf("HTTP/1.1 407 Login||"), "407 Login"},
		{"socks5h://me:dummy@up.test", "\x05\x02\x01\x01", "authentication failed"},
		{"socks5h://up.test", "\x05\xff", "no acceptable authentication"},
		{"socks5h://up.test", "\x05\x00\x05\x02\x00\x01a", "not allowed by ruleset"},
	} {
		for _, request := range []string{connect("site.test:443"), get("http://site.test/")} {
			got := newStage(t, func(server wire) {
				_, _ = server.in.Peek(1)
				send(server, c.answer)
				readAll(server)
			}, "ALL_PROXY="+c.proxy).ask(t, request)
			if !strings.HasPrefix(got, "HTTP/1.1 502") || !strings.Contains(got, c.want) || strings.Contains(got, "dummy") {
				t.Errorf("%s: %q", c.proxy, got)
			}
		}
	}
}

func TestNoProxy(t *testing.T) {
	for _, c := range []struct{ list, exempt, other string }{
		{"a.test, .Example.com", "example.com", "badexample.com"},
		{"*.example.com", "a.b.example.com", "example.com.test"},
		{"example.com:8443", "example.com:8443", "example.com"},
		{"10.0.0.0/8", "10.1.2.3", "203.0.113.1"},
		{"2001:db8::1", "[2001:db8::1]", "example.com"},
	} {
		exempt, _ := hosts.Parse(c.exempt, 443)
		other, _ := hosts.Parse(c.other, 443)
		if !isExempt(exempt, c.list) || isExempt(other, c.list) || !isExempt(other, "*") {
			t.Errorf("%q should exempt %s and not %s", c.list, exempt, other)
		}
	}
}
