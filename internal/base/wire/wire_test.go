package wire

import (
	"bytes"
	"slices"
	"testing"
)

type sample struct {
	number int
	truth  bool
	text   string
	list   []string
}

func (s *sample) fields() []any { return []any{&s.number, &s.truth, &s.text, &s.list} }

func FuzzMessage(f *testing.F) {
	f.Add(-7, true, "\xff\x00", "")
	f.Fuzz(func(t *testing.T, number int, truth bool, text, member string) {
		sent := sample{number, truth, text, []string{member, text}}
		var message bytes.Buffer
		if err := Send(&message, sent.fields()...); err != nil {
			t.Fatal(err)
		}
		whole := message.Bytes()
		var got sample
		err := Receive(bytes.NewReader(whole), got.fields()...)
		if err != nil || got.number != number || got.truth != truth || got.text != text || !slices.Equal(got.list, sent.list) {
			t.Fatalf("sent %#v, got %#v: %v", sent, got, err)
		}
		if Receive(bytes.NewReader(whole[:len(whole)-1]), new(sample).fields()...) == nil {
			t.Error("a message that was cut short passed")
		}
		if Receive(bytes.NewReader(whole), new(sample).fields()[:3]...) == nil {
			t.Error("a message of another shape passed")
		}
	})
}
