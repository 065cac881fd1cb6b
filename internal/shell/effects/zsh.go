package effects

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// The walk models bash. Where the shell may be zsh, this file reports the
// statements that zsh would run differently, and zsh_words.go the words.
// Everyday forms are walked both ways instead, so that they still pass.

const (
	// zshCommands are the builtins and keywords that only zsh has, and that can run code, open a file or change state.
	zshCommands = `- autoload bye chdir disable emulate enable end fc float foreach functions getln integer logout
		nocorrect noglob print private pushln r repeat sched setopt unfunction unhash unsetopt vared
		zcompile zformat zmodload zparseopts zregexparse zstyle`
	// notInZsh are the builtins of bash that zsh lacks.
	notInZsh = "mapfile readarray shopt"
	// zshHooks are the functions that zsh calls unasked, as it does any whose name begins with TRAP.
	zshHooks = "chpwd command_not_found_handler periodic precmd preexec zsh_directory_name zshaddhistory zshexit"
	// zshOptionLetters are those that mean another option to zsh.
	zshOptionLetters = "-f -P -T"
	// sharedDeclareLetters are the options of declare and its kin that mean the same in both shells.
	sharedDeclareLetters = "-aAgilprux"
)

// The variables that zsh treats differently.
const (
	// Assigning to one of these changes the shell, or does not store the value.
	zshReserved = `path cdpath fpath FPATH manpath mailpath module_path MODULE_PATH fignore psvar argv ARGC status
		pipestatus options commands functions aliases galiases saliases builtins reswords parameters modules nameddirs
		userdirs usergroups dirstack history historywords jobdirs jobstates jobtexts funcstack functrace funcfiletrace
		funcsourcetrace functions_source dis_aliases dis_galiases dis_saliases dis_builtins dis_functions dis_reswords
		dis_functions_source patchars dis_patchars termcap terminfo widgets keymaps watch WATCH zsh_eval_context
		zsh_scheduled_events chpwd_functions zshexit_functions zsh_directory_name_functions histchars HISTCHARS
		KEYBOARD_HACK NULLCMD READNULLCMD ARGV0 STTY TMPPREFIX ZDOTDIR USERNAME GID EGID TTYIDLE ZSH_EVAL_CONTEXT ZSH_SUBSHELL`
	// What is assigned to one of these is arithmetic.
	zshIntegers = `COLUMNS LINES HISTSIZE SAVEHIST FUNCNEST KEYTIMEOUT LISTMAX MAILCHECK ERRNO
		TRY_BLOCK_ERROR TRY_BLOCK_INTERRUPT`
	// zsh itself changes these, or has two names for them.
	zshVolatile = `_ 0 MATCH MBEGIN MEND match mbegin mend prompt PROMPT PROMPT2 PROMPT3 PROMPT4 PS1 PS2 PS3 SPROMPT`
	// These have a value when zsh starts.
	zshPreset = `OLDPWD LOGNAME HOST TTY CPUTYPE VENDOR TIMEFMT WORDCHARS signals
		ZSH_ARGZERO ZSH_EXECUTION_STRING ZSH_NAME ZSH_PATCHLEVEL ZSH_VERSION`
	// bash keeps a number in these, and zsh nothing.
	bashNumbers = "BASHPID BASH_SUBSHELL EPOCHREALTIME EPOCHSECONDS PIPESTATUS SRANDOM"
)

// lazyRegexp compiles on first use, so that a check for bash does not pay for it.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// zshDiffers reports a word that zsh reads differently, with a spelling that works in both shells.
func (s *step) zshDiffers(kind Kind, word partial.Word, why, portable string) {
	s.problem(kind, word, why)
	s.Problems[len(s.Problems)-1].Portable = portable
}

// zshVariable returns what a variable may hold, if that is not the same in both shells.
func zshVariable(in *world, name string) (variable, bool) {
	_, assigned := in.vars.get(name)
	switch {
	case isOneOf(bashNumbers, name):
		return variable{values: []string{partial.Count}, attrs: integer}, true
	case isOneOf(zshVolatile, name), !assigned && (isOneOf(zshReserved, name) || isOneOf(zshPreset, name)):
		return scalar(partial.Any), true
	case isOneOf(zshIntegers, name) && !assigned:
		return scalar(partial.Count), true
	}
	return variable{}, false
}

