package policy

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/hosts"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/pathcheck"
)

// GrantsFor returns the narrowest entries that would cure some findings. A yes
// to those findings adds these to the policy, so that it reaches the kernel too.
func (p *Engine) GrantsFor(findings []Finding) (grants []config.Grant) {
	for _, f := range findings {
		if grant, ok := p.cureFor(f); ok && !slices.Contains(grants, grant) {
			grants = append(grants, grant)
		}
	}
	all := slices.Clone(grants)
	return slices.DeleteFunc(grants, func(g config.Grant) bool { // writing includes reading
		return g.Key == config.ReadOnlyPaths && slices.Contains(all, config.Grant{Key: config.AllowedPaths, Text: g.Text})
	})
}

// cureFor knows a missing grant. No grant cures a rule, a denied path or host, or a locked list.
func (p *Engine) cureFor(f Finding) (g config.Grant, ok bool) {
	switch {
	case f.Code == CommandNotAllowed:
		g = config.Grant{Key: config.AllowedCommands, Text: f.Subject}
	case f.Code == DomainNotAllowed && p.decisionOnHost(f.Subject) == Ask:
		g = config.Grant{Key: config.AllowedDomains, Text: f.Subject}
	case f.Code == VariableHidden:
		g = config.Grant{Key: config.HiddenVariables, Text: f.Subject}
	case f.Code == RuleMatched && f.Access == pushAccess && strings.Contains(f.Subject, " "):
		g = config.Grant{Key: config.AllowedPushes, Text: f.Subject}
	case f.Code == SocketClosed && path.IsAbs(f.Subject): // no grant opens an abstract one
		g = config.Grant{Key: config.OpenSockets, Text: f.Subject}
	case f.Code == PathOutside && f.Access == "read":
		g = config.Grant{Key: config.ReadOnlyPaths, Text: p.scopeOf(f.Subject)}
	case f.Code == PathOutside && f.Access == "write":
		g = config.Grant{Key: config.AllowedPaths, Text: p.scopeOf(f.Subject)}
	default:
		return g, false
	}
	// The agent chose the subject, and a wildcard in it would widen the grant.
	return g, !strings.ContainsAny(g.Text, "*…") && p.WhyNotGranted(g) == nil
}

// decisionOnHost takes a host with or without its port.
func (p *Engine) decisionOnHost(text string) Decision {
	target, err := hosts.Parse(text, 0)
	if err != nil {
		return Deny
	}
	return p.judgeHost(target).Decision
}

// WhyNotGranted returns why a person's grant is not one to offer or to take, or nil.
func (p *Engine) WhyNotGranted(g config.Grant) error {
	if err := p.config.CheckGrant(g); err != nil {
		return err
	}
	state := new(config.Resolver).Resolve(p.config.StateDir())
	switch {
	case g.Key == config.AllowedDomains && !p.config.Limits(g.Key):
		return errors.New("the policy has no allowed_domains, so every host is allowed already")
	case g.Key == config.AllowedDomains && !strings.Contains(g.Text, "*") && p.decisionOnHost(g.Text) == Deny:
		return errors.New("no grant opens a host that the policy denies")
	case g.Key == config.AllowedCommands && slices.ContainsFunc(p.rules, func(r rule) bool { return r.deniesAllOf(g.Text) }):
		return errors.New("a deny rule stops every use of it, and no grant lifts a rule")
	case g.Key == config.HiddenVariables:
		return p.whyNotPassedOn(g.Text)
	case g.Key == config.AllowedPushes && p.remotesAt(p.config.Dir).IsDefaultBranch(g.Named()):
		return errors.New("a push to the default branch always asks")
	case g.Key == config.OpenSockets:
		return p.whyNotOpened(g)
	case !g.Key.HoldsPaths():
		return nil
	case isSocket(g.Text):
		return errors.New("it is a socket, which `" + config.Grant{Key: config.OpenSockets, Text: g.Text}.Line() + "` opens")
	case p.IsPrivate(g.Text):
		return errors.New("no grant opens a path in private_paths")
	case pathcheck.Within(g.Text, state), pathcheck.Within(state, g.Text) && !p.isBroad(g.Text):
		return errors.New("shellguard keeps copies of private files there")
	case p.isBroad(g.Text):
		return errors.New("it holds far more than one task needs; name a folder inside it")
	}
	op := effects.Read
	if g.Key == config.AllowedPaths {
		op = effects.Write
	}
	switch v := p.forbidden(g.Text, op); {
	case v.is(PathProtected):
		return errors.New("no grant opens a path that is " + v.why)
	case v != nil:
		return errors.New("no grant opens a path " + v.why)
	}
	return nil
}

