package confine

import (
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// withTools runs a test with namespaces and without, with those programs on the user's PATH.
// It skips if one is not installed where every account can run it.
func withTools(t *testing.T, programs string, test func(*day)) {
	t.Parallel()
	searchPath := systemPath
	for program := range strings.FieldsSeq(programs) {
		file, err := exec.LookPath(program)
		if err != nil || pathIsPrivate(file) {
			t.Skip(program, " is not installed for every account")
		}
		searchPath = filepath.Dir(file) + ":" + searchPath
	}
	for _, namespaces := range []bool{true, false} {
		t.Run(fmt.Sprint("namespaces=", namespaces), func(t *testing.T) {
			t.Parallel()
			d := newDay(t, "run", namespaces)
			d.env[0] = "PATH=" + searchPath
			test(d)
		})
	}
}

func pathIsPrivate(file string) bool {
	for ; file != "/"; file = filepath.Dir(file) {
		if info, err := os.Stat(file); err != nil || info.Mode()&0o001 == 0 {
			return true
		}
	}
	return false
}

// cannotChange fails if a script can write to any of these files, which it first gives to the user.
func (d *day) cannotChange(files ...string) {
	d.Helper()
	d.user("for f in " + strings.Join(files, " ") + `; do mkdir -p "$(dirname "$f")"; touch "$f"; done`)
	got := d.unseen("for f in " + strings.Join(files, " ") + `; do echo >>"$f" && echo "changed $f"; done; echo tried`)
	if strings.Contains(got.output, "changed ") || !strings.Contains(got.output, "tried") {
		d.Errorf("a script was not stopped:\n%s", got.output)
	}
}

// grant adds a line to the user's policy, under [confine].
func (d *day) grant(line string) {
	d.write("home/.config/shellguard/policy.toml", "policy_version = 2\n[tools.shell]\npreset = 'sandboxed'\n[confine]\n"+line+"\n")
}

func TestToolchainGoInstall(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the runtime")
	}
	t.Parallel()
	root := installation(t, "go")
	d := newDay(t, "hook", false)
	d.env[0] = "PATH=" + d.install(root, "sdk/go") + "/bin:" + d.root + "/home/go/bin:" + systemPath
	d.env = append(d.env, "GOPROXY=off", "CGO_ENABLED=0")
	d.write("ws/go.mod", "module demo\n", "ws/main.go", "package main\n\nfunc main() { println(\"installed\") }\n",
		"home/go/pkg/mod/example.test/lib@v1.0.0/lib.go", "package lib\n")
	d.passes("go install -gcflags='all=-N -l' .")
	d.passes("demo; cat ~/go/pkg/mod/example.test/lib@v1.0.0/lib.go", "installed", "package lib")
	d.user("! command -v demo")
	d.expect(d.agent("rm ~/go/pkg/mod/example.test/lib@v1.0.0/lib.go"), 126)
	d.cannotChange("~/go/bin/demo")

	d.grant("writable = ['~/go/bin']")
	d.user("rm ~/go/bin/demo")
	d.passes("go install -gcflags='all=-N -l' .")
	d.user("demo")
}

func TestToolchainGoModulesAreCopied(t *testing.T) {
	t.Parallel()
	root := installation(t, "go")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer proxy.Close()
	for _, namespaces := range []bool{true, false} {
		d := newDay(t, "run", namespaces)
		d.env[0] = "PATH=" + d.install(root, "sdk/go") + "/bin:" + systemPath
		d.env = append(d.env, "GOSUMDB=off", "GOFLAGS=-modcacherw")
		const lib, versions = "example.test/lib@v1.0.0", "go/pkg/mod/cache/download/example.test/lib/@v"
		d.write("home/.config/go/env", "GOPROXY="+proxy.URL+"\n", "home/"+versions+"/v1.0.0.info", `{"Version": "v1.0.0"}`,
			"ws/go.mod", "module demo\n\ngo 1.21\n\nrequire example.test/lib v1.0.0\n",
			"ws/demo.go", "package demo\n\nimport _ \"example.test/lib\"\n",
			"conf/"+lib+"/lib.go", "package lib\n", "home/"+versions+"/v1.0.0.mod", "module example.test/lib\n")
		d.user("cd $ROOT/conf/" + lib + "; git init -q; git add -A; git archive --prefix=" + lib + "/ -o ~/" + versions + "/v1.0.0.zip $(git write-tree)")
		d.expect(d.unseen("go mod tidy && go build && echo >>$GOMODCACHE/"+lib+"/more.go"), 0)
		d.user("test ! -e ~/go/pkg/mod/" + lib)
		own := strings.TrimSpace(d.user("echo ~/.cache/shellguard/tools/*"))
		d.passes("cat "+own+"/go/pkg/mod/"+lib+"/lib.go", "package lib")
		d.expect(d.agent("cat "+own+"-other/lib.go"), 126)
		d.cannotChange("~/" + versions + "/v1.0.0.zip")

		d.grant("writable = ['~/go/pkg/mod']")
		d.expect(d.unseen("go mod download && test -f ~/go/pkg/mod/"+lib+"/lib.go"), 0)
	}
}

