package internal

import (
	"os/exec"
	"strings"
	"testing"
)

// groups lists the layers, lowest first. Those on one line do not import each other.
var groups = []string{
	"parser pathcheck",
	"internal/base",
	"templates internal/shell internal/snapshot",
	"internal/config",
	"policy",
	"internal/sandbox",
	"internal/call",
	"internal/agents",
	"internal/setup",
	"cmd examples scripts",
}

const module = "github.com/shellguard/shellguard/"

func groupOf(t *testing.T, pkg string) (group string, level int) {
	for level, line := range groups {
		for group := range strings.FieldsSeq(line) {
			if strings.HasPrefix(pkg+"/", module+group+"/") {
				return group, level
			}
		}
	}
	t.Fatalf("%s is in no group", pkg)
	return "", 0
}

func TestImportsRunOneWay(t *testing.T) {
	listed, err := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listed)) {
		packages := strings.Fields(line)
		group, level := groupOf(t, packages[0])
		for _, imported := range packages[1:] {
			if !strings.HasPrefix(imported, module) {
				continue
			}
			if theirGroup, theirLevel := groupOf(t, imported); theirGroup != group && theirLevel >= level {
				t.Errorf("%s imports %s", packages[0], imported)
			}
		}
	}
}