func (p *Engine) whyNotOpened(g config.Grant) error {
	_, socket := config.CutSocketProgram(g.Text)
	v := p.CheckSocket(socket, Caller{})
	switch {
	case !isAbsent(socket) && !isSocket(socket):
		return errors.New("it is not a socket")
	case v.Decision != Allow && v.Findings[0].Grant == "":
		return errors.New("no grant opens a socket that is denied, or that the administrator closes")
	}
	return nil
}

func isSocket(file string) bool {
	info, err := os.Lstat(file)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}

// sharedInHome are the folders of the home directory that hold many programs' files.
var sharedInHome = []string{"/.config", "/.cache", "/.local", "/.local/share", "/.local/state", "/Library"}

// isBroad is true of the home directory and above, of its shared folders, and of /etc and its like.
func (p *Engine) isBroad(dir string) bool {
	home := new(config.Resolver).Resolve(p.config.Home)
	isShared := strings.HasPrefix(dir, home) && slices.Contains(sharedInHome, dir[len(home):])
	return isShared || pathcheck.Within(home, dir) || isSystemFolder(dir)
}

func isSystemFolder(dir string) bool {
	const folders = "/bin /boot /dev /etc /home /lib /media /mnt /opt /proc /root /run /sbin /srv /sys /usr /var /Users /Volumes"
	return slices.Contains(strings.Fields(folders), dir)
}

// scopeOf returns what a yes about a path grants: its repository, or else its
// folder, or where that would be broad, the path alone or the new folder that it needs.
func (p *Engine) scopeOf(file string) string {
	if !path.IsAbs(file) {
		return ""
	}
	dir := file
	for dir != "/" {
		if entry, _ := pathcheck.Lstat(dir); entry.Kind == pathcheck.Dir {
			break
		}
		dir = path.Dir(dir)
	}
	if repository, ok := gitlayout.Find(dir); ok && !p.isBroad(repository.Top) {
		return repository.Top
	}
	// A folder that holds the project holds all its siblings too.
	if p.isBroad(dir) || pathcheck.Within(dir, "/dev") || pathcheck.Within(p.config.Dir, dir) {
		return p.outermostAbsent(file)
	}
	return dir
}

// outermostAbsent returns ../new for ../new/src/a.go, if ../new does not exist. It stops short of a broad folder.
func (p *Engine) outermostAbsent(file string) string {
	for isAbsent(path.Dir(file)) && !p.isBroad(path.Dir(file)) {
		file = path.Dir(file)
	}
	return file
}

// GrantsForFolders returns what the folders that the user has given a harness add to
// the policy. A broad one adds nothing, and where nothing is writable, neither are they.
func (p *Engine) GrantsForFolders(dirs []string) (grants []config.Grant) {
	for _, dir := range dirs {
		g := config.Grant{Key: config.AllowedPaths, Text: new(config.Resolver).Resolve(dir)}
		if len(p.roots.Writable) == 0 {
			g.Key = config.ReadOnlyPaths
		}
		// A command could have made a link on the way, and an entry of the policy says more than this does.
		access, _ := p.roots.Permit(dir)
		isCovered := access == pathcheck.Writable || access == pathcheck.ReadOnly
		if len(p.config.Sources) > 0 && !isCovered && p.WhyNotGranted(g) == nil {
			grants = append(grants, g)
		}
	}
	return grants
}
