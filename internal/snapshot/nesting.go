package snapshot

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Variable marks the processes beneath a guard. It has one word for each
// enclosing guard: a token for the run, a colon, and a digest of root and rules.
const Variable = "SHELLGUARD_GUARD"

func digestOf(root string, rules Rules) string { return keyOf(fmt.Sprintf("%q %#v", root, rules)) }

func ancestors() (pids []int) {
	for pid := os.Getppid(); pid > 0 && !slices.Contains(pids, pid); pid = parentProcess(pid) {
		pids = append(pids, pid)
	}
	return pids
}

// lockKeyFor returns a key that no guard above this process holds. It goes by
// ancestry as well as by Variable, since harnesses filter the environment of
// their MCP servers.
func (s *Store) lockKeyFor(root string) (lockKey, error) {
	near, err := s.journalsNear(root)
	for _, j := range near {
		if (strings.Contains(s.Enclosing, j.Token+":") || slices.Contains(ancestors(), j.PID)) && s.isLocked(j.lockKey) {
			return lockKey{Name(root), j.Depth + 1}, nil
		}
	}
	return lockKey{Name(root), 0}, err
}

// stopSurvivors kills what a guard that was itself killed left running, but
// not this process or those that it runs beneath.
func stopSurvivors(token string) error {
	spared := append(ancestors(), os.Getpid())
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		var alive []int
		for _, pid := range allProcesses() {
			if !slices.Contains(spared, pid) && isMarked(pid, token) && unix.Kill(pid, unix.SIGKILL) == nil {
				alive = append(alive, pid)
			}
		}
		if len(alive) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("its processes %v cannot be stopped", alive)
		}
	}
}

func isMarked(pid int, token string) bool {
	environment, _ := startingEnvironment(pid) // another user's process is not ours to stop
	for entry := range bytes.SplitSeq(environment, []byte{0}) {
		if marks, ok := bytes.CutPrefix(entry, []byte(Variable+"=")); ok {
			return slices.ContainsFunc(strings.Fields(string(marks)), func(mark string) bool { return strings.HasPrefix(mark, token+":") })
		}
	}
	return false
}
