// Package jsonobject reads the JSON objects that agents send. Unlike
// encoding/json it matches keys exactly and refuses a repeated one, so the
// sender cannot act on another value than the one that was judged.
package jsonobject

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a JSON object whose values are still text.
type Object map[string]jsontext.Value

// anyText reads invalid UTF-8 as U+FFFD. JavaScript writes half a surrogate pair where it has cut a string.
var anyText = jsontext.AllowInvalidUTF8(true)

// Parse reads an object in which no key is repeated, at any depth.
func Parse(text []byte) (o Object, err error) {
	err = json.Unmarshal(text, &o, anyText)
	if cause, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, fmt.Errorf("it has the key %.40q twice", cause.JSONPointer.LastToken())
	}
	if err != nil || o == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return o, nil
}

// Get returns a value, or nil if it is absent or null.
func (o Object) Get(key string) jsontext.Value {
	if o[key].Kind() == 'n' {
		return nil
	}
	return o[key]
}

// IsTrue reports whether the value of key is true.
func (o Object) IsTrue(key string) bool { return string(o.Get(key)) == "true" }

// Object returns the object that is the value of key.
func (o Object) Object(key string) (Object, error) {
	inner, err := Parse(o[key])
	if err != nil {
		return nil, fmt.Errorf("%q: %w", key, err)
	}
	return inner, nil
}

// Text reads the string that is the value of key, if there is a value.
func (o Object) Text(key string, into *string) error {
	if value := o.Get(key); value != nil && Unmarshal(value, into) != nil {
		return fmt.Errorf("%q is not a string", key)
	}
	return nil
}

// List reads a string or an array of them, leaving out empty ones.
func (o Object) List(key string) (texts []string, err error) {
	value := o.Get(key)
	if value == nil {
		return nil, nil
	}
	items := []jsontext.Value{value}
	if value.Kind() == '[' {
		if err := Unmarshal(value, &items); err != nil {
			return nil, fmt.Errorf("%q: %w", key, err)
		}
	}
	for _, item := range items {
		text, isString := Unquote(item)
		if !isString {
			return nil, fmt.Errorf("%q is neither a string nor a list of strings", key)
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return texts, nil
}

// Unquote returns the text of a value, and whether it is a string.
func Unquote(value jsontext.Value) (text string, isString bool) {
	isString = value.Kind() == '"' && Unmarshal(value, &text) == nil
	return text, isString
}

// Unmarshal decodes a value as strictly as [Parse] does.
func Unmarshal(value jsontext.Value, into any) error { return json.Unmarshal(value, into, anyText) }

// Marshal encodes a value of the program's own making, and panics if it cannot.
// Keys are sorted, and an Object's strings and numbers keep their spelling.
func Marshal(value any) jsontext.Value {
	text, err := json.Marshal(value, anyText, json.Deterministic(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		panic(err)
	}
	return text
}
