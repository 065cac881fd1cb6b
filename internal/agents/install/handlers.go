package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/base/jsonedit"
	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// orBlock follows the hook where a crash or a missing binary would let the call through.
const orBlock = ` || { echo 'shellguard: the hook failed, so the call is refused' >&2; exit 2; }`

// A handler is shellguard's hook, found in a settings file.
type handler struct {
	jsonedit.Node
	event        string
	group, index int           // its place in the event
	list         jsonedit.Node // that holds it
	matcher      string
	command      string
	words        []string // of the call of shellguard
	ours         bool     // the command has nothing of the user's in it, so it may be replaced
}

// handlers finds the hook, wherever it was installed from or whoever wrote it in.
func (l layout) handlers(root jsonedit.Node, binary string) []handler {
	return slices.DeleteFunc(l.callers(root, binary), func(h handler) bool { return !h.ours })
}

// callers finds those handlers, and the user's own that begin with a call of the hook.
func (l layout) callers(root jsonedit.Node, binary string) (found []handler) {
	var events []string
	for _, e := range l.allEntries("", false) {
		events = append(events, e.event)
	}
	for _, event := range events {
		for i, group := range root.Field("hooks", event).Elements() {
			list, nodes := group.Field("hooks"), group.Field("hooks").Elements()
			if !l.grouped {
				list, nodes = root.Field("hooks", event), []jsonedit.Node{group}
			}
			for j, node := range nodes {
				command := cmp.Or(node.Field("bash").Text(), node.Field("command").Text())
				words, alone := firstCommand(command)
				if len(words) > 2 && words[1] == "hook" && slices.Contains(words[2:], l.harness.Name) && mayBeShellguard(words[0], binary) {
					found = append(found, handler{node, event, i, j, list, group.Field("matcher").Text(), command, words, alone && isShellguard(words[0], binary)})
				}
			}
		}
	}
	return found
}

func (l layout) withHook(text []byte, binary string, args []string) ([]byte, error) {
	root, err := jsonedit.Parse(text, l.comments)
	if err != nil {
		return nil, err
	}
	for _, h := range l.handlers(root, binary) {
		if keys := l.disarming(h); keys != "" {
			return nil, fmt.Errorf("the hook's entry has %s, with which calls go unchecked; take that out, and install again", keys)
		}
	}
	command := shellquote.Command(binary, args...)
	if l.failsOpen {
		command += orBlock
	}
	if l.versioned && !root.Field("version").Exists() {
		err = root.Set("version", 1)
	}
	entries := l.allEntries(command, slices.Contains(args, "--wrap"))
	// One handler an event is brought up to date where it stands, since Codex
	// trusts hooks by their place. One that a matcher narrows will not do.
	l.remove(root, binary, func(all []handler, h handler) bool {
		first := slices.IndexFunc(all, func(other handler) bool { return other.event == h.event })
		return all[first].Node != h.Node || l.grouped && h.matcher != "" || !slices.ContainsFunc(entries, func(e entry) bool { return e.event == h.event })
	})
	for _, e := range entries {
		err = cmp.Or(err, l.put(root, binary, e))
	}
	return root.Bytes(), err
}

func (l layout) put(root jsonedit.Node, binary string, e entry) (err error) {
	if !root.Field("hooks").Exists() {
		err = root.Set("hooks", struct{}{})
	}
	hooks := root.Field("hooks")
	if !hooks.IsObject() {
		return errors.New(`"hooks" is not an object`)
	}
	if !hooks.Field(e.event).Exists() {
		err = cmp.Or(err, hooks.Set(e.event, []any{}))
	}
	if !hooks.Field(e.event).IsArray() {
		return fmt.Errorf("%q is not an array", e.event)
	}
	for _, h := range l.handlers(root, binary) {
		if h.event == e.event {
			for _, s := range e.handler {
				err = cmp.Or(err, h.Set(s.key, s.value))
			}
			return err
		}
	}
	if l.grouped { // with no matcher, so that the hook alone says which tools it judges
		return cmp.Or(err, hooks.Field(e.event).Append(map[string]any{"hooks": []any{e}}))
	}
	return cmp.Or(err, hooks.Field(e.event).Append(e))
}

// MarshalJSON writes the handler with its keys in order.
func (e entry) MarshalJSON() ([]byte, error) {
	root, err := jsonedit.Parse(nil, false)
	for _, s := range e.handler {
		err = cmp.Or(err, root.Set(s.key, s.value))
	}
	return root.Bytes(), err
}

func (l layout) withoutHook(text []byte, binary string) ([]byte, error) {
	root, err := jsonedit.Parse(text, l.comments)
	if err != nil || len(l.handlers(root, binary)) == 0 {
		return text, err
	}
	l.remove(root, binary, func([]handler, handler) bool { return true })
	if l.own && !root.Field("hooks").Exists() {
		return nil, nil
	}
	return root.Bytes(), nil
}

// remove takes out the unwanted handlers, and what each leaves empty.
func (l layout) remove(root jsonedit.Node, binary string, unwanted func(all []handler, h handler) bool) {
	for {
		all := l.handlers(root, binary) // anew, since a removal moves the rest
		i := slices.IndexFunc(all, func(h handler) bool { return unwanted(all, h) })
		if i < 0 {
			return
		}
		h, hooks := all[i], root.Field("hooks")
		event := hooks.Field(h.event)
		if h.list.Remove(h.Node); l.grouped && h.list.Empty() {
			event.Remove(event.Elements()[h.group])
		}
		if event.Empty() {
			hooks.Remove(event)
		}
		if hooks.Empty() {
			root.Remove(hooks)
		}
	}
}
