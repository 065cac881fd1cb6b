package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// An activity is a reading of the kernel's counters for all the processes of a call.
// Between two that are the same, none has started, ended or written, even to mapped memory.
type activity struct {
	at time.Time
	// counters is "" if some could not be read.
	counters string
}

func readActivity() activity {
	var counters strings.Builder
	for pids := childrenOf("self"); len(pids) > 0; pids = append(pids[1:], childrenOf(pids[0])...) {
		const pageFaults = 7 // the first of four fields, counted from the state
		stat, _ := os.ReadFile("/proc/" + pids[0] + "/stat")
		io, _ := os.ReadFile("/proc/" + pids[0] + "/io")
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		_, written, _ := strings.Cut(string(io), "wchar:")
		if written, _, _ = strings.Cut(written, "\n"); written == "" || len(fields) < pageFaults+4 {
			return activity{}
		}
		fmt.Fprintln(&counters, pids[0], written, fields[pageFaults:pageFaults+4])
	}
	var ended syscall.Rusage
	if counters.Len() == 0 || syscall.Getrusage(syscall.RUSAGE_CHILDREN, &ended) != nil {
		return activity{}
	}
	return activity{at: time.Now(), counters: fmt.Sprint(counters.String(), ended.Minflt)}
}

// lasts reports whether the call has been idle since the reading.
func (a activity) lasts() (since time.Time, isIdle bool) {
	return a.at, a.counters != "" && a.counters == readActivity().counters
}

func childrenOf(pid string) (pids []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children") // the pattern is sound
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have ended
		pids = append(pids, strings.Fields(string(text))...)
	}
	return pids
}
