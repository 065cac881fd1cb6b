package resolver

import (
	"bytes"
	"io"
	"net/netip"
	"slices"
	"strings"
	"testing"

	dns "golang.org/x/net/dns/dnsmessage"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/hosts"
)

func queryFor(t testing.TB, name string, kind dns.Type) []byte {
	m := dns.Message{Questions: []dns.Question{{Name: dns.MustNewName(name), Type: kind, Class: dns.ClassINET}}}
	query, err := m.Pack()
	fixture.Must(t, err)
	return query
}

// local returns a resolver that admits only names for which no name server is asked.
func local() *Resolver {
	return &Resolver{Admits: func(name string) bool { return strings.HasSuffix(name, ".localhost") }, Refused: func(string) {}}
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		name           string
		kind           dns.Type
		limit, answers int
		code           dns.RCode
	}{
		{"App.Localhost.", dns.TypeA, 512, 1, dns.RCodeSuccess},
		{"app.localhost.", dns.TypeAAAA, 512, 1, dns.RCodeSuccess},
		{"app.localhost.", dns.TypeTXT, 512, 0, dns.RCodeSuccess},
		{"app.localhost.", dns.TypeA, 40, 0, dns.RCodeSuccess},
		{"other.test.", dns.TypeA, 512, 0, dns.RCodeNameError},
		{"other.test\x00.localhost.", dns.TypeA, 512, 0, dns.RCodeNameError},
	} {
		r := local()
		var reply dns.Message
		fixture.Must(t, reply.Unpack(r.answer(queryFor(t, c.name, c.kind), c.limit)))
		if reply.RCode != c.code || len(reply.Answers) != c.answers || reply.Truncated != (c.limit < 512) {
			t.Errorf("%+v got %+v", c, reply)
		}
		if c.answers > 0 && !slices.Contains(r.NamesOf(netip.IPv6Loopback()), "app.localhost") {
			t.Errorf("%+v is not remembered", c)
		}
	}
}

func TestOnlyTheNameThatWasMeantIsReported(t *testing.T) {
	search := parseSettings("search a.test B.test.\n").search
	for _, c := range []struct {
		tries map[string]outcome
		want  []string
	}{
		{map[string]outcome{"db.a.test": refused, "db.b.test": refused, "db": refused}, []string{"db"}},
		{map[string]outcome{"db.a.test": refused, "db.b.test": found}, nil},
		{map[string]outcome{"db.a.test": refused, "db.b.test": refused, "db": admitted}, nil},
		{map[string]outcome{"db.prod": refused, "db.prod.a.test": found}, nil},
		{map[string]outcome{"db.prod": refused, "db.prod.a.test": admitted}, []string{"db.prod"}},
		{map[string]outcome{"db.a.test": refused, "db.a.test.a.test": refused, "db.other": found}, []string{"db.a.test"}},
	} {
		var got []string
		for name, o := range c.tries {
			if o == refused && !(&Resolver{outcomes: c.tries}).isOnlyATry(name, search) {
				got = append(got, name)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v: got %q, want %q", c.tries, got, c.want)
		}
	}
}

type discarding struct{ io.Reader }

func (discarding) Write(data []byte) (int, error) { return len(data), nil }
func (discarding) Close() error                   { return nil }

// FuzzInput takes the same bytes for a query, for a TCP stream and for resolv.conf.
func FuzzInput(f *testing.F) {
	query := queryFor(f, "app.localhost.", dns.TypeA)
	f.Add(query)
	f.Add(append([]byte{0, byte(len(query))}, query...))
	f.Add([]byte("nameserver fe80::1%eth0\nsearch . a.test\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		r := local()
		admits := r.Admits
		r.Admits = func(name string) bool {
			if target, err := hosts.Parse(name, 0); err != nil || target.Host != name {
				t.Errorf("%q is no plain name", name)
			}
			return admits(name)
		}
		if reply := r.answer(input, 512); reply != nil && (len(reply) > 512 || !bytes.Equal(reply[:2], input[:2])) {
			t.Errorf("%q is no reply", reply)
		}
		r.serve(stream{discarding{bytes.NewReader(input)}}, 512)
		if slices.Contains(parseSettings(string(input)).servers, netip.Addr{}) {
			t.Error("a name server has no address")
		}
	})
}
