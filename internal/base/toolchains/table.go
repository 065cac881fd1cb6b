package toolchains

// All are the ecosystems that [confine] toolchains can name.
var All = []Ecosystem{
	{
		Name:     "go",
		Readable: []string{"/.config/go/env"},
		Sources:  []string{"/go/pkg/mod"},
		Caches: []Cache{
			{"go", "/.cache/go-build"}, {"go", "/go/pkg/mod"}, {"go", "/go/pkg/sumdb"},
			{"golangci-lint", "/.cache/golangci-lint"}, {"staticcheck", "/.cache/staticcheck"},
			{"gopls", "/.cache/gopls"},
		},
		Redirects: []Redirect{{Usual: "/go/bin", Own: "bin", Env: []string{"GOBIN=$OWN"}}},
	},
	{
		Name: "python",
		Readable: []string{
			"/.pyenv", "/.python-version", "/.config/pip", "/.config/uv", "/.config/pypoetry/config.toml",
			"/.local/share/uv/tools", "/.local/share/pipx/venvs", "/.local/share/pipx/shared",
		},
		Sources: []string{
			"/.local/lib", "/.pyenv/versions", "/.local/share/uv/python",
			"/.virtualenvs", "/.local/share/virtualenvs", "/.cache/pypoetry/virtualenvs",
		},
		Caches: []Cache{
			{"pip pip3 python3", "/.cache/pip"},
			{"poetry", "/.cache/pypoetry/cache"}, {"poetry", "/.cache/pypoetry/artifacts"},
		},
		Redirects: []Redirect{
			{Usual: "/.cache/uv", Own: "uv/cache", Env: []string{"UV_CACHE_DIR=$OWN"}}, // uvx runs programs from it
			{Usual: "/.local/share/uv/tools", Own: "uv/tools", Env: []string{"UV_TOOL_DIR=$OWN"}},
			{
				Usual: "/.local/share/uv/python", Own: "uv/python", Env: []string{"UV_PYTHON_INSTALL_DIR=$OWN"},
				Lent: []string{"*py*"},
			},
			{
				Usual: "/.local/bin", Own: "bin",
				Env: []string{"UV_TOOL_BIN_DIR=$OWN", "UV_PYTHON_BIN_DIR=$OWN", "PIPX_BIN_DIR=$OWN"},
			},
			{Usual: "/.local/share/pipx", Own: "pipx", Env: []string{"PIPX_HOME=$OWN", "PIPX_MAN_DIR=$OWN/man"}},
			{
				Usual: "/.cache/pre-commit", Own: "pre-commit", Env: []string{"PRE_COMMIT_HOME=$OWN"},
				Lent: []string{"repo*"}, Copied: []string{"db.db"},
			},
			{
				Usual: "/.cache/pypoetry/virtualenvs", Own: "poetry/envs", Env: []string{"POETRY_VIRTUALENVS_PATH=$OWN"},
				Lent: []string{"*-py*"},
			},
			{
				Usual: "/.config/pypoetry", Own: "poetry/config", Env: []string{"POETRY_CONFIG_DIR=$OWN"},
				Shared: []string{"config.toml", "auth.toml"},
			},
			// virtualenv copies pip from here into each new environment.
			{Usual: "/.local/share/virtualenv", Own: "virtualenv", Env: []string{"VIRTUALENV_OVERRIDE_APP_DATA=$OWN"}},
		},
	},
	{
		Name: "node",
		Readable: []string{
			"/.nvm", "/.volta", "/.fnm", "/.local/share/fnm", "/.nodenv",
			"/.local/share/pnpm/global", "/.local/share/pnpm/.tools",
		},
		Caches: []Cache{
			{"npm", "/.npm/_cacache"}, {"yarn corepack", "/.cache/yarn"},
			{"yarn corepack", "/.yarn/berry/cache"}, {"yarn corepack", "/.yarn/berry/metadata"},
			{"yarn corepack", "/.yarn/berry/index"}, {"pnpm corepack", "/.local/share/pnpm/store"},
			{"bun", "/.bun/install/cache"},
		},
		Sources: []string{"/.yarn/berry/cache"},
		// pnpm would find that it cannot write beside its store, and start another in the project.
		Pins: []Pin{
			{"pnpm", "npm_config_store_dir", "/.local/share/pnpm/store"},
			{"pnpm", "pnpm_config_store_dir", "/.local/share/pnpm/store"}, // from pnpm 11
		},
		Excerpts: []Excerpt{{
			File: "/.npmrc", Variable: "npm_config_userconfig",
			Lines: []string{
				`(@[\w.-]+:)?registry *= *https?://[\w.:-]+(/[\w./-]*)?`, // with no user or password
				`(ignore-scripts|save-exact|legacy-peer-deps|engine-strict|audit|fund) *= *(true|false)`,
				`(min-release-age|minimum-release-age) *= *\d+`,
			},
		}},
		Redirects: []Redirect{
			// npx runs programs from it, the harness's MCP servers among them.
			{Usual: "/.npm", Own: "npm", Env: []string{"npm_config_cache=$OWN"}, Shared: []string{"_cacache"}},
			{
				Usual: "/.cache/node/corepack", Own: "corepack", Env: []string{"COREPACK_HOME=$OWN"},
				Lent: []string{"v1/*/*"}, Copied: []string{"lastKnownGood.json"},
			},
			{
				Usual: "/.cache/node-gyp", Own: "node-gyp", Env: []string{"npm_package_config_node_gyp_devdir=$OWN"},
				Lent: []string{"[0-9]*"},
			},
			{Usual: "/.cache/deno", Own: "deno", Env: []string{"DENO_DIR=$OWN"}},
			{Usual: "/.deno", Own: ".", Env: []string{"DENO_INSTALL_ROOT=$OWN"}},
		},
	},
	{
		Name: "browsers",
		Redirects: []Redirect{
			{
				Usual: "/.cache/ms-playwright", Own: "playwright", Env: []string{"PLAYWRIGHT_BROWSERS_PATH=$OWN"},
				// Beside the browsers lie profiles, with their cookies.
				Lent: []string{"chromium*", "firefox-*", "webkit-*", "ffmpeg-*"},
			},
			{
				Usual: "/.cache/puppeteer", Own: "puppeteer", Env: []string{"PUPPETEER_CACHE_DIR=$OWN"},
				Lent: []string{"chrome*/linux*", "firefox/linux*"},
			},
		},
	},
	{
		Name:     "rust",
		Readable: []string{"/.rustup", "/.cargo/config.toml"},
		Sources:  []string{"/.cargo/registry", "/.cargo/git/checkouts", "/.rustup/toolchains"},
		Caches: []Cache{
			{"cargo", "/.cargo/registry"}, {"cargo", "/.cargo/git"},
			{"", "/.cargo/.package-cache"}, {"", "/.cargo/.package-cache-mutate"}, {"", "/.cargo/.global-cache"},
		},
		Redirects: []Redirect{{Usual: "/.cargo/bin", Own: ".", Env: []string{"CARGO_INSTALL_ROOT=$OWN"}}},
	},
	{
		Name:     "java",
		Readable: []string{"/.sdkman/candidates", "/.jdks", "/.gradle/jdks", "/.m2/toolchains.xml"},
		Sources:  []string{"/.m2/repository", "/.gradle/caches/modules-2"},
		Caches:   []Cache{{"mvn java", "/.m2/repository"}},
		Redirects: []Redirect{
			// Maven stops at a settings.xml that it cannot read.
			{
				Usual: "/.m2", Own: "maven/.m2",
				Env:    []string{"MAVEN_OPTS=-Duser.home=$OWN/.. $MAVEN_OPTS", "MAVEN_USER_HOME=$OWN"},
				Lent:   []string{"wrapper/dists/*/*"},
				Shared: []string{"repository", "settings.xml", "settings-security.xml", "toolchains.xml"},
			},
			// Through a shared home, a build would find the user's daemon, which runs outside the sandbox.
			{
				Usual: "/.gradle", Own: "gradle", Env: []string{"GRADLE_USER_HOME=$OWN"},
				Lent:   []string{"wrapper/dists/*/*/gradle-*[0-9]", "wrapper/dists/*/*/*.ok"},
				Shared: []string{"gradle.properties", "init.gradle", "init.gradle.kts", "init.d"},
			},
			{Usual: "/.gradle/caches/modules-2", Env: []string{"GRADLE_RO_DEP_CACHE=$USUAL/.."}},
		},
	},
	{
		Name:     "ruby",
		Readable: []string{"/.rbenv", "/.rubies", "/.rvm/rubies", "/.ruby-version"},
		Sources:  []string{"/.gem/ruby", "/.local/share/gem/ruby", "/.rbenv/versions", "/.rvm/gems"},
		Redirects: []Redirect{
			// A GEM_PATH that ends in a colon keeps the gems that Ruby finds by default.
			{Usual: "/.gem", Own: ".", Env: []string{"GEM_PATH=$GEM_HOME:$GEM_PATH:", "GEM_HOME=$OWN", "GEM_SPEC_CACHE=$OWN/specs"}},
			{Usual: "/.bundle", Own: "bundler", Env: []string{"BUNDLE_USER_HOME=$OWN"}, Shared: []string{"config"}},
		},
	},
	{
		Name:    "php",
		Sources: []string{"/.config/composer/vendor", "/.composer/vendor"},
		Redirects: []Redirect{{
			Usual: "/.config/composer", Own: "composer",
			Env:    []string{"COMPOSER_HOME=$OWN", "COMPOSER_CACHE_DIR=$OWN/cache"},
			Shared: []string{"config.json", "auth.json"},
		}},
	},
	{
		Name:     "dotnet",
		Readable: []string{"/.dotnet/dotnet", "/.dotnet/host", "/.dotnet/sdk", "/.dotnet/shared", "/.dotnet/packs"},
		Sources:  []string{"/.nuget/packages"},
		Caches:   []Cache{{"dotnet", "/.nuget/packages"}},
		Redirects: []Redirect{{
			Usual: "/.nuget", Own: "dotnet/.nuget",
			Env: []string{
				"DOTNET_CLI_HOME=$OWN/..", "NUGET_HTTP_CACHE_PATH=$OWN/http", "NUGET_PLUGINS_CACHE_PATH=$OWN/plugins",
			},
			Shared: []string{"packages", "NuGet/NuGet.Config"},
		}},
	},
	{
		Name:     "c",
		Readable: []string{"/.config/ccache/ccache.conf"},
		// ccache obeys a ccache.conf in its cache, which can name a command.
		Redirects: []Redirect{
			{Usual: "/.cache/ccache", Own: "ccache", Env: []string{"CCACHE_DIR=$OWN", "CCACHE_TEMPDIR=$OWN/tmp"}},
		},
	},
	{
		Name: "versions", // managers of many languages' versions
		Readable: []string{
			"/.asdf", "/.tool-versions", "/.asdfrc",
			"/.local/share/mise", "/.config/mise/config.toml", "/.local/state/mise/trusted-configs",
		},
		Redirects: []Redirect{{
			Usual: "/.local/state/mise", Own: "mise", Env: []string{"MISE_STATE_DIR=$OWN"},
			Shared: []string{"trusted-configs"},
		}},
	},
	{
		Name: "caches", // of all other programs, such as pnpm, mise and fontconfig
		Redirects: []Redirect{{
			Usual: "/.cache", Own: "cache", Env: []string{"XDG_CACHE_HOME=$OWN"},
			Shared: []string{"*", "pypoetry/cache", "pypoetry/artifacts"},
		}},
	},
}

