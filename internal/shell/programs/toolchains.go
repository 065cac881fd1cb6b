package programs

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// addTool records a command that a runner finds by its own means.
func (s *scanner) addTool(words []partial.Word) {
	name := words[0]
	// npx prisma@5, uvx ruff==0.5
	if at := strings.IndexAny(name.Text, "@="); at > 0 && !strings.Contains(name.Text, "/") {
		words = slices.Concat([]partial.Word{name.With(name.Text[:at])}, words[1:])
	}
	s.addIfScript(name)
	s.Commands = append(s.Commands, Command{Words: words, Tool: true})
}

// addIfScript is for "uv run app.py" and "bun app.ts", where a file stands in place of a tool.
func (s *scanner) addIfScript(name partial.Word) {
	if HasField(".py .pyw .js .mjs .cjs .jsx .ts .tsx .rb", path.Ext(name.Text)) || name.Text == "-" {
		s.apply(kindScript, name)
	}
}

// addToolNamed is addTool for a name that is not among the words, or is spelled otherwise there.
func (s *scanner) addToolNamed(name partial.Word, args []partial.Word) {
	s.Commands = append(s.Commands, Command{Words: slices.Concat([]partial.Word{name}, args), Tool: true})
}

// finishPython treats "python -m NAME ARGS" as the tool of that name, and the
// module's file as the script that it may be.
func finishPython(s *scanner) {
	option, given := s.Option("-m")
	if !given {
		frameworkScript(s)
		return
	}
	module := option.Value
	tool := module
	// "python -m env" does not run env, and must not be read by env's entry.
	hasEntry := lookup(module.Text) != &unlistedProgram
	isPythonTool := searchTables(pythonModules, module.Text) != nil || HasField("sqlite3 gzip", module.Text)
	if hasEntry && !isPythonTool {
		tool.Text += ".py"
	}
	s.addToolNamed(tool, s.Operands)
	file := strings.ReplaceAll(module.Text, ".", "/") + ".py"
	s.add(use(Script, module.With(file)))
}

// frameworkScript lets rules for a framework's command apply to "python manage.py flush" and "php artisan db:wipe".
func frameworkScript(s *scanner) {
	if len(s.Operands) == 0 {
		return
	}
	script := s.Operands[0]
	if name := path.Base(script.Text); HasField("manage.py artisan console rails rake", name) {
		s.addToolNamed(script.With(name), s.Operands[1:])
	}
}

// installedTool is for "yarn prisma db push". Any other word is a script of the project.
func installedTool(s *scanner) {
	if len(s.Operands) == 0 {
		return
	}
	name := s.Operands[0]
	s.addIfScript(name)
	if searchTables(nodeTools, name.Text) != nil {
		s.addToolNamed(name, s.args[slices.Index(s.args, name)+1:])
	}
}

// commandAfterDashes is for "mise exec node@20 -- npm test", whose command follows its own operands.
func commandAfterDashes(s *scanner) {
	dashes := slices.IndexFunc(s.args, func(word partial.Word) bool { return word.Text == "--" })
	if dashes >= 0 && dashes+1 < len(s.args) {
		s.addTool(s.args[dashes+1:])
	}
}

// inPlaceBackup refuses "perl -pi'../*'", which puts the backup in another directory.
func inPlaceBackup(s *scanner) {
	option, _ := s.Option("-i")
	if suffix := option.Value; strings.ContainsAny(suffix.Text, "/*") || !partial.Tame(suffix.Text) {
		s.add(unknown(UnknownPath, suffix, whyBackupElsewhere))
	}
	frameworkScript(s)
}

// passedOnOptions reads what follows the -W of "gcc -Wl,-Map=FILE,-L/lib". A plain -Wall names nothing.
func passedOnOptions(word partial.Word) (uses []Use) {
	const writers = "-Map --Map -o --output --out-implib --dependency-file -MD -MMD -MF"
	previous := ""
	for _, item := range strings.Split(word.Text, ",")[1:] {
		name, value, hasValue := strings.Cut(item, "=")
		isListing := strings.HasPrefix(name, "-a") // -Wa,-alh=FILE
		switch {
		case hasValue && (HasField(writers, name) || isListing):
			uses = append(uses, use(Write, word.With(value)))
		case HasField(writers, previous):
			uses = append(uses, use(Write, word.With(item)))
		case !hasValue && len(item) > len("-L") && item[0] == '-':
			uses = append(uses, possiblePaths(word.With(item[len("-L"):]))...)
		default:
			uses = append(uses, possiblePaths(word.With(item))...)
		}
		previous = item
	}
	return uses
}

// dependencyOption reads what follows the -M of "gcc -MFfile". -MD and -MMD name nothing.
func dependencyOption(word partial.Word) []Use {
	if file, ok := strings.CutPrefix(word.Text, "F"); ok {
		return []Use{use(Write, word.With(file))}
	}
	return nil
}

// report reads the FORMAT:PLACE of "pytest --cov-report html:out", but not term:skip-covered.
func report(word partial.Word) []Use {
	format, place, hasPlace := strings.Cut(word.Text, ":")
	if !hasPlace || strings.HasPrefix(format, "term") {
		return possiblePaths(word)
	}
	return []Use{use(Write, word.With(place))}
}

// testReport reads the value of "node --test-reporter-destination", which may name a stream.
func testReport(word partial.Word) []Use {
	if HasField("stdout stderr", word.Text) {
		return nil
	}
	return []Use{use(Write, word)}
}

