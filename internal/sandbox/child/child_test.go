package child

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

type message struct{ Words []string }

// echo answers with the message that it got, its labels, and what it read from the file.
var echo = Role{Name: "shellguard: echo", Serve: func(parent *Conn) int {
	var m message
	if parent.Receive(&m) != nil {
		return 1
	}
	files, err := parent.ReceiveFiles()
	if err != nil {
		return 1
	}
	text, _ := io.ReadAll(files[0])
	m.Words = append(m.Words, os.Args[1], string(text))
	if parent.Send(m) != nil {
		return 1
	}
	<-parent.Interrupted()
	return 7
}}

func TestMain(m *testing.M) {
	TakeOver(echo)
	m.Run()
}

func TestAChildGetsEveryByteAndItsFiles(t *testing.T) {
	name := fixture.Dir(t) + "/file"
	fixture.Write(t, name, "content")
	file, err := os.Open(name)
	fixture.Must(t, err)
	defer file.Close()

	c, err := New(echo, "label")
	fixture.Must(t, err)
	defer c.Close()
	pid, err := runner.Spawn(c.Process, []uintptr{0, 1, 2})
	fixture.Must(t, err)
	c.Started()

	sent := []string{"", "\xff\x00é", strings.Repeat("long", 1<<20)}
	fixture.Must(t, c.Send(message{sent}))
	fixture.Must(t, c.SendFiles(int(file.Fd())))
	var got message
	fixture.Must(t, c.Receive(&got))
	if !slices.Equal(got.Words, append(sent, "label", "content")) {
		t.Errorf("got %.20q", got.Words)
	}
	c.Interrupt()
	if ended := runner.Wait(pid); ended.Status != 7 {
		t.Errorf("%+v", ended)
	}
	if c.Receive(&got) == nil {
		t.Error("the connection has outlived the child")
	}
}

func TestAnUnknownRoleIsNotStarted(t *testing.T) {
	if _, err := New(Role{Name: "shellguard: other"}); err == nil {
		t.Error("the child would have run the tests again")
	}
}

func TestAMalformedMessageIsAnError(t *testing.T) {
	for _, sent := range []string{"", "\x00\x00", "\xff\xff\xff\xff", "\x00\x00\x00\x03abc", "\x00\x00\x01\x00short"} {
		ours, theirs, err := Pair()
		fixture.Must(t, err)
		_, err = theirs.file.WriteString(sent)
		fixture.Must(t, err)
		theirs.Close()
		if ours.Receive(new(message)) == nil {
			t.Errorf("%q was accepted", sent)
		}
		ours.Close()
	}
}
