package main

import (
	"strings"
	"testing"
)

func TestGatePrintsNothingThatSteersATerminal(t *testing.T) {
	const (
		topic = ` --topic $'A \e[2J \xc2\x9b \x7f poem'`
		file  = `'{agents: {"\e[2J": {tools: ["\x9b"], goal: "\x7f"}}}'`
	)
	commands := []string{
		"shellguard gate fence" + topic + "\n",
		"shellguard gate tools --json" + topic + "\n",
		"shellguard gate apply" + topic + " - <<< " + file + "\n",
	}
	for i, output := range runExamples(t, commands) {
		if strings.ContainsAny(output, "\x1b\u009b\x7f") || !strings.Contains(output, `\u001b[2J`) {
			t.Errorf("$ %s%q", commands[i], output)
		}
	}
}
