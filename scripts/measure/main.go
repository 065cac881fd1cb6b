// Measure times whole processes against the first one given, and prints a Markdown table.
//
//	measure ROUNDS [-row LABEL [-in DIR] STEP [-then STEP]...]...
//
// A STEP is STDIN-FILE PROGRAM ARGS..., and a row's time is the sum of its steps.
// Each round runs every row once, in a new random order, so that a change in the
// machine's load falls on all alike. On a busy machine, go by the last three columns.
package main

import (
	"cmp"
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
	label, dir string
	steps      []step
	failure    error
	// These have a value for each turn. The last two include the processes that a step has waited for.
	times, cpuTimes []time.Duration
	pageFaults      []int64
}

type step struct {
	stdin string
	argv  []string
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
			if r := rows[i]; r.failure == nil && r.takesPartIn(round) {
				r.failure = r.run()
			}
		}
	}
	if rows[0].failure != nil {
		return rows[0].failure
	}
	fmt.Printf("| Process | Median | Times `%s` | Fastest | CPU | Page faults |\n|---|--:|--:|--:|--:|--:|\n", rows[0].label)
	for _, r := range rows {
		if r.failure != nil {
			fmt.Printf("| %s | failed: %v | | | | |\n", r.label, r.failure)
			continue
		}
		ratio := float64(median(r.times)) / float64(median(rows[0].times))
		fmt.Printf("| %s | %s | %.2f | %s | %s | %d |\n",
			r.label, inMS(median(r.times)), ratio, inMS(slices.Min(r.times)), inMS(median(r.cpuTimes)), median(r.pageFaults))
	}
	return nil
}

func parse(args []string) (rounds int, rows []*row, err error) {
	usage := errors.New("usage: measure ROUNDS [-row LABEL [-in DIR] STDIN-FILE PROGRAM ARGS... [-then STDIN-FILE PROGRAM ARGS...]]")
	groups := split(args, "-row")
	if len(groups) < 2 || len(groups[0]) != 1 {
		return 0, nil, usage
	}
	rounds, err = strconv.Atoi(groups[0][0])
	if err != nil || rounds < 1 {
		return 0, nil, usage
	}
	for _, group := range groups[1:] {
		if len(group) == 0 {
			return 0, nil, usage
		}
		r := &row{label: group[0]}
		if group = group[1:]; len(group) > 1 && group[0] == "-in" {
			r.dir, group = group[1], group[2:]
		}
		for _, words := range split(group, "-then") {
			if len(words) < 2 {
				return 0, nil, usage
			}
			words[1], err = exec.LookPath(words[1])
			r.steps, r.failure = append(r.steps, step{stdin: words[0], argv: words[1:]}), cmp.Or(r.failure, err)
		}
		rows = append(rows, r)
	}
	return rounds, rows, nil
}

// split returns the runs of words before, between and after the separators.
func split(words []string, separator string) (groups [][]string) {
	for {
		end := slices.Index(words, separator)
		if end < 0 {
			return append(groups, words)
		}
		groups, words = append(groups, words[:end]), words[end+1:]
	}
}

// takesPartIn gives the slow rows fewer turns.
func (r *row) takesPartIn(round int) bool {
	return round < 10 || round%10 == 0 || slices.Min(r.times) < 50*time.Millisecond
}

func (r *row) run() error {
	var took, cpu time.Duration
	var faults int64
	for _, s := range r.steps {
		elapsed, usage, err := s.run(r.dir)
		if err != nil {
			return err
		}
		took += elapsed
		cpu += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		faults += usage.Minflt + usage.Majflt
	}
	r.times, r.cpuTimes, r.pageFaults = append(r.times, took), append(r.cpuTimes, cpu), append(r.pageFaults, faults)
	return nil
}

func (s step) run(dir string) (elapsed time.Duration, usage syscall.Rusage, err error) {
	stdin, err := os.Open(s.stdin)
	if err != nil {
		return 0, usage, err
	}
	defer stdin.Close()
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return 0, usage, err
	}
	defer null.Close()
	attr := &syscall.ProcAttr{Dir: dir, Env: os.Environ(), Files: []uintptr{stdin.Fd(), null.Fd(), null.Fd()}}
	var status syscall.WaitStatus
	began := time.Now()
	pid, err := syscall.ForkExec(s.argv[0], s.argv, attr)
	if err == nil {
		_, err = syscall.Wait4(pid, &status, 0, &usage)
	}
	if err == nil && status != 0 {
		err = fmt.Errorf("status %d", status.ExitStatus())
	}
	return time.Since(began), usage, err
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func inMS(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
