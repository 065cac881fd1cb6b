package snapshot

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/secrets"
)

func isInGit(c Change) bool { return gitlayout.EnclosingGitDir(string(c.Path)) != "" }

// OutsideGit returns the changes that are in no .git. A record and a rewind have the others in words.
func OutsideGit(changes []Change) []Change { return slices.DeleteFunc(slices.Clone(changes), isInGit) }

// byGitDir groups the changes that are in a .git by the outermost one.
func byGitDir(changes []Change) map[Name][]Change {
	groups := map[Name][]Change{}
	for _, c := range filter(changes, isInGit) {
		gitDir := Name(gitlayout.EnclosingGitDir(string(c.Path)))
		groups[gitDir] = append(groups[gitDir], c)
	}
	return groups
}

// gitWords says what some changes did to repositories, in lines that are safe to show.
// home is the worktree whose repository needs no naming.
func (o *objects) gitWords(changes []Change, notes []repositoryNote, home string) (lines []string) {
	groups := byGitDir(changes)
	for _, gitDir := range slices.Sorted(maps.Keys(groups)) {
		suffix := ""
		if top := Name(parentOf(string(gitDir))); top != nameOf(home) {
			suffix = " (in " + Name(path.Base(string(top))).String() + ")"
		}
		if slices.ContainsFunc(groups[gitDir], func(c Change) bool { return c.Uncertain && !isBookkeeping(c.Path) }) {
			suffix += " (uncertain)"
		}
		for _, line := range o.newGitChanges(gitDir, groups[gitDir], notes).words() {
			lines = append(lines, line+suffix)
		}
	}
	return lines
}

// isBookkeeping reports whether a path in a git directory is one that git writes in passing, and that holds no work.
func isBookkeeping(file Name) bool {
	return slices.Contains([]string{"ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG"}, path.Base(string(file)))
}

// gitChanges are those in one .git.
type gitChanges struct {
	*objects
	// files has them by their paths in it, of which its own is "".
	files map[string]Change
	refs  []refChange
}

func (o *objects) newGitChanges(gitDir Name, changes []Change, notes []repositoryNote) gitChanges {
	g := gitChanges{objects: o, files: map[string]Change{}}
	for _, c := range changes {
		g.files[strings.TrimPrefix(string(c.Path[len(gitDir):]), "/")] = c
	}
	if at := slices.IndexFunc(notes, func(note repositoryNote) bool { return note.GitDir == gitDir }); at >= 0 {
		g.refs = notes[at].Refs
	} else {
		g.refs, _ = o.refChanges(gitDir, changes, nil) // what has no copy goes unnamed
	}
	return g
}

// ownFile matches the HEAD and the index of a worktree.
var ownFile = regexp.MustCompile(`^(worktrees/[^/]+/)?(HEAD|index)$`)

func (g gitChanges) words() (lines []string) {
	if top, isChanged := g.files[""]; isChanged && (top.Before == nil || top.After == nil) {
		if !top.Before.is(Dir) && !top.After.is(Dir) {
			return nil // a worktree's pointer, of which its repository tells
		}
		return []string{top.What + " the git repository"}
	}
	for _, ref := range g.refs {
		lines = append(lines, g.refWords(ref)...)
	}
	var staged []string
	for _, name := range slices.Sorted(maps.Keys(g.files)) {
		c := g.files[name]
		folder, rest, _ := strings.Cut(name, "/")
		isOwn := ownFile.MatchString(name) && g.files[parentOf(name)].What == ""
		switch {
		case isOwn && isHead(name):
			lines = append(lines, g.headWords(name)...)
		case isOwn:
			staged = append(staged, g.restaged(c)...)
		case name == "config":
			lines = append(lines, "changed git's settings")
		case name == "info/exclude":
			lines = append(lines, "changed what git ignores")
		case folder == "hooks" && rest != "":
			lines = append(lines, fmt.Sprintf("changed git's hook %s (%s)", Name(rest), c.What))
		case folder == "worktrees" && rest != "" && !strings.Contains(rest, "/"):
			lines = append(lines, fmt.Sprintf("%s the worktree %s", c.What, Name(rest)))
		case folder == "modules":
			lines = append(lines, "changed a submodule's repository")
		}
	}
	if len(lines) == 0 && len(staged) > 0 { // a commit, a checkout and a stash all change the index
		lines = []string{"changed what is staged: " + strings.Join(FirstFew(staged), ", ")}
	}
	return slices.Compact(lines)
}

