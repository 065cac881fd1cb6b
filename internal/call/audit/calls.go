package audit

import "bytes"

// ReadCalls is [Read] with the lines of one call together, at the place of its
// first. A line without a call id is a call by itself. An error from visit ends it.
//
// A call's last line may come hours after its first. So one pass notes where the
// lines of each call are, and a second fetches them; only those positions are held.
func ReadCalls(path string, visit func(lines []Line) error) (Unread, error) {
	var unread Unread
	log, err := openSnapshot(path)
	if err != nil {
		return unread, err
	}
	defer log.close()
	positions := map[string][]position{}
	err = log.scan(func(line []byte, at position) error {
		if id := callIDIn(line); id != "" {
			positions[id] = append(positions[id], at)
		}
		return nil
	})
	if err != nil {
		return unread, err
	}
	err = log.scan(func(line []byte, _ position) error {
		id := callIDIn(line)
		all, isFirst := positions[id]
		if id != "" && !isFirst {
			return nil
		}
		delete(positions, id)
		var lines []Line
		collect := func(e Line) { lines = append(lines, e) }
		unread.decode(line, collect)
		for _, at := range all[min(1, len(all)):] {
			later := make([]byte, at.length)
			if _, err := log[at.part].ReadAt(later, at.offset); err != nil {
				return err
			}
			unread.decode(later, collect)
		}
		if len(lines) == 0 {
			return nil
		}
		return visit(lines)
	})
	return unread, err
}

// callIDIn spares the first pass from decoding. Inside a JSON string these
// quotes would be escaped, so a command cannot forge them.
func callIDIn(line []byte) string {
	whole := line[max(0, bytes.LastIndex(line, []byte(lineStart))):] // not a torn line before it
	_, rest, _ := bytes.Cut(whole, []byte(`"call_id":`))
	id, _, _ := bytes.Cut(bytes.TrimPrefix(bytes.TrimSpace(rest), []byte(`"`)), []byte(`"`))
	return string(id)
}
