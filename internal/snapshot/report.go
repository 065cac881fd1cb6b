package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
)

// A ReportFile is where a run's report goes. It is opened before the run, so
// that a bad path costs no run, and the program cannot redirect it with a link.
type ReportFile struct {
	dir    *os.Root
	name   string
	stream *os.File // in place of dir and name, for a pipe or /dev/stdout
}

// OpenReport prepares to write a report to an absolute path.
func OpenReport(path string) (report *ReportFile, err error) {
	report = &ReportFile{name: filepath.Base(path)}
	if info, absent := os.Lstat(path); absent == nil && (info.IsDir() || strings.HasPrefix(path, "/dev/") && !info.Mode().IsRegular()) {
		report.stream, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	} else {
		report.dir, err = os.OpenRoot(filepath.Dir(path))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the report: %w", err)
	}
	return report, nil
}

// Report returns the run as the JSON of a report.
func (r *Run) Report() any {
	return struct {
		ExitCode int `json:"exit_code"`
		*Run
	}{r.ExitCode(), r}
}

// Finish writes the report of a run, unless that is nil, and closes the file.
func (f *ReportFile) Finish(r *Run) (err error) {
	var text bytes.Buffer
	if r != nil {
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(r.Report())
	}
	if f.stream != nil {
		_, unwritten := text.WriteTo(f.stream)
		return errors.Join(err, unwritten, f.stream.Close())
	}
	if text.Len() > 0 {
		err = files.WriteIn(f.dir, f.name, text.Bytes(), 0o600)
	}
	if err = errors.Join(err, f.dir.Close()); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}
