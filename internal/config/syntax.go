package settings

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
}

func parse(name string, content []byte) (*document, error) {
	doc := &document{name: name, text: toUTF8(content)}
	if at := strings.IndexFunc(doc.text, func(r rune) bool { return r == utf8.RuneError || r == 0 }); at >= 0 {
		return nil, doc.errorOn(at, errors.New("this is not UTF-8 text; save the file as UTF-8"))
	}
	lower := strings.ToLower(name)
	doc.json = strings.HasSuffix(lower, ".json") || !strings.HasSuffix(lower, ".toml") && strings.HasPrefix(strings.TrimSpace(doc.text), "{")
	read := doc.readTOML
	if doc.json {
		read = doc.readJSON
	}
	if err := read(); err != nil {
		return nil, err
	}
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
		return fmt.Errorf("%s:%d: not valid TOML: %s", d.name, cause.Position.Line, cause.Message)
	}
	if err != nil {
		return fmt.Errorf("%s: not valid TOML: %w", d.name, err)
	}
	return nil
}

func (d *document) readJSON() error {
	var whole any
	if err := json.Unmarshal([]byte(d.text), &whole); err != nil {
		return d.jsonError(err)
	}
	var ok bool
	if d.root, ok = whole.(map[string]any); !ok {
		return d.errorOn(0, errors.New("a policy is a JSON object, with a \"tools\" key"))
	}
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
	if _, err = tokens.Token(); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (d *document) trim(value any, path []string) (_ any, err error) {
	if len(path) > maxNesting {
		return nil, d.errorAt(path[:1], "", errors.New("values are nested too deeply"))
	}
	switch value := value.(type) {
	case string:
		return strings.Trim(strings.TrimSpace(value), "\u200b\uFEFF"), nil
	case []map[string]any:
		list := make([]any, len(value))
		for i := range value {
			list[i] = value[i]
		}
		return d.trim(list, path)
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = d.trim(value[i], path)
		}
	case map[string]any:
		for _, key := range sortedKeys(value) {
			trimmed, member := strings.TrimSpace(key), value[key]
			if _, clash := value[trimmed]; clash && trimmed != key {
				return nil, d.errorAt(append(path, key), "", fmt.Errorf("duplicate key %q", trimmed))
			}
			delete(value, key)
			if value[trimmed], err = d.trim(member, append(path, trimmed)); err != nil {
				break
			}
		}
	}
	return value, err
}

func (d *document) errorOn(offset int, err error) error {
	return fmt.Errorf("%s:%d: %w", d.name, 1+strings.Count(d.text[:min(offset, len(d.text))], "\n"), err)
}

// errorAt places an error at a key, or at a string in its value. Neither parser
// keeps positions, so it looks for each name in turn, outside comments.
func (d *document) errorAt(path []string, value string, err error) error {
	at := 0
	for _, name := range append(path[:len(path):len(path)], value) {
		for from := at; name != ""; {
			i := strings.Index(d.text[from:], name)
			if i < 0 {
				break
			}
			from += i + len(name)
			line := d.text[strings.LastIndexByte(d.text[:from], '\n')+1 : from]
			if after := strings.TrimLeft(d.text[from:], ` "'`); !strings.HasPrefix(strings.TrimSpace(line), "#") &&
				(name == value || strings.IndexAny(after, "=:.]\t") == 0) {
				at = from - len(name)
				break
			}
		}
	}
	return d.errorOn(at, fmt.Errorf("%s: %w", strings.Join(path, "."), err))
}