// ProgramCaches hold programs, so no ecosystem grants them. They are made for a policy that does, as coding's.
var ProgramCaches = []Cache{
	{"uv", "/.cache/uv"}, {"poetry", "/.cache/pypoetry"}, {"pre-commit", "/.cache/pre-commit"},
	{"npm", "/.npm"}, {"pnpm", "/.cache/pnpm"}, {"gradle", "/.gradle/caches"},
}

// relocations are the variables that move a tool's files from their place in the home directory.
// Of two that apply, the tool obeys the later.
var relocations = []struct{ variable, usual string }{
	{"XDG_CACHE_HOME", "/.cache"}, {"XDG_CONFIG_HOME", "/.config"}, {"XDG_DATA_HOME", "/.local/share"},
	{"XDG_STATE_HOME", "/.local/state"},
	{"GOPATH", "/go"}, {"GOMODCACHE", "/go/pkg/mod"}, {"GOCACHE", "/.cache/go-build"}, {"GOBIN", "/go/bin"},
	{"CARGO_HOME", "/.cargo"}, {"RUSTUP_HOME", "/.rustup"},
	{"PYENV_ROOT", "/.pyenv"}, {"PIP_CACHE_DIR", "/.cache/pip"}, {"PRE_COMMIT_HOME", "/.cache/pre-commit"},
	{"UV_CACHE_DIR", "/.cache/uv"}, {"UV_TOOL_DIR", "/.local/share/uv/tools"},
	{"UV_PYTHON_INSTALL_DIR", "/.local/share/uv/python"}, {"PIPX_HOME", "/.local/share/pipx"},
	{"POETRY_VIRTUALENVS_PATH", "/.cache/pypoetry/virtualenvs"},
	{"NVM_DIR", "/.nvm"}, {"VOLTA_HOME", "/.volta"}, {"npm_config_cache", "/.npm"}, {"PNPM_HOME", "/.local/share/pnpm"},
	{"npm_config_store_dir", "/.local/share/pnpm/store"}, {"pnpm_config_store_dir", "/.local/share/pnpm/store"},
	{"NPM_CONFIG_USERCONFIG", "/.npmrc"}, {"npm_config_userconfig", "/.npmrc"},
	{"COREPACK_HOME", "/.cache/node/corepack"}, {"DENO_DIR", "/.cache/deno"}, {"BUN_INSTALL", "/.bun"},
	{"PLAYWRIGHT_BROWSERS_PATH", "/.cache/ms-playwright"}, {"PUPPETEER_CACHE_DIR", "/.cache/puppeteer"},
	{"GRADLE_USER_HOME", "/.gradle"}, {"SDKMAN_DIR", "/.sdkman"},
	{"RBENV_ROOT", "/.rbenv"}, {"GEM_HOME", "/.gem"}, {"COMPOSER_HOME", "/.config/composer"},
	{"NUGET_PACKAGES", "/.nuget/packages"}, {"CCACHE_DIR", "/.cache/ccache"},
	{"ASDF_DATA_DIR", "/.asdf"}, {"MISE_DATA_DIR", "/.local/share/mise"},
	{"GIT_CONFIG_GLOBAL", "/.gitconfig"}, {"GH_CONFIG_DIR", "/.config/gh"}, {"GNUPGHOME", "/.gnupg"},
}
