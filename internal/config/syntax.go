package config

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
)

// A document is a policy file as plain values, with spaces trimmed from its
// keys and strings.
type document struct {
	name string
	text string
	json bool
	root map[string]any
	// lines has the line of each value, by its address.
	lines map[string]int
}

func parse(name string, content []byte) (*document, error) {
	doc := &document{name: name, text: toUTF8(content)}
	notText := func(r rune) bool { return r == utf8.RuneError || r == 0 }
	if at := strings.IndexFunc(doc.text, notText); at >= 0 {
		return nil, doc.errorOn(at, errors.New("this is not UTF-8 text; save the file as UTF-8"))
	}
	lower := strings.ToLower(name)
	looksLikeJSON := strings.HasPrefix(strings.TrimSpace(doc.text), "{")
	doc.json = strings.HasSuffix(lower, ".json") || !strings.HasSuffix(lower, ".toml") && looksLikeJSON
	read := doc.readTOML
	if doc.json {
		read = doc.readJSON
	}
	if err := read(); err != nil {
		return nil, err
	}
	doc.lines = findLines(doc.text, doc.json)
	_, err := doc.trim(doc.root, nil)
	return doc, err
}

// toUTF8 undoes what editors add: UTF-16, a byte order mark, other line ends.
func toUTF8(content []byte) string {
	var order binary.ByteOrder
	switch {
	case len(content) < 2 || len(content)%2 == 1:
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}), content[0] != 0 && content[1] == 0:
		order = binary.LittleEndian
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}), content[0] == 0 && content[1] != 0:
		order = binary.BigEndian
	}
	text := string(content)
	if order != nil {
		units := make([]uint16, len(content)/2)
		for i := range units {
			units[i] = order.Uint16(content[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	text = strings.ReplaceAll(strings.TrimLeft(text, "\uFEFF"), "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n")
}

const maxNesting = 100

func (d *document) readTOML() error {
	// The TOML library recurses on brackets.
	depth := 0
	for i, c := range []byte(d.text) {
		switch c {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(0, depth-1)
		}
		if depth > 10*maxNesting {
			return d.errorOn(i, errors.New("values are nested too deeply"))
		}
	}
	_, err := toml.Decode(d.text, &d.root)
	if cause, ok := errors.AsType[toml.ParseError](err); ok {
		return &Error{File: d.name, Line: max(1, cause.Position.Line), Err: errors.New("not valid TOML: " + cause.Message)}
	}
	if err != nil {
		return fileError(Invalid, d.name, "%s: not valid TOML: %w", d.name, err)
	}
	return nil
}

func (d *document) readJSON() error {
	var whole any
	if err := json.Unmarshal([]byte(d.text), &whole); err != nil {
		return d.jsonError(err)
	}
	root, ok := whole.(map[string]any)
	if !ok {
		return d.errorOn(0, errors.New("a policy is a JSON object, with a \"tools\" key"))
	}
	d.root = root
	return d.duplicateKeys(json.NewDecoder(strings.NewReader(d.text)))
}

func (d *document) jsonError(err error) error {
	at := len(d.text)
	if cause, ok := errors.AsType[*json.SyntaxError](err); ok {
		at = max(0, int(cause.Offset)-1)
	}
	before, rest := strings.TrimSpace(d.text[:at]), d.text[at:]
	switch {
	case strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "#"):
		err = errors.New("JSON has no comments; remove this one, or write the policy in TOML")
	case strings.HasSuffix(before, ",") && (strings.HasPrefix(rest, "]") || strings.HasPrefix(rest, "}")):
		at, err = strings.LastIndexByte(d.text[:at], ','), errors.New("JSON does not allow a trailing comma")
	}
	return d.errorOn(at, fmt.Errorf("not valid JSON: %w", err))
}

// duplicateKeys reads one value, and refuses an object that has a key twice.
func (d *document) duplicateKeys(tokens *json.Decoder) error {
	open, err := tokens.Token()
	if _, nested := open.(json.Delim); !nested || err != nil {
		return err
	}
	seen := map[json.Token]bool{}
	for tokens.More() {
		if open == json.Delim('{') {
			key, err := tokens.Token()
			if err != nil {
				return err
			}
			if seen[key] {
				return d.errorOn(int(tokens.InputOffset()), fmt.Errorf("duplicate key %q", key))
			}
			seen[key] = true
		}
		if err := d.duplicateKeys(tokens); err != nil {
			return err
		}
	}
	_, err = tokens.Token() // the closing bracket
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (d *document) trim(value any, at address) (any, error) {
	if len(at) > maxNesting {
		return nil, d.errorAt(at[:1], errors.New("values are nested too deeply"))
	}
	switch value := value.(type) {
	case string:
		return strings.Trim(strings.TrimSpace(value), "\u200b\uFEFF"), nil
	case []map[string]any:
		return trimList(d, value, at)
	case []any:
		return trimList(d, value, at)
	case map[string]any:
		return value, d.trimTable(value, at)
	}
	return value, nil
}

func trimList[T any](d *document, list []T, at address) ([]any, error) {
	trimmed := make([]any, len(list))
	for i := range list {
		member, err := d.trim(list[i], at.at(i))
		if err != nil {
			return nil, err
		}
		trimmed[i] = member
	}
	return trimmed, nil
}

func (d *document) trimTable(table map[string]any, at address) error {
	for _, written := range sortedKeys(table) {
		key := strings.TrimSpace(written)
		if _, clash := table[key]; clash && key != written {
			return d.errorAt(at.at(key), fmt.Errorf("duplicate key %q", key))
		}
		member, err := d.trim(table[written], at.at(key))
		if err != nil {
			return err
		}
		delete(table, written)
		table[key] = member
	}
	return nil
}

func sortedKeys(table map[string]any) []string { return slices.Sorted(maps.Keys(table)) }

func (d *document) errorOn(offset int, err error) error {
	return &Error{File: d.name, Line: 1 + strings.Count(d.text[:min(offset, len(d.text))], "\n"), Err: err}
}

func (d *document) errorAt(at address, err error) *Error {
	return &Error{File: d.name, Line: d.lineOf(at), Key: at.String(), Err: err}
}

// lineOf returns the line of a value, or else of the nearest one that holds it.
func (d *document) lineOf(at address) int {
	for ; len(at) > 0; at = at[:len(at)-1] {
		if line := d.lines[at.id()]; line > 0 {
			return line
		}
	}
	return 1
}
