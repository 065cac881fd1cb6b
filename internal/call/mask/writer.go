package mask

import (
	"io"

	"github.com/shellguard/shellguard/internal/base/secrets"
)

// mostShown is the most that Flush shows of what may be a secret.
const mostShown = 8

// A Writer masks a stream. It is for one goroutine.
type Writer struct {
	masker *Masker
	// source, if set, replaces the masker as secrets come and go.
	source *Source
	out    io.Writer

	held   []byte // an ending that could begin a secret
	shown  int    // how much of held Flush has written
	view   view
	masked []byte // kept for its capacity
}

// Write holds back only an ending that could begin a secret.
func (w *Writer) Write(p []byte) (int, error) {
	if err := w.pass(p, false); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Flush is for a pause in the stream. It writes what is held back, if that is no more than a third
// of any secret that it could begin. Should the secret follow, its marker stands for the rest.
func (w *Writer) Flush() error {
	if w.shown == len(w.held) {
		return nil
	}
	v := &w.view
	v.set(w.held, false)
	if len(v.plain) > mostShown {
		return nil
	}
	if _, whole := w.masker.find(v, 0); whole != nil {
		return nil
	}
	for at := range v.plain {
		if length := w.masker.shortestBegun(v, at); length > 0 && len(v.plain)-at > length/3 {
			return nil
		}
	}
	text := w.held[w.shown:]
	w.shown = len(w.held)
	return w.write(text)
}

// Close writes what is held back, and leaves the underlying writer open.
func (w *Writer) Close() error {
	if len(w.held) == 0 {
		return nil
	}
	return w.pass(nil, true)
}

func (w *Writer) pass(text []byte, isLast bool) error {
	if w.source != nil {
		w.masker = w.source.maskerFor(text)
	}
	if w.masker.Empty() && len(w.held) == 0 {
		return w.write(text)
	}
	if len(w.held) > 0 {
		w.held = append(w.held, text...)
		text = w.held
	}
	v := &w.view
	v.set(text, isLast)
	settled := w.replace(isLast)
	heldFrom := v.rawOffset(settled)
	v.followsWord = !v.mayBeginWord(settled)
	w.held, w.shown = append(w.held[:0], text[heldFrom:]...), max(0, w.shown-heldFrom)
	return w.write(w.masked)
}

// replace masks the view up to the place where more text could change the outcome, and returns that place.
func (w *Writer) replace(isLast bool) (settled int) {
	v := &w.view
	w.masked, settled = w.masked[:0], len(v.plain)
	if !isLast {
		settled = w.masker.unfinished(v, 0)
	}
	written := w.shown // of v.raw
	copyUpTo := func(at int) {
		if end := v.rawOffset(at); end > written {
			w.masked, written = append(w.masked, v.raw[written:end]...), end
		}
	}
	for done := 0; ; {
		at, found := w.masker.find(v, done)
		if found == nil || at >= settled {
			copyUpTo(settled)
			return settled
		}
		if found.secret.Doubt != secrets.Certain && w.source != nil {
			w.masker = w.source.withoutDoubt(found.secret.Value)
			continue
		}
		copyUpTo(at)
		done = at + len(found.value)
		end := v.rawOffset(done-1) + 1
		w.masked, written = v.appendColours(append(w.masked, secrets.Marker(found.secret.Name)...), written, end), end
		if done > settled {
			settled = w.masker.unfinished(v, done)
		}
	}
}

func (w *Writer) write(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	_, err := w.out.Write(text)
	return err
}