func (g gitChanges) refWords(ref refChange) []string {
	name := string(ref.Ref)
	branch, isBranch := strings.CutPrefix(name, "refs/heads/")
	tag, isTag := strings.CutPrefix(name, "refs/tags/")
	remote, isRemote := strings.CutPrefix(name, "refs/remotes/")
	subject := ref.Ref.String()
	switch {
	case name == "refs/stash":
		if gained, lost := g.logEntries("logs/" + name); len(gained) > len(lost) || ref.Before == "" {
			return []string{"stashed changes as " + shortID(ref.After)}
		}
		return []string{"took " + shortID(ref.Before) + " off the stash"}
	case isBranch:
		subject = "the branch " + Name(branch).String()
		if commits := g.commitWords("logs/"+name, Name(branch).String(), ref); commits != nil {
			return commits
		}
	case isTag:
		subject = "the tag " + Name(tag).String()
	case isRemote:
		subject = "the remote branch " + Name(remote).String()
		isPush := func(entry logEntry) bool { return entry.message == "update by push" }
		if gained, lost := g.logEntries("logs/" + name); slices.ContainsFunc(gained, isPush) {
			return []string{fmt.Sprintf("pushed %s to %s", shortID(ref.After), Name(remote))}
		} else if slices.ContainsFunc(lost, isPush) {
			return []string{fmt.Sprintf("forgot the push to %s, which the remote still has", Name(remote))}
		}
	}
	switch {
	case ref.Before == "":
		return []string{fmt.Sprintf("created %s at %s", subject, shortID(ref.After))}
	case ref.After == "":
		return []string{fmt.Sprintf("deleted %s, which was at %s", subject, shortID(ref.Before))}
	}
	return []string{fmt.Sprintf("moved %s from %s to %s", subject, shortID(ref.Before), shortID(ref.After))}
}

func (g gitChanges) headWords(name string) []string {
	text, err := g.textOf(g.files[name].After)
	head := Name(strings.TrimSpace(text))
	if err != nil || head == "" {
		return []string{"changed what is checked out"}
	}
	if branch, isBranch := strings.CutPrefix(string(head), "ref: refs/heads/"); isBranch {
		return []string{"checked out " + Name(branch).String()}
	}
	if commits := g.commitWords(join(parentOf(name), "logs/HEAD"), "no branch", refChange{After: head}); commits != nil {
		return commits
	}
	return []string{"checked out " + shortID(head)}
}

// commitWords names the commits that a reference has gained or lost, if those are all that moved it.
func (g gitChanges) commitWords(log, branch string, ref refChange) (lines []string) {
	entries, lost := g.logEntries(log)
	prefix, tip := "commit", ref.After
	if len(entries) == 0 && ref.After != "" {
		entries, prefix, tip = lost, "took back commit", ref.Before
	}
	if len(entries) == 0 || entries[len(entries)-1].id != tip {
		return nil
	}
	for _, entry := range entries {
		verb, subject, _ := strings.Cut(entry.message, ": ")
		switch verb, _, _ = strings.Cut(verb, " "); verb {
		case "commit", "cherry-pick", "revert":
			lines = append(lines, fmt.Sprintf("%s %s on %s: %s", prefix, shortID(entry.id), branch, shownSubject(subject)))
		case "branch": // it was created
		default:
			return nil
		}
	}
	return lines
}

// A logEntry is a line of a reference's log.
type logEntry struct {
	id      Name
	message string
}

// logEntries returns those that a log has gained, and those that it has lost, oldest first.
func (g gitChanges) logEntries(name string) (gained, lost []logEntry) {
	before, unread := g.textOf(g.files[name].Before)
	after, err := g.textOf(g.files[name].After)
	if unread != nil || err != nil {
		return nil, nil
	}
	return entriesBeyond(after, before), entriesBeyond(before, after)
}

func entriesBeyond(log, other string) (entries []logEntry) {
	isNew := setWithout(strings.Split(log, "\n"), strings.Split(other, "\n"))
	for line := range strings.SplitSeq(log, "\n") {
		ids, message, _ := strings.Cut(line, "\t")
		if words := strings.Fields(ids); isNew[line] && len(words) > 1 {
			entries = append(entries, logEntry{Name(words[1]), message})
		}
	}
	return entries
}

// restaged returns the paths whose entries differ between a change's two indexes.
func (o *objects) restaged(index Change) (paths []string) {
	before, isRead := o.indexEntries(index.Before)
	after, isAlsoRead := o.indexEntries(index.After)
	if !isRead || !isAlsoRead {
		return []string{"some files"}
	}
	for _, file := range differingKeys(before, after) {
		paths = append(paths, Name(file).String())
	}
	return paths
}

func shortID(id Name) string {
	if gitlayout.IsHash(string(id)) {
		return string(id[:7])
	}
	return id.String()
}

// shownSubject returns a commit's subject, cut short at anything that looks like a secret.
func shownSubject(subject string) string {
	end := min(len(subject), 100)
	for _, secret := range secrets.FindInWord(subject) {
		end = min(end, secret.Start)
	}
	shown := strings.ToValidUTF8(subject[:end], "")
	if end < len(subject) {
		shown += "…"
	}
	if strings.ContainsFunc(shown, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return Name(shown).String()
	}
	return shown
}
