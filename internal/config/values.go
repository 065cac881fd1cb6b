package config

import (
	"fmt"
	"slices"
	"strings"
)

func (d *document) readString(at address, value any) (string, error) {
	text, ok := value.(string)
	if !ok {
		return "", d.wrongType(at, "a string", value)
	}
	if strings.Trim(text, "\u200b\uFEFF") != text { // a denial would match nothing, and look right
		return "", d.errorAt(at, fmt.Errorf("%q begins or ends with a zero-width space; delete it", text))
	}
	return text, nil
}

func (d *document) readBool(at address, value any) (bool, error) {
	truth, ok := value.(bool)
	if !ok {
		return false, d.wrongType(at, "true or false", value)
	}
	return truth, nil
}

func (d *document) readChoice(at address, value any, choices ...string) (string, error) {
	text, err := d.readString(at, value)
	if err != nil {
		return "", err
	}
	if err := checkChoice(text, choices); err != nil {
		return "", d.errorAt(at, err)
	}
	return text, nil
}

func checkChoice(text string, choices []string) error {
	if !slices.Contains(choices, text) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
	return nil
}

func (d *document) readStrings(at address, value any) ([]string, error) {
	list, ok := value.([]any)
	if !ok {
		return nil, d.wrongType(at, "a list", value)
	}
	var texts []string
	for i, member := range list {
		text, err := d.readString(at.at(i), member)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func (d *document) wrongType(at address, want string, value any) error {
	got := fmt.Sprint(value)
	switch value := value.(type) {
	case nil:
		got = "null"
	case string:
		got = fmt.Sprintf("the string %q", value)
	case []any:
		got = "a list"
	case map[string]any:
		got = "a table"
	}
	return d.errorAt(at, fmt.Errorf("expected %s, not %s", want, got))
}
