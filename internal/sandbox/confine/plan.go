package confine

import (
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// A planner turns a policy into the kernel's terms, for one process.
type planner struct {
	*Sandbox
	kernel.Plan
	place dirs.Place
	tree  tree
	home  string

	// roots are the policy's own, or the workspace guard's one.
	roots pathcheck.Roots
	// guarded paths stay read-only, whatever is granted within them.
	guarded []string
	// readOnly paths give way to a more specific writable one.
	readOnly []string
	// anchors must keep their names, or the next call would look for them in vain.
	anchors []string

	// unfinished is where a search for denied globs began that met its bounds, if one did.
	unfinished string
	// ownFiles are the guard's own files inside what is writable, whether or not they exist.
	ownFiles  []string
	protected []string
	// nested are the other repositories that commands can write to.
	nested []gitlayout.Repository
	// variant is what sets this process apart from the policy's usual one.
	variant
	// indexes are git's, by work tree.
	indexes map[string]gitlayout.Index
	// tools is the project's folder of tools. It is nil in a survey, which changes nothing.
	tools *os.Root
}

// A variant is how one process's plan differs from the usual.
type variant struct {
	// scratch, if set, is a temporary directory of its own.
	scratch string
	// updatesCheckout leaves the guard's own files to be put back, since a mount would stop git half way.
	updatesCheckout bool
	// credential is granted, though it is denied to all else.
	credential policy.Credential
}

func (s *Sandbox) planner(v variant) *planner {
	p := &planner{variant: v, Sandbox: s, place: s.terms.Place, indexes: map[string]gitlayout.Index{}}
	p.tree.seen = make(map[string]pathcheck.Kind, 200) // about what a plan asks
	p.home = p.tree.resolve(p.place.Home)
	if s.root != "" {
		p.roots.Writable = []string{p.anchor(s.root)}
	} else {
		p.roots.Writable = p.anchorAll(p.grants.Writable)
		// Another worktree may be removed. It is a root only while git vouches for it.
		p.anchors = slices.DeleteFunc(p.anchors, p.isOtherWorktree)
	}
	p.roots.ReadOnly = p.anchorAll(p.grants.ReadOnly)
	p.Writable, p.readOnly = slices.Clone(p.roots.Writable), slices.Clone(p.roots.ReadOnly)
	p.grantWritable(slices.Concat(p.relocated(p.grants.ToolsWrite), p.toolchainCaches()))
	return p
}

// plan works out what the kernel must enforce on a process.
func (s *Sandbox) plan(process runner.Process, v variant) *planner {
	protected := sync.OnceValue(s.terms.Policy.Protected)
	go protected() // it takes half as long as all the rest
	p := s.planner(v)
	p.Landlock, _ = s.system.usableLandlock()
	p.Namespaces = s.terms.Namespaces
	p.NeedNamespaces = s.restsOnNamespaces()
	p.Offline = s.offline() && s.system.filters() == nil
	p.makeCaches()
	// Commands write here, so no link of theirs may lead our own writes out of it.
	if tools, err := os.OpenRoot(p.trusted(p.installDir())); err == nil {
		defer tools.Close()
		p.tools = tools
	}
	if s.root == "" {
		p.grantForCommands()
	} else {
		p.grantCommon()
		p.grantProgram(process.Path)
		p.grantOwnFiles()
	}
	p.grantWritable([]string{v.scratch})
	if s.root == "" && s.grants.ReportOnly {
		p.Writable, p.readOnly, p.roots.ReadOnly = append(p.Writable, "/"), nil, nil
	}
	if s.limitsCommands() {
		p.limitCommands(process.Path)
	}
	p.restrict(process.Dir, protected)
	p.hideSockets()
	if p.OwnRoot = s.system.lacksLandlock(); p.OwnRoot {
		p.tree.resolve(process.Path) // for the links on the way
		p.Passages = append([]string{p.tree.resolve(process.Dir)}, p.tree.links()...)
	}
	return p
}

func (p *planner) grantCommon() {
	p.grantWorktrees()
	p.grantSystem()
	p.grantReadable(p.relocated(p.grants.ToolsRead)...)
	p.grantToolchains()
}

func (p *planner) grantForCommands() {
	p.grantCommon()
	p.Readable = append(p.Readable, p.roots.ReadOnly...)
	p.grantReadable(names(p.grants.Executable)...)
	p.grantReadable(p.standInFiles()...)
	if info, err := os.Stat(p.HarnessProgram); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 {
		p.grantReadable(p.HarnessProgram)
	}
}

// restrict takes what the policy guards out of the grants. dir is where the command starts.
func (p *planner) restrict(dir string, protected func() []string) {
	p.hideDenied(p.tree.resolve(dir))
	p.grantCredential()
	p.hideState()
	p.settle()
	p.guardOwnFiles(protected())
	if p.Namespaces {
		p.keepPathReadOnly()
		p.openHarnessWorktrees()
		p.arrangeMounts()
	}
}

func names(entries []policy.PathEntry) []string {
	list := make([]string, 0, len(entries))
	for _, entry := range entries {
		list = append(list, entry.Name)
	}
	return list
}

// anchor resolves a name that the policy gives, and holds in place all that leads to it.
func (p *planner) anchor(name string) string {
	resolved, links := p.tree.follow(name)
	p.anchors = append(append(p.anchors, links...), resolved)
	return resolved
}

func (p *planner) anchorAll(entries []policy.PathEntry) []string {
	paths := names(entries)
	for i, name := range paths {
		paths[i] = p.anchor(name)
	}
	return paths
}

// trusted resolves a name, unless it leads through a link that a confined
// command could have made: then it returns "", and so grants nothing.
func (p *planner) trusted(name string) string {
	resolved, links := p.tree.follow(name)
	if slices.ContainsFunc(links, func(link string) bool { return within(link, p.Writable) }) {
		return ""
	}
	return resolved
}

func (p *planner) grantReadable(names ...string) {
	for _, name := range names {
		p.Readable = append(p.Readable, p.trusted(name))
	}
}

func (p *planner) grantWritable(names []string) {
	// First by their own names, since a link in one of them could lead to another.
	granted := len(p.Writable)
	for _, name := range names {
		p.Writable = append(p.Writable, p.tree.resolve(name))
	}
	trusted := make([]string, len(names))
	for i, name := range names {
		trusted[i] = p.trusted(name)
	}
	p.Writable = append(p.Writable[:granted], trusted...)
}

// ownBinary is "" if it is unknown, and then grants nothing.
var ownBinary = sync.OnceValue(func() string {
	self, _ := os.Executable()
	return self
})

// standInFiles are what a command needs in order to ask for a program with credentials.
func (p *planner) standInFiles() []string {
	if p.StandIns == "" {
		return nil
	}
	return []string{p.StandIns, ownBinary()}
}

// grantCredential opens a credential's paths. What is denied beneath one, as a single key may be, stays hidden.
func (p *planner) grantCredential() {
	paths := slices.Concat(p.credential.Readable, p.credential.Writable)
	if len(paths) == 0 {
		return
	}
	p.Hidden = slices.DeleteFunc(p.Hidden, func(hidden string) bool {
		return slices.ContainsFunc(paths, func(granted string) bool { return pathcheck.Within(granted, hidden) })
	})
	p.Readable = append(p.Readable, p.credential.Readable...)
	p.Writable = append(p.Writable, p.credential.Writable...)
	// ~/.ssh/config is often a link into a repository of settings.
	for _, dir := range p.credential.Readable {
		for _, file := range p.tree.children(dir) {
			if p.tree.kind(file) == pathcheck.Link {
				p.grantReadable(file)
			}
		}
	}
}

// hideSockets covers WSL's sockets, which start Windows programs. Where no
// supervisor can refuse the closed sockets, it covers those that exist too.
func (p *planner) hideSockets() {
	if p.root != "" || p.grants.ReportOnly {
		return
	}
	if p.tree.exists("/run/WSL") {
		p.Hidden = append(p.Hidden, "/run/WSL")
	}
	if !p.limitsHosts() || p.Proxied() {
		return
	}
	table, _ := os.ReadFile("/proc/net/unix") // unread, it shows none
	for line := range strings.Lines(string(table)) {
		_, name, hasPath := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if file := p.tree.resolve("/" + name); hasPath && !within(file, p.Hidden) && p.terms.Policy.CheckSocket(file, policy.Caller{}).Decision != policy.Allow {
			p.Hidden = append(p.Hidden, file)
		}
	}
}

// hideState covers what shellguard has stored, which holds copies of private
// files, where the state directory happens to lie in a root.
func (p *planner) hideState() {
	state := p.stateDir()
	if p.root != "" || !within(state, p.Readable) && !within(state, p.Writable) {
		return
	}
	for _, entry := range p.tree.children(state) {
		isNeeded := entry == p.tree.resolve(p.place.TrustDir()) || pathcheck.Within(p.tree.resolve(p.StandIns), entry)
		if p.tree.kind(entry) == pathcheck.Dir && !isNeeded {
			p.Hidden = append(p.Hidden, entry)
		}
	}
}

// grantOwnFiles lets a hook or a run beneath the workspace guard load its
// policy, and keeps the rest of shellguard's state from the program.
func (p *planner) grantOwnFiles() {
	self := ownBinary()
	p.grantReadable(self, path.Dir(self)+"/shellguard", path.Dir(self)+"/shellguard-mcp", p.place.ConfigDir(), p.place.TrustDir())
	p.grantReadable(p.terms.PolicyFiles...)
	for _, entry := range p.tree.children(p.stateDir()) {
		if entry != p.tree.resolve(p.place.TrustDir()) && entry != p.tree.resolve(p.terms.AuditFile) {
			p.Hidden = append(p.Hidden, entry)
		}
	}
}

func (p *planner) stateDir() string { return p.tree.resolve(p.place.StateDir()) }

func (s *Sandbox) storeIsWritable() bool {
	return !s.IsTrusted(s.terms.Place.StateDir())
}

// settle puts the grants in their final form.
func (p *planner) settle() {
	// Read-only wins a tie, as in the check.
	p.Writable = slices.DeleteFunc(p.Writable, func(root string) bool { return slices.Contains(p.roots.ReadOnly, root) })
	p.Hidden = outermost(p.Hidden)
	for _, grants := range []*[]string{&p.Writable, &p.Readable} {
		// As in the check, "/" does not reach into /dev, where root could open a disk.
		if slices.Contains(*grants, "/") {
			p.Listable = []string{"/"}
			*grants = append(*grants, slices.DeleteFunc(p.tree.children("/"), func(dir string) bool { return dir == "/dev" })...)
		}
		*grants = slices.DeleteFunc(*grants, func(grant string) bool {
			return grant == "" || grant == "/" || p.tree.kind(grant) == pathcheck.Missing || within(grant, p.Hidden)
		})
	}
	p.Readable = outermost(p.Readable)
}

// within reports whether file is one of the roots or lies beneath one.
func within(file string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return pathcheck.Within(file, root) })
}

// outermost sorts paths, and drops those that another includes.
func outermost(paths []string) []string {
	// With the slash, what is beneath a directory follows it directly.
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(a+"/", b+"/") })
	var kept []string
	for _, file := range paths {
		if file != "" && (kept == nil || !pathcheck.Within(file, kept[len(kept)-1])) {
			kept = append(kept, file)
		}
	}
	return kept
}
