package policy

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/base/hosts"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// A domain is an entry of allowed_domains or denied_domains.
type domain struct {
	hosts.Pattern
	entry      *config.Entry
	exceptions []domain
}

type domainLists struct{ allowed, denied []domain }

func compileDomains(c *config.Config) domainLists {
	return domainLists{domainsOf(c.List(config.AllowedDomains)), domainsOf(c.List(config.DeniedDomains))}
}

func domainsOf(entries []*config.Entry) (list []domain) {
	for _, e := range entries {
		pattern, _ := hosts.ParsePattern(e.Text) // it was checked when it was read
		list = append(list, domain{pattern, e, domainsOf(e.Exceptions)})
	}
	return list
}

func anyMatches(list []domain, t hosts.Target) bool {
	return slices.ContainsFunc(list, func(d domain) bool { return d.Matches(t) })
}

func (p *Engine) limitsHosts() bool {
	return p.config.Limits(config.AllowedDomains) || len(p.config.List(config.DeniedDomains)) > 0
}

// opensNetwork reports whether allowed_domains has "*", and denied_domains takes nothing from that.
func (p *Engine) opensNetwork() bool {
	return len(p.domains().denied) == 0 && slices.ContainsFunc(p.domains().allowed, domain.IsEverything)
}

// CheckLookup judges the look-up of a name. It passes if a connection to any one port would.
func (p *Engine) CheckLookup(name string) Verdict {
	const unlistedPort = -1
	for _, d := range domainsOf(slices.Concat(p.config.List(config.AllowedDomains), p.config.Flat(config.DeniedDomains))) {
		if d.Port() != 0 && p.judgeHost(hosts.Target{Host: name, Port: d.Port()}).Decision == Allow {
			return Verdict{Decision: Allow}
		}
	}
	if p.judgeHost(hosts.Target{Host: name, Port: unlistedPort}).Decision == Allow {
		return Verdict{Decision: Allow}
	}
	return p.CheckHost(name, 0)
}

// CheckHost judges a connection to a name or an address, before any lookup.
// The port is 0 if it is not known.
func (p *Engine) CheckHost(host string, port int) Verdict {
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	target, err := hosts.Parse(host, port)
	if err != nil {
		return Refusal(DomainNotAllowed, err.Error(), "Name the host plainly.")
	}
	return verdictOf(p.judgeHost(target))
}

func verdictOf(f Finding) Verdict {
	if f.Decision == Allow {
		return Verdict{Decision: Allow}
	}
	return Verdict{Decision: f.Decision, Findings: []Finding{f}}
}

const doWithout = "Do without it, or ask the user."

// judgeHost has denied_domains beat everything. This machine's own servers are
// otherwise open, and once there is an allowed_domains, nothing else is but what it lists.
func (p *Engine) judgeHost(t hosts.Target) Finding {
	f := Finding{Decision: Deny, Code: DomainNotAllowed, Subject: t.Host}
	if denied := firstDenial(p.domains().denied, t); denied != nil {
		f.Message, f.Origin = fmt.Sprintf("denied_domains denies %s (%s)", t, denied.Text), originOf(denied)
		f.Hint = doWithout
		return f
	}
	if t.IsOwnName() {
		return p.judgeHost(hosts.Target{Host: "localhost", Port: t.Port})
	}
	if why := p.leadsOutThrough(t); why != "" {
		f.Message, f.Hint = fmt.Sprintf("%s is %s, and would lead round allowed_domains", t, why), "Leave the proxy variables as they are."
		return f
	}
	if t.IsLoopback() || !p.config.Limits(config.AllowedDomains) || anyMatches(p.domains().allowed, t) {
		return Finding{Decision: Allow}
	}
	f.Subject = grantFor(t)
	f.Decision, f.Message = Ask, t.String()+" is not in allowed_domains"
	f.Origin, f.Hint = originOf(p.config.Limit(config.AllowedDomains)), doWithout
	if p.config.IsLocked(config.AllowedDomains) { // so no yes opens it either
		f.Decision = Deny
		f.Hint = "Do without it. " + config.AdminFile + " locks allowed_domains, so only the administrator can add a host."
	}
	return f
}

