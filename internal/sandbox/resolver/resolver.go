// Package resolver is the name server that a confined command talks to. It looks up
// only the names that it is told to, and remembers where they lead.
//
// No byte of a query is passed on. The system is asked afresh, for the name alone.
package resolver

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	dns "golang.org/x/net/dns/dnsmessage"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

const (
	lookupTimeout = 20 * time.Second
	timeToLive    = 30 // seconds
)

// A Resolver answers the queries of one call. Its functions are called from many goroutines at once.
type Resolver struct {
	// Admits says whether a name may be looked up. Any other does not exist.
	Admits func(name string) bool
	// Refused is told of a name that a program wanted, and did not get.
	Refused func(name string)

	lock     sync.Mutex
	names    map[netip.Addr][]string
	outcomes map[string]outcome
}

// NamesOf returns the names that have led to an address, and those that /etc/hosts gives it.
func (r *Resolver) NamesOf(address netip.Addr) []string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return slices.Concat(r.names[address], namesInHostsFile(address))
}

func (r *Resolver) remember(name string, address netip.Addr) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.names == nil {
		r.names = map[netip.Addr][]string{}
	}
	if !slices.Contains(r.names[address], name) {
		r.names[address] = append(r.names[address], name)
	}
}

// answer returns the reply to a query, in at most limit bytes. It returns nil for what is no query.
func (r *Resolver) answer(query []byte, limit int) []byte {
	var parser dns.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil
	}
	reply := dns.Message{Header: dns.Header{ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true}}
	reply.RCode = dns.RCodeFormatError
	if question, err := parser.Question(); err == nil {
		reply.Questions = []dns.Question{question}
		reply.Answers, reply.RCode = r.resolve(question)
	}
	packed, err := reply.Pack()
	if err != nil || len(packed) > limit {
		reply.Answers, reply.Truncated = nil, true // the client asks again over TCP
		packed, _ = reply.Pack()
	}
	return packed
}

func (r *Resolver) resolve(question dns.Question) (answers []dns.Resource, code dns.RCode) {
	target, err := hosts.Parse(question.Name.String(), 0)
	_, isAddress := target.Addr()
	isName := err == nil && !isAddress && target.Port == 0
	// Programs ask for an address's name in passing, and do without.
	if !isName || question.Type == dns.TypePTR {
		return nil, dns.RCodeNameError
	}
	name := target.Host
	if !r.Admits(name) || r.extendsRefused(name, systemSettings().search) {
		r.record(name, refused)
		return nil, dns.RCodeNameError
	}
	r.record(name, admitted)
	bodies, err := r.lookUp(name, question.Type)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return nil, dns.RCodeNotImplemented
	case isNotFound(err):
		return nil, dns.RCodeNameError
	case err != nil:
		return nil, dns.RCodeServerFailure
	}
	r.record(name, found)
	for _, body := range bodies {
		answers = append(answers, dns.Resource{Header: dns.ResourceHeader{Name: question.Name, Class: dns.ClassINET, TTL: timeToLive}, Body: body})
	}
	return answers, dns.RCodeSuccess
}

// lookUp knows the records that a client needs in order to connect.
func (r *Resolver) lookUp(name string, kind dns.Type) (bodies []dns.ResourceBody, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	switch {
	case kind == dns.TypeA, kind == dns.TypeAAAA:
		return r.addressRecords(ctx, name, kind)
	case hosts.Target{Host: name}.IsThisMachine():
		return nil, nil
	case kind == dns.TypeSRV:
		return serviceRecords(ctx, name)
	case kind == dns.TypeTXT:
		return textRecords(ctx, name)
	}
	return nil, errors.ErrUnsupported
}

func (r *Resolver) addressRecords(ctx context.Context, name string, kind dns.Type) (bodies []dns.ResourceBody, err error) {
	addresses, err := Addresses(ctx, name)
	for _, address := range addresses {
		address = address.WithZone("").Unmap()
		r.remember(name, address)
		switch {
		case address.Is4() && kind == dns.TypeA:
			bodies = append(bodies, &dns.AResource{A: address.As4()})
		case address.Is6() && kind == dns.TypeAAAA:
			bodies = append(bodies, &dns.AAAAResource{AAAA: address.As16()})
		}
	}
	return bodies, err
}

func serviceRecords(ctx context.Context, name string) (bodies []dns.ResourceBody, err error) {
	_, services, err := net.DefaultResolver.LookupSRV(ctx, "", "", name+".")
	for _, s := range services {
		if target, err := dns.NewName(s.Target); err == nil {
			bodies = append(bodies, &dns.SRVResource{Priority: s.Priority, Weight: s.Weight, Port: s.Port, Target: target})
		}
	}
	return bodies, unlessNotFound(err)
}

func textRecords(ctx context.Context, name string) (bodies []dns.ResourceBody, err error) {
	const longestPart = 255
	texts, err := net.DefaultResolver.LookupTXT(ctx, name+".")
	for _, text := range texts {
		var parts []string
		for part := range slices.Chunk([]byte(text), longestPart) {
			parts = append(parts, string(part))
		}
		bodies = append(bodies, &dns.TXTResource{TXT: parts})
	}
	return bodies, unlessNotFound(err)
}

// unlessNotFound drops the error for a missing record, since the name may have others.
func unlessNotFound(err error) error {
	if isNotFound(err) {
		return nil
	}
	return err
}
