// This is a guarded shell tool for an agent of your own.
//
// Each argument stands for a command from the model. Build it, and try it in a project:
//
//	agent 'echo hello > greeting.txt' 'sudo ls'
package main

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
)

// notRun is the exit code of a command that the policy has stopped.
const notRun = 126

// A result is what came of one command.
type result struct {
	// ExitCode is the command's own, or notRun, or 124 after a timeout.
	ExitCode       int `json:"exit_code"`
	Stdout, Stderr string
	// Findings say why it was not run.
	Findings []struct{ Message, Hint string }
	// Refusals are what the sandbox kept it from. A grant is the command with which the user can allow that.
	Refusals []struct{ Kind, Subject, Grant string }
	// Checkpoint is nil if it changed nothing.
	Checkpoint *struct {
		Number  int
		Changed []string
	}
	Notices []string
}

// shell runs a command under the guard. An error means that shellguard itself has failed.
func shell(command, session string) (r result, err error) {
	guard := exec.Command("shellguard", "run", "--preset", "sandboxed", "--session", session, "--timeout", "2m", "--json", "-")
	guard.Stdin = strings.NewReader(command) // where no text can be taken for a flag
	var stderr strings.Builder
	guard.Stderr = &stderr
	// shellguard exits as the command does, so only a missing result is a failure.
	output, exitErr := guard.Output()
	if err := json.Unmarshal(output, &r); err != nil {
		return r, fmt.Errorf("%w\n%s", cmp.Or(exitErr, err), &stderr)
	}
	return r, nil
}

// forModel returns the tool's answer. The output already explains each refusal.
func (r result) forModel() string {
	var text string
	if r.ExitCode == notRun {
		for _, finding := range r.Findings {
			text += finding.Message + ". " + finding.Hint + "\n"
		}
	}
	for line := range strings.Lines(r.Stdout + r.Stderr) {
		text += strings.TrimSuffix(line, "\n") + "\n"
	}
	return text + fmt.Sprint("exit code ", r.ExitCode)
}

// forUser returns what the person should know.
func (r result) forUser() (lines []string) {
	lines = append(lines, r.Notices...)
	for _, refusal := range r.Refusals {
		line := "refused " + refusal.Kind + " " + refusal.Subject
		if refusal.Grant != "" {
			line += "; to allow it: " + refusal.Grant
		}
		lines = append(lines, line)
	}
	if c := r.Checkpoint; c != nil {
		lines = append(lines, fmt.Sprintf("changed %s; to take it back: shellguard undo %d", strings.Join(c.Changed, ", "), c.Number))
	}
	return lines
}

// main runs the commands as one conversation, and exits as the last one did.
func main() {
	session, exitCode := rand.Text(), 0
	for _, command := range os.Args[1:] {
		r, err := shell(command, session)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.forModel())
		for _, line := range r.forUser() {
			// The agent chose these names, so a control character must not reach the terminal.
			fmt.Fprintf(os.Stderr, "user: %q\n", line)
		}
		exitCode = r.ExitCode
	}
	os.Exit(exitCode)
}