// grantFor leaves out the ports that everyone expects a host to serve.
func grantFor(t hosts.Target) string {
	if slices.Contains([]int{22, 80, 443}, t.Port) {
		t.Port = 0
	}
	return t.String()
}

func firstDenial(denied []domain, t hosts.Target) *config.Entry {
	for _, d := range denied {
		// A denial of "*" is meant of the world, and not of the machine's own servers.
		sparesThisMachine := d.IsEverything() && t.IsThisMachine()
		if d.MayMatch(t) && !sparesThisMachine && !anyMatches(d.exceptions, t) {
			return d.entry
		}
	}
	return nil
}

// checkUnseenHosts asks about unknown code where nothing else would keep it to the listed hosts.
func (c *checker) checkUnseenHosts() {
	if c.request.ReachesAnyHost && c.runsUnknownCode() {
		c.report(partial.Span{}, Finding{
			Decision: Ask, Code: DomainNotAllowed, Message: "this runs code that could reach any host, since the harness's sandbox would not refuse one",
			Hint: "Ask the user. `shellguard doctor` says how to end these questions.",
		})
	}
}

// leadsOutThrough says what a local server is, if it would carry data to any host.
func (p *Engine) leadsOutThrough(t hosts.Target) string {
	const dnsPort = 53
	switch {
	case !t.IsLoopback() || !p.limitsHosts() || p.opensNetwork():
	case t.Port == dnsPort:
		return "this machine's resolver"
	case slices.Contains(p.ClosedProxyPorts(), t.Port):
		return "the user's own proxy"
	}
	return ""
}

// ClosedProxyPorts returns the ports of the user's own proxies on this machine, if those would lead round allowed_domains.
func (p *Engine) ClosedProxyPorts() (ports []int) {
	const socksPort = 1080
	if !p.limitsHosts() || p.opensNetwork() {
		return nil
	}
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"} {
		for _, value := range []string{p.config.Getenv(name), p.config.Getenv(strings.ToLower(name))} {
			if proxy, ok := hostOfWord(value); ok && proxy.IsThisMachine() {
				ports = append(ports, cmp.Or(proxy.Port, socksPort))
			}
		}
	}
	return ports
}

// resolverSockets are the folders in which the C library finds a service that looks names up for it.
var resolverSockets = []string{"/run/nscd", "/run/systemd/resolve", "/run/avahi-daemon"}

// leadsToResolver reports whether a Unix socket would carry a name round allowed_domains.
func (p *Engine) leadsToResolver(socket string) bool {
	return slices.ContainsFunc(resolverSockets, func(dir string) bool { return pathcheck.Within(socket, dir) }) && !p.opensNetwork()
}

// CheckAddress judges an address that a name has resolved to, once CheckHost has
// admitted the name. isOwn says that the address is one of this machine's.
//
// Whoever runs a listed domain must not be able to point it at this machine, or
// at a cloud's metadata service. Private ranges pass, as company registries live there.
func (p *Engine) CheckAddress(host string, address netip.Addr, port int, isOwn bool) Verdict {
	name, literal := hosts.Target{Host: host, Port: port}, hosts.At(address, port)
	f := Finding{Decision: Deny, Code: DomainNotAllowed, Subject: host}
	if denied := p.deniedAddress(literal, isOwn); denied != nil {
		f.Message = fmt.Sprintf("%s is at %s, which denied_domains denies (%s)", host, address, denied.Text)
		f.Origin, f.Hint = originOf(denied), doWithout
		return verdictOf(f)
	}
	special := hosts.Special(address)
	if isOwn {
		special = cmp.Or(special, "an address of this machine")
	}
	if name.IsOwnName() {
		special = cmp.Or(special, "which is not an address of this machine")
	}
	staysLocal := name.IsLoopback() && literal.IsLoopback() || name.IsOwnName() && isOwn
	isListed := anyMatches(namingHosts(p.domains().allowed), literal) && p.leadsOutThrough(literal) == ""
	if special == "" || staysLocal || isListed {
		return Verdict{Decision: Allow}
	}
	f.Message = fmt.Sprintf("%s is at %s, %s", host, address, special)
	f.Hint = "If that is as it should be, the user can allow it with: " + config.Grant{Key: config.AllowedDomains, Text: literal.String()}.Line()
	return verdictOf(f)
}