// zshAssignment reports a change to a variable that is special to zsh.
func (s *step) zshAssignment(name string, value partial.Word) {
	switch {
	case !s.zsh:
	case isOneOf(zshReserved, name), isOneOf(bashNumbers, name), isOneOf("PWD OLDPWD UID EUID", name):
		s.zshDiffers(UnknownCode, value.With(name), "is a variable that zsh treats differently",
			"Use another name, such as file for path, or code for status.")
	case isOneOf(zshIntegers, name):
		s.zshNumber(value)
	}
}

// zshElement reports name=value where it sets one element of an array.
func (s *step) zshElement(v variable, key string, value partial.Word) {
	if s.zsh && (v.isArray() || key != "0") {
		s.zshDiffers(UnknownCode, value, "sets an element of an array, whose subscripts differ in zsh",
			"Assign a whole list, as in a=(x y), or append with a+=(x).")
	}
}

// zshNumber reports a word that bash takes for a number and zsh for arithmetic, which can run a command.
func (s *step) zshNumber(word partial.Word) {
	if !partial.Numeric(strings.Replace(word.Text, ".", "", 1)) {
		s.zshDiffers(UnknownCode, word, "is evaluated as arithmetic by zsh",
			"Give a plain number, or print it with %s.")
	}
}

// zshCall reports a builtin that zsh lacks, adds, or runs differently.
func (s *step) zshCall(name partial.Word, args []partial.Word) {
	switch {
	case isOneOf(zshCommands, name.Text):
		s.zshDiffers(UnknownCode, name, "is a builtin of zsh that is not followed",
			"Leave it out. Print with printf, repeat with for, and put env before a program of that name.")
	case isOneOf(notInZsh, name.Text):
		s.zshDiffers(UnknownCode, name, "is not in zsh",
			"Read lines with while IFS= read -r line, find files with find, or run the command with bash -c.")
	case strings.HasPrefix(name.Text, "{"):
		s.zshDiffers(UnknownCode, name, "opens a group in zsh",
			"Put a space after the brace.")
	case isDeclaration(name.Text):
		s.zshDeclaration(name, args)
	}
	switch name.Text {
	case "cd", "pushd":
		s.zshCd(name, args)
	case "command", "exec":
		s.zshWrapper(name, args)
	case "read":
		s.zshRead(args)
	case "printf":
		s.zshPrintf(skipDoubleDash(args))
	case "test", "[":
		for i := 1; i < len(args); i++ {
			if args[i-1].Text == "-t" && args[i].Text != "]" {
				s.zshNumber(args[i])
			}
		}
	case "exit", "return", "shift":
		s.zshCount(name, args)
	case "break", "continue":
		if s.loops == 0 && len(s.frames) > 0 {
			s.zshDiffers(UnknownCode, name, "leaves the caller's loop in zsh",
				"Use return.")
		}
	case "trap":
		if len(s.frames) > 0 && setsTrap(skipDoubleDash(args)) {
			s.zshDiffers(UnknownCode, name, "may run when the function returns in zsh",
				"Set it outside the function.")
		}
	case "hash":
		if slices.ContainsFunc(args, mayAssign) {
			s.zshDiffers(UnknownCode, name, "gives a name to a program or a directory in zsh",
				"Write the path out.")
		}
	case "unset":
		for _, arg := range args {
			if strings.Contains(arg.Text, "[") || arg.Text == "-m" || arg.Text == "-n" {
				s.zshDiffers(UnknownCode, arg, "makes unset remove something else in zsh",
					"Name a whole variable.")
			}
			if isOneOf(zshReserved, arg.Text) {
				s.zshAssignment(arg.Text, arg)
			}
		}
	}
}

func mayAssign(word partial.Word) bool {
	return strings.Contains(word.Text, "=") || !partial.Tame(word.Text)
}

func (s *step) zshCd(name partial.Word, args []partial.Word) {
	call := cdOptions(args)
	isStackEntry := len(call.Operands) == 1 && stackEntry().MatchString(call.Operands[0].Text)
	switch {
	case len(call.Operands) > 1:
		s.zshDiffers(UnknownPath, name, "with two words replaces one by the other in zsh's directory",
			"Give cd one path.")
	case isStackEntry || hasUnknownOption(call) || call.Has("-e") || len(call.Options) > 1:
		s.zshDiffers(UnknownPath, name, "reads these options differently in zsh",
			"Give only a path, with ./ before it.")
	}
}

var stackEntry = lazyRegexp(`^[-+]\d`)