// writesUnlessChecking is for "cargo fmt -- --check", whose option is rustfmt's.
func writesUnlessChecking(s *scanner) {
	if !hasAnyWord(s.args, "--check") {
		s.add(use(Write, s.workingDirectory()))
	}
}

// goSettings is for "go env -w", which writes Go's file of settings in the user's configuration directory.
func goSettings(s *scanner) {
	switch {
	case !s.Has("-w", "-u"):
	case runtime.GOOS == "darwin":
		s.addHomeWrite("Library/Application Support/go/env")
	default:
		s.addHomeWrite(".config/go/env")
	}
}

// pipSettings is for "pip config set", which writes the user's file unless another is chosen.
func pipSettings(s *scanner) {
	switch {
	case s.Has("--global"):
		s.add(use(Write, s.name.With("/etc/pip.conf")))
	case !s.Has("--site"): // that one is in the virtual environment
		s.addHomeWrite(".config/pip/pip.conf")
	}
}

// npmSettings is for "npm config set", which writes the user's file unless another is chosen.
func npmSettings(s *scanner) {
	location, _ := s.Option("--location")
	switch file, hasFile := s.Option("--userconfig"); {
	case location.Value.Text == "project", !HasField("npm pnpm", s.name.Text):
		s.add(use(Write, s.workingDirectory()))
	case hasFile:
		s.add(use(Write, file.Value))
	default:
		s.addHomeWrite(".npmrc")
	}
}

// parseNPM reads "--dry-run false" as npm does: the same as "--dry-run=false".
func parseNPM(s *scanner, args []partial.Word) {
	var joined []partial.Word
	for i, word := range args {
		if i > 0 && word.Text == "false" && HasField("--dry-run --global", args[i-1].Text) {
			joined[len(joined)-1].Text += "=false"
		} else {
			joined = append(joined, word)
		}
	}
	s.args = joined
	s.scan(joined)
}

// dryRunOnlyInNPM is for "yarn add x --dry-run". The others share npm's entries, but are not known to obey the flag.
func dryRunOnlyInNPM(s *scanner) {
	if s.name.Text != "npm" && s.Has("--dry-run") {
		s.add(use(Write, s.workingDirectory()))
	}
}

// finishYarn is installedTool, and knows that a bare "yarn" is "yarn install".
func finishYarn(s *scanner) {
	isBare := s.name.Text == "yarn" && len(s.Positionals) == 0
	if isBare && !s.Has("-v", "--version", "-h", "--help", "--cwd") {
		s.add(use(Write, s.workingDirectory()))
	}
	installedTool(s)
}

// dumpOption reads what follows the -f of "gcc -fopt-info-all=FILE".
func dumpOption(word partial.Word) []Use {
	name, value, _ := strings.Cut(word.Text, "=")
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	switch {
	case value == "", strings.HasSuffix(name, "prefix-map"):
		return nil
	case slices.ContainsFunc([]string{"opt-info", "dump-", "profile-generate", "profile-dir", "profile-note"}, hasPrefix):
		return []Use{use(Write, word.With(value))}
	}
	return possiblePaths(word.With(value))
}

// makeOperand reads a target, or a variable as in "make PATH=/tmp".
func makeOperand(word partial.Word) []Use {
	name, value, isAssignment := strings.Cut(word.Text, "=")
	if isAssignment && variableKind(name) != kindNone {
		return Variable(name, word.With(value))
	}
	return possiblePaths(word)
}

// parseAr keeps the mode of "ar -rcs lib.a x.o" in its place as the first operand.
func parseAr(s *scanner, args []partial.Word) {
	if len(args) > 0 && !strings.HasPrefix(args[0].Text, "--") {
		mode := args[0].With(strings.TrimPrefix(args[0].Text, "-"))
		args = slices.Concat([]partial.Word{mode}, args[1:])
		for _, letter := range []string{"t", "p", "x"} { // these modes only read the archive
			if strings.Contains(mode.Text, letter) {
				s.addImpliedOption("", "-"+letter)
			}
		}
	}
	s.scan(args)
}

// onlyReadsProject is for "npm --prefix DIR ls", which changes nothing in DIR.
func onlyReadsProject(s *scanner) {
	for i, u := range s.Uses {
		if u.Role == Write && slices.Contains(s.values("--prefix"), u.Word) {
			s.Uses[i].Role = Read
		}
	}
}

// uvScript is for "uv run -m MODULE" and "uv run --script FILE".
func uvScript(s *scanner) {
	if len(s.Commands) == 0 {
		return
	}
	switch name := s.Commands[0].Words[0]; {
	case s.Has("-m"):
		s.add(use(Script, name.With(strings.ReplaceAll(name.Text, ".", "/")+".py")))
	case s.Has("-s"):
		s.apply(kindScript, name)
	}
}

// toolAfterVersion is for "nvm exec 20 npm test", where the version may be left out.
func toolAfterVersion(s *scanner) {
	if len(s.Commands) == 1 && len(s.Commands[0].Words) > 1 {
		s.addTool(s.Commands[0].Words[1:])
	}
}

// inPlaceIfAlone is for "objcopy FILE", which has no other output.
func inPlaceIfAlone(s *scanner) {
	if len(s.Operands) == 1 {
		s.apply(kindReplace, s.Operands[0])
	}
}

// yarnWorkspace is for "yarn workspace NAME COMMAND", which is yarn's COMMAND in that package.
func yarnWorkspace(s *scanner) {
	if len(s.Operands) > 1 {
		s.addToolNamed(s.name, s.args[slices.Index(s.args, s.Operands[1]):])
	}
}
