package mask

import (
	"io"
	"sync"
)

type writer struct {
	masker *Masker
	out    io.Writer

	mu     sync.Mutex // Close may come while a background job still writes
	held   []byte     // an ending that could begin a secret
	masked []byte     // kept for its capacity
}

func (w *writer) Write(p []byte) (int, error) {
	if w.masker.Empty() {
		return w.out.Write(p)
	}
	if err := w.pass(p, false); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) Close() error {
	if w.masker.Empty() {
		return nil
	}
	return w.pass(nil, true)
}

func (w *writer) pass(text []byte, isLast bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.held) > 0 {
		w.held = append(w.held, text...)
		text = w.held
	}
	masked, tail := w.masker.replace(w.masked[:0], text, isLast)
	w.masked = masked
	w.held = append(w.held[:0], tail...)
	if len(masked) == 0 {
		return nil
	}
	_, err := w.out.Write(masked)
	return err
}
