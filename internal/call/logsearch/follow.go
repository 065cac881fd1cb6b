package logsearch

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/snapshot"
)

// A Follower is a [Search] that goes on with what happens afterwards.
type Follower struct {
	config *config.Config
	store  *snapshot.Store
	query  Query
	tail   *audit.Tail
	// recent has the latest calls by id, to which further lines may come. ids has their order.
	recent map[string]*LoggedCall
	ids    []string
	// runsRead is when the guard's runs were last read.
	runsRead, lastRunEnded time.Time
}

// NewFollower returns one that misses nothing from now on.
func NewFollower(c *config.Config, store *snapshot.Store, q Query) (*Follower, error) {
	path, err := audit.Path(c)
	if err != nil {
		return nil, err
	}
	tail, err := audit.NewTail(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the audit log: %w", err)
	}
	return &Follower{config: c, store: store, query: q, tail: tail, recent: map[string]*LoggedCall{}, lastRunEnded: time.Now()}, nil
}

// Close lets go of the log.
func (f *Follower) Close() { f.tail.Close() }

// Past is [Search]. It comes before the first call of Next.
func (f *Follower) Past(visit func(Item) error) (warnings []string, err error) {
	return search(f.config, f.store, f.query, f.remember, visit)
}

func (f *Follower) remember(call *LoggedCall) {
	const mostCalls = 2000
	if call.CallID == "" {
		return
	}
	if f.recent[call.CallID] == nil {
		f.ids = append(f.ids, call.CallID)
	}
	f.recent[call.CallID] = call
	if len(f.ids) > mostCalls {
		delete(f.recent, f.ids[0])
		f.ids = f.ids[1:]
	}
}

// Next visits what matches and is new. A call comes again, whole, when a later line adds to it.
func (f *Follower) Next(visit func(Item) error) error {
	lines, err := f.tail.Next()
	if err != nil {
		return fmt.Errorf("cannot read the audit log: %w", err)
	}
	var items []Item
	for _, line := range lines {
		if call, isNews := f.add(line); isNews {
			items = slices.DeleteFunc(items, func(earlier Item) bool { return call.CallID != "" && earlier.Call.CallID == call.CallID })
			items = append(items, Item{Time: call.Time, Call: call})
		}
	}
	for _, item := range append(items, f.endedRuns()...) {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

// add joins a line to its call, and reports whether that matches, and has something new to show.
func (f *Follower) add(line audit.Line) (_ *LoggedCall, isNews bool) {
	before := cmp.Or(f.recent[line.CallID], &LoggedCall{})
	call := join(append(slices.Clip(before.Lines), line))
	f.remember(call)
	isUnchanged := reflect.DeepEqual(before.Line, call.Line) && slices.Equal(before.OtherCommands, call.OtherCommands)
	wasShown := isUnchanged && f.query.matchesCall(before)
	return call, !wasShown && f.query.matchesCall(call)
}

// endedRuns returns the guard's runs that have ended since the last look. That reads them all, so it looks less often.
func (f *Follower) endedRuns() []Item {
	const interval = 2 * time.Second
	if time.Since(f.runsRead) < interval {
		return nil
	}
	runs, _ := f.query.runs(f.store, cmp.Or(f.query.Dir, f.config.Dir)) // Past has told of a damaged one
	runs = slices.DeleteFunc(runs, func(item Item) bool { return !item.Run.Ended.After(f.lastRunEnded) })
	for _, item := range runs {
		f.lastRunEnded = item.Run.Ended // a folder's runs take turns
	}
	f.runsRead = time.Now()
	return runs
}
