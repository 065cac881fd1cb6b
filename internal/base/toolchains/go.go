package toolchains

import "strings"

var golang = Ecosystem{
	Name: "go",
	Tools: []Tool{
		{Files: "magefile.go magefiles", Pinned: "mage", Programs: "mage"},
		{Files: "go.mod go.work", Pinned: "go golang", Programs: "go gofmt"},
		{Files: ".golangci.*", Pinned: "golangci-lint", Programs: "golangci-lint"},
	},
	Readable: []string{"/.config/go/env"},
	Sources:  []string{"/go/pkg/mod"},
	Caches: []Cache{
		{"go", "/.cache/go-build"}, {"go", "/go/pkg/mod"}, {"go", "/go/pkg/sumdb"},
		{"golangci-lint", "/.cache/golangci-lint"}, {"staticcheck", "/.cache/staticcheck"},
		{"gopls", "/.cache/gopls"},
	},
	Redirects: []Redirect{{Usual: "/go/bin", Own: "bin", Env: []string{"GOBIN=$OWN"}}},
	Relocations: []Relocation{
		{"GOPATH", "/go"}, {"GOMODCACHE", "/go/pkg/mod"}, {"GOCACHE", "/.cache/go-build"}, {"GOBIN", "/go/bin"},
	},
	Installation: []string{"/pkg/tool"},
	Helpers:      []Helper{{"go", "./pkg/tool"}},
	Registries:   []Registry{{"your Go proxy or checksum database", goProxies}},
	QuietEnv:     []string{"GOTOOLCHAIN=local"},
}

func goProxies(u User) ([]string, error) {
	program := u.Find("go")
	if program == "" {
		return nil, nil
	}
	answer, err := u.Ask(program, "env", "GOPROXY", "GOSUMDB")
	proxies, database, _ := strings.Cut(answer, "\n")
	names := strings.FieldsFunc(proxies, func(c rune) bool { return c == ',' || c == '|' })
	// GOSUMDB is "name", "name+key" or "name+key URL".
	switch fields := strings.Fields(database); len(fields) {
	case 1:
		name, _, _ := strings.Cut(fields[0], "+")
		names = append(names, name)
	case 2:
		names = append(names, fields[1])
	}
	var urls []string
	for _, name := range names {
		switch name = strings.TrimSpace(name); {
		case name == "direct", name == "off":
		case strings.Contains(name, "://"):
			urls = append(urls, name)
		default:
			urls = append(urls, "https://"+name)
		}
	}
	return urls, err
}
