package settings

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/shellguard/shellguard/templates"
)

// Gate is [gate]. Keywords and Tools are keyed by category, and add to the built-in ones.
type Gate struct {
	CodeExecution string               `key:"code_execution" oneof:"topic never always"`
	Keywords      map[string][]Keyword `key:"keywords"`
	Tools         map[string][]Tool    `key:"tools"`
}

// A Keyword is a word or a phrase that earns a category's tools.
type Keyword string

func (k *Keyword) set(text string, _ templates.Values) error {
	notWord := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("_- ", r)
	}
	if strings.Trim(text, "- ") == "" || strings.ContainsFunc(text, notWord) {
		return fmt.Errorf("%q is not a word or a phrase; use letters, digits, spaces and hyphens", text)
	}
	*k = Keyword(text)
	return nil
}

// A Tool is the name of an agent's tool.
type Tool string

func (t *Tool) set(text string, _ templates.Values) error {
	if !slices.Equal(strings.Fields(text), []string{text}) || strings.ContainsAny(text, "*,") {
		return fmt.Errorf("%q is not a tool's name; give one exact name an entry", text)
	}
	*t = Tool(text)
	return nil
}
