package parser

import (
	"errors"
	"io"
	"runtime"
	"strings"
)

const (
	meterInterval = 64 << 10
	maxTreeBytes  = 64 << 20
)

// metered returns a reader of text that fails once parsing has allocated too
// much. Four MiB of one-letter words make a tree of several hundred MiB before
// anything can be counted, and the reader is the parser's only hook.
func metered(text string) io.Reader {
	if len(text) <= 2*meterInterval {
		return strings.NewReader(text)
	}
	return &meter{source: strings.NewReader(text), start: allocated()}
}

type meter struct {
	source     io.Reader
	start      uint64
	sinceCheck int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.sinceCheck += len(p); m.sinceCheck >= meterInterval {
		m.sinceCheck = 0
		if allocated()-m.start > maxTreeBytes {
			return 0, errors.New("the command has too many words: its syntax tree is over the limit of 64 MiB")
		}
	}
	return m.source.Read(p)
}

func allocated() uint64 {
	var stats runtime.MemStats // runtime/metrics would add to every start
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}
