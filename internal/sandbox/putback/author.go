package putback

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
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
		if now == old || now.Mode.IsDir() && !existed {
			continue
		}
		born := s.births[name]
		isSameFile := !born.IsZero() && born.Equal(before.births[name])
		isWritten := born.After(moment) || isSameFile && !strings.HasPrefix(old.Content, now.Content)
		if !isWritten || now.Mode&fs.ModeSymlink != 0 {
			return false
		}
	}
	return len(before.entries) == 0 || s.parent == before.parent
}

// isUsers reports whether the call cannot have made a change. now must have been taken already.
func (s *Saved) isUsers(before, now snapshot, o Options) bool {
	if o.IdleSince == nil {
		return false
	}
	moment, isIdle := o.IdleSince()
	wentWithUsersCheckout := len(now.entries) == 0 && s.repository.CommonDir != "" && positionOf(s.repository).log > s.position.log
	return isIdle && (wentWithUsersCheckout || now.isWrittenSince(before, moment))
}

// cameWithCheckout reports whether a file is as HEAD has it, and may stay so. A call can
// make a commit of anything, so a change that could switch the guard off never may.
func (s *Saved) cameWithCheckout(file string, now snapshot, o Options) bool {
	if o.Git == nil || !differsHarmlessly(file, s.files[file], now) {
		return false
	}
	if len(now.entries) == 0 {
		moves, name := movesSince(s.repository.HeadLog(), s.position.log), strings.TrimPrefix(file, s.repository.Top+"/")
		wasTracked := len(moves) > 0 && o.Git("cat-file", "-e", moves[0].From+":"+name) == nil
		return wasTracked && o.Git("diff", "--quiet", "HEAD", "--", file) == nil
	}
	wasStashed := positionOf(s.repository).stash > s.position.stash
	return !wasStashed && o.Git("ls-files", "--error-unmatch", "--", file) == nil && o.Git("diff", "--quiet", "HEAD", "--", file) == nil
}

// inertKeys are the harnesses' settings that neither start a program nor take a hook away.
const inertKeys = "$schema permissions model outputStyle language attribution includeCoAuthoredBy cleanupPeriodDays"

func differsHarmlessly(file string, before, now snapshot) bool {
	old, wasRead := before.activeSettings()
	current, isRead := now.activeSettings()
	return filepath.Ext(file) == ".json" && wasRead && isRead && maps.EqualFunc(old, current, reflect.DeepEqual)
}

// activeSettings returns what a JSON file sets besides inertKeys. An absent file sets nothing.
func (s snapshot) activeSettings() (settings map[string]any, isRead bool) {
	file, exists := s.entries[""]
	if exists && (s.partial || !file.Mode.IsRegular() || json.Unmarshal([]byte(file.Content), &settings) != nil) {
		return nil, false
	}
	for key := range strings.FieldsSeq(inertKeys) {
		delete(settings, key)
	}
	return settings, true
}