// zshWrapper reports "command cd", which in zsh seeks a program, and "exec f", which runs a function or a builtin.
func (s *step) zshWrapper(name partial.Word, args []partial.Word) {
	for _, command := range programs.Scan(name, args).Commands {
		inner := command.Words[0]
		isBuiltin := programs.IsBuiltin(inner.Text) && !isOneOf("echo printf test [ true false kill", inner.Text)
		isZshOwn := isOneOf(zshCommands, inner.Text) || s.isFunction(inner.Text)
		if isBuiltin || name.Text == "exec" && isZshOwn {
			s.zshDiffers(UnknownCode, inner, "is sought elsewhere after "+name.Text+" in zsh",
				"Call it directly.")
		}
	}
}

func (s *step) zshRead(args []partial.Word) {
	call := readOptions(args)
	if hasUnknownOption(call) || call.Has("-a", "-e", "-i", "-n", "-N", "-p", "-t") {
		s.zshDiffers(UnknownCode, args[0], "is among options that zsh's read takes differently",
			"Keep to -r, -d, -s and -u.")
	}
	for _, operand := range call.Operands {
		if strings.Contains(operand.Text, "?") {
			s.zshDiffers(UnknownCode, operand, "is a name and a prompt to zsh's read",
				"Give only the name.")
		}
	}
}

// conversion matches what takes an argument in a format of printf.
var conversion = lazyRegexp(`%[^a-zA-Z%]*[a-zA-Z%]`)

// zshPrintf reports the arguments of %d and its kin.
func (s *step) zshPrintf(args []partial.Word) {
	if len(args) > 2 && args[0].Text == "-v" {
		args = skipDoubleDash(args[2:])
	}
	if len(args) < 2 {
		return
	}
	format, values := args[0].Text, args[1:]
	var takesNumber []bool
	inOrder := partial.Tame(format) && !slices.ContainsFunc(values, isLoose)
	for _, spec := range conversion().FindAllString(format, -1) {
		if spec == "%%" {
			continue
		}
		for range strings.Count(spec, "*") { // a width
			takesNumber = append(takesNumber, true)
		}
		takesNumber = append(takesNumber, !strings.ContainsAny(spec, "sbqc"))
		inOrder = inOrder && !strings.Contains(spec, "$") // %2$d
	}
	if partial.Tame(format) && !slices.Contains(takesNumber, true) {
		return
	}
	for i, value := range values {
		if !inOrder || takesNumber[i%len(takesNumber)] {
			s.zshNumber(value)
		}
	}
}

// zshCount reports the argument of exit, return or shift.
func (s *step) zshCount(name partial.Word, args []partial.Word) {
	if len(args) > 1 {
		s.zshDiffers(UnknownCode, name, "with several words does something else in zsh",
			"Give one number.")
	} else if len(args) == 1 {
		s.zshNumber(args[0])
	}
	if name.Text == "return" && len(s.frames) == 0 { // it ends the script, where bash goes on
		s.mayAbort()
	}
}

func (s *step) zshDeclaration(name partial.Word, args []partial.Word) {
	d, operands := parseDeclaration(args)
	inFunction := len(s.frames) > 0
	switch {
	case !d.on.allIn(sharedDeclareLetters) || !d.off.allIn(sharedDeclareLetters):
		s.zshDiffers(UnknownCode, name, "has an option that means something else in zsh",
			"Run the command with bash -c.")
	case inFunction && (name.Text == "readonly" || name.Text != "local" && d.on.has(flagExport)):
		s.zshDiffers(UnknownCode, name, "gives the variable another scope in zsh",
			"Use local or export.")
	}
	for _, word := range operands {
		variableName, _, _ := strings.Cut(word.Text, "=")
		old, _ := s.vars.get(variableName)
		switch {
		case isOneOf(zshReserved, variableName):
			s.zshAssignment(variableName, word)
		case strings.HasSuffix(variableName, "+"):
			s.zshDiffers(UnknownCode, word, "is an error in a declaration of zsh",
				"Append in a command of its own.")
		case inFunction && name.Text != "export" && old.attrs.has(exported):
			s.zshDiffers(UnknownCode, word, "hides an exported variable, and zsh does not export it",
				"Use another name.")
		}
	}
}

// zshOption reports a letter of set that names another option in zsh.
func (s *step) zshOption(name partial.Word) {
	if s.zsh && isOneOf(zshOptionLetters, name.Text) {
		s.zshDiffers(UnknownCode, name, "is another option in zsh",
			"Use its long name, as in set -o noglob.")
	}
}

// numberRange matches the start of zsh's pattern <1-30>, which bash takes for two redirections.
var numberRange = lazyRegexp(`<\d*-\d*>`)

