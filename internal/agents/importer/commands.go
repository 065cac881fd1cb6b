package importer

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// A command is a source's decision about the commands that fit a pattern.
type command struct {
	*Entry
	Pattern
}

// Command applies an entry to the commands that fit a pattern.
func (d *Draft) Command(e *Entry, p Pattern) { d.commands = append(d.commands, command{e, p}) }

// EveryCommand applies an entry to all commands.
func (d *Draft) EveryCommand(e *Entry) { d.Command(e, Pattern{open: true}) }

// A restriction is a deny or an ask, with the rules that were made of it.
type restriction struct {
	command
	rules []rule
	// whole says that the rules match all that the pattern does.
	whole bool
}

// settleCommands writes the restrictions first, as each grant must be held against them.
func (d *Draft) settleCommands() {
	var restrictions []restriction
	var fallback *Entry // for a command that nothing else matches
	for _, c := range d.commands {
		if c.Grants() {
			continue
		}
		r := d.restrict(c)
		restrictions = append(restrictions, r)
		if c.isEverything() && (fallback == nil || c.outranks(fallback)) {
			fallback = c.Entry
		}
	}
	d.deniesUnlisted = fallback != nil && fallback.Decision == policy.Deny
	for _, c := range d.commands {
		if c.Grants() {
			d.grant(c, restrictions)
		}
	}
	for _, r := range restrictions {
		if d.deniesUnlisted && r.Decision == policy.Ask && r.outranks(fallback) {
			d.admitToAsk(r)
		}
	}
}

// admitToAsk keeps on_unlisted = "deny" from answering before an ask rule can.
// Between equal rules the ask wins, so the twin allows nothing.
func (d *Draft) admitToAsk(r restriction) {
	if !r.whole || len(r.rules) != 1 || !slices.Equal(r.rules[0].words, r.words) {
		r.Remark("it is denied, like every command that is not listed")
		return
	}
	twin := r.rules[0]
	twin.decision, twin.reason = policy.Allow, "Lets the ask rule for the same command ask."
	d.addRule(twin)
}

func (d *Draft) grant(c command, restrictions []restriction) {
	if c.isEverything() {
		c.Remark(Blanket)
		return
	}
	allow, ok := d.narrow(c)
	if !ok {
		return
	}
	for _, r := range restrictions {
		if r.outranks(c.Entry) && r.forbids(c, allow) {
			c.Remark("%s wins over it, in whole or in part", r.text)
			return
		}
	}
	for _, r := range restrictions {
		if r.Decision == policy.Deny && !r.isEverything() && c.outranks(r.Entry) && r.mayOverlap(c.Pattern) {
			c.Remark("%s now wins over it, as a deny rule always does", r.text)
			break
		}
	}
	switch program := allow.words[0]; {
	case strings.Contains(program, "/"):
		d.add(c.Entry, config.ExecutablePaths, Anchor(program))
	case len(allow.words) == 1 && !allow.exact:
		d.add(c.Entry, config.AllowedCommands, program)
	default:
		c.Used = true
		d.addRule(allow)
	}
}

// forbids reports whether a grant has to go, for this restriction to hold.
func (r restriction) forbids(c command, allow rule) bool {
	switch {
	case r.isEverything():
		return true
	case r.whole:
	case len(r.words) > 0 && !strings.HasPrefix(r.words[0], "*"):
		if r.mayOverlap(c.Pattern) {
			return true
		}
	case strings.Contains(strings.Join(r.words, " "), allow.words[0]): // "*curl*|*sh*"
		return true
	}
	// "git stash push" has the words of "git push", but no command fits both.
	if !r.mayOverlap(c.Pattern) && !slices.ContainsFunc(allow.words, isFlag) {
		return false
	}
	// Left in, a narrower allow would beat an ask.
	return slices.ContainsFunc(r.rules, func(own rule) bool { return own.isRepeatedIn(allow) })
}

