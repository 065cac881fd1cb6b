package gate

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/policy"
)

// maxChecked bounds the work when many steps share one large action or environment.
const maxChecked = 4 * maxBytes

// A launch is the `cwd` and `env` of a mapping and of those round it.
type launch struct {
	// dirs has each place where a command may start, as not every runner hands
	// `cwd` down. "" is the file's own directory.
	dirs []string
	envs []*node // outermost first
}

// enter returns the launch for the mapping n, and the one for what lies inside it.
func (l launch) enter(n *node) (own, inner launch) {
	if env := n.get("env"); env.isMap() {
		l.envs = append(slices.Clip(l.envs), env)
	}
	if cwd := n.get("cwd").text(); cwd != "" {
		return launch{[]string{cwd}, l.envs}, launch{append(slices.Clip(l.dirs), cwd), l.envs}
	}
	return l, l
}

// arguments returns a mapping's `args` as the rest of a command line.
func (g *gate) arguments(n *node) string {
	args := n.get("args")
	if args.isNull() || args.isScalar() {
		return " " + args.text()
	}
	var line strings.Builder
	for _, arg := range args.children() {
		if !arg.isScalar() || args.isMap() {
			g.refuse(args, "args", "text or a list of words")
		}
		line.WriteString(" " + shellquote.Word(arg.text()))
	}
	return line.String()
}

// uniqueName returns a name that no input holds.
func uniqueName() string { return "shellguard_" + strconv.FormatUint(rand.Uint64(), 36) }

// objectToCommand returns the policy's findings against a command, or "".
// There is no one to ask when a workflow runs, so only an allow keeps it.
func (g *gate) objectToCommand(command string, l launch) string {
	if g.Policy == nil || !g.Scope.CodeExecution || g.err != nil {
		return ""
	}
	if g.template == nil {
		g.template = regexp.MustCompile(`\$?\{\{ *\.?[A-Za-z_][\w.-]* *\}\}`)
	}
	unknown := uniqueName()
	if command = g.template.ReplaceAllLiteralString(command, unknown+"_"); strings.Contains(command, "{{") {
		return "the policy cannot check a {{template}} that is more than a name"
	}
	// An unset variable, spelled so that it is unquoted whichever quotes it lands in.
	unknownWord := strings.ReplaceAll(`${X}'${X}'"${X}"`, "X", unknown)
	request, prelude := policy.Request{Env: map[string]string{}, HiddenEnv: true}, ""
	for _, env := range l.envs {
		for _, f := range env.fields {
			g.checked += len(f.key.Value) + len(f.value.text())
			if request.Env[f.key.Value] = f.value.text(); strings.Contains(f.value.text(), "{{") {
				prelude += shellquote.Word(f.key.Value) + "=${" + unknown + "}\n"
			}
		}
	}
	for _, reading := range readings(command) {
		request.Command = prelude + strings.ReplaceAll(reading, unknown+"_", unknownWord)
		for _, dir := range l.dirs {
			if g.checked += len(request.Command); g.checked > maxChecked {
				g.err = errors.New("its commands, counted each time that one is used, pass the limit of 16 MiB")
				return ""
			}
			request.Dir = under(g.Dir, dir)
			if why := refusal(g.Policy.Check(request)); why != "" {
				return strings.NewReplacer(unknownWord, "{{…}}", "${"+unknown+"}", "{{…}}", "$"+unknown, "{{…}}", unknown, "{{…}}").Replace(why)
			}
		}
	}
	return ""
}

// refusal returns a verdict's findings, or "" for an allow.
func refusal(v policy.Verdict) string {
	if v.Decision == policy.Allow {
		return ""
	}
	var findings []string
	for _, f := range v.Findings {
		findings = append(findings, fmt.Sprintf("%s [%s]", f.Message, f.Code))
	}
	if v.Decision == policy.Ask {
		return "the policy wants approval for it: " + strings.Join(findings, "; ")
	}
	return "the policy refuses it: " + strings.Join(findings, "; ")
}

// readings returns each way that a runner may take a command: as shell text,
// and split into words with no shell, as PraisonAI does with one that holds
// none of ; & | $ `. There "#", "<" and a second line are only more arguments.
func readings(command string) []string {
	words, complete := splitCommand(command)
	if !complete || strings.ContainsAny(command, ";&|$`") {
		return []string{command}
	}
	for i, w := range words {
		words[i] = shellquote.Word(w)
	}
	return slices.Compact([]string{command, strings.Join(words, " ")})
}

// splitCommand splits as Python's shlex.split does.
func splitCommand(command string) (words []string, complete bool) {
	var current strings.Builder
	var open rune // the quote in force
	begun, escaped := false, false
	for _, r := range command + " " {
		switch {
		case escaped:
			if escaped = false; open == '"' && r != '"' && r != '\\' {
				current.WriteByte('\\')
			}
			current.WriteRune(r)
		case r == '\\' && open != '\'':
			escaped, begun = true, true
		case open != 0 && r == open:
			open = 0
		case open == 0 && (r == '\'' || r == '"'):
			open, begun = r, true
		case open != 0 || !strings.ContainsRune(" \t\r\n", r):
			current.WriteRune(r)
			begun = true
		case begun:
			words, begun = append(words, current.String()), false
			current.Reset()
		}
	}
	return words, !begun
}
