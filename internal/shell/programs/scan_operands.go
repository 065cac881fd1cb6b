package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// positional reads a word that is not an option: a subcommand, the start of a
// wrapped command, or an operand.
func (s *scanner) positional(word partial.Word) {
	mayBeValue := s.afterUnknownOption
	s.afterUnknownOption = false
	isInDoubt := mayBeValue && !s.optionsEnded && !s.spec.readsAllAlike()
	if isInDoubt && s.takesValueInDoubt() {
		s.apply(kindPath, word)
		return
	}
	s.checkUncertain(word, !s.optionsEnded && mayBecomeOption(word.Text))

	isToolchain := strings.HasPrefix(word.Text, "+") // cargo +nightly build
	if s.spec.subcommands != nil && isToolchain {
		return
	}
	if s.spec.subcommands != nil && len(s.Operands) == 0 {
		if subcommand := search(s.spec.subcommands, word.Text); subcommand != nil {
			if HasField(subcommand.aliases, word.Text) { // a rule may use either name
				s.Positionals = append(s.Positionals, Positional{Word: word, MayBeValue: mayBeValue})
				word.Text = strings.Fields(subcommand.names)[0]
			}
			s.Positionals = append(s.Positionals, Positional{Word: word, Fixed: !mayBeValue, MayBeValue: mayBeValue})
			s.enter(subcommand)
			return
		}
		if len(s.spec.operands) == 0 { // git lfs
			s.enterUnlisted()
		}
	}

	if k := s.nextWrapperOperand(word.Text); k.startsCommand() {
		words := append([]partial.Word{word}, s.rest...)
		if k == kindTool {
			s.addTool(words)
		} else {
			s.Commands = append(s.Commands, Command{Words: words})
		}
		s.rest = nil
		return
	}

	mayBeSubcommand := s.Traits.Has(Untabled) && !mayBeValue
	s.Positionals = append(s.Positionals, Positional{Word: word, Fixed: mayBeSubcommand, MayBeValue: mayBeValue})
	s.Operands = append(s.Operands, word)
	s.chdirsBefore = append(s.chdirsBefore, s.chdirs)
	if s.Traits.Has(Ordered) && len(s.Operands) > s.operandsAmongOptions {
		s.optionsEnded = true
	}
}

// unlistedGitCommand stands in for an alias or an extension, which may well change the repository.
var unlistedGitCommand = entry{operands: "path...", when: "cwd=write", traits: "unlisted"}

func (s *scanner) enterUnlisted() {
	if s.Traits.Has(Git) {
		s.enter(&unlistedGitCommand)
	} else {
		s.enter(&unlistedProgram)
	}
}

// mayBecomeOption reports whether text could turn out to be any option, as "$x" and "-$x" can.
func mayBecomeOption(text string) bool {
	if strings.HasPrefix(text, "-") {
		return partial.HasAny(text)
	}
	return strings.HasPrefix(text, partial.Any)
}

// expectsCommand reports whether, with the options so far, the operands end in a
// command. They do in "command ls", but not in "command -v ls".
func (s *scanner) expectsCommand() bool {
	if !s.spec.takesCommand {
		return false
	}
	operands, _ := s.applyWhenRules()
	return slices.Contains(operands, operandSpec{kind: kindCommand})
}

// nextWrapperOperand returns the kind that text has as the next operand of a
// program that wraps a command. For any other program it returns kindNone.
func (s *scanner) nextWrapperOperand(text string) kind {
	declared := s.spec.operands
	if len(declared) == 0 || !declared[len(declared)-1].kind.startsCommand() {
		return kindNone
	}
	operands, _ := s.applyWhenRules()
	if len(operands) > 0 && operands[0].kind == kindEnv { // env - A=1 B=2 ls
		if strings.Contains(text, "=") || text == "-" {
			return kindEnv
		}
		return operands[len(operands)-1].kind
	}
	if len(s.Operands) < len(operands) {
		return operands[len(s.Operands)].kind
	}
	return kindNone
}

// applyWhenRules returns the kinds of the operands, and of the working
// directory, given the arguments read so far.
func (s *scanner) applyWhenRules() (operands []operandSpec, cwd kind) {
	operands, cwd = s.spec.operands, kindNone
	for _, rule := range s.spec.when {
		if !rule.appliesTo(s.Invocation) {
			continue
		}
		switch {
		case rule.trait != 0:
			s.Traits |= rule.trait
		case rule.cwd != "":
			cwd = rule.cwd
		default:
			operands = rule.rewrite(operands)
		}
	}
	return operands, cwd
}

// assignOperands records the operands' uses. It runs last, since an option
// anywhere can change them: sed s/a/b/ file -i
func (s *scanner) assignOperands() {
	operands, cwd := s.applyWhenRules()
	for i, word := range s.Operands {
		k := operandKind(operands, i, len(s.Operands))
		if k.isText() && s.mayBeMisaligned {
			k = kindPath
		}
		if word.Text == "-" && s.Traits.Has(Filters) {
			continue
		}
		if s.Traits.Has(Sequential) {
			s.applyAfterChdirs(k, word, s.chdirsBefore[i])
		} else {
			s.apply(k, word)
		}
	}

	switch {
	case cwd == kindUnknownCode:
		s.add(unknown(UnknownCode, s.name, "runs commands that cannot be checked"))
	case cwd != kindNone && !s.onlyAsksForHelp():
		s.applyAfterChdirs(cwd, s.workingDirectory(), allChdirs)
	}

	expectsScript := len(operands) > 0 && operands[0].kind == kindScript && !s.Has("--test")
	if expectsScript && len(s.Operands) == 0 { // a bare "python" runs its stdin
		s.apply(kindScript, s.name.With("-"))
	}
}

// onlyAsksForHelp is true of "git commit -h" and "patch --version", and false of "git commit -m x -h".
// It is false too of a subcommand that the tables lack, which may be an alias for anything.
func (s *scanner) onlyAsksForHelp() bool {
	if len(s.Options) != 1 || len(s.Operands) > 0 || s.spec.entry == &unlistedGitCommand {
		return false
	}
	inSubcommand := len(s.Positionals) > 0 // there, --version may take a value
	return s.Has("-h", "--help") || s.Has("--version") && !inSubcommand
}

// operandKind returns the kind of operand i of count.
func operandKind(operands []operandSpec, i, count int) kind {
	repeated := slices.IndexFunc(operands, func(o operandSpec) bool { return o.repeats })
	if repeated < 0 || i <= repeated {
		if i < len(operands) {
			return operands[i].kind
		}
		return kindPath
	}
	// Kinds after the repeated one count from the end: the dest of "cp a b dir".
	// Not so for "env A=1 B=2 ls", whose command is no longer among the operands.
	fromEnd := len(operands) - (count - i)
	if fromEnd > repeated && operands[repeated].kind != kindEnv {
		return operands[fromEnd].kind
	}
	return operands[repeated].kind
}

// applyAfterChdirs is apply for a word that only so many Chdir uses affect.
func (s *scanner) applyAfterChdirs(k kind, word partial.Word, chdirs int) {
	first := len(s.Uses)
	s.apply(k, word)
	for i := first; i < len(s.Uses); i++ {
		s.Uses[i].Dirs = chdirs
	}
}
