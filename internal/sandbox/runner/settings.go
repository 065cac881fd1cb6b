package runner

import "golang.org/x/sys/unix"

// settings are a terminal's, apart from those of its hardware and from EXTPROC.
// That flag has a pseudo-terminal take input as it comes, with no echo or editing of its own.
type settings unix.Termios

func settingsOf(fd int) (settings, error) {
	all, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return settings{}, err
	}
	return settings{Iflag: all.Iflag, Oflag: all.Oflag, Lflag: all.Lflag &^ (unix.EXTPROC | unix.PENDIN), Cc: all.Cc}, nil
}

// applyTo sets them, and any further local flags. It discards no input, and ignores a terminal that has hung up.
func (s settings) applyTo(fd int, further termiosFlags) {
	if all, err := unix.IoctlGetTermios(fd, getTermios); err == nil {
		all.Iflag, all.Oflag, all.Cc = s.Iflag, s.Oflag, s.Cc
		all.Lflag = s.Lflag | all.Lflag&unix.EXTPROC | further
		_ = unix.IoctlSetTermios(fd, setTermios, all)
	}
}

// keepUnprocessed sets EXTPROC again if a command has cleared it, as "stty sane" does.
func keepUnprocessed(fd int) {
	if all, err := unix.IoctlGetTermios(fd, getTermios); err == nil && all.Lflag&unix.EXTPROC == 0 {
		all.Lflag |= unix.EXTPROC
		_ = unix.IoctlSetTermios(fd, setTermios, all) // the terminal may have hung up
	}
}

func (s settings) editsLines() bool { return s.Lflag&unix.ICANON != 0 }

func (s settings) addsReturns() bool { return s.Oflag&unix.OPOST != 0 && s.Oflag&unix.ONLCR != 0 }

// keyByKey returns the settings without a minimum or a time limit for a read, which the pseudo-terminal applies.
func (s settings) keyByKey() settings {
	if !s.editsLines() {
		s.Cc[unix.VMIN], s.Cc[unix.VTIME] = 1, 0
	}
	return s
}
