package effects

import (
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

var (
	readOptions    = programs.Builtin("-a= -d= -i= -n= -N= -p= -t= -u= -r -s -e")
	mapfileOptions = programs.Builtin("-d= -n= -O= -s= -u= -C= -c= -t")
)

// records returns what read or mapfile may get, and whether it gets exactly those.
func (s *step) records(name partial.Word, call *programs.Invocation) (records []string, exact bool) {
	fd, ok := inputDescriptor(call)
	if !ok { // read -u "$fd" may take from any of them
		for open := range s.fds {
			s.consume(open, noDelimiter, name)
		}
		return anything.values, false
	}
	for _, word := range call.Unsure {
		s.problemBecause(programs.MayBeOption, UnknownCode, word,
			"could be an option, or a variable's name with a subscript")
	}
	delimiter := recordDelimiter(name.Text, call)
	s.consume(fd, delimiter, name)
	in, exact := s.reading(fd)
	isNULListing := in.listing && delimiter == "\x00" // find -print0 | read -d ''
	recordsAreLines := delimiter == "\n" || isNULListing
	switch {
	case delimiter == noDelimiter, partial.HasAny(in.text), in.repeated && !recordsAreLines:
		return anything.values, false
	case in.repeated:
		return in.lines(), false
	case in.text == "":
		return nil, exact
	}
	s.spend(len(in.text) / 16)
	dropsNULs := delimiter != "\x00" && strings.Contains(in.text, "\x00")
	dropsBackslashes := name.Text == "read" && !call.Has("-r") && strings.Contains(in.text, `\`)
	if dropsNULs || dropsBackslashes {
		return anything.values, false
	}
	return strings.Split(strings.TrimSuffix(in.text, delimiter), delimiter), exact
}

// inputDescriptor returns the descriptor that is read, if it is known.
func inputDescriptor(call *programs.Invocation) (fd int, ok bool) {
	option, given := call.Option("-u")
	if !given {
		return 0, true
	}
	fd, err := strconv.Atoi(option.Value.Text)
	return fd, err == nil
}

// recordDelimiter returns the byte that ends a record, or noDelimiter
// if the builtin may stop anywhere, as "read -n 3" does.
func recordDelimiter(builtin string, call *programs.Invocation) string {
	delimiter := "\n"
	if option, ok := call.Option("-d"); ok {
		delimiter = (option.Value.Text + "\x00")[:1] // -d '' means NUL
	}
	takesPart := call.Has("-n", "-s", "-O")
	if builtin == "read" && call.Has("-N", "-t", "-i") {
		takesPart = true
	}
	if takesPart || hasUnknownOption(call) || !partial.Known(delimiter) {
		return noDelimiter
	}
	return delimiter
}

func (s *step) read(name partial.Word, args []partial.Word) flow {
	call := readOptions(args)
	records, exact := s.records(name, call)
	before := s.world
	if exact {
		first := ""
		if len(records) > 0 {
			first = records[0]
		}
		s.assignRecord(name, call, first)
		if len(call.Options) > 1 || call.Has("-u") {
			return append(s.ends(either), before.ends(failed)...)
		}
		return s.ends(either)
	}
	if in, _ := s.reading(0); in.repeated && !call.Has("-r") && strings.Contains(in.text, `\`) {
		records = anything.values
	}
	atEOF := s.fork(s.world)
	atEOF.assignRecord(name, call, "")
	if len(records) == 0 {
		records = []string{partial.Number} // for the sake of the loop's body
	}
	s.assignRecord(name, call, s.choose(union(records, nil)...))
	// A last line without its delimiter is assigned too, and bad input assigns nothing.
	how := succeeded
	if in, _ := s.reading(0); !in.endsLine() || call.Has("-u", "-d") {
		how = either
	}
	return append(s.ends(how), branch{world: atEOF.world, status: failed}, branch{world: before, status: failed})
}

// assignRecord divides one record at IFS among read's variables.
func (s *step) assignRecord(name partial.Word, call *programs.Invocation, record string) {
	ifs := s.ifs()
	predictable := splitsPredictably(record, ifs) && !s.zshKeepsSeparator(record)
	fieldsAreKnown := predictable && partial.Tame(record)
	if option, ok := call.Option("-a"); ok {
		elements := anything
		if fieldsAreKnown {
			elements = listOf(s.split(nil, []piece{{text: record, splits: true}}, name.Span))
		}
		s.assignArrayTo(option.Value, elements)
		return
	}
	if len(call.Operands) == 0 {
		s.assign("REPLY", name.With(record))
	}
	takesWholeRecord := predictable && len(call.Operands) == 1
	for i, target := range call.Operands {
		var text string
		text, record = cutReadField(record, ifs, i == len(call.Operands)-1)
		if !fieldsAreKnown && !takesWholeRecord {
			text = partial.Any
		}
		s.assignTo(target, target.With(text))
	}
}

// cutReadField splits off the text for one of read's variables. The last one gets all that is left.
func cutReadField(record, ifs string, last bool) (text, rest string) {
	spaces := strings.Map(func(r rune) rune {
		if onlySpace(string(r)) {
			return r
		}
		return -1
	}, ifs)
	record = strings.Trim(record, spaces)
	end := indexByteIn(record, ifs)
	rest = strings.TrimLeft(record[end:], spaces)
	if rest != "" && indexByteIn(rest, ifs) == 0 { // one separator that is not white space
		rest = rest[1:]
	}
	if last && rest != "" {
		return record, ""
	}
	return record[:end], rest
}

func (s *step) mapfile(name partial.Word, args []partial.Word) flow {
	call := mapfileOptions(args)
	if callback, ok := call.Option("-C"); ok {
		s.problem(UnknownCode, callback.Value, "is run with the lines that mapfile reads")
	}
	records, exact := s.records(name, call)
	elements := variable{values: records, anyLength: !exact}
	// Without -t each element keeps its delimiter, which records has dropped.
	delimiterMatters := exact || !call.Has("-d")
	if !call.Has("-t") && delimiterMatters {
		elements = anything
	}
	if elements.anyLength {
		elements.values = union(elements.values, nil)
	}
	target := name.With("MAPFILE")
	if len(call.Operands) > 0 {
		target = call.Operands[0]
	}
	s.assignArrayTo(target, elements)
	return s.ends(either)
}
