package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
)

const (
	pluginMark    = "// shellguard plugin, format "
	commandPrefix = "\nconst COMMAND = "
)

// pluginText returns the plugin that runs command, to replace old.
func (l layout) pluginText(old []byte, command []string) ([]byte, error) {
	if _, err := pluginCommand(old); err != nil && len(old) > 0 {
		return nil, err
	}
	list, err := json.Marshal(command)
	return []byte(strings.Replace(l.Plugin, commandPrefix+"[]", commandPrefix+string(list), 1)), err
}

// isFormerPlugin reports whether text is the plugin as an earlier release wrote it.
func (l layout) isFormerPlugin(text []byte, command []string) bool {
	list, _ := json.Marshal(command) // strings can be encoded
	blank := strings.Replace(string(text), commandPrefix+string(list), commandPrefix+"[]", 1)
	return files.Digest([]byte(blank)) == l.FormerPlugin
}

// pluginCommand returns what an installed plugin runs, or nil if that cannot be told.
func pluginCommand(text []byte) (command []string, err error) {
	if !bytes.HasPrefix(text, []byte(pluginMark)) {
		return nil, errors.New("shellguard did not write this file")
	}
	_, rest, _ := bytes.Cut(text, []byte(commandPrefix))
	_ = json.NewDecoder(bytes.NewReader(rest)).Decode(&command) // a damaged plugin is still ours to replace
	return command, nil
}
