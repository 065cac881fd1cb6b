package export

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/policy"
)

// A Plan is what a harness's settings should hold for one project. The user's
// settings get what holds in every project, and the project's get the rest.
type Plan struct {
	*Format
	place         dirs.Place
	here          *translation
	user, project Grants
}

// anyProject stands for a project that has no policy and no grants of its own.
const anyProject = "/nonexistent/project"

// Plan translates a policy that has been loaded with these options.
func (f *Format) Plan(s call.Setup, o policy.Options) (*Plan, error) {
	p := &Plan{Format: f, place: s.Config.Place}
	user, err := f.userGrants(config.Options{File: o.File, Preset: o.Preset, Flow: o.Flow, Place: p.place})
	if err != nil {
		return nil, err
	}
	p.user, p.here = user, f.translate(s)
	if s.Config.ProjectRoot != "" {
		p.project = p.here.without(p.user)
	}
	if path := f.projectPath(p.place); hasEntries(p.project.lists()) && !isAbsent(path) && new(gitlayout.Tracker).IsTracked(path) {
		p.project = Grants{}
		p.here.lack = fmt.Errorf("git tracks %s, so it is left alone, and lacks this project's paths and hosts", path)
	}
	return p, nil
}

// userGrants translates what holds in every project.
func (f *Format) userGrants(o config.Options) (Grants, error) {
	if o.File != "" {
		o.File = o.Abs(o.File)
	}
	o.Dir = anyProject
	everywhere, err := config.Load(o)
	if err != nil {
		return Grants{}, err
	}
	return f.translate(call.NewSetup(everywhere)).Grants, nil
}

// Preview returns the text of the user's settings with a policy's grants in it.
func (f *Format) Preview(o config.Options, text []byte) ([]byte, error) {
	g, err := f.userGrants(o)
	if err != nil {
		return nil, err
	}
	r, _ := f.readRecord(o.Place) // then no project is known
	g.ProjectsAddHosts = r.Files[f.UserPath(o.Place)].Grants.ProjectsAddHosts
	text, _, err = f.Add(f.UsersOwn(o.Place, f.UserPath(o.Place), text), g, false)
	return text, err
}

// LeftOut returns what the policy grants, and the harness's sandbox does not.
func (p *Plan) LeftOut() []string { return p.here.leftOut }

// A file is one of the two, and what it should hold.
type file struct {
	path      string
	grants    Grants
	inProject bool
}

func (p *Plan) files(r *record) []file {
	user := file{path: p.UserPath(p.place), grants: p.user}
	project := file{path: p.projectPath(p.place), grants: p.project, inProject: true}
	user.grants.ProjectsAddHosts = project.grants.Hosts != nil
	for path, other := range r.Files {
		isAnotherProjects := path != user.path && path != project.path && !isAbsent(path)
		if isAnotherProjects && other.Grants.Hosts != nil {
			user.grants.ProjectsAddHosts = true
		}
	}
	if project.path == user.path { // the harness has started in the home directory
		return []file{user}
	}
	return []file{user, project}
}

// isStale reports whether the policy has changed since a file was written.
func (r *record) isStale(f file) bool { return !isSame(r.Files[f.path].Grants, f.grants) }

// isIntact reports whether a file still has all that it should.
func (p *Plan) isIntact(f file) bool {
	if isSame(f.grants, Grants{}) {
		return true
	}
	old, unread := p.Read(f.path)
	text, _, err := p.Add(old, f.grants, f.inProject)
	return unread == nil && err == nil && bytes.Equal(old, text)
}

// Install writes the settings, and repairs them if they have been edited.
func (p *Plan) Install() error {
	_, err := p.update(func(r *record, f file) bool { return r.isStale(f) || !p.isIntact(f) })
	return err
}

// Refresh writes the settings if the policy has changed, and reports whether it has.
func (p *Plan) Refresh() (hasChanged bool, err error) { return p.update((*record).isStale) }

func (p *Plan) update(needsWriting func(*record, file) bool) (hasChanged bool, err error) {
	// A sandbox can grant, or close, only what exists.
	confine.Describe(p.here.SandboxTerms()).MakeCaches()
	_ = os.MkdirAll(p.place.StateDir()+"/workspace", 0o700) // without it no checkpoint is taken, which is told

	due := func(r *record) []file {
		return slices.DeleteFunc(p.files(r), func(f file) bool { return !needsWriting(r, f) })
	}
	if r, err := p.readRecord(p.place); err != nil || len(due(r)) == 0 {
		return false, err
	}
	return true, p.changeRecord(p.place, func(r *record) (err error) {
		for _, f := range due(r) {
			err = errors.Join(err, p.write(r, f.path, f.grants, f.inProject))
		}
		return err
	})
}

// Await gives a running harness the time to notice the last change.
func (p *Plan) Await() {
	if r, err := p.readRecord(p.place); err == nil {
		time.Sleep(min(p.Reload, p.Reload-time.Since(r.Changed)))
	}
}

// ErrDrift says that the settings are not what the policy calls for, and that Install mends that.
var ErrDrift = errors.New("does not have the settings that the policy calls for")

// ErrAnyHost says that a command could reach a host that is not listed, and nobody be asked.
var ErrAnyHost = errors.New("while a project has hosts of its own it refuses no host, and in a mode that skips prompts it may let any through; " +
	"revoke those hosts, and allow them with --user")

// Holds returns why the harness's sandbox might let a command of a session write or reach more than the policy does.
func (p *Plan) Holds(run Run) error {
	opened, unreliable := p.InForce(p.place, run)
	if run.OpensHostsUnasked && opened.AsksAboutHosts && !p.here.admitsHost("*") {
		return ErrAnyHost
	}
	r, err := p.readRecord(p.place)
	if err := errors.Join(err, p.lack(), p.here.lack); err != nil {
		return err
	}
	for _, f := range p.files(r) {
		if r.isStale(f) || !p.isIntact(f) {
			return fmt.Errorf("%s %w", f.path, ErrDrift)
		}
		if !opened.Since.IsZero() && opened.Since.Before(r.Narrowed[f.path]) {
			return fmt.Errorf("%s has closed something since this session began, so start a new one", f.path)
		}
	}
	if unreliable != nil {
		return unreliable
	}
	if p.user.Temp && !p.here.Temp || p.user.Loopback && !p.here.Loopback {
		return errors.New("it opens the temporary folder or local servers, which this project's policy closes")
	}
	extra := p.ExtraDirs(p.place)
	wider := &translation{Grants: p.here.Grants, Setup: call.NewSetup(p.here.Config.WithGrants(p.here.Policy.GrantsForFolders(extra)))}
	for _, path := range slices.Concat(p.user.Writable, opened.Writable) {
		if !wider.admitsWriting(path) {
			return fmt.Errorf("it lets a command write %s, which the policy does not", wider.absolute(path))
		}
	}
	for _, host := range slices.Concat(p.user.Hosts, opened.Hosts) {
		if !wider.admitsHost(host) {
			return fmt.Errorf("it lets a command reach %s, which the policy does not", host)
		}
	}
	return nil
}
