// Package gate keeps a generated agent or workflow file within what its task asked for.
//
// [NewScope] works out what a topic earns, and [Scope.Prompt] tells a model.
// [Apply] enforces it on whatever the model wrote, and an [Output] stores the result.
package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Scope is what a task may be given.
type Scope struct {
	Topic         string   `json:"topic"`
	Tools         []string `json:"tools"`
	CodeExecution bool     `json:"code_execution"`
	// DecidedBy is "topic", or the override of it: "never" or "always".
	DecidedBy string  `json:"decided_by"`
	Matches   []Match `json:"matches"`

	earned []string // categories
}

// A Match is a keyword that the topic holds.
type Match struct {
	Category string `json:"category"`
	Keyword  string `json:"keyword"`
	Word     string `json:"word"` // as the topic spells it
}

// A Section is a policy's [gate]. Keywords and Tools are keyed by category, and add to the built-in ones.
type Section struct {
	CodeExecution   string
	Keywords, Tools map[string][]string
}

// NewScope returns what a topic earns under a policy's [gate] section.
func NewScope(topic string, section Section) (Scope, error) {
	table, err := extendedCategories(section)
	if err != nil {
		return Scope{}, err
	}
	s := Scope{Topic: topic, DecidedBy: cmp.Or(section.CodeExecution, "topic"), Matches: []Match{}}
	words := splitWords(topic)
	for _, c := range table {
		earned := c.name == always
		for keyword := range strings.FieldsSeq(c.keywords) {
			if found := findKeyword(topic, words, keyword); found != "" {
				earned = true
				s.Matches = append(s.Matches, Match{c.name, strings.ReplaceAll(keyword, "-", " "), found})
			}
		}
		if c.name == codeExecution {
			earned = s.DecidedBy == "always" || earned && s.DecidedBy == "topic"
			s.CodeExecution = earned
		}
		if earned {
			s.earned = append(s.earned, c.name)
		}
	}
	for _, c := range table {
		for tool := range strings.FieldsSeq(c.tools) {
			if slices.Contains(s.earned, c.name) && !slices.Contains(s.Tools, tool) && (s.CodeExecution || !runsCode(tool)) {
				s.Tools = append(s.Tools, tool)
			}
		}
	}
	return s, nil
}

// extendedCategories returns the built-in categories with a policy's additions.
func extendedCategories(section Section) ([]category, error) {
	if len(section.Keywords[always]) > 0 {
		return nil, fmt.Errorf("the policy has gate.keywords.%s, but that category needs no keyword", always)
	}
	table := slices.Clone(categories)
	names := slices.AppendSeq(slices.Collect(maps.Keys(section.Keywords)), maps.Keys(section.Tools))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		i := slices.IndexFunc(table, func(c category) bool { return c.name == name })
		if i < 0 && (len(section.Keywords[name]) == 0 || len(section.Tools[name]) == 0) {
			var known []string
			for _, c := range categories {
				known = append(known, c.name)
			}
			return nil, fmt.Errorf("the policy's new category %q needs entries in both [gate.keywords] and [gate.tools]; the built-in ones are %s",
				name, strings.Join(known, ", "))
		}
		if i < 0 {
			i = len(table) - 1 // `always` stays last
			table = slices.Insert(table, i, category{name: name})
		}
		for _, keyword := range section.Keywords[name] {
			table[i].keywords += " " + strings.Join(strings.Fields(keyword), "-")
		}
		for _, tool := range section.Tools[name] {
			table[i].tools += " " + tool
		}
	}
	return table, nil
}

// runsCode is the second net: the allow-list decides, and this catches a
// code-execution tool that was put on it under another category.
func runsCode(tool string) bool {
	tool = strings.ToLower(tool)
	words := strings.Split(tool, "_")
	return among(codeTools, tool) ||
		slices.ContainsFunc(words[:len(words)-1], func(w string) bool { return among(codeWordsBefore, w) }) ||
		slices.ContainsFunc(words[1:], func(w string) bool { return among(codeWordsAfter, w) })
}

// judgeTool says whether a tool may be given, and whether it runs code.
func (s Scope) judgeTool(name string) (allowed, code bool) {
	return slices.Contains(s.Tools, name), runsCode(name)
}

// judgeToolset is judgeTool for a bundle. One that the tables lack must be on the allow-list by name.
func (s Scope) judgeToolset(name string) (allowed, code bool) {
	for _, set := range toolsets {
		if among(set.names, name) {
			return slices.Contains(s.earned, set.category), set.category == codeExecution
		}
	}
	return s.judgeTool(name)
}
