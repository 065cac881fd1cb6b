package config

import (
	"fmt"
	"path/filepath"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config/trust"
)

// A project is the project's layer as the user has accepted it.
type project struct {
	*layer
	// pending is the file as it is now, if that is not accepted. It may only restrict.
	pending *layer
	notice  string
}

// FindProject returns the nearest project file at or above the runtime
// directory, or "". A trusted version 2 file counts even if it has vanished, so
// that deleting it lifts nothing.
func FindProject(place dirs.Place) (string, error) {
	for dir := place.Dir; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, ProjectFile)
		if exists(path) {
			return path, nil
		}
		accepted, err := trust.In(place, path)
		if err != nil {
			return "", &Error{Kind: Unreadable, File: path, Err: err}
		}
		if isWatched(path, accepted.Latest) {
			return path, nil
		}
		if dir == "/" {
			return "", nil
		}
	}
}

// isWatched reports whether an accepted content is of a version that stays in force when its file changes.
func isWatched(path string, content []byte) bool {
	if content == nil {
		return false
	}
	doc, err := parse(path, content)
	if err != nil {
		return false
	}
	version, err := doc.version(FromProject)
	return err == nil && version > 1
}

func (l *loader) foundProject() (project, error) {
	path, err := FindProject(l.Place)
	if path == "" {
		return project{}, err
	}
	accepted, err := trust.In(l.Place, path)
	if err != nil {
		return project{}, &Error{Kind: Unreadable, File: path, Err: err}
	}
	source := Source{File: path, Role: FromProject}
	content, err := ReadProjectFile(path)
	switch {
	case err == nil && accepted.Accepts(content):
		trust.NoteInUse(l.Place, path, accepted, content)
		decoded, err := l.decodeBeside(source, content)
		return project{layer: decoded}, err
	case isWatched(path, accepted.Latest):
		return l.changedProject(source, accepted.Latest, content)
	case err != nil:
		return project{}, err
	}
	standing := "is not trusted"
	if accepted.Exists() {
		standing = "has changed since it was trusted"
	}
	return project{}, fileError(Untrusted, path, "%s %s; the user must read it and run `shellguard trust` in %s", path, standing, filepath.Dir(path))
}

// changedProject keeps the accepted content in force. current is nil if the file cannot be read.
func (l *loader) changedProject(source Source, accepted, current []byte) (p project, err error) {
	p.layer, err = l.decodeBeside(source, accepted)
	if err != nil {
		return p, err
	}
	dir := filepath.Dir(source.File)
	if !exists(source.File) {
		p.notice = fmt.Sprintf("%s is gone, and its last trusted content still applies; if it is gone for good, `shellguard trust --revoke` in %s ends that", source.File, dir)
		return p, nil
	}
	p.notice = brokenNotice(source.File)
	if pending, err := l.decodeBeside(source, current); err == nil && current != nil {
		p.pending = pending
		p.notice = fmt.Sprintf("%s has changed: its new restrictions apply, and its new grants wait until the user runs `shellguard trust` in %s, which makes both last", source.File, dir)
	}
	return p, nil
}

// brokenNotice leaves out the cause, which could quote any file that a link leads to.
func brokenNotice(path string) string {
	return path + " has changed and does not load, so its last trusted content applies; `shellguard trust` shows the fault"
}