// zshStatement reports the syntax of the step's statement that zsh parses differently.
func (s *step) zshStatement() {
	if s.stmt.Negated && strings.Contains(s.source.Text(s.source.Tree()), "&!") {
		s.zshDiffers(UnknownCode, s.written(s.stmt), "may follow &!, which is one operator in zsh",
			"Put a space before the !.")
	}
	switch cmd := s.stmt.Cmd.(type) {
	case nil:
		s.zshNullCommand()
	case *syntax.FuncDecl:
		if cmd.Name != nil && (isOneOf(zshHooks, cmd.Name.Value) || strings.HasPrefix(cmd.Name.Value, "TRAP")) {
			s.zshDiffers(UnknownCode, s.written(cmd.Name), "is a function that zsh calls by itself",
				"Use another name.")
		}
	case *syntax.TimeClause:
		if cmd.PosixFormat {
			s.zshDiffers(UnknownCode, s.written(cmd), "runs a program named -p in zsh",
				"Leave out the -p.")
		}
	}
	for _, r := range s.stmt.Redirs {
		s.zshRedirect(r)
	}
}

func (s *step) zshRedirect(r *syntax.Redirect) {
	target := s.source.Text(r.Word)
	switch {
	case strings.HasPrefix(target, "!") && strings.Contains(r.Op.String(), ">"):
		s.zshDiffers(UnknownPath, s.written(r), "writes to the word after the ! in zsh",
			"Write > file, or >| file to override noclobber.")
	case r.N != nil && len(r.N.Value) > 1 && partial.Numeric(r.N.Value):
		s.zshDiffers(UnknownCode, s.written(r), "begins with an argument in zsh",
			"Use a descriptor below 10.")
	case r.Op == syntax.RdrIn && numberRange().MatchString(s.source.Text(s.stmt)):
		s.zshDiffers(UnknownCode, s.written(r), "is a pattern for numbers in zsh",
			"Use [0-9]*.")
	}
	fd := writtenDescriptor(r)
	sameDescriptor := func(o *syntax.Redirect) bool { return o != r && writtenDescriptor(o) == fd }
	isRepeated := slices.ContainsFunc(s.stmt.Redirs, sameDescriptor)
	piped := s.fds[0].input
	isAlsoPiped := fd == "0" && piped != nil && piped.owner == s.stmt
	switch {
	case isInput(r) && (isRepeated || isAlsoPiped):
		s.zshDiffers(UnknownCode, s.written(r), "is joined to the command's other input in zsh",
			"Give it only one.")
	case isRepeated: // each of them gets the output
		s.print(unknownOutput)
	}
}

func isInput(r *syntax.Redirect) bool { return strings.HasPrefix(r.Op.String(), "<") }

// writtenDescriptor returns the number or the {name} that a redirection acts on.
func writtenDescriptor(r *syntax.Redirect) string {
	switch {
	case r.N != nil:
		return r.N.Value
	case isInput(r):
		return "0"
	}
	return "1"
}

// zshNullCommand is for redirections with no command, which zsh gives to cat or to a pager.
// Emptying a file with >log passes.
func (s *step) zshNullCommand() {
	if s.stmt == s.fileSubstitution && len(s.stmt.Redirs) == 1 && s.stmt.Redirs[0].Op == syntax.RdrIn {
		return
	}
	hasInput := slices.ContainsFunc(s.stmt.Redirs, isInput) || s.fds[0] != descriptor{}
	_, isReplaced := s.in.LookupEnv("NULLCMD")
	if hasInput || isReplaced || s.isFunction("cat") {
		s.zshDiffers(UnknownCode, s.written(s.stmt), "runs $NULLCMD or a pager in zsh",
			"Put : or cat before it.")
	}
	s.print(unknownOutput)
}

// zshTees reports whether a stage's output may reach the pipe although it is redirected, as in "ls >log | wc".
func (s *step) zshTees(stage *syntax.Stmt) bool {
	return s.zsh && slices.ContainsFunc(stage.Redirs, func(r *syntax.Redirect) bool { return writtenDescriptor(r) == "1" })
}

// changesShell reports whether a statement that began in start would leave a mark if it ran outside a subshell.
func changesShell(start world, ends flow) bool {
	return slices.ContainsFunc(ends, func(b branch) bool {
		b.out = start.out
		return !b.same(start) || b.status&^either != 0
	})
}

// zshLastStage walks the end of a pipeline in the shell itself, as zsh runs it: "ls | read x" sets x.
func (s *step) zshLastStage(stage *syntax.Stmt, in world) flow {
	f := s.statement(stage, in).replaceStatus(either, either) // pipefail may change the status
	for i := range f {
		f[i].fds = f[i].fds.with(0, s.fds[0])
	}
	return f
}
