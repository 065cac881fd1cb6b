package hosts

import (
	"errors"
	"fmt"
	"strings"
)

// A Pattern is one entry of a list of hosts. The zero value matches nothing.
type Pattern struct {
	scope scope
	host  string
	port  int // 0 for every port
}

// A scope says which hosts a pattern covers.
type scope int

const (
	noHost scope = iota
	oneHost
	subdomains
	loopback
	everyHost
)

// ParsePattern reads one of these, each with an optional ":port":
//
//	example.com     that name alone
//	*.example.com   every name under it, at any depth, but not example.com
//	192.0.2.1       that address; an IPv6 address goes in brackets
//	localhost       every loopback name and address; so does any one of them
//	*               every name and address
func ParsePattern(text string) (Pattern, error) {
	p, err := parsePattern(text)
	if err != nil {
		return Pattern{}, fmt.Errorf("%+q is not a host pattern: %w", text, err)
	}
	return p, nil
}

func parsePattern(text string) (Pattern, error) {
	if t, isURL := FromURL(text); isURL {
		return Pattern{}, fmt.Errorf("it is a URL; write the host alone, as in %q", Target{Host: t.Host})
	}
	if strings.Contains(text, "/") {
		return Pattern{}, errors.New("it cannot hold a scheme, a path or a range of addresses; write the host alone")
	}
	if text == "*" || strings.HasPrefix(text, "*:") {
		_, port, err := cutPort(text, 0)
		return Pattern{scope: everyHost, port: port}, err
	}
	rest, isWildcard := strings.CutPrefix(text, "*.")
	if strings.ContainsAny(rest, "*?{") || strings.HasPrefix(rest, ".") {
		return Pattern{}, errors.New(`the only wildcard is a leading "*.", as in "*.example.com"`)
	}
	t, err := parse(rest, 0)
	if err != nil {
		return Pattern{}, err
	}
	_, isAddress := t.Addr()
	switch {
	case isWildcard && isAddress:
		return Pattern{}, errors.New("a wildcard goes before a name, not an address")
	case isWildcard:
		return Pattern{subdomains, t.Host, t.Port}, nil
	case t.IsLoopback():
		return Pattern{loopback, t.Host, t.Port}, nil
	}
	return Pattern{oneHost, t.Host, t.Port}, nil
}

// Matches reports whether the pattern surely covers t. A pattern without a port covers
// every port. One with a port does not match a target whose port is not known.
func (p Pattern) Matches(t Target) bool {
	return p.coversHost(t) && (p.port == 0 || p.port == t.Port)
}

// MayMatch is Matches, except that a port that is not known may be the pattern's.
func (p Pattern) MayMatch(t Target) bool {
	if t.Port == 0 {
		return p.coversHost(t)
	}
	return p.Matches(t)
}

// Port returns the one port that the pattern covers, or 0 if it covers all.
func (p Pattern) Port() int { return p.port }

// CoversEveryHost reports whether the pattern is "*", with a port or without.
func (p Pattern) CoversEveryHost() bool { return p.scope == everyHost }

// IsEverything reports whether the pattern covers every host on every port.
func (p Pattern) IsEverything() bool { return p.scope == everyHost && p.port == 0 }

func (p Pattern) coversHost(t Target) bool {
	switch p.scope {
	case oneHost:
		return t.Host == p.host
	case subdomains:
		// No address ends like this, as a name cannot end in a number.
		return strings.HasSuffix(t.Host, "."+p.host)
	case loopback:
		return t.IsLoopback()
	case everyHost:
		return true
	default:
		return false
	}
}