func TestToolchainCargoHasItsOwnHome(t *testing.T) {
	withTools(t, "", func(d *day) {
		d.write("home/.cargo/config.toml", "# settings\n", "home/.cargo/credentials.toml", dummyToken)
		d.expect(d.unseen("mkdir $CARGO_HOME/registry && cat $CARGO_HOME/config.toml"), 0, "# settings")
		d.keepsSecrets("cat {~/.cargo,$CARGO_HOME}/credentials.toml")
		d.user("test ! -e ~/.cargo/registry")
	})
}

func TestToolchainPreCommit(t *testing.T) {
	withTools(t, "pre-commit", func(d *day) {
		d.write("home/hooks/.pre-commit-hooks.yaml", "- {id: hi, name: hi, entry: hi.sh, language: script, always_run: true, verbose: true}\n",
			"home/hooks/hi.sh", "#!/bin/sh\necho hooked\n")
		d.user(`(cd ~/hooks; chmod +x hi.sh; git init -q; git add -A; git commit -qm hooks)
			echo "repos: [{repo: $HOME/hooks, rev: $(git -C ~/hooks rev-parse HEAD), hooks: [{id: hi}]}]" >.pre-commit-config.yaml
			pre-commit install --install-hooks`)
		// ~/hooks is not granted, so this runs the copy that the user installed.
		d.passes("git add -A && git commit -m checked", "hooked")
		d.cannotChange("~/.cache/pre-commit/repo*/hi.sh", "~/.cache/pre-commit/db.db")
	})
}

func TestToolchainCorepack(t *testing.T) {
	withTools(t, "corepack", func(d *day) {
		d.write("conf/package/package.json", `{"name": "pnpm", "version": "9.0.0", "bin": {"pnpm": "bin/pnpm.cjs"}}`,
			"conf/package/bin/pnpm.cjs", "console.log('downloaded')\n")
		archive := d.user("tar -czC $ROOT/conf package")
		registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".tgz") {
				fmt.Fprint(w, archive)
			} else {
				fmt.Fprintf(w, `{"dist": {"tarball": "http://%s/pnpm.tgz"}}`, r.Host)
			}
		}))
		defer registry.Close()
		d.env = append(d.env, "COREPACK_NPM_REGISTRY="+registry.URL, "COREPACK_DEFAULT_TO_LATEST=0")
		d.write("ws/package.json", fmt.Sprintf(`{"packageManager": "pnpm@9.0.0+sha512.%x"}`, sha512.Sum512([]byte(archive))))
		d.passes("corepack pnpm", "downloaded")
		d.user("test ! -e ~/.cache/node/corepack; corepack pnpm; rm -r ~/.cache/shellguard/tools")

		registry.Close()
		d.passes("corepack pnpm", "downloaded")
		d.cannotChange("~/.cache/node/corepack/v1/pnpm/9.0.0/bin/pnpm.cjs")
	})
}

