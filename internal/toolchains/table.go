package toolchains

// All are the ecosystems that [confine] toolchains can name.
var All = []Ecosystem{
	{
		Name:     "go",
		Readable: []string{"/.config/go/env"},
		Sources:  []string{"/go/pkg/mod"},
		Caches: []Cache{
			{"go", "/.cache/go-build"}, {"go", "/go/pkg/mod"}, {"go", "/go/pkg/sumdb"},
			{"golangci-lint", "/.cache/golangci-lint"}, {"staticcheck", "/.cache/staticcheck"}, {"gopls", "/.cache/gopls"},
		},
		Installs: []Install{{"GOBIN", "bin"}},
	},
	{
		Name:     "python",
		Readable: []string{"/.pyenv", "/.config/pip", "/.config/uv", "/.local/share/uv", "/.local/share/pipx", "/.python-version"},
		Sources:  []string{"/.local/lib", "/.pyenv/versions", "/.local/share/uv/python", "/.virtualenvs", "/.cache/pypoetry/virtualenvs"},
		Caches: []Cache{
			{"pip pip3", "/.cache/pip"}, {"uv", "/.cache/uv"}, {"poetry", "/.cache/pypoetry"}, {"pipx", "/.cache/pipx"},
			{"pre-commit", "/.cache/pre-commit"}, {"pre-commit virtualenv tox", "/.local/share/virtualenv"},
		},
		Installs: []Install{{"UV_TOOL_DIR", "uv"}, {"UV_TOOL_BIN_DIR", "bin"}},
	},
	{
		Name:     "node",
		Readable: []string{"/.nvm", "/.volta", "/.fnm", "/.local/share/fnm", "/.nodenv"},
		Caches: []Cache{
			{"npm", "/.npm"}, {"npm", "/.cache/node-gyp"}, {"corepack", "/.cache/node/corepack"},
			{"yarn", "/.cache/yarn"}, {"yarn corepack", "/.yarn/berry"},
			{"pnpm corepack", "/.local/share/pnpm/store"}, {"pnpm corepack", "/.cache/pnpm"},
			{"bun", "/.bun/install/cache"}, {"deno", "/.cache/deno"},
		},
	},
	{
		Name:   "browsers",
		Caches: []Cache{{"npx playwright", "/.cache/ms-playwright"}, {"npx", "/.cache/puppeteer"}},
	},
	{
		Name:     "rust",
		Readable: []string{"/.rustup", "/.cargo/config.toml"},
		Sources:  []string{"/.cargo/registry", "/.cargo/git/checkouts", "/.rustup/toolchains"},
		Caches:   []Cache{{"cargo", "/.cargo/registry"}, {"cargo", "/.cargo/git"}, {"", "/.cargo/.package-cache"}},
		Installs: []Install{{"CARGO_INSTALL_ROOT", "."}},
	},
	{
		Name:     "java",
		Readable: []string{"/.sdkman/candidates", "/.jdks"},
		Sources:  []string{"/.m2/repository", "/.gradle/caches/modules-2"},
		Caches: []Cache{
			{"mvn", "/.m2/repository"}, {"mvn", "/.m2/wrapper"},
			{"gradle", "/.gradle/caches"}, {"gradle", "/.gradle/wrapper"}, {"gradle", "/.gradle/native"},
			{"gradle", "/.gradle/daemon"}, {"gradle", "/.gradle/.tmp"},
		},
	},
	{
		Name: "versions", // managers of many languages' versions
		Readable: []string{
			"/.asdf", "/.tool-versions", "/.asdfrc", "/.local/share/mise", "/.config/mise/config.toml",
		},
	},
}

// relocations are the variables that move a tool's files from their place in the home directory.
var relocations = []struct{ variable, usual string }{
	{"XDG_CACHE_HOME", "/.cache"}, {"XDG_CONFIG_HOME", "/.config"}, {"XDG_DATA_HOME", "/.local/share"},
	{"XDG_STATE_HOME", "/.local/state"},
	{"GOPATH", "/go"}, {"GOMODCACHE", "/go/pkg/mod"}, {"GOCACHE", "/.cache/go-build"},
	{"CARGO_HOME", "/.cargo"}, {"RUSTUP_HOME", "/.rustup"}, {"PYENV_ROOT", "/.pyenv"}, {"NVM_DIR", "/.nvm"},
	{"npm_config_cache", "/.npm"}, {"PIP_CACHE_DIR", "/.cache/pip"}, {"UV_CACHE_DIR", "/.cache/uv"},
	{"PRE_COMMIT_HOME", "/.cache/pre-commit"}, {"COREPACK_HOME", "/.cache/node/corepack"},
	{"PLAYWRIGHT_BROWSERS_PATH", "/.cache/ms-playwright"}, {"ASDF_DATA_DIR", "/.asdf"},
	{"GRADLE_USER_HOME", "/.gradle"},
	{"GIT_CONFIG_GLOBAL", "/.gitconfig"}, {"GH_CONFIG_DIR", "/.config/gh"}, {"GNUPGHOME", "/.gnupg"},
}
