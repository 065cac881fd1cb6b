package config

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/base/toolchains"
)

// A Schema is as much of JSON Schema as a policy file needs. The library's own type would slow every start.
type Schema struct {
	Dialect     string             `json:"$schema,omitzero"`
	Title       string             `json:"title,omitzero"`
	Description string             `json:"description,omitzero"`
	Type        string             `json:"type,omitzero"`
	Default     json.RawMessage    `json:"default,omitzero"`
	Enum        []any              `json:"enum,omitzero"`
	Pattern     string             `json:"pattern,omitzero"`
	MinLength   int                `json:"minLength,omitzero"`
	Items       *Schema            `json:"items,omitzero"`
	Properties  map[string]*Schema `json:"properties,omitzero"`
	// AdditionalProperties is a *Schema, or false.
	AdditionalProperties any                `json:"additionalProperties,omitzero"`
	Required             []string           `json:"required,omitzero"`
	Dependencies         map[string]*Schema `json:"dependencies,omitzero"`
	If                   *Schema            `json:"if,omitzero"`
	Else                 *Schema            `json:"else,omitzero"`
}

// FileSchema describes a policy file, from the same tables that the loader reads.
// It covers shape: what depends on the machine or on other files is left to the loader.
func FileSchema() *Schema {
	root := closedTable()
	root.Dialect = "http://json-schema.org/draft-07/schema#" // the latest that every editor reads
	root.Title = "shellguard policy"
	root.Description = "What an AI agent's shell commands may run and touch."
	for _, key := range Keys() {
		putKey(root, key.String(), keySchema(key))
	}
	putKey(root, "policy_version", &Schema{Enum: []any{1, FormatVersion}})
	putKey(root, "inherit", &Schema{Type: "boolean"})
	putKey(root, "locked", listOf(oneOf(lockableNames()...)))
	root.Dependencies = map[string]*Schema{"inherit": having("policy_version", FormatVersion)}
	addDescriptions(root, "")
	return root
}

// putKey adds a key such as "confine.mode", and the tables on the way to it.
func putKey(s *Schema, name string, value *Schema) {
	table, rest, isNested := strings.Cut(name, ".")
	if !isNested {
		s.Properties[name] = value
		return
	}
	if s.Properties[table] == nil {
		s.Properties[table] = closedTable()
	}
	putKey(s.Properties[table], rest, value)
}

// addDescriptions gives a description to every key beneath s. Their names begin with prefix.
func addDescriptions(s *Schema, prefix string) {
	if s.Items != nil {
		addDescriptions(s.Items, prefix)
	}
	for name, value := range s.Properties {
		if key, isKey := keyNamed(prefix + name); isKey {
			value.Description = descriptions[key]
		} else {
			value.Description = describeOther(prefix + name)
		}
		addDescriptions(value, prefix+name+".")
	}
}

func keySchema(key Key) *Schema {
	spec, entry := specs[key], entrySchema(key)
	switch {
	case spec.byCategory:
		return &Schema{Type: "object", AdditionalProperties: listOf(entry)}
	case key.IsList():
		return listOf(entry)
	case spec.form == boolean:
		entry.Default = json.RawMessage(cmp.Or(spec.fallback, "false"))
	case spec.fallback != "":
		entry.Default = json.RawMessage(strconv.Quote(spec.fallback))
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
		return matching(`^!?([A-Za-z0-9_*]+|\{\{secrets\}\})$`)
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
	putKey(s, "command", someText())
	putKey(s, "decision", oneOf("deny", "ask", "allow"))
	putKey(s, "reason", &Schema{Type: "string"})
	putKey(s, "exact", &Schema{Type: "boolean", Default: json.RawMessage("false")})
	putKey(s, "unless", oneOf(UnlessCheckpoint))
	putKey(s, "match", listOf(&Schema{Type: "string"}))
	putKey(s, "not_match", listOf(&Schema{Type: "string"}))
	s.Required = []string{"command"}
	s.Dependencies = map[string]*Schema{"unless": having("decision", "ask")}
	// Only a rule that lifts another, as {command = "!git push"} does, needs no decision.
	s.If = &Schema{Properties: map[string]*Schema{"command": matching("^!")}}
	s.Else = &Schema{Required: []string{"decision"}}
	return s
}

func credentialSchema() *Schema {
	s := closedTable()
	putKey(s, "program", matching(`^[^/ *|]+$`))
	putKey(s, "paths", listOf(matching(`^~?/`)))
	putKey(s, "writable", listOf(matching(`^~?/`)))
	putKey(s, "env", listOf(matching(`^[A-Za-z0-9_]+$`)))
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
	return &Schema{Type: "object", Properties: map[string]*Schema{}, AdditionalProperties: false}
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

func listOf(entry *Schema) *Schema {
	return &Schema{Type: "array", Items: entry}
}

func matching(pattern string) *Schema {
	return &Schema{Type: "string", Pattern: pattern}
}

func someText() *Schema { return &Schema{Type: "string", MinLength: 1} }
