package confine

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/pathcheck"
)

func (p *planner) top() string {
	if top := p.terms.Repository.Top; top != "" {
		return top
	}
	return p.tree.resolve(p.place.Dir)
}

// Only a call's owner needs these, so they are not compiled at every start.
var (
	hookCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:command|bash)"\s*:\s*("(?:[^"\\]|\\.)*")`) })
	// projectDir is how a hook's command spells the project's directory.
	projectDir = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\$\{?\w+_PROJECT_DIR\}?|\$\(git rev-parse --show-toplevel\)`)
	})
)

// hookScripts returns the harnesses' folders of hooks, and the scripts that their settings name, where commands can write.
func (p *planner) hookScripts() (scripts []string) {
	for _, settings := range p.protected {
		dir := path.Dir(settings)
		if harnessfiles.Owner(dir) == nil || path.Ext(settings) != ".json" {
			continue
		}
		scripts = append(scripts, dir+"/hooks")
		for _, match := range hookCommand().FindAllStringSubmatch(files.ReadStart(settings, 1<<20), -1) {
			command, _ := strconv.Unquote(match[1]) // unread, it names nothing
			scripts = append(scripts, p.scriptOf(command))
		}
	}
	return slices.DeleteFunc(scripts, func(file string) bool { return !within(file, p.Writable) || !p.canPutBack(file) })
}

// scriptOf returns the first word of a command that names a file in a writable place, or "".
func (p *planner) scriptOf(command string) string {
	const mostWords = 3 // as in "uv run hook.py"
	words := strings.Fields(projectDir().ReplaceAllString(command, "."))
	for _, word := range words[:min(len(words), mostWords)] {
		word = strings.NewReplacer(`"`, "", "'", "", "~", p.home, "$HOME", p.home).Replace(word)
		if !path.IsAbs(word) {
			word = p.top() + "/" + word
		}
		if file := p.tree.resolve(word); p.tree.kind(file) == pathcheck.File && within(file, p.Writable) {
			return file
		}
	}
	return ""
}

// noteRepository records a repository that a search has met, if commands can write to it.
func (p *planner) noteRepository(top string) {
	r, _ := gitlayout.At(top)
	if within(r.CommonDir, p.Writable) && r.CommonDir != p.terms.Repository.CommonDir && !slices.Contains(p.nested, r) {
		p.nested = append(p.nested, r)
	}
}
