package snapshot

import "slices"

// isOf reports whether a record is of the call with that heading.
func (r *Record) isOf(call Heading) bool { return r.ID == call.ID && r.Time.Equal(call.Time) }

// takeIn joins with the record one that was made of the same call while it ran,
// unless a record between them would then be out of order. It returns the number
// of the one that is no longer needed, or 0. New changes get a new number, since
// that is how the calls still open learn of them.
func (r *Record) takeIn(others []*Record) (replaced int) {
	at := slices.IndexFunc(others, func(other *Record) bool { return other.isOf(r.Heading) && other.Unconfirmed && other.Run == nil })
	if at < 0 {
		return 0
	}
	if len(r.Changes) == 0 {
		r.Number, r.Changes = others[at].Number, others[at].Changes
		return 0
	}
	changes := map[Name]Change{}
	for _, change := range r.Changes {
		changes[change.Path] = change
	}
	for _, first := range others[at].Changes {
		second, again := changes[first.Path]
		switch {
		case !again:
			changes[first.Path] = first
		case !alike(first.After, second.Before):
			return 0
		case alike(first.Before, second.After):
			delete(changes, first.Path)
		default:
			joined := newChange(string(first.Path), first.Before, second.After)
			joined.Uncertain = first.Uncertain || second.Uncertain
			changes[first.Path] = joined
		}
	}
	for _, later := range others[at+1:] {
		overlaps := slices.ContainsFunc(later.Changes, func(c Change) bool { return changes[c.Path].Path != "" })
		if overlaps || later.Rewind != nil {
			return 0
		}
	}
	if len(changes) == 0 { // the two cancel out, and each still says what was there
		return 0
	}
	r.Changes = inOrder(changes)
	return others[at].Number
}
