// Package policy decides whether a shell command may run.
//
// A program calls [Load], then [Policy.Check] for each command, and runs an
// allowed one in [Policy.Environment]. The verdict is the one that
// "shellguard check" gives. A check reads the file system and never starts anything.
//
// Those three, [LoadBytes], and the types that they take and return stay
// compatible from release to release. [Engine], and what only it uses, does not.
package policy

import (
	"cmp"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
)

// Options say which policy to load. With the zero value, Load does as the
// command line does without flags.
type Options struct {
	// File or Preset goes on top of the user's policy. With neither, that is
	// $SHELLGUARD_POLICY, or else the nearest shellguard.toml, if it is trusted.
	File, Preset string
	// Flow is the workflow file or the directory that {{flow.dir}} comes from.
	Flow string
	// Dir is the runtime directory. The default is the current one.
	Dir string
	// Env is the environment, as from os.Environ, which is the default.
	Env []string
}

// A Policy is the merged layers, and the grants that hold for a while. It never
// changes, and is safe for concurrent use.
type Policy struct{ engine *Engine }

// Load reads a policy. Any error is a [*LoadError].
func Load(o Options) (*Policy, error) { return load(o, nil) }

// LoadBytes is [Load] with content in place of the file that o.File names. That
// name is for messages, and relative entries start from its directory; it may
// be empty. The user's and the administrator's files apply as usual.
func LoadBytes(content []byte, o Options) (*Policy, error) {
	o.File = cmp.Or(o.File, "(policy)")
	return load(o, append([]byte{}, content...))
}

func load(o Options, content []byte) (*Policy, error) {
	place, err := dirs.NewPlace(o.Dir, o.Env)
	if err != nil {
		return nil, &LoadError{Kind: BadOptions, Err: err}
	}
	merged, err := config.Load(config.Options{File: o.File, Preset: o.Preset, Flow: o.Flow, Content: content, Place: place})
	if err != nil {
		return nil, loadError(err)
	}
	return &Policy{NewEngine(merged)}, nil
}

// Check judges a request. It never panics, and what it cannot judge it denies.
func (p *Policy) Check(r Request) Verdict { return p.engine.Check(r) }

// Environment returns the environment that a checked command must be given, in
// the form of os.Environ. The verdict holds for no other: BASH_ENV or an
// exported function, which this leaves out, would make the shell run something
// other than what was checked.
func (p *Policy) Environment(r Request) []string { return p.engine.Environment(r) }
