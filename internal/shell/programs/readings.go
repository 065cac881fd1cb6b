package programs

import (
	"slices"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A doubt is a place where the table cannot say how a word is read:
//
//	rsync a b --bwlimit 9   the unknown option may take 9, and then b is the destination
//	xxd -ps file            the unknown -p may take "s", and then file is no value of -s
//
// The first reading takes every unknown option for a flag. Others give values to
// some of them, and the call does whatever any reading says.
//
// A reading names the doubts, counted from the left, whose option takes a value.
type reading struct{ from, to int }

// maxDoubts bounds the number of readings.
const maxDoubts = 16

// takesValueInDoubt counts one more doubt, and says how this reading settles it.
func (s *scanner) takesValueInDoubt() bool {
	n := s.doubts
	s.doubts++
	return s.reading.from <= n && n < s.reading.to
}

// addOtherReadings adds what the call would do if unknown options took values.
// An operand's kind goes by its distance from the first or the last operand, so
// it is enough to try each number of leading doubts, and of trailing ones.
func (s *scanner) addOtherReadings(args []partial.Word) {
	doubts := s.doubts
	for n := 1; n <= doubts; n++ {
		if n > maxDoubts {
			s.add(unknown(UnknownPath, s.name, "has too many unknown options to tell its files from their values"))
			return
		}
		other := read(s.name, args, reading{to: n})
		s.merge(other)
		doubts = max(doubts, other.doubts) // node --a 1 --b 2 x.js: --b is met only once 1 is a value
		if n < s.doubts {
			s.merge(read(s.name, args, reading{from: s.doubts - n, to: s.doubts}))
		}
	}
}

// merge adds the uses and tools of another reading.
func (s *scanner) merge(other *scanner) {
	if other.lacksDestination() {
		return
	}
	known := map[useKey]bool{}
	for _, u := range s.Uses {
		known[u.key()] = true
	}
	for _, u := range other.Uses {
		if known[u.key()] {
			continue
		}
		if u.Role == Chdir { // the call has one chain of directories
			u = unknown(UnknownPath, u.Word, "may be a directory to work in, depending on an unknown option")
		}
		s.add(u)
		s.Prints = ""
	}
	for _, command := range other.Commands {
		isSame := func(c Command) bool { return slices.Equal(c.Words, command.Words) }
		if command.Tool && !slices.ContainsFunc(s.Commands, isSame) {
			s.Commands = append(s.Commands, command)
		}
	}
}

// lacksDestination is true of "mv --new a b" read with a as a value, which mv would refuse.
func (s *scanner) lacksDestination() bool {
	operands, _ := s.applyWhenRules()
	return len(s.Operands) < 2 && slices.Contains(operands, operandSpec{kind: kindDest})
}

type useKey struct {
	role    Role
	word    partial.Word
	dirs    int
	fromTop bool
}

func (u Use) key() useKey { return useKey{u.Role, u.Word, u.Dirs, u.FromTop} }