// deniedAddress closes a local port at each of this machine's addresses, as a server may listen on them all.
func (p *Engine) deniedAddress(literal hosts.Target, isOwn bool) *config.Entry {
	denied := namingHosts(p.domains().denied)
	if entry := firstDenial(denied, literal); entry != nil || !isOwn {
		return entry
	}
	return firstDenial(denied, hosts.Target{Host: "localhost", Port: literal.Port})
}

// namingHosts leaves out "*" and "*:443". They have judged the name, and say nothing of its address.
func namingHosts(list []domain) []domain {
	return slices.DeleteFunc(slices.Clone(list), func(d domain) bool { return d.CoversEveryHost() })
}

// checkNamedHosts asks about a host that a command names, before it runs. One
// that it does not name, or that is not known yet, is left to the sandbox.
func (c *checker) checkNamedHosts(name string, r effects.Run) {
	if !c.limitsHosts() {
		return
	}
	for _, named := range programs.Hosts(name, r.Call) {
		// In "https://example.com/$x", the host is known though the word is not.
		if target, ok := hostOfOperand(name, r.Call, named.Text); ok {
			c.checkTarget(quote(name), named.Span, target)
		}
	}
}

func (c *checker) checkHostOfWord(who string, url partial.Word) {
	if target, ok := hostOfWord(url.Text); ok && c.limitsHosts() {
		c.checkTarget(who, url.Span, target)
	}
}

// checkTarget leaves a host that is not known yet to the sandbox.
func (c *checker) checkTarget(who string, at partial.Span, target hosts.Target) {
	if partial.Known(target.Host) {
		f := c.judgeHost(target)
		f.Message = who + " would connect to a host: " + f.Message
		c.report(at, f)
	}
}

// hostOfOperand knows that a word without a scheme means HTTP to curl and wget, and ssh to the rest.
func hostOfOperand(name string, call *programs.Invocation, word string) (hosts.Target, bool) {
	if name == "curl" || name == "wget" || strings.Contains(word, "://") {
		return hostOfWord(word)
	}
	target, ok := hosts.FromLogin(word)
	if port, given := call.Option("-p"); given && name == "ssh" {
		target.Port, _ = strconv.Atoi(port.Value.Text) // 0 stands for a port that is not known
	}
	return target, ok
}

// hostOfWord reads a URL, or one without its scheme, as curl and the proxy variables take.
func hostOfWord(word string) (hosts.Target, bool) {
	if strings.Contains(word, "://") {
		return hosts.FromURL(word)
	}
	if target, ok := hosts.FromURL("http://" + word); ok {
		return target, true
	}
	return hosts.FromURL(word)
}

// checkURLs judges what a harness's own tool would fetch. No sandbox is behind
// that, so a URL whose host cannot be read is refused.
func (c *checker) checkURLs() {
	for _, url := range c.request.URLs {
		target, ok := hostOfWord(url)
		switch {
		case !c.limitsHosts():
		case !ok:
			c.deny(partial.Span{}, DomainNotAllowed, "the host of "+quote(url)+" cannot be read", "Give a plain http or https URL.")
		case c.request.HarnessAsks && c.judgeHost(target).Decision == Ask:
			c.verdict.LeftToHarness = true
		default:
			c.report(partial.Span{}, c.judgeHost(target))
		}
	}
}

// CheckLocalServer judges a connection to this machine by a program with
// credentials. A server that a call has started would be handed its token.
func (*Engine) CheckLocalServer(port int, isUsersOwn bool) Verdict {
	if isUsersOwn {
		return Verdict{Decision: Allow}
	}
	message := fmt.Sprintf("a program with credentials may reach local port %d only if a server of the user's own listens there", port)
	return Refusal(DomainNotAllowed, message, "Ask the user to start that server.")
}
