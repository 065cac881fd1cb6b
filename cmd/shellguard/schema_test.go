package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
)

// printedSchema returns a library's check of a TOML policy against what `shellguard schema` prints.
func printedSchema(t *testing.T) func(content string) error {
	var schema jsonschema.Schema
	fixture.Must(t, json.Unmarshal([]byte(runExamples(t, []string{"shellguard schema\n"})[0]), &schema))
	resolved, err := schema.Resolve(nil)
	fixture.Must(t, err)
	return func(content string) error {
		policy := map[string]any{}
		if _, err := toml.Decode(content, &policy); err != nil {
			return err
		}
		return resolved.Validate(policy)
	}
}

func TestDocumentedPoliciesMeetTheSchema(t *testing.T) {
	validate := printedSchema(t)
	heredoc := regexp.MustCompile(`(?ms)^\$ cat > \S+\.toml <<'EOF'\n(.*?)^> EOF$`)
	prompt := regexp.MustCompile(`(?m)^> ?`)
	for name, page := range pages(t) {
		policies := blocks(page, "toml")
		for _, match := range heredoc.FindAllStringSubmatch(page, -1) {
			policies = append(policies, prompt.ReplaceAllString(match[1], ""))
		}
		for _, policy := range policies {
			if err := validate(pastedIntoSetupPolicy(policy)); err != nil {
				t.Errorf("%s: %v\n%s", name, err, policy)
			}
		}
	}
}

func TestWrittenPoliciesMeetTheSchema(t *testing.T) {
	const permissions = `{"permissions": {"allow": ["Bash(just:*)", "Bash(git status)"], "deny": ["Read(./secrets/**)"]}}`
	commands := []string{"mkdir .claude; echo '" + permissions + "' > .claude/settings.json; shellguard import claude 2> /dev/null\n"}
	for _, preset := range config.PresetNames() {
		write := "touch justfile Gemfile; shellguard init --preset " + preset + " &> /dev/null"
		commands = append(commands, write+"; cat shellguard.toml; rm shellguard.toml\n")
	}
	validate := printedSchema(t)
	for i, policy := range runExamples(t, commands) {
		if err := validate(policy); err != nil || !strings.Contains(policy, "[tools.shell]") {
			t.Errorf("$ %s%s%v", commands[i], policy, err)
		}
	}
}
