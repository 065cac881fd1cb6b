package status

import (
	"slices"
	"testing"

	"github.com/shellguard/shellguard/internal/snapshot"
)

func TestAServersLogIsListedOnce(t *testing.T) {
	file := new(snapshot.FileState)
	logged := snapshot.Change{Path: "dev.log", Uncertain: true, After: file}
	var records []*snapshot.Record
	for i, change := range []snapshot.Change{logged, logged, {Path: "dev.log", After: file}, logged, {Path: "dev.log", Uncertain: true}} {
		records = slices.Insert(records, 0, &snapshot.Record{Heading: snapshot.Heading{Number: i + 1}, Changes: []snapshot.Change{change}})
	}
	var numbers []int
	for _, r := range withoutRepeats(records) {
		numbers = append(numbers, r.Number)
	}
	if !slices.Equal(numbers, []int{5, 3, 1}) {
		t.Error(numbers)
	}
}
