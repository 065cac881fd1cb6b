package effects

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// computed is the output of the programs that only reshape their arguments.
func (s *step) computed(call *programs.Call) stream {
	args := call.Operands
	switch {
	case call.Prints == programs.Echo:
		return s.echo(args)
	case call.Prints == programs.Printf:
		if len(args) > 0 && args[0].Text == "--" {
			args = args[1:]
		}
		return stream{text: printf(args)}
	case call.Prints == programs.Date:
		return date(call)
	case call.Prints == programs.Mktemp:
		return s.mktemp(call)
	case call.Prints == programs.GitRoot && len(args) == 0:
		return s.gitRoot()
	case len(args) == 0 || partial.HasAny(args[0].Text) || args[0].Text == "":
		return unknownOutput
	case call.Prints != programs.Basename && slices.ContainsFunc(args[1:], func(w partial.Word) bool { return w != args[0] || !w.Loose }):
		return unknownOutput // several operands, and not just one listed name that stands twice
	}
	text := args[0].Text
	if trimmed := strings.TrimRight(text, "/"); trimmed != "" {
		text = trimmed
	}
	switch slash := strings.LastIndexByte(text, '/'); call.Prints {
	case programs.Basename:
		return basename(path.Base(text), args[1:])
	case programs.Dirname:
		dir := strings.TrimRight(text[:slash+1], "/")
		if dir == "" {
			dir = "./"[min(1, slash+1):][:1]
		}
		if partial.IndexListed(text[slash+1:]) >= 0 { // the name may have directories of its own
			return listing([]string{dir, strings.TrimSuffix(dir, "/") + "/" + partial.Listed})
		}
		return line(dir)
	case programs.Realpath:
		if _, descriptor := s.descriptorAt(text); descriptor {
			return unknownOutput
		} else if resolved := s.resolve(text, true); len(resolved) == 1 && (call.Has("-m") || s.surelyDir(path.Dir(resolved[0])) && !call.Has("-e") && s.surelyDir(text[:slash+1]+".")) {
			return line(resolved[0])
		} else if len(resolved) > 0 {
			return repeatedLines(resolved)
		}
	default:
	}
	return unknownOutput
}

func basename(name string, rest []partial.Word) stream {
	listed := partial.IndexListed(name)
	switch {
	case len(rest) == 0 || rest[0].Loose && listed >= 0:
		return line(name)
	case len(rest) > 1 || !partial.Known(rest[0].Text):
		return unknownOutput
	case listed >= 0:
		return line(name[:listed] + partial.Listed)
	case name == rest[0].Text:
		return line(name)
	case !partial.Known(name) && !strings.HasSuffix(name, rest[0].Text):
		return unknownOutput
	}
	return line(strings.TrimSuffix(name, rest[0].Text))
}

