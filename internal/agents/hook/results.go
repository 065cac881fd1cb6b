package hook

// This file masks what a harness's own tools have read, where the after-tool event can replace a result.

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
)

// shapeKeys hold a result's strings that are not a file's text. A harness would
// show the original in place of a result that has lost its shape.
var shapeKeys = []string{"type", "mode", "resultType", "filePath", "base64"}

func (t tool) showsFiles() bool { return !t.isGuess && (t.Reads != "" || t.Search != nil) }

// willMask reports whether the call's result will come back to the hook, with its secrets whole.
func (h Hook) willMask(place dirs.Place, tc harness.Call, t tool, input jsonobject.Object) bool {
	cutsLines := t.Search != nil && input.IsTrue(t.Search.OnlyMatching)
	return t.showsFiles() && !cutsLines && h.Harness.AbilitiesFor(tc).Replaces && h.SeesResults != nil && h.SeesResults(place)
}

// maskedResult returns what is to replace a call's result, or nil if it may stay.
func (h Hook) maskedResult(tc harness.Call) (_ jsontext.Value, isWithheld bool) {
	if t, _ := h.toolFor(tc); !t.showsFiles() || !h.Harness.Replaces || tc.Result == nil {
		return nil, false
	}
	masked, err := within(h.Expired, func() (jsontext.Value, error) {
		options := h.Policy
		options.Dir = tc.Root
		guard, err := call.Load(options)
		if err != nil {
			return nil, err
		}
		one := h.newCall(guard, tc)
		one.Request.Dir = tc.Dir
		return changeTexts(tc.Result, one.Secrets().String), nil
	})
	if err == nil {
		return masked, false
	}
	notice := "shellguard: this result is withheld, as its secrets could not be masked: " + report.Escape(err.Error()) +
		". Try once more, and then tell the user."
	return changeTexts(tc.Result, func(string) string { return notice }), true
}

// changeTexts returns a JSON value with each of its texts changed, or nil if they all stay the same.
func changeTexts(value jsontext.Value, change func(string) string) jsontext.Value {
	if text, isString := jsonobject.Unquote(value); isString {
		if changed := change(text); changed != text {
			return jsonobject.Marshal(changed)
		}
		return nil
	}
	var elements []jsontext.Value
	var members jsonobject.Object
	var result any
	switch {
	case jsonobject.Unmarshal(value, &elements) == nil:
		for i, element := range elements {
			if changed := changeTexts(element, change); changed != nil {
				elements[i], result = changed, elements
			}
		}
	case jsonobject.Unmarshal(value, &members) == nil:
		for key, member := range members {
			if slices.Contains(shapeKeys, key) {
				continue
			}
			if changed := changeTexts(member, change); changed != nil {
				members[key], result = changed, members
			}
		}
	}
	if result == nil {
		return nil
	}
	return jsonobject.Marshal(result)
}
