package confine

import (
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/policy"
)

// This file tells a job's supervisor which paths were refused, also to what the job has left running.

func (w *watch) report(f policy.Finding) {
	if w.job.Refused != nil {
		w.job.Refused(f)
	}
}

func (w *watch) reportPaths(refused []RefusedPath) {
	for _, r := range refused {
		f := policy.Finding{Code: policy.PathRefused, Subject: r.Path, Message: r.String()}
		if r.Grant != "" {
			f.Code, f.Access, f.Grant = policy.PathOutside, r.access, r.Grant
			f.Message = "the sandbox refused " + r.Path
		}
		w.report(f)
	}
}

// sizesOf has 0 for a file that does not exist.
func sizesOf(files []string) map[string]int64 {
	sizes := map[string]int64{}
	for _, file := range files {
		sizes[file] = 0
		if info, err := os.Lstat(file); err == nil {
			sizes[file] = info.Size()
		}
	}
	return sizes
}

// newInLogs returns the last of the lines that the job's logs have gained since the last look.
func (w *watch) newInLogs() (lines string) {
	for file, size := range sizesOf(w.job.Logs) {
		if size < w.logsRead[file] { // it has been written afresh
			w.logsRead[file] = 0
		}
		from := max(w.logsRead[file], size-mostOutput)
		if from == size {
			continue
		}
		text := readPart(file, from, size)
		whole := text[:strings.LastIndexByte(text, '\n')+1]
		lines, w.logsRead[file] = lines+whole, from+int64(len(whole))
	}
	return lines
}

// readPart returns "" for anything but a regular file.
func readPart(name string, from, to int64) string {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.NewSectionReader(file, from, to-from)) // the next look reads the rest
	return string(text)
}
