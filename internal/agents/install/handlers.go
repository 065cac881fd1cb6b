package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// orBlock follows the hook where a crash or a missing binary would let the call through.
const orBlock = ` || { echo 'shellguard: the hook failed, so the call is refused' >&2; exit 2; }`

// A layout finds and edits the hook in one harness's settings.
type layout struct {
	harness.Layout
	harness *harness.Harness
}

func layoutOf(h *harness.Harness) layout { return layout{Layout: h.Layout, harness: h} }

// laterEvents come after the hook has judged a call.
func (l layout) laterEvents() []string {
	return slices.Concat(l.harness.AfterEvents, strings.Fields(l.harness.PromptEvent))
}

// allEntries adds the later events. Those have nothing left to judge, so they do not fail closed.
func (l layout) allEntries(command string, wrap bool) []harness.Entry {
	entries := l.Entries(command, wrap)
	for _, event := range l.laterEvents() {
		handler := l.Entries(strings.TrimSuffix(command, orBlock), wrap)[0].Handler
		handler = slices.DeleteFunc(handler, func(s harness.Setting) bool { return s.Key == l.FailClosedKey || s.Key == "matcher" })
		entries = append(entries, harness.Entry{Event: event, Handler: handler})
	}
	return entries
}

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

// handlers finds those that run the hook and nothing else, whatever the path of their binary.
func (l layout) handlers(root jsonedit.Node, binary string) []handler {
	return slices.DeleteFunc(l.callers(root, binary), func(h handler) bool { return !h.ours })
}

// callers finds those handlers, and the user's own that begin with a call of the hook.
func (l layout) callers(root jsonedit.Node, binary string) (found []handler) {
	for _, e := range l.allEntries("", false) {
		event := e.Event
		for i, group := range root.Field("hooks", event).Elements() {
			list, nodes := group.Field("hooks"), group.Field("hooks").Elements()
			if !l.GroupsHandlers {
				list, nodes = root.Field("hooks", event), []jsonedit.Node{group}
			}
			for j, node := range nodes {
				command := cmp.Or(node.Field("bash").Text(), node.Field("command").Text())
				words, alone := firstCommand(command)
				if !l.callsHook(words, binary) {
					continue
				}
				found = append(found, handler{
					Node: node, event: event, group: i, index: j, list: list,
					matcher: group.Field("matcher").Text(),
					command: command, words: words,
					ours: alone && isShellguard(words[0], binary),
				})
			}
		}
	}
	return found
}

// callsHook reports whether words are "shellguard hook", with this harness's name among the rest.
func (l layout) callsHook(words []string, binary string) bool {
	hasHarness := len(words) > 2 && slices.Contains(words[2:], l.harness.Name)
	return hasHarness && words[1] == "hook" && mayBeShellguard(words[0], binary)
}

func (l layout) withHook(text []byte, binary string, args []string) ([]byte, error) {
	root, err := jsonedit.Parse(text, l.TakesComments)
	if err != nil {
		return nil, err
	}
	for _, h := range l.handlers(root, binary) {
		if keys := l.disarming(h); keys != "" {
			return nil, fmt.Errorf("the hook's entry has %s, with which calls go unchecked; take that out, and install again", keys)
		}
	}
	command := shellquote.Command(binary, args...)
	if l.FailsOpen {
		command += orBlock
	}
	if l.HasVersion && !root.Field("version").Exists() {
		err = root.Set("version", 1)
	}
	entries := l.allEntries(command, slices.Contains(args, "--wrap"))
	// One handler an event is brought up to date where it stands, since a harness
	// may trust hooks by their place.
	l.remove(root, binary, func(all []handler, h handler) bool {
		first := slices.IndexFunc(all, func(other handler) bool { return other.event == h.event })
		isRepeat := all[first].Node != h.Node
		isNarrowed := l.GroupsHandlers && h.matcher != ""
		isEventWanted := slices.ContainsFunc(entries, func(e harness.Entry) bool { return e.Event == h.event })
		return isRepeat || isNarrowed || !isEventWanted
	})
	for _, e := range entries {
		err = cmp.Or(err, l.put(root, binary, e))
	}
	return root.Bytes(), err
}

func (l layout) put(root jsonedit.Node, binary string, e harness.Entry) (err error) {
	if !root.Field("hooks").Exists() {
		err = root.Set("hooks", struct{}{})
	}
	hooks := root.Field("hooks")
	if !hooks.IsObject() {
		return errors.New(`"hooks" is not an object`)
	}
	if !hooks.Field(e.Event).Exists() {
		err = cmp.Or(err, hooks.Set(e.Event, []any{}))
	}
	if !hooks.Field(e.Event).IsArray() {
		return fmt.Errorf("%q is not an array", e.Event)
	}
	for _, h := range l.handlers(root, binary) {
		if h.event == e.Event {
			for _, s := range e.Handler {
				err = cmp.Or(err, h.Set(s.Key, s.Value))
			}
			return err
		}
	}
	if l.GroupsHandlers { // with no matcher, so that the hook alone says which tools it judges
		return cmp.Or(err, hooks.Field(e.Event).Append(map[string]any{"hooks": []any{orderedKeys(e.Handler)}}))
	}
	return cmp.Or(err, hooks.Field(e.Event).Append(orderedKeys(e.Handler)))
}

// orderedKeys is a new handler, whose keys are written in the order given.
type orderedKeys []harness.Setting

// MarshalJSON implements [json.Marshaler].
func (keys orderedKeys) MarshalJSON() ([]byte, error) {
	root, err := jsonedit.Parse(nil, false)
	for _, s := range keys {
		err = cmp.Or(err, root.Set(s.Key, s.Value))
	}
	return root.Bytes(), err
}

func (l layout) withoutHook(text []byte, binary string) ([]byte, error) {
	root, err := jsonedit.Parse(text, l.TakesComments)
	if err != nil || len(l.handlers(root, binary)) == 0 {
		return text, err
	}
	l.remove(root, binary, func([]handler, handler) bool { return true })
	if l.OwnsFile && !root.Field("hooks").Exists() {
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
		if h.list.Remove(h.Node); l.GroupsHandlers && h.list.Empty() {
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
