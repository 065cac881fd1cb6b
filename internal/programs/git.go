package programs

import (
	"path"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// gitSettings gives the kind of value of the settings that name a program or a
// file; every other is text. Keys are patterns, in lower case.
var gitSettings = []struct{ kind, keys string }{
	{"hook", `core.pager core.editor core.sshcommand core.askpass core.gitproxy core.fsmonitor core.alternaterefscommand
		sequence.editor pager.* diff.external diff.*.command diff.*.textconv filter.*.clean filter.*.smudge filter.*.process
		merge.*.driver gpg.program gpg.*.program gpg.ssh.defaultkeycommand *tool.*.cmd *tool.*.path browser.*.cmd
		browser.*.path man.*.cmd man.*.path remote.*.uploadpack remote.*.receivepack uploadpack.packobjectshook
		interactive.difffilter trailer.*.cmd trailer.*.command tar.*.command sendemail.*cmd sendemail.smtpserver
		hook.*.command gc.recentobjectshook imap.tunnel`},
	{"opaque", "protocol.allow protocol.ext.allow remote.*.vcs"},
	{"read", `include.path includeif.*.path core.hookspath core.excludesfile core.attributesfile commit.template
		init.templatedir blame.ignorerevsfile mailmap.file diff.orderfile http.*cookiefile http.*sslcert http.*sslkey`},
	{"write", "core.worktree trace2.*target format.outputdirectory"},
	{"remote", "remote.*.url remote.*.pushurl submodule.*.url"},
}

func gitSetting(key, value partial.Word) []Use {
	name := strings.ToLower(strings.ReplaceAll(key.Text, "/", "_"))
	command, shellCommand := strings.CutPrefix(value.Text, "!")
	switch {
	case !partial.Known(key.Text):
		return usesOf("opaque", key)
	case value.Text == "":
		return nil
	case strings.HasPrefix(name, "alias."):
		if !shellCommand {
			command = "git " + command
		}
		return []Use{{Role: Hook, Word: value.With(command), Alias: strings.TrimPrefix(name, "alias."), Dirs: -1}}
	case strings.HasPrefix(name, "credential.") && strings.HasSuffix(name, "helper") && !shellCommand && command[0] != '/':
		return []Use{use(Hook, value.With("git credential-"+command))}
	case strings.HasSuffix(name, ".helper"), shellCommand && strings.HasSuffix(name, ".update"):
		return []Use{use(Hook, value.With(command))}
	case HasField("true false yes no on off 0 1 never", value.Text):
		return nil
	}
	for _, group := range gitSettings {
		for pattern := range strings.FieldsSeq(group.keys) {
			if ok, _ := path.Match(pattern, name); ok {
				return expandHome(usesOf(group.kind, value))
			}
		}
	}
	return nil
}

func fromTop(uses []Use) []Use {
	for i := range uses {
		uses[i].FromTop = true
	}
	return uses
}

// expandHome marks the paths that begin with ~/, which git expands itself.
func expandHome(uses []Use) []Use {
	for i, u := range uses {
		if rest, ok := strings.CutPrefix(u.Text, "~/"); ok && (u.Role == Read || u.Role == Write) {
			uses[i].Text, uses[i].Home = rest, true
		}
	}
	return uses
}

// gitConfig judges the setting that "git config" stores, and the file it goes to.
func gitConfig(s *scanner) {
	operands := s.Operands
	changes := s.Has("--unset", "-e")
	if len(operands) > 0 && HasField("set unset get list edit rename-section remove-section", operands[0].Text) {
		changes = !HasField("get list", operands[0].Text)
		if operands = operands[1:]; !changes {
			operands = nil
		}
	}
	if len(operands) > 1 && !s.Has("--get") {
		changes = true
		s.add(fromTop(gitSetting(operands[0], operands[1]))...)
	}
	file, named := s.Option("-f")
	target := use(Write, s.name.With("."))
	switch {
	case named:
		target.Word = file.Value
	case s.Has("--global"):
		target.Text, target.Home = ".gitconfig", true
	case s.Has("--system"):
		target.Text = "/etc/gitconfig"
	}
	if changes {
		s.add(target)
	}
}

// revision reads a word that is a revision, a path, or REVISION:path.
func revision(word partial.Word) []Use {
	uses := []Use{use(Read, word)}
	if _, file, ok := strings.Cut(word.Text, ":"); ok && !strings.HasPrefix(file, "/") {
		uses = append(uses, use(Read, word.With(file)))
		uses[1].FromTop = !strings.HasPrefix(file, "./") && !strings.HasPrefix(file, "../")
	}
	return uses
}

// remote reads a word that is a URL, host:path, or a local path.
func remote(word partial.Word) []Use {
	host, _, found := strings.Cut(word.Text, ":")
	switch {
	case strings.HasPrefix(word.Text, host+"::"):
		return usesOf("opaque", word)
	case found && !strings.Contains(host, "/") && partial.Known(host):
		return fileURL(word)
	}
	return []Use{use(Read, word)}
}

// joinedOperands is for "git submodule foreach", whose further words are the command's arguments.
func joinedOperands(s *scanner) {
	if len(s.Operands) > 1 {
		s.Uses, s.Commands = nil, []Command{{Words: s.Operands}}
	}
}
