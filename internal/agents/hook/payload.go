package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/shellguard/shellguard/internal/base/jsonscan"
	"github.com/shellguard/shellguard/parser"
)

const (
	// maxPayload leaves room for a command of the largest size with every byte escaped.
	maxPayload = 6*parser.MaxBytes + 1<<20
	// maxItems bounds the fields of an object, and the paths of a call.
	maxItems = jsonscan.MaxItems
)

// An object is a JSON object whose values are still text. Unlike a struct it
// matches keys exactly, as the harnesses do, and unlike a map it keeps their
// order and copies nothing.
type object []member

type member struct {
	key   string
	value []byte
}

func readPayload(in io.Reader) (object, error) {
	text, err := io.ReadAll(io.LimitReader(in, maxPayload+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxPayload:
		return nil, errors.New("it is larger than the limit of 25 MiB")
	case !json.Valid(text):
		return nil, errors.New("it is not JSON")
	}
	return parseObject(bytes.TrimSpace(text))
}

// parseObject splits text, which must be empty or valid JSON.
func parseObject(text []byte) (o object, err error) {
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil, errors.New("it is not a JSON object")
	}
	parts, err := jsonscan.Split(text)
	for pair := range slices.Chunk(parts, 2) {
		key := jsonscan.Unquote(pair[0])
		if o.index(key) >= 0 { // the harness might act on the other one
			return nil, fmt.Errorf("it has the key %.40q twice", key)
		}
		o = append(o, member{key, pair[1]})
	}
	return o, err
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

// get returns a value, or nil if it is absent or null.
func (o object) get(key string) []byte {
	if i := o.index(key); i >= 0 && string(o[i].value) != "null" {
		return o[i].value
	}
	return nil
}

func (o object) object(key string) (object, error) {
	inner, err := parseObject(o.get(key))
	if err != nil {
		return nil, fmt.Errorf("%q: %w", key, err)
	}
	return inner, nil
}

// A field is a key, and where its string goes.
type field struct {
	key  string
	into *string
}

// texts reads those of the fields that are present.
func (o object) texts(fields ...field) error {
	for _, f := range fields {
		switch value := o.get(f.key); {
		case value == nil:
		case value[0] != '"':
			return fmt.Errorf("%q is not a string", f.key)
		default:
			*f.into = jsonscan.Unquote(value)
		}
	}
	return nil
}

// list reads a string or an array of them, leaving out empty ones.
func (o object) list(key string) (texts []string, err error) {
	values := [][]byte{o.get(key)}
	if values[0] == nil {
		return nil, nil
	}
	if values[0][0] == '[' {
		if values, err = jsonscan.Split(values[0]); err != nil {
			return nil, fmt.Errorf("%q: %w", key, err)
		}
	}
	for _, value := range values {
		if value[0] != '"' {
			return nil, fmt.Errorf("%q is neither a string nor a list of strings", key)
		}
		if text := jsonscan.Unquote(value); text != "" {
			texts = append(texts, text)
		}
	}
	return texts, nil
}

func (o object) only(key string) object {
	return slices.DeleteFunc(slices.Clone(o), func(m member) bool { return m.key != key })
}

// with returns a copy in which the value of key, which must be there, is text.
func (o object) with(key, text string) object {
	changed := slices.Clone(o)
	changed[o.index(key)].value = marshal(text)
	return changed
}

func (o object) json() []byte {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(marshal(m.key), []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// MarshalJSON gives each value back as it came.
func (o object) MarshalJSON() ([]byte, error) { return o.json(), nil }

// marshal encodes a value of this package's own making, which cannot fail.
func marshal(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}
