package programs

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// gitSettings gives the kind of value of the settings that name a program or a
// file; every other is text. Keys are patterns, in lower case.
var gitSettings = []struct {
	kind kind
	keys string
}{
	{kindHook, `core.pager core.editor core.sshcommand core.askpass core.gitproxy core.fsmonitor
		core.alternaterefscommand sequence.editor pager.* diff.external diff.*.command diff.*.textconv
		filter.*.clean filter.*.smudge filter.*.process merge.*.driver gpg.program gpg.*.program
		gpg.ssh.defaultkeycommand *tool.*.cmd *tool.*.path browser.*.cmd browser.*.path man.*.cmd man.*.path
		remote.*.uploadpack remote.*.receivepack uploadpack.packobjectshook interactive.difffilter
		trailer.*.cmd trailer.*.command tar.*.command sendemail.*cmd sendemail.smtpserver
		hook.*.command gc.recentobjectshook imap.tunnel`},
	{kindUnknownCode, "protocol.allow protocol.ext.allow remote.*.vcs"},
	{kindRead, `include.path includeif.*.path core.hookspath core.excludesfile core.attributesfile commit.template
		init.templatedir blame.ignorerevsfile mailmap.file diff.orderfile
		http.*cookiefile http.*sslcert http.*sslkey http.*sslcainfo http.*sslcapath http.*pinnedpubkey
		*fsck.skiplist format.signaturefile gpg.ssh.allowedsignersfile gpg.ssh.revocationfile user.signingkey`},
	{kindWrite, "core.worktree trace2.*target format.outputdirectory"},
	{kindRemote, "remote.*.url remote.*.pushurl submodule.*.url"},
}

// gitAssignment reads the KEY=VALUE of "git -c".
func gitAssignment(word partial.Word) []Use {
	key, value, _ := strings.Cut(word.Text, "=")
	return fromTop(gitSetting(word.With(key), word.With(value)))
}

// gitSetting returns what a setting leads git to open or run.
func gitSetting(key, value partial.Word) []Use {
	if !partial.Known(key.Text) {
		return unknownCode(key)
	}
	if value.Text == "" {
		return nil
	}
	// A key may hold a URL, whose slashes the * of path.Match would not match.
	name := strings.ToLower(strings.ReplaceAll(key.Text, "/", "_"))
	if hook, ok := gitCommandSetting(name, value); ok {
		return []Use{hook}
	}
	if HasField("true false yes no on off 0 1 never", value.Text) { // pager.log=false
		return nil
	}
	for _, group := range gitSettings {
		for pattern := range strings.FieldsSeq(group.keys) {
			if ok, _ := path.Match(pattern, name); ok {
				return markHomePaths(usesOf(group.kind, value))
			}
		}
	}
	return nil
}

// gitCommandSetting reads the settings in which a leading "!" marks a shell command.
func gitCommandSetting(name string, value partial.Word) (hook Use, ok bool) {
	command, isShell := strings.CutPrefix(value.Text, "!")
	if alias, isAlias := strings.CutPrefix(name, "alias."); isAlias {
		if !isShell { // alias.st=status
			command = "git " + command
		}
		hook = use(Hook, value.With(command))
		hook.Alias = alias
		return hook, true
	}
	isCredentialHelper := strings.HasPrefix(name, "credential.") && strings.HasSuffix(name, "helper")
	isShortName := !isShell && !strings.HasPrefix(command, "/")
	switch {
	case isCredentialHelper && isShortName: // credential.helper=store
		return use(Hook, value.With("git credential-"+command)), true
	case strings.HasSuffix(name, ".helper"): // credential.helper=/bin/helper
		return use(Hook, value.With(command)), true
	case isShell && strings.HasSuffix(name, ".update"): // submodule.lib.update=!make
		return use(Hook, value.With(command)), true
	}
	return Use{}, false
}

// fromTop marks the paths as relative to the top of git's work tree.
func fromTop(uses []Use) []Use {
	for i := range uses {
		uses[i].FromTop = true
	}
	return uses
}

// markHomePaths marks the paths that begin with ~/, which git expands itself.
func markHomePaths(uses []Use) []Use {
	for i, u := range uses {
		rest, inHome := strings.CutPrefix(u.Text, "~/")
		isPath := u.Role == Read || u.Role == Write
		if inHome && isPath {
			uses[i].Text = rest
			uses[i].Home = true
		}
	}
	return uses
}

