package snapshot

import (
	"errors"
	"math"
	"os"
	"os/signal"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

var errTimeUp = errors.New("it was stopped before the end")

// A deadline is when long work gives up. The zero value never passes.
type deadline struct{ at atomic.Pointer[time.Time] }

func (d *deadline) set(at time.Time) {
	if !at.IsZero() {
		d.at.Store(&at)
	}
}

func (d *deadline) isSet() bool { return d.at.Load() != nil }

func (d *deadline) passed() bool { return d.left() <= 0 }

func (d *deadline) left() time.Duration {
	if at := d.at.Load(); at != nil {
		return time.Until(*at)
	}
	return math.MaxInt64
}

// holdSignals keeps Ctrl-C, and a closed pipe, from ending us with work half done.
func holdSignals() chan os.Signal {
	return catch(unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGPIPE)
}

func catch(wanted ...os.Signal) chan os.Signal {
	signals := make(chan os.Signal, 1)
	for _, one := range wanted {
		if !signal.Ignored(one) { // as under nohup, which the program should inherit
			signal.Notify(signals, one)
		}
	}
	return signals
}

// rollbackGrace is how long a rollback goes on after a signal. Most end within it.
var rollbackGrace = 3 * time.Second

// signalHeard is the step at which a signal has set a deadline.
const signalHeard = "heard a signal"

// passAfterSignal has the deadline pass a while after a request to end, until stop is called.
func (d *deadline) passAfterSignal(grace time.Duration, requests ...os.Signal) (stop func()) {
	signals, done := catch(requests...), make(chan struct{})
	go func() {
		select {
		case <-signals:
			d.set(time.Now().Add(grace))
			step(signalHeard)
		case <-done:
		}
	}()
	return func() { signal.Stop(signals); close(done) }
}
