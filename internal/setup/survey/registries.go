package survey

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/base/dirs"
)

// Registries returns the hosts that the user's installed tools fetch packages from.
// The error lists the tools that did not answer; the others' hosts come with it.
func Registries(ctx context.Context, place dirs.Place) ([]Need, error) {
	a := newAsker(place)
	questions := []struct {
		why  string
		urls func(context.Context) ([]string, error)
	}{
		{"your npm's registry", a.npm},
		{"your yarn's registry", a.yarn},
		{"your Go proxy or checksum database", a.goProxies},
		{"your Python package index", a.python},
		{"your cargo's registry", a.cargo},
	}
	needs, failures := make([][]Need, len(questions)), make([]error, len(questions))
	var asking sync.WaitGroup
	for i, question := range questions {
		asking.Go(func() {
			urls, err := question.urls(ctx)
			for _, url := range urls {
				needs[i] = append(needs[i], hostNeed(url, question.why)...)
			}
			failures[i] = err
		})
	}
	asking.Wait()
	return slices.Concat(needs...), errors.Join(failures...)
}

func (a asker) npm(ctx context.Context) ([]string, error) {
	program := a.find("npm", "pnpm")
	if program == "" {
		return nil, nil
	}
	answer, err := a.ask(ctx, program, "config", "get", "registry")
	own := cmp.Or(a.Getenv("npm_config_userconfig"), a.Getenv("NPM_CONFIG_USERCONFIG"), a.Home+"/.npmrc")
	return append(strings.Fields(answer), npmRegistries(read(own))...), err
}

// npmRegistries returns the values of "registry" and "@scope:registry" in an .npmrc.
func npmRegistries(text string) (urls []string) {
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		if key == "registry" || strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry") {
			urls = append(urls, strings.Trim(value, " \t\r\n\"'"))
		}
	}
	return urls
}

func (a asker) yarn(ctx context.Context) ([]string, error) {
	// Where it is not in use, yarn is often only a stub that fails.
	program := a.find("yarn")
	if _, err := os.Lstat(a.project + "/yarn.lock"); err != nil || program == "" {
		return nil, nil
	}
	answer, err := a.ask(ctx, program, "config", "get", "registry")
	return strings.Fields(answer), err
}

func (a asker) goProxies(ctx context.Context) ([]string, error) {
	program := a.find("go")
	if program == "" {
		return nil, nil
	}
	answer, err := a.ask(ctx, program, "env", "GOPROXY", "GOSUMDB")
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

func (a asker) python(ctx context.Context) (urls []string, err error) {
	if a.find("pip", "pip3", "uv") == "" {
		return nil, nil
	}
	var answer string
	if pip := a.find("pip", "pip3"); pip != "" {
		if answer, err = a.ask(ctx, pip, "config", "list"); err != nil {
			return nil, err
		}
	}
	indexes := strings.Fields(a.Getenv("UV_DEFAULT_INDEX") + " " + a.Getenv("UV_INDEX_URL"))
	extra := strings.Fields(a.Getenv("UV_EXTRA_INDEX_URL"))
	for line := range strings.Lines(answer) { // global.index-url='https://…'
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values := strings.Fields(strings.ReplaceAll(strings.Trim(value, `'"`), `\n`, " "))
		switch {
		case strings.HasSuffix(key, ".index-url"):
			indexes = append(indexes, values...)
		case strings.HasSuffix(key, ".extra-index-url"):
			extra = append(extra, values...)
		}
	}
	// pip prints no default. The public index keeps its files on a second host.
	const publicIndex = "https://pypi.org/"
	if len(indexes) == 0 {
		indexes = []string{publicIndex}
	}
	urls = slices.Concat(indexes, extra)
	if slices.ContainsFunc(urls, func(url string) bool { return strings.HasPrefix(url, publicIndex) }) {
		urls = append(urls, "https://files.pythonhosted.org/")
	}
	return urls, nil
}

// cargo reads the configuration itself, as only a nightly cargo can print it.
func (a asker) cargo(context.Context) ([]string, error) {
	c := readCargo(cmp.Or(a.Getenv("CARGO_HOME"), a.Home+"/.cargo"))
	urls := c.urls()
	for _, variable := range a.Env {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "CARGO_REGISTRIES_") && strings.HasSuffix(name, "_INDEX") {
			urls = append(urls, value)
		}
	}
	if a.find("cargo") != "" && c.Source["crates-io"].ReplaceWith == "" {
		urls = append(urls, "https://index.crates.io/", "https://static.crates.io/")
	}
	return urls, nil
}

type cargoConfig struct {
	Registries map[string]struct{ Index string }
	Source     map[string]struct {
		Registry    string
		ReplaceWith string `toml:"replace-with"`
	}
}

func readCargo(dir string) (c cargoConfig) {
	decodeTOML(cmp.Or(read(dir+"/config"), read(dir+"/config.toml")), &c)
	return c
}

func (c cargoConfig) urls() (urls []string) {
	for _, name := range slices.Sorted(maps.Keys(c.Source)) {
		urls = append(urls, c.Source[name].Registry)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Registries)) {
		urls = append(urls, c.Registries[name].Index)
	}
	return urls
}