func (s *step) echo(args []partial.Word) stream {
	flags := ""
	for ; len(args) > 0 && len(args[0].Text) > 1 && args[0].Text[0] == '-' && strings.Trim(args[0].Text[1:], "neE") == ""; args = args[1:] {
		flags += args[0].Text
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		if texts[i] = arg.Text; arg.Loose && partial.IndexListed(arg.Text) < 0 && !partial.Numeric(arg.Text) {
			return unknownOutput
		}
	}
	text := strings.Join(texts, " ")
	escapes := strings.Contains(text, `\`)
	switch {
	case s.posix && (escapes || flags != "" && flags != "-n"), escapes && strings.Contains(flags, "e") && (strings.Contains(flags, "E") || !plainEscapes(text)):
		return unknownOutput
	case strings.Contains(flags, "e"):
		text = decodeEscapes(text)
	}
	if strings.Contains(flags, "n") {
		return stream{text: text}
	}
	return line(text)
}

// plainEscapes reports whether text has only the escapes that every echo and printf agree on.
func plainEscapes(text string) bool {
	return !strings.Contains(strings.NewReplacer(`\\`, "", `\n`, "", `\t`, "").Replace(text), `\`)
}

// printf returns what printf prints, for the conversions %s and %d.
func printf(args []partial.Word) string {
	if len(args) == 0 || !partial.Known(args[0].Text) || strings.HasPrefix(args[0].Text, "-") ||
		slices.ContainsFunc(args, func(w partial.Word) bool { return w.Loose && partial.IndexListed(w.Text) < 0 }) ||
		!plainEscapes(strings.NewReplacer(`\0%`, "%", `\\`, "").Replace(strings.TrimSuffix(args[0].Text, `\0`))) {
		return partial.Any
	}
	var b strings.Builder
	for rest := args[1:]; b.Len() < maxPrinted; {
		before := len(rest)
		for format := args[0].Text; format != ""; {
			text, after, found := strings.Cut(format, "%")
			if b.WriteString(decodeEscapes(text)); !found {
				break
			}
			verb := strings.TrimLeft(after, "0123456789")
			arg := append(slices.Clip(rest[:min(1, len(rest))]), partial.Word{})[0].Text
			switch {
			case strings.HasPrefix(after, "%"):
				b.WriteByte('%')
			case strings.HasPrefix(after, "s"):
				b.WriteString(arg)
			case strings.HasPrefix(verb, "d") && (verb == after || after[0] == '0'):
				b.WriteString(partial.Number)
			default:
				return partial.Any
			}
			if format = verb[1:]; after[0] != '%' {
				rest = rest[min(1, len(rest)):]
			}
		}
		if len(rest) == 0 || len(rest) == before {
			return b.String()
		}
	}
	return partial.Any
}

// date knows the conversions that hold no slash or dot.
func date(call *programs.Call) stream {
	format := "%a %b %d %T %Z %Y"
	switch {
	case len(call.Operands) == 1 && strings.HasPrefix(call.Operands[0].Text, "+") && !call.Has("-I"):
		format = call.Operands[0].Text[1:]
	case len(call.Operands) > 0:
		return unknownOutput
	case call.Has("-I"):
		format = "%Z"
	}
	var b strings.Builder
	for format != "" {
		text, after, found := strings.Cut(format, "%")
		if b.WriteString(text); !found {
			break
		}
		switch after = strings.TrimLeft(after, "-:0123456789"); {
		case after != "" && strings.ContainsAny(after[:1], "CdFgGHIjmMNRsSTuUVwWyYz"):
			b.WriteString(partial.Number)
		case after != "" && strings.ContainsAny(after[:1], "aAbBhZ"):
			b.WriteString(partial.Name)
		default:
			return unknownOutput
		}
		format = after[1:]
	}
	text := b.String()
	for strings.Contains(text, partial.Number+partial.Number) {
		text = strings.ReplaceAll(text, partial.Number+partial.Number, partial.Number)
	}
	if call.Has("-d", "-I") { // may be rejected
		return repeatedLines([]string{text})
	}
	return line(text)
}

// mktemp returns a new name that differs for each place in the command.
func (s *step) mktemp(call *programs.Call) stream {
	template, dir := "tmp.XXXXXXXXXX", ""
	if len(call.Operands) > 0 {
		template = call.Operands[0].Text
	}
	if given, _ := call.Option("-p", "--tmpdir"); given.HasValue && !call.Has("-t") {
		dir = given.Value.Text + "/"
	} else if len(call.Operands) == 0 || call.Has("-t", "--tmpdir") {
		// In a hook too, TMPDIR is the harness's own if it is set at all.
		if dir = s.text("TMPDIR"); dir == "" || dir == partial.Any && s.in.HiddenEnv && !s.sourced {
			dir = "/tmp"
		}
		dir += "/"
	}
	suffix, _ := call.Option("--suffix")
	end := strings.LastIndexByte(template, 'X') + 1
	head := strings.TrimRight(template[:end], "X")
	if end-len(head) < 3 || len(call.Operands) > 1 || strings.Contains(template[end:]+suffix.Value.Text, "/") || dir != "" && strings.Contains(template, "/") {
		return unknownOutput
	}
	name := dir + head + partial.Name + strconv.Itoa(s.segment.Start) + template[end:] + suffix.Value.Text
	parent := name[:strings.LastIndexByte(name, '/')+1] + "."
	if dirs := s.resolve(parent, true); len(dirs) != 1 || !s.surelyDir(parent) || !s.canMake(dirs[0], false) {
		return repeatedLines([]string{name})
	}
	if made := s.resolve(name, true); len(made) == 1 && call.Has("-d") {
		put(&s.Tree.fresh, made[0], true)
		s.Tree.add(made[0], pathcheck.Entry{Kind: pathcheck.Dir})
	}
	return line(name)
}
