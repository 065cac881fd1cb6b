package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// A breach is why a resolved path is refused.
type breach struct {
	code      Code
	why, hint string
}

var noExecBreach = &breach{NoExec, "which no_exec_files says must not be run", "You may read and edit it, but leave running it to the user."}

func (c *checker) access(a effects.Access) {
	if a.Path.Expanded && !c.settings.Shell.ExpandPaths {
		return
	}
	files, err := c.tree.Resolve(a.Dir, a.Path.Text, !a.Link)
	if stuck, ok := errors.AsType[*fs.PathError](err); ok {
		// Where it stopped may be enough to refuse it.
		if breach, _ := c.permit(path.Clean(stuck.Path), effects.Read); breach != nil {
			c.refuse(a, stuck.Path, breach)
		} else {
			c.problem(effects.Problem{Kind: effects.UnknownPath, Word: a.Path, Why: "cannot be resolved: " + cause(err)})
		}
	}
	for _, file := range files {
		if number, ok := strings.CutPrefix(file, "/dev/fd/"); ok {
			c.descriptor(a, number)
			continue
		}
		breach, root := c.judge(a, file)
		if breach != nil {
			c.refuse(a, file, breach)
		}
		c.explain(a, file, root)
	}
}

// descriptor judges /dev/fd/N as the file that the command has opened there, if any.
func (c *checker) descriptor(a effects.Access, number string) {
	fd, err := strconv.Atoi(number)
	files := a.Files
	a.Files = nil
	for _, open := range slices.Sorted(maps.Keys(files)) {
		if open != fd && err == nil && (open < 10 || fd < 10) { // the shell picks the numbers from 10 up
			continue
		}
		if a.Path.Text = files[open]; partial.HasAny(a.Path.Text) || !partial.Tame(a.Path.Text) && a.Op != effects.Read {
			c.problem(effects.Problem{Kind: effects.UnknownPath, Word: a.Path, Why: "stands for a file that is not known until the command runs"})
		} else {
			c.access(a)
		}
	}
	if files[fd] == "" {
		c.explain(a, "/dev/fd/"+number, "/dev/fd")
	}
}

// judge applies everything that the policy says to one resolved file of an access.
func (c *checker) judge(a effects.Access, file string) (_ *breach, root string) {
	if file == "/dev/null" && !a.Link {
		return nil, file
	}
	breach, root := c.permit(file, a.Op)
	// The name that was used counts as well as where it leads.
	names, _ := c.tree.Resolve(a.Dir, strings.TrimRight(a.Path.Text, "/"), false)
	for _, name := range names {
		if a.Op == effects.Execute && breach != nil && breach.code == PathOutside && within(name, c.executables) != "" {
			breach, root = nil, within(name, c.executables)
		}
		if breach == nil && name != file && a.Path.Text != "/" {
			breach = c.forbidden(name, a.Op)
		}
	}
	switch {
	case breach != nil:
	case (a.Op == effects.Execute || a.Op == effects.Interpret) && (c.isNoExec(file) || a.Listed && c.listsNoExec(a, file)):
		breach = noExecBreach
	case a.Op == effects.Write && (a.Whole || a.Places):
		breach = c.beneath(a, file)
	}
	if breach != nil {
		root = ""
	}
	return breach, root
}

// permit says whether op may be done to a resolved path, and which root admits it.
func (p *Policy) permit(file string, op effects.Op) (_ *breach, root string) {
	if breach := p.forbidden(file, op); breach != nil {
		return breach, ""
	}
	access, root := p.roots.Permit(file)
	switch {
	case access == pathcheck.Writable || access == pathcheck.ReadOnly && op != effects.Write:
		return nil, root
	case access == pathcheck.ReadOnly:
		return &breach{PathReadOnly, "which read_only_paths makes read-only (" + quote(root) + ")", p.whereToWork(op)}, ""
	case op != effects.Write && file == p.python():
		return nil, "{{runtime.python}}"
	}
	return &breach{PathOutside, "outside allowed_paths", p.whereToWork(op)}, ""
}

// forbidden applies what beats every grant.
func (p *Policy) forbidden(file string, op effects.Op) *breach {
	if entry := p.deniedBy(file); entry != "" {
		return &breach{PathDenied, "which denied_paths denies (" + entry + ")", "Leave it alone. If the task needs something in it, ask the user."}
	}
	if op == effects.Write && p.isProtected(file) {
		return &breach{PathProtected, "one of the guard's own files", "Only the user may change it. Tell them what you need."}
	}
	return nil
}

func (p *Policy) whereToWork(op effects.Op) string {
	granted := p.roots.Writable
	if op != effects.Write && len(granted) == 0 {
		granted = p.roots.ReadOnly
	}
	var roots []string
	for _, root := range granted {
		if !pathcheck.Within(root, "/dev") && !slices.Contains(roots, root) && len(roots) <= 3 {
			roots = append(roots, root)
		}
	}
	switch {
	case op == effects.Execute:
		return "Call the program by its name alone, without a path."
	case len(roots) == 0:
		return "Nothing is in allowed_paths, so nothing may be changed. Ask the user if the task needs it."
	case len(roots) > 3:
		roots = append(roots[:3], "…")
	}
	return "Work under " + strings.Join(roots, " or ") + ", or ask the user to change the policy."
}

func (c *checker) refuse(a effects.Access, file string, b *breach) {
	actor, verb := a.Program, [...]string{"read", "write", "run", "run"}[a.Op]
	if actor == "" || a.Op == effects.Execute {
		actor = "the shell"
	}
	switch {
	case actor == "cd" || actor == "pushd":
		verb = "enter"
	case a.Op == effects.Write && a.Listed:
		verb = "change files under"
	case a.Op == effects.Write && a.Link && a.Whole && !a.Places:
		verb = "remove"
	case actor == strings.ToUpper(actor) && len(actor) > 1: // a variable
		verb = "name"
	}
	object := quote(file)
	if written := strings.TrimSuffix(a.Path.Text, "/."); written != file && written != "" {
		object = quote(written) + ", that is " + object
	}
	hint := b.hint
	if b.code == PathOutside && c.unsureCd.Text != "" && c.unsureCd.End < a.Path.Start && strings.Contains(c.request.Command[a.Path.Start:a.Path.End], "..") {
		hint = "The cd to " + quote(c.unsureCd.Text) + " may fail: join what follows it with &&. " + hint
	}
	c.report(Deny, b.code, a.Path.Span, fmt.Sprintf("%s would %s %s, %s", quoteActor(actor), verb, object, b.why), hint)
}

func quoteActor(actor string) string {
	if strings.HasPrefix(actor, "the ") {
		return actor
	}
	return quote(actor)
}

func (c *checker) explain(a effects.Access, file, root string) {
	if !c.request.Explain {
		return
	}
	use := PathUse{partial.Show(a.Path.Text), [...]string{"read", "write", "run", "run"}[a.Op], partial.Show(file), root}
	if segment := c.segment(a.Segment); !slices.Contains(segment.Paths[max(0, len(segment.Paths)-100):], use) {
		segment.Paths = append(segment.Paths, use)
	}
}