// gitConfig judges the setting that "git config" stores, and the file it goes to.
func gitConfig(s *scanner) {
	operands := s.Operands
	writes := s.Has("--unset", "-e")
	if len(operands) > 0 {
		switch operands[0].Text {
		case "get", "list":
			return
		case "set", "unset", "edit", "rename-section", "remove-section":
			writes = true
			operands = operands[1:]
		}
	}
	if len(operands) > 1 && !s.Has("--get") { // git config KEY VALUE
		writes = true
		s.add(fromTop(gitSetting(operands[0], operands[1]))...)
		s.addLowerCaseKey(operands[0])
	}
	if writes {
		s.addGitConfigWrite()
	}
}

// addLowerCaseKey lets a rule for core.hookspath match core.HooksPath, as git ignores the case.
func (s *scanner) addLowerCaseKey(key partial.Word) {
	if lower := strings.ToLower(key.Text); partial.Known(key.Text) && lower != key.Text {
		s.Positionals = append(s.Positionals, Positional{Word: key.With(lower)})
	}
}

// addGitConfigWrite records the write to the file that "git config" changes.
func (s *scanner) addGitConfigWrite() {
	switch file, hasFile := s.Option("-f"); {
	case hasFile:
		s.add(use(Write, file.Value))
	case s.Has("--global"):
		s.addHomeWrite(".gitconfig")
	case s.Has("--system"):
		s.add(use(Write, s.name.With("/etc/gitconfig")))
	default:
		s.add(use(Write, s.name.With(".")))
	}
}

// revision reads a word that is a revision, a path, or REVISION:path.
func revision(word partial.Word) []Use {
	whole := use(Read, word)
	before, file, hasFile := cutRevision(word.Text)
	hasMagic := before == "" && file != "" && isOneOf(file[0], "/!^(")
	switch {
	case hasMagic:
		return pathspecUses(Read, word)
	case !hasFile || strings.HasPrefix(file, "/"):
		return []Use{whole}
	case before == "" && len(file) > 1 && isDigit(file[0]) && file[1] == ':': // :0:FILE, a stage of the index
		file = file[len("0:"):]
	}
	inRevision := use(Read, word.With(file))
	inRevision.FromTop = !strings.HasPrefix(file, "./") && !strings.HasPrefix(file, "../")
	return []Use{whole, inRevision}
}

// cutRevision cuts text at the first colon outside braces: HEAD@{10:00}:FILE
func cutRevision(text string) (revision, file string, hasFile bool) {
	depth := 0
	for i := range len(text) {
		switch {
		case text[i] == '{':
			depth++
		case text[i] == '}' && depth > 0:
			depth--
		case text[i] == ':' && depth == 0:
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

// lineRange reads the START,END:FILE of "git log -L".
func lineRange(word partial.Word) []Use {
	file := word.Text[strings.LastIndexByte(word.Text, ':')+1:]
	return []Use{use(Read, word.With(file))}
}

// submoduleForeach is for "git submodule foreach rm -r x". One operand is text
// for the shell, but several are a command and its arguments.
func submoduleForeach(s *scanner) {
	if len(s.Operands) > 1 {
		s.Uses = nil
		s.Commands = []Command{{Words: s.Operands}}
	}
}

// writesWithValue is for "git symbolic-ref NAME", which only reads unless a value follows.
func writesWithValue(s *scanner) {
	if len(s.Operands) > 1 {
		s.add(use(Write, s.workingDirectory()))
	}
}

// gitCommit is for "git commit --long --no-short", which commits. Each format implies a
// dry run, but the three are one setting, and the negation of any takes it back.
func gitCommit(s *scanner) {
	negatesFormat := func(option Option) bool {
		rest, isNegation := strings.CutPrefix(option.given, "--no-")
		isAbbreviation := func(format string) bool { return strings.HasPrefix(format, rest) }
		return isNegation && slices.ContainsFunc([]string{"short", "porcelain", "long"}, isAbbreviation)
	}
	commits := !s.Has("--dry-run") && slices.ContainsFunc(s.Options, negatesFormat)
	// Even a dry run stores the files that it would stage.
	stages := s.Has("-a", "--pathspec-from-file", "-p", "--patch", "--interactive") || len(s.Operands) > 0
	if commits || stages {
		s.add(use(Write, s.workingDirectory()))
	}
}

// gitClone adds the directory that is named after the repository, if no other is given.
func gitClone(s *scanner) {
	if len(s.Operands) == 1 {
		source := s.Operands[0]
		name := strings.TrimSuffix(path.Base(source.Text), ".git")
		s.add(use(Write, s.workingDirectory()))
		if partial.Known(name) && name != ".." && name != "/" {
			s.add(use(Write, source.With("./"+name)))
		}
	}
}
