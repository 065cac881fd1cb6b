package proxy

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

const maxHead = 64 << 10

var errTooLong = errors.New("the headers are too long")

// A head is the first line and the headers of a request or a response.
type head struct {
	start  string
	fields []field
}

type field struct{ name, value string }

func readHead(in *bufio.Reader) (head, error) {
	start, err := readLine(in, maxHead)
	if err != nil {
		return head{}, err
	}
	fields, err := readFields(in, maxHead-len(start))
	return head{start, fields}, err
}

// readFields reads headers up to an empty line. It refuses those that
// servers read in different ways: folded lines, and a space before the colon.
func readFields(in *bufio.Reader, limit int) ([]field, error) {
	var fields []field
	for {
		line, err := readLine(in, limit)
		if err != nil || line == "" {
			return fields, err
		}
		limit -= len(line) + len("\r\n")
		name, value, hasColon := strings.Cut(line, ":")
		if !hasColon || !isToken(name) {
			return nil, errors.New("a header is not of the form Name: value")
		}
		fields = append(fields, field{name, strings.Trim(value, " \t")})
	}
}

// readLine returns a line without its ending.
func readLine(in *bufio.Reader, limit int) (string, error) {
	var line []byte
	for {
		part, err := in.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case len(line) > limit:
			return "", errTooLong
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return "", io.ErrUnexpectedEOF
		case err != nil:
			return "", err
		}
		text := strings.TrimSuffix(string(line[:len(line)-1]), "\r")
		if strings.ContainsFunc(text, isControl) {
			return "", errors.New("a line holds a control character")
		}
		return text, nil
	}
}

func isControl(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }

func isToken(text string) bool {
	isDelimiter := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	return text != "" && !strings.ContainsFunc(text, isDelimiter)
}

// status returns a response's code.
func (h *head) status() (int, error) {
	version, rest, _ := strings.Cut(h.start, " ")
	digits, _, _ := strings.Cut(rest, " ")
	code, err := strconv.Atoi(digits)
	if err != nil || code < 100 || !strings.HasPrefix(version, "HTTP/1.") {
		return 0, fmt.Errorf("the answer %.40q is not HTTP", h.start)
	}
	return code, nil
}

// list returns the comma-separated items of every header of that name, in lower case.
func (h *head) list(name string) []string {
	var items []string
	for _, f := range h.fields {
		if !strings.EqualFold(f.name, name) {
			continue
		}
		for item := range strings.SplitSeq(f.value, ",") {
			items = append(items, strings.ToLower(strings.Trim(item, " \t")))
		}
	}
	return items
}

func (h *head) add(name, value string) { h.fields = append(h.fields, field{name, value}) }

// without returns the headers that are meant for the far end, less those named in lower case.
func (h *head) without(names ...string) []field {
	dropped := map[string]bool{"connection": true, "keep-alive": true, "te": true, "upgrade": true}
	for _, name := range slices.Concat(names, h.list("Connection")) {
		dropped[name] = true
	}
	return slices.DeleteFunc(slices.Clone(h.fields), func(f field) bool {
		name := strings.ToLower(f.name)
		return dropped[name] || strings.HasPrefix(name, "proxy-")
	})
}

// String returns the head as it is sent, with the empty line that ends it.
func (h *head) String() string {
	var b strings.Builder
	b.WriteString(h.start + "\r\n")
	for _, f := range h.fields {
		b.WriteString(f.name + ": " + f.value + "\r\n")
	}
	b.WriteString("\r\n")
	return b.String()
}
