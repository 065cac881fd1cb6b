package audit

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/secrets"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// mostPrograms bounds how many words of one command are tried as the name of a program.
const mostPrograms = 8

// A search collects the secrets that their place in a text's commands gives away.
type search struct {
	*redactor
	spans []span
}

func (r *redactor) findInCommands(text string, depth int) []span {
	s := search{redactor: r}
	var feeder command // the last that was piped into another
	for _, c := range commandsIn(text) {
		s.findByName(c.words)
		s.findByTables(c, feeder)
		for _, w := range slices.Concat(c.words, c.input) {
			s.findBehindDollar(w)
			if strings.ContainsAny(w.text, " \t\n") && w.text != text { // sh -c 'redis-cli -a x'
				for _, part := range r.find(w.text, depth+1) {
					s.add(w, part)
				}
			}
		}
		if c.isPiped || len(c.words) > 0 {
			feeder = c
		}
	}
	return s.spans
}

func (s *search) add(w word, part span) {
	if secret := w.locate(part); !secret.isEmpty() {
		s.spans = append(s.spans, secret)
		s.remember(w.text[part.Start:part.End])
	}
}

// findBehindDollar finds the password in 'postgres://me:$x@db', where the quotes keep the $ from expanding.
// A word with blanks may be a script, as after sh -c, and is taken apart in its turn.
func (s *search) findBehindDollar(w word) {
	if !strings.Contains(w.text, "$") || strings.ContainsAny(w.text, " \t\n") {
		return
	}
	for _, part := range spansOf(secrets.FindInWord(w.text)) {
		s.add(w, part)
	}
}

// addEnd adds the word's last bytes, which are the given secret.
func (s *search) addEnd(w word, secret string) {
	if strings.HasSuffix(w.text, secret) {
		s.add(w, span{len(w.text) - len(secret), len(w.text)})
	}
}

// findByName finds the whole value in TOKEN=x, --token=x and --token x, however it is quoted.
func (s *search) findByName(words []word) {
	for i, w := range words {
		name, value, hasValue := strings.Cut(w.text, "=")
		switch {
		case !secrets.IsName(name) || secrets.IsBoolean(value):
		case hasValue:
			// Not the quoted script 'TOKEN=x make', nor the form 'token=x&page=2'.
			isOneValue := !w.origins[0].isQuoted || !strings.ContainsAny(value, " \t\n=\"'")
			isCode := strings.HasSuffix(value, ",") // SECRET_KEY='x', in a Python script
			if secrets.IsPlainName(name) && isOneValue && !isCode {
				s.addEnd(w, value)
			}
		case i+1 < len(words) && (secrets.IsOptionWithValue(name) || isSetting(words, i)):
			if next := words[i+1]; !strings.HasPrefix(next.text, "-") && !secrets.IsBoolean(next.text) {
				s.addEnd(next, next.text)
			}
		}
	}
}

// isSetting reports whether words[i] is the key in "git config smtp.password x" or "npm set //host/:_authToken x".
func isSetting(words []word, i int) bool {
	isVerb := func(w word) bool { return w.text == "set" || w.text == "config" }
	isKey := strings.ContainsAny(words[i].text, ".:") && !strings.ContainsAny(words[i].text, " \t\n")
	return i == len(words)-2 && isKey && slices.ContainsFunc(words[:i], isVerb)
}

// findByTables asks the program tables. Any word may start a command, as in "docker exec db mysql -px".
func (s *search) findByTables(c, feeder command) {
	tried := 0
	for i, w := range c.words {
		name := path.Base(w.text)
		if !programs.TakesSecrets(name) {
			continue
		}
		if tried++; tried > mostPrograms {
			return
		}
		args := c.words[i+1:]
		call := programs.Scan(partial.Word{Text: name}, numbered(args))
		for _, secret := range call.Secrets {
			s.addEnd(args[secret.Start], secret.Text)
		}
		if programs.ReadsPassword(name, call) {
			for _, input := range slices.Concat(c.input, feeder.printed()) {
				s.addEnd(input, input.text)
			}
		}
	}
}

// numbered returns the words for Scan, each with its index as its position.
func numbered(words []word) []partial.Word {
	all := make([]partial.Word, len(words))
	for i, w := range words {
		all[i] = partial.Word{Text: w.text, Span: partial.Span{Start: i, End: i + 1}}
	}
	return all
}

// printed returns the x that "echo -n x |" or "printf %s x |" pipes into the next command.
func (c command) printed() []word {
	if !c.isPiped || len(c.words) < 2 {
		return nil
	}
	switch program, args := c.words[0].text, c.words[1:]; {
	case program == "printf" && len(args) > 1:
		return args[1:]
	case program == "printf", program == "echo":
		return slices.DeleteFunc(slices.Clone(args), func(w word) bool { return programs.HasField("-n -e", w.text) })
	}
	return nil
}
