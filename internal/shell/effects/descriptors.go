package effects

import (
	"maps"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A descriptor is where the command has pointed a file descriptor. The zero
// value is whatever the shell inherited.
type descriptor struct {
	file     string
	input    *input
	captured bool // leads to the enclosing pipe or substitution
	// isPipe says that it joins two stages of a pipeline.
	isPipe bool
	// isForWriting is true of >( ), whose reader is walked with an input that is not known.
	isForWriting bool
}

// descriptors is never changed in place.
type descriptors map[int]descriptor

func (d descriptors) with(fd int, to descriptor) descriptors {
	if d[fd] == to {
		return d
	}
	changed := make(descriptors, len(d)+1)
	maps.Copy(changed, d)
	changed[fd] = to
	if to == (descriptor{}) {
		delete(changed, fd)
	}
	return changed
}

func (d descriptors) join(o descriptors) descriptors {
	joined := d
	for _, side := range []descriptors{d, o} {
		for fd := range side {
			if d[fd] != o[fd] {
				joined = joined.with(fd, descriptor{file: partial.Any, captured: d[fd].captured || o[fd].captured})
			}
		}
	}
	return joined
}

// files returns the descriptors that lead to a file.
func (d descriptors) files() (files map[int]string) {
	for fd, to := range d {
		if to.file != "" {
			put(&files, fd, to.file)
		}
	}
	return files
}

// Where bash starts to look for a free descriptor.
const (
	firstNamedFD        = 10 // for {name}>file, going up
	firstSubstitutionFD = 63 // for <( ), going down
)

// free returns the first unused descriptor from start, going by step.
func (d descriptors) free(start, step int) int {
	for d[start] != (descriptor{}) {
		start += step
	}
	return start
}

// setDescriptor points fd somewhere else for the rest of the step.
func (s *step) setDescriptor(fd int, to descriptor) {
	if to.captured && fd != 1 { // anything may now be mixed into the output
		s.out = unknownOutput
	}
	s.fds = s.fds.with(fd, to)
}

// descriptorAt reports which of the shell's descriptors a path stands for.
func (s *step) descriptorAt(path string) (fd int, ok bool) {
	for _, resolved := range s.resolve(path, true) {
		if number, found := strings.CutPrefix(resolved, "/dev/fd/"); found {
			if fd, err := strconv.Atoi(number); err == nil {
				return fd, true
			}
			return -1, true
		}
	}
	return 0, false
}

// refuseWriteToInput is for "bash <<< 'echo code >/dev/stdin'". Opened by its name, a pipe
// can be written from the reading end, and whoever reads it gets text that the walk never saw.
func (s *step) refuseWriteToInput(file partial.Word) {
	name := file.Text
	for range len(s.fds) { // 3</dev/stdin leads from one descriptor to the next
		fd, isDescriptor := s.descriptorAt(name)
		if !isDescriptor {
			return
		}
		if s.fds[fd].input != nil && !s.fds[fd].isForWriting {
			s.problem(UnknownCode, file, "is the command's own input, so what is written there may be run")
			return
		}
		name = s.fds[fd].file
	}
}
