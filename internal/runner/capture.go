package runner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// An Output is what was captured from one stream.
type Output struct {
	Text        string
	Truncated   bool // the middle was left out
	InvalidUTF8 bool // some bytes were replaced by U+FFFD
}

const (
	// keptBytes is how much is kept of a stream's head, and again of its tail.
	keptBytes = 256 << 10
	// drainGrace is how long a background child may keep the pipes open.
	drainGrace = 100 * time.Millisecond
)

// A capture is the pipes of a captured run, or nil.
type capture struct {
	childEnds []*os.File
	pipes     [2]*os.File
	buffers   [2]headAndTail
	readers   sync.WaitGroup
}

func standardFiles(captured bool) ([]uintptr, *capture, error) {
	if !captured {
		return []uintptr{0, 1, 2}, nil, nil
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, nil, err
	}
	c := &capture{childEnds: []*os.File{null}}
	files := []uintptr{null.Fd()}
	for i := range c.pipes {
		var childEnd *os.File
		if c.pipes[i], childEnd, err = os.Pipe(); err != nil {
			return nil, nil, err
		}
		c.childEnds, files = append(c.childEnds, childEnd), append(files, childEnd.Fd())
		c.readers.Go(func() { c.read(i) })
	}
	return files, c, nil
}

func (c *capture) read(i int) {
	if _, err := io.Copy(&c.buffers[i], c.pipes[i]); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	// On a busy machine the deadline can pass before what is in the pipe has been read.
	if c.pipes[i].SetReadDeadline(time.Now().Add(drainGrace)) == nil {
		chunk := make([]byte, 1<<20)
		n, _ := c.pipes[i].Read(chunk)
		_, _ = c.buffers[i].Write(chunk[:n]) // it cannot fail
	}
}

func (c *capture) started() {
	for i := 0; c != nil && i < len(c.childEnds); i++ {
		_ = c.childEnds[i].Close() // nothing was written through it
	}
}

func (c *capture) finish() (stdout, stderr Output) {
	if c == nil {
		return stdout, stderr
	}
	for _, pipe := range c.pipes {
		_ = pipe.SetReadDeadline(time.Now().Add(drainGrace)) // a pipe always takes one
	}
	c.readers.Wait()
	for _, pipe := range c.pipes {
		_ = pipe.Close() // it was only read
	}
	return c.buffers[0].output(), c.buffers[1].output()
}

// A headAndTail keeps the two ends of what is written to it.
type headAndTail struct {
	head, tail []byte
	total      int64
}

func (b *headAndTail) Write(p []byte) (int, error) {
	b.total += int64(len(p))
	room := min(len(p), keptBytes-len(b.head))
	b.head, b.tail = append(b.head, p[:room]...), append(b.tail, p[room:]...)
	if len(b.tail) > 4*keptBytes {
		b.tail = b.tail[:copy(b.tail, b.tail[len(b.tail)-keptBytes:])]
	}
	return len(p), nil
}

func (b *headAndTail) output() (o Output) {
	head, tail, gap := b.head, b.tail, ""
	if o.Truncated = b.total > 2*keptBytes; o.Truncated {
		// Cut between characters, so that the cut is not taken for bad input.
		tail = tail[len(tail)-keptBytes:]
		for i := 1; i < utf8.UTFMax && !utf8.RuneStart(tail[0]); i++ {
			tail = tail[1:]
		}
		for i := 1; i < utf8.UTFMax; i++ {
			if last := head[len(head)-i:]; utf8.RuneStart(last[0]) && !utf8.FullRune(last) {
				head = head[:len(head)-i]
				break
			}
		}
		gap = fmt.Sprintf("\n[shellguard: %d bytes left out]\n", b.total-int64(len(head)+len(tail)))
	}
	text := string(head) + gap + string(tail)
	o.Text, o.InvalidUTF8 = strings.ToValidUTF8(text, "\uFFFD"), !utf8.ValidString(text)
	return o
}
