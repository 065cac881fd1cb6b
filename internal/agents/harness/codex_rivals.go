package harness

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
)

// isDisabledInCodex goes by the user's settings. A project's may not be trusted, so they can only switch a plugin on.
func isDisabledInCodex(place dirs.Place, r Rival) bool {
	dir := harnessfiles.Codex.Dir(place)
	var unread Examination // what cannot be read disables nothing
	user, project := readCodexConfig(&unread, dir+"/config.toml"), readCodexConfig(&unread, place.Abs(".codex/config.toml"))
	source := r.File
	if inCache, isPlugin := strings.CutPrefix(r.File, dir+"/plugins/cache/"); isPlugin {
		parts := strings.SplitN(inCache, "/", 4) // market, name, version and file
		plugin := parts[1] + "@" + parts[0]
		areAllOff := user.Features["plugins"] == false && project.Features["plugins"] != true
		isOff := isFalse(user.Plugins[plugin].Enabled) && project.Plugins[plugin].Enabled == nil
		if areAllOff || isOff {
			return true
		}
		source = plugin + ":" + parts[3]
	}
	return isFalse(user.Hooks.State[fmt.Sprintf("%s:pre_tool_use:%d:%d", source, r.group, r.index)].Enabled)
}

func isFalse(setting *bool) bool { return setting != nil && !*setting }

// isCodexGuarded goes by the last turn in the transcript, since a flag can override the settings.
func isCodexGuarded(_ dirs.Place, c Call) bool {
	_, turn := readCodexTranscript(c.Transcript)
	hasSandbox := slices.Contains([]string{"read-only", "workspace-write"}, turn.Field("sandbox_policy", "type").Text())
	return hasSandbox || turn.Field("approval_policy").Text() == "untrusted"
}

// readCodexTranscript returns when a session began, and the settings of its last turn. What cannot be read is left zero.
func readCodexTranscript(path string) (started time.Time, turn jsonedit.Node) {
	transcript, err := os.Open(path)
	if err != nil {
		return started, turn
	}
	defer transcript.Close()
	first, _ := bufio.NewReader(transcript).ReadBytes('\n') // a part of a line does not parse
	if meta, ok := codexPayload(first, "session_meta"); ok {
		started, _ = time.Parse(time.RFC3339, meta.Field("timestamp").Text())
	}
	for line := range files.LinesBackward(transcript) {
		if last, ok := codexPayload(line, "turn_context"); ok {
			return started, last
		}
	}
	return started, turn
}

// codexPayload returns what a line of a transcript holds, if it is a record of that kind.
func codexPayload(line []byte, kind string) (_ jsonedit.Node, ok bool) {
	if !bytes.Contains(line, []byte(kind)) { // this only saves time
		return jsonedit.Node{}, false
	}
	record, _ := jsonedit.Parse(line, false)
	return record.Field("payload"), record.Field("type").Text() == kind
}
