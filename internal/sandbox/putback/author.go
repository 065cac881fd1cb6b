package putback

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
)

// isWrittenSince reports whether a change took the writing of data, at or after a moment.
// To rename, link, truncate or remove a file takes none, so even an idle call may have done that.
func (s snapshot) isWrittenSince(before snapshot, moment time.Time) bool {
	for name := range before.entries {
		if _, remains := s.entries[name]; !remains {
			return false
		}
	}
	for name, now := range s.entries {
		old, existed := before.entries[name]
		if now == old || now.Mode.IsDir() && !existed || now.isMadeRunnable(old) {
			continue
		}
		born := s.births[name]
		isNewFile := born.After(moment) && (now.Content != "" || !existed)
		isSameFile := !born.IsZero() && born.Equal(before.births[name])
		hasNewData := isNewFile || isSameFile && !strings.HasPrefix(old.Content, now.Content)
		mayBeHoles := strings.HasSuffix(now.Content, "\x00")
		if !hasNewData || mayBeHoles || now.Mode&fs.ModeSymlink != 0 {
			return false
		}
	}
	return len(before.entries) == 0 || s.parent == before.parent
}

// isMadeRunnable is true of "chmod +x", which people do to a hook that they have just written.
func (e entry) isMadeRunnable(old entry) bool {
	const execute = 0o111
	return e.Content == old.Content && e.Mode == old.Mode|e.Mode&execute
}

// isUsers reports whether the call cannot have made a change. now must have been taken already.
func (s *Saved) isUsers(file string, before, now snapshot, o Options) bool {
	moment, isIdle := o.IdleSince(file)
	wentWithCheckout := len(now.entries) == 0 && s.isIndexWrittenSince(moment)
	return isIdle && (wentWithCheckout || now.isWrittenSince(before, moment))
}

// hasUserRunGit reports whether git has just been at work while the call was idle.
func (s *Saved) hasUserRunGit(o Options) bool {
	moment, isIdle := o.IdleSince(s.Repository.GitDir + "/index")
	return isIdle && s.isIndexWrittenSince(moment)
}

func (s *Saved) isIndexWrittenSince(moment time.Time) bool {
	index, err := os.Lstat(s.Repository.GitDir + "/index")
	return err == nil && index.ModTime().After(moment)
}

// mayWait reports whether a change is left for the last look, since git must not be disturbed half way.
func (s *Saved) mayWait(file string, now snapshot) bool {
	return (s.UpdatesCheckout || s.leavesGuardOn(file, now)) && mayBeGitsWork(s.Repository, now)
}

// isStartupFileFromGit reports whether the call's own git may have written it, as by a merge.
func (s *Saved) isStartupFileFromGit(file string, now snapshot) bool {
	return s.UpdatesCheckout && slices.Contains(s.StartupFiles, file) && mayBeGitsWork(s.Repository, now)
}

// cameWithCheckout reports whether a file is as git last checked it out, and may stay so. A call
// can make a commit of anything, so a change that could switch the guard off never may.
func (s *Saved) cameWithCheckout(file string, now snapshot) bool {
	name, isInTree := strings.CutPrefix(file, s.Repository.Top+"/")
	if s.Repository.CommonDir == "" || !isInTree || !s.leavesGuardOn(file, now) {
		return false
	}
	h := readHistory(s.Repository, s.Git)
	wasStashed := s.UpdatesCheckout && h.stashes > s.history.stashes
	if wasStashed || h.lastCheckedOut() == "" {
		return false
	}
	content, err := s.Git("cat-file", "--filters", h.lastCheckedOut()+":"+name)
	if len(now.entries) > 0 {
		return err == nil && content == now.entries[""].Content
	}
	commitWithIt, _ := s.Git("rev-list", "-1", "--reflog", "--", file)
	return err != nil && commitWithIt != ""
}

// inertKeys are the harnesses' settings that neither start a program nor take a hook away.
const inertKeys = "$schema model outputStyle language attribution includeCoAuthoredBy cleanupPeriodDays"

// leavesGuardOn reports whether a change, whatever else it does, cannot switch the guard off.
func (s *Saved) leavesGuardOn(file string, now snapshot) bool {
	old, wasRead := s.files[file].activeSettings()
	current, isRead := now.activeSettings()
	isInert := filepath.Ext(file) == ".json" && wasRead && isRead && maps.EqualFunc(old, current, reflect.DeepEqual)
	return isInert || slices.Contains(s.StartupFiles, file)
}

// activeSettings returns what a JSON file sets besides inertKeys. An absent file sets nothing.
func (s snapshot) activeSettings() (settings map[string]any, isRead bool) {
	file, exists := s.entries[""]
	if exists && (s.partial || !file.Mode.IsRegular() || json.Unmarshal([]byte(file.Content), &settings) != nil) {
		return nil, false
	}
	// Rules only say when the harness asks. Its mode and its folders do more.
	permissions, _ := settings["permissions"].(map[string]any)
	maps.DeleteFunc(permissions, func(key string, _ any) bool { return key == "allow" || key == "ask" || key == "deny" })
	if len(permissions) == 0 {
		delete(settings, "permissions")
	}
	for key := range strings.FieldsSeq(inertKeys) {
		delete(settings, key)
	}
	return settings, true
}
