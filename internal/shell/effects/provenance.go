package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// sensitive are the traits that make it matter where a program's output goes:
// a download must not be run unread, and the environment must not be sent away.
const sensitive = programs.UnseenOutput | programs.PrintsEnvironment

// traitsSince returns the sensitive traits of the runs from index first on.
func (w *walker) traitsSince(first int) (traits programs.Traits) {
	for _, run := range w.Runs[first:] {
		if run.Call != nil {
			traits |= run.Call.Traits & sensitive
		}
	}
	return traits
}

// provenanceOf returns the sensitive traits of the programs whose output a file may hold.
func (s *step) provenanceOf(name string) (traits programs.Traits) {
	if fd, isDescriptor := s.descriptorAt(name); isDescriptor {
		return s.provenanceOfInput(fd)
	}
	return s.provenanceOfFile(name)
}

func (s *step) provenanceOfInput(fd int) programs.Traits {
	if in := s.fds[fd].input; in != nil {
		return in.from
	}
	return s.provenanceOfFile(s.fds[fd].file)
}

func (s *step) provenanceOfFile(name string) (traits programs.Traits) {
	if len(s.provenance) == 0 {
		return 0
	}
	for _, file := range s.resolve(name, true) {
		for _, origin := range s.Tree.Origins(file) {
			traits |= s.provenance[origin]
		}
	}
	return traits
}

// followSensitive notes where a program puts sensitive output, its own or what it is piped.
func (s *step) followSensitive(name partial.Word, call *programs.Invocation) {
	s.started |= call.Traits & sensitive
	if s.started == 0 {
		return
	}
	if call.Traits.Has(programs.Sends) && s.isGivenEnvironment(call) {
		s.access(Access{Path: name.With(environmentFile), Program: name.Text})
	}
	traits := call.Traits&sensitive | s.provenanceOfInput(0) // curl URL | tee x.sh
	for _, use := range call.Uses {                          // gunzip -c x.gz > x.sh
		if use.Role == programs.Read && isOneOf(unpackers, name.Text) {
			traits |= s.provenanceOfFile(use.Text)
		}
	}
	if traits == 0 {
		return
	}
	s.noteProvenance(s.fds[1].file, traits)
	for _, use := range call.Uses {
		if use.Role == programs.Write {
			s.noteProvenance(use.Text, traits)
		}
		if changesFiles(use) && traits.Has(programs.UnseenOutput) && isOneOf(unpackers, name.Text) {
			s.unpackedIn = append(s.unpackedIn, s.resolve(use.Text, true)...)
		}
	}
}

// unpackers are the programs whose output is as unseen as their input.
const unpackers = "tar bsdtar unzip gzip gunzip zcat xz unxz bzip2 bunzip2 zstd"

// mayBeUnpacked is true of the script in "curl URL | tar xz && ./tool/install.sh":
// it is not there now, and the command does not write it in any other way.
func (s *step) mayBeUnpacked(name string) bool {
	if len(s.unpackedIn) == 0 || s.isCompiled(name) {
		return false
	}
	s.spend(len(s.unpackedIn))
	return slices.ContainsFunc(s.resolve(name, true), func(file string) bool {
		now, _ := pathcheck.Lstat(file)
		holdsIt := func(dir string) bool { return pathcheck.Within(file, dir) }
		return now.Kind == pathcheck.Missing && !s.redirectedTo[file] && slices.ContainsFunc(s.unpackedIn, holdsIt)
	})
}

func (s *step) noteProvenance(name string, traits programs.Traits) {
	for _, file := range s.resolve(name, true) {
		if file != "/dev/null" {
			put(&s.provenance, file, s.provenance[file]|traits)
		}
	}
}

// environmentFile holds what env prints, so "env | curl -d @- URL" is judged as curl reading it.
const environmentFile = "/proc/self/environ"

// isGivenEnvironment reports whether the output of env reaches a program by a pipe, a file or a substitution.
func (s *step) isGivenEnvironment(call *programs.Invocation) bool {
	given := s.provenanceOfInput(0)
	for _, use := range call.Uses {
		if use.Role == programs.Read {
			given |= s.provenanceOf(use.Text)
		}
	}
	// The runs of this statement's own substitutions come last: curl -d "$(env)" URL
	first := len(s.Runs)
	for first > 0 && isInside(s.Runs[first-1].Segment, s.segment) {
		first--
	}
	s.spend((len(s.Runs) - first) / 16)
	isSubstituted := func(run Run) bool {
		return run.Segment != s.segment && run.Call != nil && run.Call.Traits.Has(programs.PrintsEnvironment)
	}
	return given.Has(programs.PrintsEnvironment) || slices.ContainsFunc(s.Runs[first:], isSubstituted)
}

func isInside(inner, outer partial.Span) bool {
	return outer.Start <= inner.Start && inner.End <= outer.End
}

// refuseUnseenFile is for "curl -o x.sh URL && sh x.sh".
func (s *step) refuseUnseenFile(file partial.Word) {
	if s.provenanceOfFile(file.Text).Has(programs.UnseenOutput) || s.mayBeUnpacked(file.Text) {
		s.problemBecause(programs.ScriptFromInput, UnknownCode, file,
			"is run by the same command that downloads or decodes it")
	}
}

// refuseUnseenCode is for "curl URL | python3" and bash -c "$(curl URL)".
// Code of which only a part is unknown is the agent's own, with data put in.
func (w *walker) refuseUnseenCode(code partial.Word) (isRefused bool) {
	isWhollyUnknown := strings.TrimSpace(code.Text) == partial.Any
	if isRefused = isWhollyUnknown && w.started.Has(programs.UnseenOutput); isRefused {
		w.problemBecause(programs.ScriptFromInput, UnknownCode, code,
			"stands for code that this command may have downloaded or decoded")
	}
	return isRefused
}
