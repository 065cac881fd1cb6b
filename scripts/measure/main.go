// Measure times whole processes against the first one given, and prints a Markdown table.
//
//	measure ROUNDS [-row LABEL STDIN-FILE PROGRAM ARGS...]...
//
// Each round runs every program once, in a new random order, so that a change
// in the machine's load falls on all alike.
package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"
)

type row struct {
	label, stdin string
	argv         []string
	times        []time.Duration
	failure      error
}

func main() {
	if err := measure(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "measure:", err)
		os.Exit(1)
	}
}

func measure(args []string) error {
	rounds, rows, err := parse(args)
	if err != nil {
		return err
	}
	for round := range rounds {
		for _, i := range rand.Perm(len(rows)) {
			// The slow ones take fewer turns.
			if r := rows[i]; r.failure == nil && (round%10 == 0 || r.times[0] < 20*time.Millisecond || round < 10) {
				r.failure = r.run()
			}
		}
	}
	if rows[0].failure != nil {
		return rows[0].failure
	}
	fmt.Printf("| Process | Median | Times `%s` |\n|---|--:|--:|\n", rows[0].label)
	for _, r := range rows {
		if r.failure != nil {
			fmt.Printf("| %s | failed: %v | |\n", r.label, r.failure)
			continue
		}
		fmt.Printf("| %s | %.2f ms | %.2f |\n", r.label, r.median().Seconds()*1000, float64(r.median())/float64(rows[0].median()))
	}
	return nil
}

func parse(args []string) (rounds int, rows []*row, err error) {
	usage := errors.New("usage: measure ROUNDS [-row LABEL STDIN-FILE PROGRAM ARGS...]")
	if len(args) < 2 {
		return 0, nil, usage
	}
	rounds, err = strconv.Atoi(args[0])
	for args = args[1:]; len(args) > 0 && err == nil; {
		end := 1 + slices.Index(append(args[1:len(args):len(args)], "-row"), "-row")
		if args[0] != "-row" || end < 4 {
			return 0, nil, usage
		}
		r := &row{label: args[1], stdin: args[2], argv: args[3:end]}
		r.argv[0], r.failure = exec.LookPath(r.argv[0])
		rows, args = append(rows, r), args[end:]
	}
	return rounds, rows, err
}

func (r *row) run() error {
	stdin, err := os.Open(r.stdin)
	if err != nil {
		return err
	}
	defer stdin.Close()
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{stdin.Fd(), null.Fd(), null.Fd()}}
	var status syscall.WaitStatus
	began := time.Now()
	pid, err := syscall.ForkExec(r.argv[0], r.argv, attr)
	if err == nil {
		_, err = syscall.Wait4(pid, &status, 0, nil)
	}
	if r.times = append(r.times, time.Since(began)); err == nil && status != 0 {
		err = fmt.Errorf("status %d", status.ExitStatus())
	}
	return err
}

func (r *row) median() time.Duration {
	return slices.Sorted(slices.Values(r.times))[len(r.times)/2]
}
