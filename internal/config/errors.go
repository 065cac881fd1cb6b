package config

import (
	"fmt"
	"strconv"
)

// An ErrorKind says why a policy did not load.
type ErrorKind int

// The kinds of [Error].
const (
	Invalid    ErrorKind = iota // a file says something that cannot be followed
	Unreadable                  // a file is missing, too large or closed to us
	Untrusted                   // the user has not accepted the project file's content
	Insecure                    // someone other than root could change the administrator's file
	BadOptions                  // the flags contradict each other, or name nothing
)

// An Error is a fault in a policy, with as much of its place as is known.
type Error struct {
	Kind ErrorKind
	File string
	Line int
	Key  string
	// Err is a whole sentence if there is no Line.
	Err error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Err.Error()
	}
	place := e.File + ":" + strconv.Itoa(e.Line) + ": "
	if e.Key != "" {
		place += e.Key + ": "
	}
	return place + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

func fileError(kind ErrorKind, file, format string, args ...any) *Error {
	return &Error{Kind: kind, File: file, Err: fmt.Errorf(format, args...)}
}

func (e *Entry) fault(format string, args ...any) *Error {
	return &Error{File: e.Origin.Source.File, Line: e.Origin.Line, Key: e.Key.String(), Err: fmt.Errorf(format, args...)}
}