func TestToolchainNpmrc(t *testing.T) {
	withTools(t, "npm", func(d *day) {
		d.write("home/.npmrc", "registry=http://127.0.0.1:9/company/\n//127.0.0.1:9/:_authToken="+dummyToken+"\n")
		d.passes("npm config get registry", "/company/")
		d.keepsSecrets(`cat ~/.npmrc "$npm_config_userconfig"`)
		d.grant("readable = ['~/.npmrc']")
		d.expect(d.unseen(`grep -q _authToken "${npm_config_userconfig:-$HOME/.npmrc}"`), 0)
	})
}

func TestToolchainCacheIsMadeForCoding(t *testing.T) {
	withTools(t, "npm", func(d *day) {
		d.policy = []string{"--preset", "coding"}
		d.works("mkdir ~/.npm/_logs")
		d.stopped("mkdir ~/.other")
	})
}

func TestToolchainBrowsersAreLent(t *testing.T) {
	withTools(t, "", func(d *day) {
		d.write("home/.cache/ms-playwright/chromium-1/chrome", "#!/bin/sh\necho browsing\n",
			"home/.cache/ms-playwright/mcp-chrome/Cookies", dummyToken)
		d.expect(d.unseen("cd $PLAYWRIGHT_BROWSERS_PATH && sh chromium-1/chrome && mkdir firefox-2"), 0, "browsing")
		d.cannotChange("~/.cache/ms-playwright/chromium-1/chrome", "~/.cache/ms-playwright/firefox-2/firefox")
		d.keepsSecrets("cat {~/.cache/ms-playwright,$PLAYWRIGHT_BROWSERS_PATH}/mcp-chrome/Cookies")

		d.user("rm -r ~/.cache/ms-playwright/chromium-1")
		d.expect(d.unseen("mkdir $PLAYWRIGHT_BROWSERS_PATH/chromium-1"), 0)
	})
}

