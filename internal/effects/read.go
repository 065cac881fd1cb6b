package effects

import (
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
)

var (
	readOptions    = programs.Builtin("-a= -d= -i= -n= -N= -p= -t= -u= -r -s -e")
	mapfileOptions = programs.Builtin("-d= -n= -O= -s= -u= -C= -c= -t")
)

// records returns what read or mapfile may get, and whether it gets exactly those.
func (s *step) records(name partial.Word, call *programs.Call) (records []string, exact bool) {
	fd, delimiter := 0, "\n"
	if option, ok := call.Option("-d"); ok {
		delimiter = (option.Value.Text + "\x00")[:1]
	}
	if option, ok := call.Option("-u"); ok {
		var err error
		if fd, err = strconv.Atoi(option.Value.Text); err != nil {
			for open := range s.fds {
				s.consume(open, "", name)
			}
			return anything.values, false
		}
	}
	for _, word := range call.Unsure {
		s.problemBecause(programs.MayBeOption, UnknownCode, word, "could be an option, or a variable's name with a subscript")
	}
	unusual := call.Has("-n", "-N", "-t", "-i", "-s", "-O") && name.Text == "read" || call.Has("-n", "-s", "-O") || !partial.Known(delimiter)
	for _, option := range call.Options {
		unusual = unusual || !option.Known
	}
	if unusual {
		delimiter = ""
	}
	s.consume(fd, delimiter, name)
	in, exact := s.reading(fd)
	switch {
	case unusual || partial.HasAny(in.text) || in.repeated && delimiter != "\n" && (!in.listing || delimiter != "\x00"):
		return anything.values, false
	case in.repeated:
		return in.lines(), false
	case in.text == "":
		return nil, exact
	}
	s.spend(len(in.text) / 16)
	records = strings.Split(strings.TrimSuffix(in.text, delimiter), delimiter)
	if delimiter != "\x00" && strings.Contains(in.text, "\x00") || name.Text == "read" && !call.Has("-r") && strings.Contains(in.text, `\`) {
		return anything.values, false
	}
	return records, exact
}

func (s *step) read(name partial.Word, args []partial.Word) flow {
	call := readOptions(args)
	records, exact := s.records(name, call)
	before := s.world
	if exact {
		s.assignRecord(name, call, append(records, "")[0])
		if len(call.Options) > 1 || call.Has("-u") {
			return append(s.ends(either), before.ends(failed)...)
		}
		return s.ends(either)
	}
	if in, _ := s.reading(0); in.repeated && !call.Has("-r") && strings.Contains(in.text, `\`) {
		records = anything.values
	}
	atEnd := s.fork(s.world)
	atEnd.assignRecord(name, call, "")
	if len(records) == 0 {
		records = []string{partial.Number} // for the sake of the loop's body
	}
	s.assignRecord(name, call, s.choose(union(records, nil)...))
	// A last line without its delimiter is assigned too, and bad input assigns nothing.
	how := succeeded
	if in, _ := s.reading(0); !in.whole() || call.Has("-u", "-d") {
		how = either
	}
	return append(s.ends(how), branch{world: atEnd.world, status: failed}, branch{world: before, status: failed})
}

func (s *step) assignRecord(name partial.Word, call *programs.Call, record string) {
	ifs := s.ifs()
	simple := partial.Known(ifs) && !strings.ContainsFunc(ifs, isWide) && (partial.Known(record) || onlySpace(ifs))
	if option, ok := call.Option("-a"); ok {
		elements := anything
		if simple && partial.Tame(record) {
			elements = listOf(s.split(nil, []piece{{text: record, splits: true}}, name.Span))
		}
		if target, _, ok := s.target(option.Value); ok {
			elements.attrs = s.get(target).attrs | array
			s.storeArray(target, elements, option.Value)
		}
		return
	}
	if len(call.Operands) == 0 {
		s.assign("REPLY", name.With(record))
	}
	spaces := strings.Map(func(r rune) rune {
		if onlySpace(string(r)) {
			return r
		}
		return -1
	}, ifs)
	known := simple && (len(call.Operands) == 1 || partial.Tame(record))
	for i, target := range call.Operands {
		record = strings.Trim(record, spaces)
		text, end := record, indexByteIn(record, ifs)
		rest := strings.TrimLeft(record[end:], spaces)
		if rest != "" && indexByteIn(rest, ifs) == 0 {
			rest = rest[1:]
		}
		if i < len(call.Operands)-1 || rest == "" {
			text, record = record[:end], rest
		}
		if !known {
			text = partial.Any
		}
		s.assignTo(target, target.With(text))
	}
}

func (s *step) mapfile(name partial.Word, args []partial.Word) flow {
	call := mapfileOptions(args)
	if callback, ok := call.Option("-C"); ok {
		s.problem(UnknownCode, callback.Value, "is run with the lines that mapfile reads")
	}
	records, exact := s.records(name, call)
	elements := variable{values: records, vague: !exact}
	if !call.Has("-t") && !call.Has("-d") || !call.Has("-t") && exact {
		elements = anything
	}
	if elements.vague {
		elements.values = union(elements.values, nil)
	}
	target := append(call.Operands, name.With("MAPFILE"))[0]
	if variable, _, ok := s.target(target); ok {
		elements.attrs = s.get(variable).attrs | array
		s.storeArray(variable, elements, target)
	}
	return s.ends(either)
}
