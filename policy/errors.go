package policy

import (
	"errors"

	"github.com/shellguard/shellguard/internal/config"
)

// A LoadErrorKind says why a policy did not load.
type LoadErrorKind int

// The kinds of [LoadError].
const (
	// InvalidFile is bad syntax, an unknown key, or an entry that cannot be followed.
	InvalidFile = LoadErrorKind(config.Invalid)
	// UnreadableFile is missing, too large or closed to the user. Err wraps the system's error, if there is one.
	UnreadableFile = LoadErrorKind(config.Unreadable)
	// UntrustedFile is a shellguard.toml that the user has not accepted.
	UntrustedFile = LoadErrorKind(config.Untrusted)
	// InsecureFile is an administrator's file that someone other than root could change.
	InsecureFile = LoadErrorKind(config.Insecure)
	// BadOptions contradict each other or name nothing, or there is no home directory.
	BadOptions = LoadErrorKind(config.BadOptions)
)

func (k LoadErrorKind) String() string {
	names := [...]string{"invalid file", "unreadable file", "untrusted file", "insecure file", "bad options"}
	if k < 0 || int(k) >= len(names) {
		return "unknown"
	}
	return names[k]
}

// A LoadError says why a policy did not load. File, Line and Key are set where they are known.
type LoadError struct {
	Kind LoadErrorKind
	File string
	Line int
	Key  string
	Err  error
}

func (e *LoadError) Error() string {
	return (&config.Error{File: e.File, Line: e.Line, Key: e.Key, Err: e.Err}).Error()
}

func (e *LoadError) Unwrap() error { return e.Err }

func loadError(err error) *LoadError {
	if e, ok := errors.AsType[*config.Error](err); ok {
		return &LoadError{LoadErrorKind(e.Kind), e.File, e.Line, e.Key, e.Err}
	}
	return &LoadError{Kind: InvalidFile, Err: err}
}
