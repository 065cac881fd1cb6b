package mask

import (
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/secrets"
)

// A Project is where to look for a doubtful value. Its repository's top is "" if there is none.
type Project struct {
	Top        string
	Repository gitlayout.Repository
	Getenv     func(string) string
}

// A usage finds out which values the project's own files use, in their names or their text.
// It reads only when such a value is about to be masked, only as far as it must, and each file once.
type usage struct {
	Project
	isPrivate func(file string) bool

	tracked, untracked reading
}

// A reading goes through a list of files.
type reading struct {
	left []string
	// mayHoldDumps says that a command may have written the environment to one of them.
	mayHoldDumps bool
	// sought are the values that it has looked for so far, and found those that it has met.
	sought, found map[string]bool
}

// has reports whether the project's files take away a secret's doubt. It looks for all the doubtful ones at once.
func (u *usage) has(secret secrets.Secret, all []secrets.Secret) bool {
	return u.tracked.finds(secret.Value, all, u.trackedFiles) ||
		secret.Doubt == secrets.UnlessUsed && u.untracked.finds(secret.Value, all, u.unignoredFiles)
}

func (r *reading) finds(value string, all []secrets.Secret, list func() []string) bool {
	doubtful := slices.DeleteFunc(slices.Clone(all), func(s secrets.Secret) bool { return s.Doubt == secrets.Certain })
	if !r.sought[value] {
		r.left, r.sought, r.found = list(), map[string]bool{}, map[string]bool{}
		for _, secret := range doubtful {
			r.sought[secret.Value] = true
		}
	}
	finder := New(doubtful)
	for ; len(r.left) > 0 && !r.found[value]; r.left = r.left[1:] {
		text := r.left[0] + "\n" + readText(r.left[0])
		for met := range finder.valuesIn(text) {
			r.found[met.Value] = r.found[met.Value] || !r.mayHoldDumps || !isDumpedIn(text, met)
		}
	}
	return r.found[value]
}

func isDumpedIn(text string, secret secrets.Secret) bool {
	return slices.ContainsFunc([]string{"=", `="`, `='`, ": ", `": "`, `":"`, `': '`, `: '`}, func(joint string) bool {
		return strings.Contains(text, secret.Name+joint+secret.Value)
	})
}

func readText(file string) string {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if text := files.ReadStart(file, secrets.LargestFile); !strings.Contains(text, "\x00") {
		return text
	}
	return ""
}

// trackedFiles leaves out a private one that has been edited: what the user has added to it is their own.
func (u *usage) trackedFiles() (list []string) {
	gitlayout.EachInIndex(u.Repository.GitDir+"/index", func(entry *gitlayout.IndexEntry) {
		file := u.Repository.Top + "/" + string(entry.Path)
		if !u.isPrivate(file) || entry.IsUnchanged(file) {
			list = append(list, file)
		}
	})
	return list
}

func (u *usage) unignoredFiles() (list []string) {
	if u.Top == "" {
		return nil
	}
	u.Repository.Top = u.Top
	return slices.DeleteFunc(u.Repository.Excludes(u.Getenv).Unignored(u.Top), u.isPrivate)
}
