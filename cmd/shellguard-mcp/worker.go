package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/shellguard/shellguard/internal/call"
)

// A run adopts and reaps every descendant of its process, so each call gets a
// process of its own: this binary again, with superviseFlag. It reads an
// order from stdin, and writes an outcome to stdout.
const superviseFlag = "supervise-one-call"

type order struct {
	shellInput
	Session string `json:"session"`
	// CallID and Approval are for the second try of a call that the person has approved.
	CallID   string `json:"call_id,omitempty"`
	Approval string `json:"approval,omitempty"`
}

type outcome struct {
	Result  call.Result `json:"result"`
	Refused bool        `json:"refused,omitempty"`
	Error   string      `json:"error,omitempty"`
}

// runSupervised is the server's side of a call.
func runSupervised(ctx context.Context, executable string, in order) (call.Result, error) {
	worker := exec.CommandContext(ctx, executable, append([]string{"--" + superviseFlag}, os.Args[1:]...)...)
	// In a new session the command cannot read or draw on the client's terminal.
	worker.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var output strings.Builder
	worker.Stdout, worker.Stderr = &output, os.Stderr
	lifeline, err := worker.StdinPipe()
	if err == nil {
		// Never KILL: it has a tree to end, and perhaps changes to revert.
		worker.Cancel = lifeline.Close
		err = worker.Start()
	}
	if err != nil {
		return call.Result{}, fmt.Errorf("shellguard failed, and nothing was run: %w", err)
	}
	if err := errors.Join(json.NewEncoder(lifeline).Encode(in), worker.Wait()); err != nil {
		return call.Result{}, fmt.Errorf("the call was cut short, and the command may have run in part: %w", err)
	}
	var ended outcome
	if err := json.Unmarshal([]byte(output.String()), &ended); err != nil {
		return call.Result{}, fmt.Errorf("the command's result cannot be read: %w", err)
	}
	if ended.Error != "" {
		return call.Result{}, errors.New(strings.TrimSpace("shellguard failed: " + ended.Error + "\n" + ended.Result.Stderr))
	}
	ended.Result.Refused = ended.Refused
	return ended.Result, nil
}

// supervise is that process's side.
func supervise(conf options) error {
	var in order
	if err := json.NewDecoder(os.Stdin).Decode(&in); err != nil {
		return fmt.Errorf("cannot read the call: %w", err)
	}
	go endWithStdin()
	var ended outcome
	one, err := conf.newCall(in.shellInput, in.Session)
	one.ID = in.CallID
	if in.Approval != "" {
		one.Approve = one.ApproveBy(in.Approval)
	}
	if err == nil {
		ended.Result, err = one.Run()
		ended.Refused = ended.Result.Refused
	}
	if err != nil {
		ended.Error = err.Error()
	}
	return json.NewEncoder(os.Stdout).Encode(ended)
}

// endWithStdin ends the command's whole tree once the server has cancelled the
// call, or died. TERM is repeated because the workspace guard holds it off, and
// one that came just before the command started would be lost.
func endWithStdin() {
	_, _ = io.Copy(io.Discard, os.Stdin) // an error is an end too
	for ; ; time.Sleep(250 * time.Millisecond) {
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // a process may always signal itself
	}
}
