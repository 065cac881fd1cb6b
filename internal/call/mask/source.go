package mask

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/secrets"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/policy"
)

// A Source gathers one call's secrets: those of the environment, of private files and of tools' settings.
// It takes in what changes while the call runs, and forgets nothing. It may be shared between goroutines.
type Source struct {
	policy *policy.Engine
	search *confine.PrivateSearch
	usage  usage

	lock sync.Mutex
	// named are the private files that the command names, wherever they are.
	named []string
	// versions has each file that has been looked at, as it was then.
	versions map[string]version
	all      []secrets.Secret
	// hasHad has those that were ever in all.
	hasHad map[secrets.Secret]bool
	// masker is nil when all has changed.
	masker *Masker

	// Output that looks like a private file's has a budget of its own, which other output cannot use up.
	forAnyOutput, forAssignments budget
}

// A budget keeps the whole searches of a call that prints much to a small share of its time.
type budget struct {
	began time.Time
	spent time.Duration
}

// spend runs search, unless the budget is used up for now.
func (b *budget) spend(search func()) (hasRun bool) {
	const allowance, share = 100 * time.Millisecond, 20
	start := time.Now()
	b.began = cmp.Or(b.began, start)
	if b.spent > allowance+start.Sub(b.began)/share {
		return false
	}
	search()
	b.spent += min(time.Since(start), allowance/2)
	return true
}

// hasAssignment reports whether a text has the likes of NAME=.
func hasAssignment(text []byte) bool {
	for {
		at := bytes.IndexByte(text, '=')
		if at < 0 || at > 0 && 'A' <= text[at-1] && text[at-1] <= 'Z' {
			return at >= 0
		}
		text = text[at+1:]
	}
}

type version struct {
	isPrivate   bool
	inode       uint64
	size, ctime int64
}

// NewSource returns the secrets for a command that starts in dir, in a project.
func NewSource(p *policy.Engine, sandbox *confine.Sandbox, dir string, project Project) *Source {
	s := &Source{policy: p, search: sandbox.PrivateSearch(dir), versions: map[string]version{}, hasHad: map[secrets.Secret]bool{}}
	s.usage = usage{Project: project, isPrivate: p.MayHoldSecrets, untracked: reading{mayHoldDumps: true}}
	s.all = p.SecretVariables()
	for _, file := range sandbox.SettingsFiles() {
		s.all = append(s.all, secrets.Logins(files.ReadLinked(file, secrets.LargestFile))...)
	}
	s.read(s.search.Files(confine.Near))
	return s
}

// Include adds private files that no search may find.
func (s *Source) Include(files []string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.named = append(s.named, files...)
	s.read(files)
}

// Known returns the secrets that have been found so far.
func (s *Source) Known() []secrets.Secret {
	s.lock.Lock()
	defer s.lock.Unlock()
	return slices.Clone(s.all)
}

// String masks a text.
func (s *Source) String(text string) string {
	var masked strings.Builder
	_ = s.Writer(&masked).pass([]byte(text), true) // a Builder cannot fail
	return masked.String()
}

// Writer returns a writer that masks the secrets as they are at each write.
func (s *Source) Writer(w io.Writer) *Writer { return &Writer{source: s, out: w} }

// IsMarked reports whether a marker with that name stands for a secret.
func (s *Source) IsMarked(name string) bool {
	s.Masker()
	return slices.ContainsFunc(s.Known(), func(secret secrets.Secret) bool { return secret.Name == name })
}

// Masker returns one for the secrets as they are now.
func (s *Source) Masker() *Masker { return s.maskerFor(nil) }

func (s *Source) maskerFor(output []byte) *Masker {
	s.lock.Lock()
	defer s.lock.Unlock()
	search := func() { s.read(s.search.Files(confine.Everywhere)) }
	hasSearched := s.forAnyOutput.spend(search) || hasAssignment(output) && s.forAssignments.spend(search)
	if !hasSearched {
		s.read(s.search.Files(confine.Tops))
	}
	s.read(s.named)
	return s.current()
}

func (s *Source) current() *Masker {
	if s.masker == nil {
		s.masker = New(s.all)
	}
	return s.masker
}

// withoutDoubt finds out whether a doubtful value is one of the project's own words, and returns a masker that knows.
func (s *Source) withoutDoubt(value string) *Masker {
	s.lock.Lock()
	defer s.lock.Unlock()
	isIt := func(secret secrets.Secret) bool { return secret.Value == value && secret.Doubt != secrets.Certain }
	s.all = slices.DeleteFunc(slices.Clone(s.all), func(secret secrets.Secret) bool { return isIt(secret) && s.usage.has(secret, s.all) })
	for i := range s.all {
		if isIt(s.all[i]) {
			s.all[i].Doubt = secrets.Certain
		}
	}
	s.masker = nil
	return s.current()
}

// read takes in the secrets of the files that are private, and have changed.
func (s *Source) read(candidates []string) {
	for _, file := range candidates {
		old, isKnown := s.versions[file]
		if !isKnown {
			old = version{isPrivate: s.policy.MayHoldSecrets(file)}
			s.versions[file] = old
		}
		var stat unix.Stat_t
		if !old.isPrivate || unix.Stat(file, &stat) != nil {
			continue
		}
		now := version{true, stat.Ino, stat.Size, stat.Ctim.Nano()}
		if now == old {
			continue
		}
		s.versions[file] = now
		for _, secret := range secrets.InFile(file, []byte(files.ReadLinked(file, secrets.LargestFile))) {
			if !s.hasHad[secret] {
				s.all, s.masker, s.hasHad[secret] = append(s.all, secret), nil, true
			}
		}
	}
}
