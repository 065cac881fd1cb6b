package toolchains

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/pathcheck"
)

func TestNoGrantReachesALoginOrAProgram(t *testing.T) {
	logins := strings.Fields(`/.npmrc /.yarnrc.yml /.bunfig.toml /.m2/settings.xml /.m2/settings-security.xml
		/.gradle/gradle.properties /.cargo/credentials /.cargo/credentials.toml /.pypirc /.config/pypoetry/auth.toml
		/.local/share/uv/credentials /.gem/credentials /.local/share/gem/credentials /.bundle/config
		/.config/composer/auth.json /.composer/auth.json /.nuget/NuGet/NuGet.Config /.dotnet/corefx`)
	programs := strings.Fields(`/go/bin /.cargo/bin /.local/bin /.bun/bin /.deno/bin /.dotnet/tools /.npm/_npx
		/.local/share/pnpm/pnpm /.cache/pnpm/dlx /.cache/uv /.cache/pre-commit /.cache/node/corepack
		/.cache/ms-playwright /.cache/pypoetry/virtualenvs /.m2/wrapper /.gradle/wrapper /.gradle/init.d /.gradle/daemon
		/go/pkg/mod /.cache/go-build /.cache/pip /.npm/_cacache /.cargo/registry /.m2/repository /.nuget/packages`)
	reaches := func(grant string, files []string) {
		for _, file := range files {
			if pathcheck.Within(file, grant) || pathcheck.Within(grant, file) {
				t.Errorf("%s reaches %s", grant, file)
			}
		}
	}
	for _, ecosystem := range All {
		for _, grant := range slices.Concat(ecosystem.Readable, ecosystem.Sources) {
			reaches(grant, logins)
		}
		for _, cache := range ecosystem.Caches {
			reaches(cache.Path, slices.Concat(logins, programs))
		}
	}
}

func TestExcerptOfNpmrc(t *testing.T) {
	npmrc := Named([]string{"node"})[0].Excerpts[0]
	for line, isKept := range map[string]bool{
		"registry=https://npm.example.com/repository/all/\n": true,
		"@acme:registry = http://127.0.0.1:4873\r\n":         true,
		"ignore-scripts=true":                                true,
		"//npm.example.com/:_authToken=secret\n":             false,
		"_auth=secret\n":                                     false,
		"registry=https://me:secret@npm.example.com/\n":      false,
		"registry=https://npm.example.com/?token=secret\n":   false,
		"fund=false ; secret\n":                              false,
	} {
		if got := npmrc.Of(line); (got == line) != isKept || !isKept && got != "" {
			t.Errorf("of %q it keeps %q", line, got)
		}
	}
}

func TestGoProxyWithCache(t *testing.T) {
	const cache = "file:///my%20mod/cache/download"
	for _, c := range []struct{ variable, file, want string }{
		{"", "", "https://proxy.golang.org|" + cache + ",https://proxy.golang.org,direct"},
		{"", "GOFLAGS=-v\nGOPROXY=https://a|https://b\n", "https://a|" + cache + ",https://a|https://b"},
		{"off", "GOPROXY=https://a\n", cache + ",off"},
		{"direct", "", cache + ",direct"},
	} {
		_, got := goProxyWithCache("/my mod", func(string) string { return c.variable }, func(string) string { return c.file })
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestVariables(t *testing.T) {
	redirect := Redirect{Env: []string{"A=$OWN/x $A", "B=$USUAL/.."}}
	getenv := func(name string) string { return "old " + name }
	for usual, want := range map[string]map[string]string{
		"/usual": {"A": "/own/x old A", "B": "/usual/.."},
		"":       {"A": "/own/x old A"},
	} {
		if got := redirect.Variables(usual, "/own", getenv); !maps.Equal(got, want) {
			t.Errorf("with %q: got %v, want %v", usual, got, want)
		}
	}
}
