package supervisor

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// Jobs returns what runs under a project's supervisors, but for the call that this process is part of.
func Jobs(project string) (jobs []Job) {
	all, _ := runner.Processes() // unread, it shows no job
	children := map[int][]int{}
	for _, p := range all {
		if !p.Zombie {
			children[p.Parent] = append(children[p.Parent], p.Pid)
		}
	}
	ports := listeningPorts()
	for _, p := range all {
		if children[p.Pid] == nil || !supervises(p.Pid, project) {
			continue
		}
		for _, top := range children[p.Pid] {
			if pids := treeOf(top, children); !slices.Contains(pids, os.Getpid()) {
				jobs = append(jobs, Job{Args: leadingArgs(pids), Pids: pids, Ports: portsOf(pids, ports)})
			}
		}
	}
	return jobs
}

func treeOf(top int, children map[int][]int) []int {
	pids := []int{top}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

// leadingArgs passes over a shell that was given a command line, which is long with a harness's own set-up.
func leadingArgs(pids []int) []string {
	for _, pid := range pids {
		args := runner.ArgumentsOf(pid)
		if !strings.HasSuffix(args[0], "sh") || !slices.Contains(args, "-c") {
			return args
		}
	}
	return []string{path.Base(runner.ArgumentsOf(pids[0])[0])}
}

// listeningPorts returns the port of each listening socket, by its inode.
func listeningPorts() map[string]int {
	ports := map[string]int{}
	for _, row := range tcpSockets() {
		_, hex, _ := strings.Cut(row[tcpAddress], ":")
		if port, err := strconv.ParseUint(hex, 16, 16); err == nil && row[tcpState] == tcpListening {
			ports[row[tcpInode]] = int(port)
		}
	}
	return ports
}

func portsOf(pids []int, listening map[string]int) []int {
	ports := []int{}
	for _, pid := range pids {
		for _, inode := range socketsOf(pid) {
			if port, isListening := listening[inode]; isListening {
				ports = append(ports, port)
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
