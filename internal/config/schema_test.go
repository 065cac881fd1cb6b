package config

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/templates"
)

// validator returns a library's check of a TOML policy against the schema.
func validator(t *testing.T) func(content string) error {
	text, err := json.Marshal(FileSchema())
	fixture.Must(t, err)
	var schema jsonschema.Schema
	fixture.Must(t, json.Unmarshal(text, &schema))
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	fixture.Must(t, err)
	return func(content string) error {
		doc, err := parse("policy.toml", []byte(content))
		fixture.Must(t, err)
		return resolved.Validate(doc.root)
	}
}

// readAlone reads a file without merging it, so that only its shape can be at fault.
func readAlone(role Role, content string) error {
	values := templates.Values{FlowDir: somewhere.Dir, RuntimeDir: somewhere.Dir, Getenv: somewhere.Getenv}
	_, err := decode(Source{File: "/srv/app/policy.toml", Role: role}, []byte(content), values)
	return err
}

func TestSchemaDescribesEveryKey(t *testing.T) {
	var visit func(prefix string, s *Schema)
	visit = func(prefix string, s *Schema) {
		if s.Items != nil {
			visit(prefix, s.Items)
		}
		for name, value := range s.Properties {
			if value.Description == "" {
				t.Errorf("%s%s has no description; add one to descriptions.go", prefix, name)
			}
			visit(prefix+name+".", value)
		}
	}
	visit("", FileSchema())
}

func TestSchemaHasTheLoadersKeys(t *testing.T) {
	for schema, keys := range map[*Schema][]string{
		FileSchema():       slices.Concat(firstRootKeys, laterRootKeys),
		ruleSchema():       ruleKeys,
		credentialSchema(): credentialKeys,
	} {
		got, want := slices.Sorted(maps.Keys(schema.Properties)), slices.Sorted(slices.Values(keys))
		if !slices.Equal(got, want) {
			t.Errorf("the schema has %v, and the loader %v", got, want)
		}
	}
}

func TestPresetsMeetTheSchema(t *testing.T) {
	validate := validator(t)
	for _, name := range PresetNames() {
		content, err := os.ReadFile("presets/" + name + ".toml")
		fixture.Must(t, err)
		if err := validate(string(content)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSchemaAndLoaderAgreeOnEveryKey(t *testing.T) {
	values := []string{
		`true`, `1`, `1.5`, `""`, `"word"`, `"90s"`, `"1h30m"`, `"1.5 GiB"`,
		`"coding"`, `"deny"`, `"confine"`, `"auto"`, `"open"`, `"never"`,
		`[]`, `[1]`, `[true]`, `[""]`, `["word"]`, `["go"]`, `[["word"]]`, `[{}]`, `[{word = 1}]`,
		`{}`, `{word = "word"}`, `{word = ["word"]}`, `{word = [1]}`,
	}
	validate := validator(t)
	for _, key := range Keys() {
		accepted := 0
		for _, value := range values {
			content := "policy_version = 2\n" + key.String() + " = " + value
			loaderErr, schemaErr := readAlone(FromProject, content), validate(content)
			if (loaderErr == nil) != (schemaErr == nil) {
				t.Errorf("%s = %s\nloader: %v\nschema: %v", key, value, loaderErr, schemaErr)
			}
			if loaderErr == nil {
				accepted++
			}
		}
		if accepted == 0 {
			t.Errorf("no value suits %s; add one to this test", key)
		}
	}
}

func TestSchemaAndLoaderAgreeOnTables(t *testing.T) {
	const version2 = "policy_version = 2\n"
	rule := func(fields string) string { return version2 + "tools.shell.rules = [{" + fields + "}]" }
	credential := func(fields string) string { return version2 + "credentials = [{" + fields + "}]" }
	validate := validator(t)
	for _, c := range []struct {
		role          Role
		refused, near string
	}{
		{FromProject, `policy_version = 3`, `policy_version = 1`},
		{FromProject, `policy_version = "2"`, `policy_version = 2.0`},
		{FromProject, `inherit = false`, version2 + `inherit = false`},
		{FromProject, version2 + `inherit = "no"`, version2 + `inherit = true`},
		{FromAdmin, `locked = ["confine.mode"]`, `locked = ["confine.writable"]`},
		{FromAdmin, `locked = ["writable"]`, `locked = ["allowed_paths", "tools.shell.rules"]`},
		{FromProject, `[confinement]`, `[confine]`},
		{FromProject, `[tools.files]`, `[tools.shell]`},
		{FromProject, `confine = true`, `report_only = true`},
		{FromProject, `allowed_paths = []`, `tools.shell.allowed_paths = []`},
		{FromProject, `tools.shell.allowed_path = []`, `tools.shell.allowed_paths = ["~/a"]`},
		{FromProject, `tools.shell.allowed_commands = ["git push"]`, version2 + `tools.shell.allowed_commands = ["!git", "g++"]`},
		{FromProject, `confine.toolchains = ["golang"]`, `confine.toolchains = ["!go"]`},
		{FromProject, `environment.hidden = ["A-B"]`, `environment.hidden = ["A_*", "!A_B"]`},
		{FromProject, `gate.code_execution = "no"`, `gate.code_execution = "never"`},
		{FromProject, rule(`command = "rm"`), rule(`command = "!rm"`)},
		{FromProject, rule(`decision = "ask"`), rule(`command = "rm", decision = "ask"`)},
		{FromProject, rule(`command = "rm", decision = "prompt"`), rule(`command = "rm", decision = "allow", exact = true`)},
		{FromProject, rule(`command = "rm", decision = "ask", why = ""`), rule(`command = "rm", decision = "ask", reason = ""`)},
		{FromProject, rule(`command = "rm", decision = "ask", match = "rm"`), rule(`command = "rm", decision = "ask", match = ["rm"]`)},
		{
			FromProject,
			rule(`command = "rm", decision = "deny", unless = "checkpoint"`),
			rule(`command = "rm", decision = "ask", unless = "checkpoint"`),
		},
		{FromProject, credential(`env = ["A"]`), credential(`program = "aws", env = ["A"]`)},
		{FromProject, credential(`program = "aws", path = ["~/.aws"]`), credential(`program = "!aws"`)},
		{FromProject, credential(`program = "aws", paths = [".aws"]`), credential(`program = "aws", paths = ["~/.aws"]`)},
	} {
		if loaderErr, schemaErr := readAlone(c.role, c.refused), validate(c.refused); loaderErr == nil || schemaErr == nil {
			t.Errorf("both should refuse %s\nloader: %v\nschema: %v", c.refused, loaderErr, schemaErr)
		}
		if loaderErr, schemaErr := readAlone(c.role, c.near), validate(c.near); loaderErr != nil || schemaErr != nil {
			t.Errorf("both should accept %s\nloader: %v\nschema: %v", c.near, loaderErr, schemaErr)
		}
	}
}
