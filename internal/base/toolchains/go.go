package toolchains

import (
	"cmp"
	"net/url"
	"strings"
)

var golang = Ecosystem{
	Name: "go",
	Tools: []Tool{
		{Files: "magefile.go magefiles", Pinned: "mage", Programs: "mage"},
		{Files: "go.mod go.work", Pinned: "go golang", Programs: "go gofmt"},
		{Files: ".golangci.*", Pinned: "golangci-lint", Programs: "golangci-lint"},
	},
	Readable: []string{"/.config/go/env"},
	Logins:   []string{"/.config/go/env"},
	Sources:  []string{"/go/pkg/mod"},
	Caches:   []Cache{{"go", "/go/pkg/sumdb"}}, // the checksum database's latest signed state
	Redirects: []Redirect{
		{Usual: "/go/bin", Own: "bin", Env: []string{"GOBIN=$OWN"}},
		{Usual: "/.cache/go-build", Own: "go/build", Env: []string{"GOCACHE=$OWN"}},
		{Usual: "/go/pkg/mod", Own: "go/pkg/mod", Env: []string{"GOMODCACHE=$OWN"}, Fallback: goProxyWithCache},
	},
	ProgramCaches: []Cache{
		{"go", "/.cache/go-build"}, {"go", "/go/pkg/mod"},
		{"golangci-lint", "/.cache/golangci-lint"}, {"staticcheck", "/.cache/staticcheck"},
		{"gopls", "/.cache/gopls"},
	},
	Relocations: []Relocation{
		{"GOPATH", "/go"}, {"GOMODCACHE", "/go/pkg/mod"}, {"GOCACHE", "/.cache/go-build"}, {"GOBIN", "/go/bin"},
	},
	Installation: []string{"/pkg/tool"},
	Helpers:      []Helper{{"go", "./pkg/tool"}},
	Registries:   []Registry{{"your Go proxy or checksum database", goProxies}},
	QuietEnv:     []string{"GOTOOLCHAIN=local"},
}

// goProxyWithCache adds a module cache to the user's GOPROXY. It goes behind the
// first proxy, or "@latest" would mean the latest version that is cached. For
// what both lack, the user's whole list follows, so a proxy's refusal stands.
func goProxyWithCache(cache string, getenv func(string) string, read Reader) (name, value string) {
	var saved string
	for line := range strings.Lines(read("/.config/go/env")) {
		if list, ok := strings.CutPrefix(line, "GOPROXY="); ok {
			saved = strings.TrimSpace(list)
		}
	}
	proxies := cmp.Or(getenv("GOPROXY"), saved, "https://proxy.golang.org,direct")
	downloads := url.URL{Scheme: "file", Path: cache + "/cache/download"}
	value = downloads.String() + "," + proxies

	first, _, _ := strings.Cut(strings.ReplaceAll(proxies, "|", ","), ",")
	if first == "direct" || first == "off" { // Go ignores what follows these
		return "GOPROXY", value
	}
	return "GOPROXY", first + "|" + value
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
