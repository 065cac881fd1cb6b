package harness

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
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

// readCodexTranscript returns when a session began, and the settings of its last turn. If it cannot be read whole, there are none.
func readCodexTranscript(path string) (started time.Time, turn jsonedit.Node) {
	transcript, err := os.Open(path)
	if err != nil {
		return started, turn
	}
	defer transcript.Close()
	for lines := bufio.NewReader(transcript); err == nil; {
		var line []byte
		if line, err = lines.ReadBytes('\n'); !started.IsZero() && !bytes.Contains(line, []byte(`"turn_context"`)) {
			continue
		}
		switch record, _ := jsonedit.Parse(line, false); record.Field("type").Text() {
		case "session_meta":
			started, _ = time.Parse(time.RFC3339, record.Field("payload", "timestamp").Text())
		case "turn_context":
			turn = record.Field("payload")
		}
	}
	if !errors.Is(err, io.EOF) {
		return time.Time{}, jsonedit.Node{}
	}
	return started, turn
}
