package config

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/toolchains"
)

// A Schema is a JSON Schema, or a part of one. It is not a library's type, as
// linking one would slow every start.
type Schema struct {
	Draft       string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	Type      string  `json:"type,omitempty"`
	Enum      []any   `json:"enum,omitempty"`
	Default   any     `json:"default,omitempty"`
	Pattern   string  `json:"pattern,omitempty"`
	MinLength int     `json:"minLength,omitempty"`
	Items     *Schema `json:"items,omitempty"`

	Properties map[string]*Schema `json:"properties,omitempty"`
	// OtherProperties is false, or the schema of every key that Properties lacks.
	OtherProperties any      `json:"additionalProperties,omitempty"`
	Required        []string `json:"required,omitempty"`
	// Dependencies has, for a key, what the table must also meet if that key is present.
	Dependencies map[string]*Schema `json:"dependencies,omitempty"`
	If           *Schema            `json:"if,omitempty"`
	Else         *Schema            `json:"else,omitempty"`
}

// FileSchema describes a policy file, from the same tables that the loader reads.
// It covers shape: what depends on the machine or on other files is left to the loader.
func FileSchema() *Schema {
	root := closedTable()
	root.Draft = "http://json-schema.org/draft-07/schema#" // the latest that every editor reads
	root.Title = "shellguard policy"
	root.Description = "What an AI agent's shell commands may run and touch."
	for _, key := range Keys() {
		root.put(key.String(), keySchema(key))
	}
	root.put("policy_version", &Schema{Enum: []any{1, FormatVersion}})
	root.put("inherit", &Schema{Type: "boolean"})
	root.put("locked", listOf(oneOf(lockableNames()...)))
	root.Dependencies = map[string]*Schema{"inherit": having("policy_version", FormatVersion)}
	root.describe("")
	return root
}

// put adds a key such as "confine.mode", and the tables on the way to it.
func (s *Schema) put(name string, value *Schema) {
	table, rest, isNested := strings.Cut(name, ".")
	if !isNested {
		s.Properties[name] = value
		return
	}
	if s.Properties[table] == nil {
		s.Properties[table] = closedTable()
	}
	s.Properties[table].put(rest, value)
}

// describe gives a description to every key beneath s. Their names begin with prefix.
func (s *Schema) describe(prefix string) {
	if s.Items != nil {
		s.Items.describe(prefix)
	}
	for name, value := range s.Properties {
		if key, isKey := keyNamed(prefix + name); isKey {
			value.Description = descriptions[key]
		} else {
			value.Description = describeOther(prefix + name)
		}
		value.describe(prefix + name + ".")
	}
}

func keySchema(key Key) *Schema {
	spec, entry := specs[key], entrySchema(key)
	switch {
	case spec.byCategory:
		return &Schema{Type: "object", OtherProperties: listOf(entry)}
	case key.IsList():
		return listOf(entry)
	case spec.form == boolean:
		entry.Default = spec.fallback == "true"
	case spec.fallback != "":
		entry.Default = spec.fallback
	}
	return entry
}

// entrySchema describes a key's value, or each entry of its list.
func entrySchema(key Key) *Schema {
	switch specs[key].form {
	case choice:
		return oneOf(key.Choices()...)
	case boolean:
		return &Schema{Type: "boolean"}
	case duration:
		return matching(`^(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`)
	case byteSize:
		return matching(`^[0-9.]+ *[KMGTkmgt][Ii]?[Bb]$`)
	case presetName:
		return oneOf(PresetNames()...)
	case toolchain:
		return oneOf(withLifts(toolchains.Names())...)
	case commandName:
		return matching(`^[^/ ]+$`)
	case variablePattern:
		return matching(`^!?[A-Za-z0-9_*]+$`)
	case rule:
		return ruleSchema()
	case credential:
		return credentialSchema()
	default:
		return someText()
	}
}

func ruleSchema() *Schema {
	s := closedTable()
	s.put("command", someText())
	s.put("decision", oneOf("deny", "ask", "allow"))
	s.put("reason", &Schema{Type: "string"})
	s.put("exact", &Schema{Type: "boolean", Default: false})
	s.put("unless", oneOf(UnlessCheckpoint))
	s.put("match", listOf(&Schema{Type: "string"}))
	s.put("not_match", listOf(&Schema{Type: "string"}))
	s.Required = []string{"command"}
	s.Dependencies = map[string]*Schema{"unless": having("decision", "ask")}
	// Only a rule that lifts another, as {command = "!git push"} does, needs no decision.
	s.If = &Schema{Properties: map[string]*Schema{"command": matching("^!")}}
	s.Else = &Schema{Required: []string{"decision"}}
	return s
}

func credentialSchema() *Schema {
	s := closedTable()
	s.put("program", matching(`^[^/ *|]+$`))
	s.put("paths", listOf(matching(`^~?/`)))
	s.put("writable", listOf(matching(`^~?/`)))
	s.put("env", listOf(matching(`^[A-Za-z0-9_]+$`)))
	s.Required = []string{"program"}
	return s
}

// lockableNames returns every list's name, in full and short.
func lockableNames() (names []string) {
	for _, key := range Keys() {
		if key.IsList() {
			names = append(names, key.String(), key.ShortName())
		}
	}
	return slices.Compact(names)
}

// withLifts returns the names, and then each with the "!" that takes it out of a list.
func withLifts(names []string) []string {
	all := slices.Clone(names)
	for _, name := range names {
		all = append(all, "!"+name)
	}
	return all
}

// closedTable returns a table that refuses every key but those that are put in it.
func closedTable() *Schema {
	return &Schema{Type: "object", Properties: map[string]*Schema{}, OtherProperties: false}
}

// having is met by a table in which the key has that value.
func having(key string, value any) *Schema {
	return &Schema{Required: []string{key}, Properties: map[string]*Schema{key: {Enum: []any{value}}}}
}

func oneOf(choices ...string) *Schema {
	s := &Schema{Type: "string"}
	for _, choice := range choices {
		s.Enum = append(s.Enum, choice)
	}
	return s
}

func listOf(entry *Schema) *Schema { return &Schema{Type: "array", Items: entry} }

func matching(pattern string) *Schema { return &Schema{Type: "string", Pattern: pattern} }

func someText() *Schema { return &Schema{Type: "string", MinLength: 1} }