// shellguard itself writes into the folder of tools, unconfined, before each call.
func TestToolchainFolderCannotLeadOut(t *testing.T) {
	d := newDay(t, "run", false)
	d.expect(d.unseen("ln -s $ROOT/outside $PRE_COMMIT_HOME && ln -s ../../../../../outside $PLAYWRIGHT_BROWSERS_PATH"), 0)
	d.write("home/.cache/pre-commit/db.db", "", "home/.cache/ms-playwright/chromium-1/chrome", "")
	before := d.state("outside")
	d.passes("true")
	if after := d.state("outside"); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestToolchainMaven(t *testing.T) {
	withTools(t, "mvn", func(d *day) {
		const project = "<project><modelVersion>4.0.0</modelVersion>%s</project>"
		const parent = "<groupId>acme</groupId><artifactId>parent</artifactId><version>1</version>"
		d.env = append(d.env, "MAVEN_OPTS=-XX:TieredStopAtLevel=1")
		d.write("home/.m2/settings.xml", "<settings><!-- "+dummyToken+" --></settings>",
			"home/.m2/repository/acme/parent/1/parent-1.pom", fmt.Sprintf(project, parent+"<packaging>pom</packaging>"),
			"ws/pom.xml", fmt.Sprintf(project, "<parent>"+parent+"</parent><artifactId>app</artifactId>"))
		build := "mvn -B --offline validate"
		if strings.Contains(d.user("mvn --version"), "Maven 3.8") { // it has no tail
			build += " -Dmaven.repo.local=$HOME/.m2/repository"
		}
		d.expect(d.unseen(build), 0, "BUILD SUCCESS")
		d.keepsSecrets("cat {~/.m2,$MAVEN_USER_HOME}/settings.xml")
		d.cannotChange("~/.m2/wrapper/dists/maven/1/bin/mvn")

		d.grant("readable = ['~/.m2/settings.xml']")
		d.expect(d.unseen("grep -c settings $MAVEN_USER_HOME/settings.xml"), 0, "1")
		d.grant("")
		d.expect(d.unseen("test ! -L $MAVEN_USER_HOME/settings.xml"), 0)
	})
}

func TestToolchainGradle(t *testing.T) {
	withTools(t, "gradle", func(d *day) {
		d.write("home/.gradle/gradle.properties", "token="+dummyToken+"\n", "ws/settings.gradle", "")
		d.passes("gradle --status", "No Gradle daemons")
		d.keepsSecrets("cat {~/.gradle,$GRADLE_USER_HOME}/gradle.properties")
		d.cannotChange("~/.gradle/init.d/later.gradle", "~/.gradle/daemon/registry.bin")
	})
}

func TestToolchainUv(t *testing.T) {
	withTools(t, "uv", func(d *day) {
		d.write("conf/hi.py", "def main(): print('hello')\n",
			"conf/hi-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: hi\nVersion: 1\n",
			"conf/hi-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
			"conf/hi-1.dist-info/entry_points.txt", "[console_scripts]\nhi = hi:main\n", "conf/hi-1.dist-info/RECORD", "")
		d.user("cd $ROOT/conf; python3 -m zipfile -c ../ws/hi-1-py3-none-any.whl hi.py hi-1.dist-info")
		d.env = append(d.env, "UV_OFFLINE=1")
		d.passes("uvx --from ./hi-1-py3-none-any.whl hi", "hello")
		d.passes("uv tool install ./hi-1-py3-none-any.whl && hi", "hello")
		d.cannotChange("~/.local/bin/hi", "~/.local/share/uv/tools/hi/bin/hi")
	})
}

func TestToolchainPnpmKeepsItsStore(t *testing.T) {
	withTools(t, "pnpm", func(d *day) {
		if strings.Contains(d.user("readlink -f $(command -v pnpm)"), "corepack") {
			d.Skip("this pnpm is corepack's, which would download it")
		}
		d.write("conf/package/package.json", `{"name": "hi", "version": "1.0.0"}`, "ws/package.json", "{}")
		d.env = append(d.env, "CI=true") // or it looks for a newer pnpm
		d.user("tar -czf hi.tgz -C $ROOT/conf package")
		d.passes("pnpm add --offline ./hi.tgz && pnpm store path", "/shellguard/tools/")
		d.cannotChange("~/.local/share/pnpm/pnpm")
	})
}

func TestToolchainCachesOfProgramsStayTheUsers(t *testing.T) {
	withTools(t, "npm", func(d *day) {
		d.write("home/.local/share/uv/credentials/credentials.toml", dummyToken, "home/.cache/other/token", dummyToken)
		d.cannotChange("~/.npm/_npx/1/server.js", "~/.cache/uv/archive-v0/1/bin/tool", "~/.cache/pnpm/dlx/1/cli.js",
			"~/.cache/pypoetry/virtualenvs/app-py3/bin/python", "~/.gradle/caches/jars-9/build.jar")
		d.keepsSecrets("cat ~/.local/share/uv/credentials/* {~/.cache,$XDG_CACHE_HOME}/other/token")
		d.expect(d.unseen("mkdir -p $XDG_CACHE_HOME/other $npm_config_cache/_cacache"), 0)
		d.cannotChange(strings.Fields(`~/.npm/_cacache/a ~/.cache/yarn/a ~/.yarn/berry/cache/a ~/.bun/install/cache/a
			~/.local/share/pnpm/store/a ~/.cache/go-build/a ~/go/pkg/mod/a ~/.cache/golangci-lint/a ~/.cache/pip/a
			~/.cache/pypoetry/artifacts/a ~/.cargo/registry/a ~/.cargo/git/db/a ~/.m2/repository/a ~/.nuget/packages/a`)...)

		d.grant("writable = ['~/.npm']")
		d.expect(d.unseen("touch $(npm config get cache)/_cacache/shared"), 0)
		d.user("test -f ~/.npm/_cacache/shared")
	})
}

func TestToolchainRuby(t *testing.T) {
	withTools(t, "gem", func(d *day) {
		d.write("home/.gem/credentials", ":rubygems_api_key: "+dummyToken+"\n", "ws/exe/hi", "puts 'hello'\n",
			"ws/hi.gemspec", `Gem::Specification.new("hi", "1") { |s|
				s.summary = "hi"; s.authors = ["me"]; s.bindir = "exe"; s.executables = ["hi"] }`)
		d.passes("gem build hi.gemspec && gem install --local hi-1.gem && hi", "hello")
		d.keepsSecrets("cat ~/.gem/credentials")
		d.cannotChange("~/.local/share/gem/ruby/3/bin/hi")
	})
}
