package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"github.com/shellguard/shellguard/internal/base/files"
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
	text, err := files.DecodeText(content)
	if err != nil {
		return nil, unreadable(name, err)
	}
	doc := &document{name: name, text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))}
	notText := func(r rune) bool { return r == utf8.RuneError || r == 0 }
	if at := strings.IndexFunc(doc.text, notText); at >= 0 {
		return nil, doc.errorOn(at, errors.New("this is not UTF-8 text; save the file as UTF-8"))
	}
	if err := doc.read(); err != nil {
		return nil, err
	}
	doc.lines = findLines(doc.text, doc.json)
	_, err = doc.trim(doc.root, nil)
	return doc, err
}

// read goes by the file's name. A policy with neither ending, such as one from
// a pipe, is TOML unless it is valid JSON.
func (d *document) read() error {
	switch ending := strings.ToLower(filepath.Ext(d.name)); {
	case ending == ".toml":
		return d.readTOML("not valid TOML")
	case ending == ".json", json.Valid([]byte(d.text)):
		return d.readJSON()
	}
	return d.readTOML("not valid JSON, and not valid TOML")
}

const maxNesting = 100

// readTOML puts complaint before a syntax error.
func (d *document) readTOML(complaint string) error {
	if at := files.TooDeep(d.text); at >= 0 {
		return d.errorOn(at, errors.New("values are nested too deeply"))
	}
	_, err := toml.Decode(d.text, &d.root)
	if cause, ok := errors.AsType[toml.ParseError](err); ok {
		return &Error{File: d.name, Line: max(1, cause.Position.Line), Err: errors.New(complaint + ": " + cause.Message)}
	}
	if err != nil {
		return fileError(Invalid, d.name, "%s: %s: %w", d.name, complaint, err)
	}
	return nil
}

func (d *document) readJSON() error {
	var whole any
	if err := json.Unmarshal([]byte(d.text), &whole); err != nil {
		at := len(d.text)
		if cause, ok := errors.AsType[*json.SyntaxError](err); ok {
			at = max(0, int(cause.Offset)-1)
		}
		return d.errorOn(at, fmt.Errorf("not valid JSON: %w (note that JSON has no comments or trailing commas)", err))
	}
	root, ok := whole.(map[string]any)
	if !ok {
		return d.errorOn(0, errors.New("a policy is a JSON object, with a \"tools\" key"))
	}
	d.root, d.json = root, true
	return d.duplicateKeys(json.NewDecoder(strings.NewReader(d.text)))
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
		return strings.TrimSpace(value), nil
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