// narrow returns a rule that matches no more than the pattern does.
func (d *Draft) narrow(c command) (allow rule, ok bool) {
	allow = rule{words: slices.Clone(c.words), exact: !c.open, decision: policy.Allow, reason: c.Reason}
	if len(allow.words) == 0 || slices.ContainsFunc(allow.words, func(word string) bool { return !isWritable(word) }) {
		c.Remark("a rule holds the plain words of one program")
		return allow, false
	}
	program := allow.words[0]
	if name := strings.TrimSuffix(program, "*"); name != program && len(allow.words) == 1 {
		program, allow.words[0] = name, name
		c.Remark("narrowed to the program %s", name)
	}
	switch {
	case program == "", isWild(program), strings.ContainsAny(program, "={"):
		c.Remark("a rule that allows must begin with one program's name")
		return allow, false
	case strings.Contains(program, "/") && (allow.exact || len(allow.words) > 1):
		c.Remark("a rule knows a program by its name alone, and would admit any %s", path.Base(program))
		return allow, false
	case strings.Contains(program, "/"):
		return allow, true
	case !d.matches(allow, allow.example()):
		c.Remark("no rule matches these words and no others")
		return allow, false
	}
	if !allow.exact && d.letsWordsBeforeFlag(allow) {
		allow.exact = true
		c.Remark("narrowed to exactly `%s`, as a rule would match its flags after any other word", allow)
	}
	return allow, true
}

// letsWordsBeforeFlag is true of "tool --help", which as a rule matches "tool destroy --help".
func (d *Draft) letsWordsBeforeFlag(allow rule) bool {
	for i, word := range allow.words {
		if !isFlag(word) {
			continue
		}
		moved := rule{words: slices.Insert(slices.Clone(allow.words), i, "other")}
		if d.matches(allow, moved.example()) {
			return true
		}
	}
	return false
}

// restrict writes rules that match all that the pattern does, or as much of it as rules can.
func (d *Draft) restrict(c command) restriction {
	r := restriction{command: c}
	switch {
	case c.isEverything():
		c.Used, r.whole = true, true
		return r
	case len(c.words) == 0:
		c.Remark("it names no command")
		r.whole = true
		return r
	case c.spansPrograms():
		c.Remark("a rule cannot match a pipeline or a redirection; keep this in the harness's own settings")
		return r
	}
	words, whole := widen(c)
	wide := rule{words: words, exact: !c.open && slices.Equal(words, c.words), decision: c.Decision, reason: c.Reason}
	wide.exact = wide.exact && !slices.ContainsFunc(words, isWild) // a * may stand for several words
	for _, spelling := range wide.spellings() {
		// "git checkout -- ." has a word that no rule sees.
		for len(spelling.words) > 1 && !d.matches(spelling, spelling.example()) {
			spelling.words, spelling.exact = withoutWeakest(spelling.words), false
			c.Remark("widened to `%s`", spelling)
		}
		if spelling.String() != "*" && d.isValid(spelling) {
			r.rules = append(r.rules, spelling)
			d.addRule(spelling)
		}
	}
	c.Used = c.Used || len(r.rules) > 0
	r.whole = whole && len(r.rules) > 0
	if !r.whole {
		c.Remark("rules match words, not text, so some spellings may be missed; keep this in the harness's own settings")
	}
	return r
}

// widen returns the words for a deny or ask rule, and whether they match all that the pattern does.
func widen(c command) (words []string, whole bool) {
	source := slices.Clone(c.words)
	for len(source) > 1 && strings.Contains(source[0], "=") {
		source = source[1:]
		c.Remark("widened: a rule does not see the variables before a command")
	}
	if strings.Contains(source[0], "/") && !strings.HasPrefix(source[0], "*") {
		source[0] = path.Base(source[0])
		c.Remark("widened to any program named %s", source[0])
	}
	whole = true
	for i, word := range source {
		word = strings.ReplaceAll(word, ":*", "*")
		switch {
		case !isWritable(word):
			c.Remark("widened to `%s`, as a rule cannot spell the next word", strings.Join(words, " "))
			return words, whole
		case word == "*" && i > 0 && i+1 < len(source) && isFlag(source[i+1]):
			continue // flags match anywhere
		case isWild(strings.TrimSuffix(word, "*")), isWild(word) && i+1 < len(source):
			whole = false // that * may span words
		}
		words = append(words, word)
	}
	return words, whole
}

func withoutWeakest(words []string) []string {
	if i := slices.Index(words, "--"); i > 0 {
		return slices.Delete(slices.Clone(words), i, i+1)
	}
	return words[:len(words)-1]
}
