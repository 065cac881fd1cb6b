package install

import (
	"bytes"
	_ "embed" // for the plugin
	"encoding/json"
	"errors"
	"strings"
)

//go:embed opencode.js
var plugin string

const (
	pluginMark    = "// shellguard plugin, format "
	commandPrefix = "\nconst COMMAND = "
)

// pluginText returns the plugin that runs command, to replace old.
func pluginText(old []byte, command []string) ([]byte, error) {
	if _, err := pluginCommand(old); err != nil && len(old) > 0 {
		return nil, err
	}
	list, err := json.Marshal(command)
	return []byte(strings.Replace(plugin, commandPrefix+"[]", commandPrefix+string(list), 1)), err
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
