// Package wire carries a few plain values between two shellguard processes.
// Unlike JSON it keeps every byte of a string, and costs nothing at start-up.
package wire

import (
	"encoding/binary"
	"errors"
	"io"
)

// maxBytes is above any command with its environment, and any captured output.
const maxBytes = 64 << 20

var errMalformed = errors.New("a message between two shellguard processes is malformed")

// Send writes one message. Each field is a pointer to a string, a list of
// strings, an int or a bool. Its length marks the end, since an outer sandbox may forbid shutdown(2).
func Send(to io.Writer, fields ...any) error {
	message := make([]byte, 4, 4096)
	for _, field := range fields {
		switch field := field.(type) {
		case *int:
			message = binary.AppendVarint(message, int64(*field))
		case *bool:
			message = append(message, 0)
			if *field {
				message[len(message)-1] = 2 // 1, as a varint
			}
		case *string:
			message = appendString(message, *field)
		case *[]string:
			message = binary.AppendVarint(message, int64(len(*field)))
			for _, text := range *field {
				message = appendString(message, text)
			}
		default:
			return errMalformed
		}
	}
	binary.BigEndian.PutUint32(message, uint32(len(message)-4))
	_, err := to.Write(message)
	return err
}

func appendString(message []byte, text string) []byte {
	return append(binary.AppendVarint(message, int64(len(text))), text...)
}

// Receive reads one message into the same fields that it was sent from.
func Receive(from io.Reader, fields ...any) error {
	var length [4]byte
	if _, err := io.ReadFull(from, length[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > maxBytes {
		return errMalformed
	}
	r := reader{rest: make([]byte, size)}
	if _, err := io.ReadFull(from, r.rest); err != nil {
		return err
	}
	for _, field := range fields {
		r.read(field)
	}
	if r.malformed || len(r.rest) > 0 {
		return errMalformed
	}
	return nil
}

type reader struct {
	rest      []byte
	malformed bool
}

func (r *reader) read(field any) {
	switch field := field.(type) {
	case *int:
		*field = r.number()
	case *bool:
		*field = r.number() != 0
	case *string:
		*field = r.text()
	case *[]string:
		for range r.length() {
			*field = append(*field, r.text())
		}
	default:
		r.malformed = true
	}
}

func (r *reader) number() int {
	value, size := binary.Varint(r.rest)
	if size <= 0 {
		r.malformed = true
		return 0
	}
	r.rest = r.rest[size:]
	return int(value)
}

// length reads a count of things that each take at least a byte.
func (r *reader) length() int {
	count := r.number()
	if count < 0 || count > len(r.rest) {
		r.malformed = true
		return 0
	}
	return count
}

func (r *reader) text() string {
	size := r.length()
	text := string(r.rest[:size])
	r.rest = r.rest[size:]
	return text
}
