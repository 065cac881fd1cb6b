package policy

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/secrets"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// IsPrivate reports whether private_paths covers a path that has been resolved.
func (p *Engine) IsPrivate(resolved string) bool { return p.private.matching(resolved) != nil }

// privateViolation refuses to read or overwrite a private file by name, unless masking can follow
// that. Asking whether it exists passes, and so does making one that does not.
func (c *checker) privateViolation(a effects.Access, file string) *violation {
	entry := c.private.matching(file)
	if entry == nil || a.Op == effects.Read && c.showsNoContent(a) {
		return nil
	}
	if a.Guessed && !c.tree.Exists(file) { // redis-cli get cache.key
		return nil
	}
	c.verdict.Reach.PrivateFiles = append(c.verdict.Reach.PrivateFiles, file)
	if !c.holdsSecrets(file, &c.tracker) {
		return nil
	}
	found, err := pathcheck.Lstat(file)
	isAbsent := err == nil && found.Kind == pathcheck.Missing
	if a.Op == effects.Write && isAbsent {
		return nil
	}
	if c.request.Masked {
		return c.choreViolation(a, file, entry)
	}
	how := "Programs may load it themselves."
	if a.Op != effects.Write && strings.HasPrefix(path.Base(file), ".env") {
		how = "Have the program load it, with `node --env-file .env`, `uv run --env-file .env` or a dotenv library."
	}
	return keptPrivate(entry, how+" If the task needs a value in it, or a change to it, ask the user.")
}

func keptPrivate(entry *config.Entry, hint string) *violation {
	return &violation{code: PathDenied, entry: entry, why: "which private_paths keeps from commands (" + entry.Text + ")", hint: hint}
}

func (p *Engine) isPrivateOnlyByPreset(file string) bool {
	return !slices.ContainsFunc(p.private, func(own *pattern) bool {
		return own.entry.Origin.Source.Role != config.FromPreset && own.covers(file) && !own.excepts(file)
	})
}

// MayHoldSecrets reports whether a resolved path is private, or is one that a preset denies for its secrets.
func (p *Engine) MayHoldSecrets(file string) bool {
	denial := p.denied.matching(file)
	isDeniedByPreset := denial != nil && denial.Origin.Source.Role == config.FromPreset
	return isDeniedByPreset || p.IsPrivate(file) && !p.isInVirtualEnvironment(file)
}

// HoldsSecrets is MayHoldSecrets, without a file of settings or of certificates whose content shows that it has none.
func (p *Engine) HoldsSecrets(file string) bool { return p.holdsSecrets(file, new(gitlayout.Tracker)) }

func (p *Engine) holdsSecrets(file string, tracker *gitlayout.Tracker) bool {
	if !p.MayHoldSecrets(file) {
		return false
	}
	content, isRead := readPrivate(file)
	isKnown := isRead || isAbsent(file) && secrets.IsMostlySettings(file)
	if !isKnown || !secrets.MayHoldNone(file) || !p.isPrivateOnlyByPreset(file) {
		return true
	}
	found := secrets.InFile(file, content)
	if slices.ContainsFunc(found, func(s secrets.Secret) bool { return s.Doubt == secrets.Certain }) {
		return true
	}
	if found == nil {
		return false
	}
	_, isUnchanged := tracker.State(file)
	return !isUnchanged
}

// readPrivate returns a file's content, if masking would find all its secrets. It never opens a named pipe.
func readPrivate(file string) (content []byte, isFullyMasked bool) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() >= secrets.LargestFile {
		return nil, false
	}
	content, err := os.ReadFile(file)
	return content, err == nil && secrets.IsFullyMasked(file, content)
}

// isInVirtualEnvironment is for "python -m venv .env", which makes a directory of that name.
func (p *Engine) isInVirtualEnvironment(file string) bool {
	outermost := file
	for dir := path.Dir(file); dir != "/" && p.IsPrivate(dir); dir = path.Dir(dir) {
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
	if program == "openssl" && r.Args[0].Text == "x509" && option == "-in" { // it prints only the certificate
		return true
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
