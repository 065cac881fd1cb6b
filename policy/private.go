package policy

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// IsPrivate reports whether private_paths covers a path that has been resolved.
func (p *Engine) IsPrivate(resolved string) bool { return p.private.matching(resolved) != nil }

// privateViolation refuses to read or overwrite a private file by name. Asking
// whether it exists passes, and so does making one that does not.
func (c *checker) privateViolation(a effects.Access, file string) *violation {
	entry := c.private.matching(file)
	if entry == nil || a.Op == effects.Read && c.showsNoContent(a) {
		return nil
	}
	if a.Guessed && !c.tree.Exists(file) { // redis-cli get cache.key
		return nil
	}
	if c.isPrivateOnlyByPreset(file) && holdsNoSecret(file) {
		return nil
	}
	found, err := pathcheck.Lstat(file)
	isAbsent := err == nil && found.Kind == pathcheck.Missing
	// "python -m venv .env" makes a directory of that name, which holds no secret.
	if a.Op == effects.Write && isAbsent || c.isInVirtualEnvironment(file) {
		return nil
	}
	how := "Programs may load it themselves."
	if a.Op != effects.Write && strings.HasPrefix(path.Base(file), ".env") {
		how = "Have the program load it, with `node --env-file .env`, `uv run --env-file .env` or a dotenv library."
	}
	return &violation{
		code: PathDenied, entry: entry,
		why:  "which private_paths keeps from commands (" + entry.Text + ")",
		hint: how + " If the task needs a value in it, or a change to it, ask the user.",
	}
}

func (p *Engine) isPrivateOnlyByPreset(file string) bool {
	return !slices.ContainsFunc(p.private, func(own *pattern) bool {
		return own.entry.Origin.Source.Role != config.FromPreset && own.covers(file) && !own.excepts(file)
	})
}

// holdsNoSecret is for the names that a preset cannot decide about: most .npmrc
// files have only settings, and most .pem files only certificates.
func holdsNoSecret(file string) bool {
	const largest = 1 << 20
	isKey := path.Ext(file) == ".pem" || path.Ext(file) == ".key"
	isSettings := path.Base(file) == ".npmrc" || path.Base(file) == ".yarnrc.yml"
	if !isKey && !isSettings {
		return false
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return false
	}
	content, err := os.ReadFile(file)
	text := string(content)
	if isKey {
		isPublic := strings.Contains(text, "BEGIN CERTIFICATE") || strings.Contains(text, "PUBLIC KEY-----")
		return err == nil && isPublic && !strings.Contains(text, "PRIVATE KEY")
	}
	return err == nil && !npmLogin().MatchString(text)
}

// npmLogin matches _authToken=abc and a password in a URL, but not _authToken=${NPM_TOKEN}.
var npmLogin = sync.OnceValue(func() *regexp.Regexp {
	const name, literalValue = `(_auth|authtoken|authident|password|\bkey)"?\s*[=:]\s*["']?`, `([^"'\s$]|\$[^{])`
	const inURL = `://[^/\s]*:[^/\s$]+@`
	return regexp.MustCompile("(?i)" + name + literalValue + "|" + inURL)
})

func (c *checker) isInVirtualEnvironment(file string) bool {
	outermost := file
	for dir := path.Dir(file); dir != "/" && c.IsPrivate(dir); dir = path.Dir(dir) {
		outermost = dir
	}
	marker, _ := pathcheck.Lstat(outermost + "/pyvenv.cfg")
	return marker.Kind == pathcheck.File
}

// showsNoContent is true of "test -f .env", "git check-ignore .env" and "node --env-file .env".
func (c *checker) showsNoContent(a effects.Access) bool {
	// A variable stands as the program in "GOOGLE_APPLICATION_CREDENTIALS=key.json python app.py".
	isVariable := a.Program == strings.ToUpper(a.Program)
	if programs.NeverOpensFiles(a.Program) || isVariable && namesKeyFile(a.Program) {
		return true
	}
	return slices.ContainsFunc(c.runs, func(r effects.Run) bool {
		if r.Segment != a.Segment || r.Call == nil || path.Base(r.Name.Text) != a.Program {
			return false
		}
		isOperand := slices.ContainsFunc(r.Call.Operands, func(word partial.Word) bool { return word.Span == a.Path.Span })
		isLoaded := programs.LoadsEnvFile(a.Program, r.Args, a.Path.Span) || loadsKey(r, a.Path.Span)
		return isLoaded || isOperand && programs.LeavesOperandsUnopened(a.Program, r.Call)
	})
}

// namesKeyFile reports whether an option or a variable is, by its name, for a key or a login.
func namesKeyFile(name string) bool {
	name = strings.ToLower(name)
	isInName := func(word string) bool { return strings.Contains(name, word) }
	return slices.ContainsFunc([]string{"key", "cert", "credentials", "userconfig"}, isInName)
}

// loadsKey is true of the file in "uvicorn --ssl-keyfile key.pem" and "ssh -i key.pem".
func loadsKey(r effects.Run, file partial.Span) bool {
	program := path.Base(r.Name.Text)
	at := slices.IndexFunc(r.Args, func(arg partial.Word) bool { return arg.Start <= file.Start && file.End <= arg.End })
	if at < 0 {
		return false
	}
	option, _, hasValue := strings.Cut(r.Args[at].Text, "=")
	if !hasValue && at > 0 {
		option = r.Args[at-1].Text
	}
	if programs.HasField("ssh scp sftp", program) {
		return option == "-i"
	}
	mayUseKeys := r.Call.Traits.Has(programs.RunsAnything|programs.Untabled|programs.Sends) || program == "openssl"
	return mayUseKeys && strings.HasPrefix(option, "-") && namesKeyFile(option)
}

// dependencySources returns where the policy's toolchains keep other people's code, which may be read by name.
func dependencySources(c *config.Config) (list pathList) {
	var r config.Resolver
	ecosystems := toolchains.Named(c.Texts(config.Toolchains))
	if own := toolchains.Folder(c.Place, c.Project(), ecosystems); own != "" {
		list = append(list, listedPath{path: r.Resolve(own)})
	}
	for _, ecosystem := range ecosystems {
		for _, source := range ecosystem.Sources {
			for _, place := range toolchains.Places(c.Place, source) {
				list = append(list, listedPath{path: r.Resolve(place)})
			}
		}
	}
	return list
}
