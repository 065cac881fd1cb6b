package credentials

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"
)

// An Update is one reference that a push changes. The zero value is a request that cannot be read as one.
type Update struct {
	Ref string
	// Destroys says that it is seen to be a deletion, or forced.
	Destroys bool
	// Old and New are the commits of an update whose force does not show. It is forced unless New descends from Old.
	Old, New string
}

// RelayUpdates copies what git sends to its transport, and stops before an update for which judge returns an error.
func RelayUpdates(kind Kind, to io.Writer, from io.Reader, judge func(Update) error) error {
	if kind == SSH {
		return relayPackets(to, bufio.NewReader(from), judge)
	}
	return relayCommands(to, bufio.NewReader(from), judge)
}

// relayPackets reads the list of commands of gitprotocol-pack(5). The server acts on none until the list has ended.
func relayPackets(to io.Writer, from *bufio.Reader, judge func(Update) error) error {
	const headerSize = 4
	for {
		header, err := from.Peek(headerSize)
		if err != nil {
			return err
		}
		size, err := strconv.ParseUint(string(header), 16, 16)
		if err == nil && size == 0 {
			_, err = io.Copy(to, from)
			return err
		}
		packet := make([]byte, max(size, headerSize))
		if _, err := io.ReadFull(from, packet); err != nil {
			return err
		}
		line, _, _ := strings.Cut(strings.TrimSuffix(string(packet[headerSize:]), "\n"), "\x00")
		switch words := strings.Split(line, " "); {
		case len(words) == 2 && words[0] == "shallow":
		case len(words) == 3:
			update := Update{Ref: words[2], Destroys: isAbsent(words[1])}
			if !isAbsent(words[0]) {
				update.Old, update.New = words[0], words[1]
			}
			err = judge(update)
		default:
			err = errors.Join(err, judge(Update{}))
		}
		if err != nil {
			return err
		}
		if _, err := to.Write(packet); err != nil {
			return err
		}
	}
}

func isAbsent(commit string) bool { return strings.Trim(commit, "0") == "" }

// relayCommands reads the commands of gitremote-helpers(7).
func relayCommands(to io.Writer, from *bufio.Reader, judge func(Update) error) error {
	// The helper carries a batch out when a blank line ends it, so a dry run cannot be turned off again.
	isDryRun := false
	for {
		text, err := from.ReadSlice('\n')
		if err != nil {
			return err
		}
		command, rest, _ := strings.Cut(strings.TrimSuffix(string(text), "\n"), " ")
		switch option, _, _ := strings.Cut(rest, " "); {
		case command == "option" && rest == "dry-run true":
			isDryRun = true
		case command == "option" && !isAmong("dry-run cas", option), command == "", isAmong("capabilities list", command):
		case command == "push" && isDryRun:
		case command == "push":
			source, ref, _ := strings.Cut(rest, ":")
			err = judge(Update{Ref: ref, Destroys: source == "" || source[0] == '+'})
		default:
			err = judge(Update{})
		}
		if err != nil {
			return err
		}
		if _, err := to.Write(text); err != nil {
			return err
		}
	}
}
