package toolchains

import (
	"cmp"
	"os"
	"strings"
)

var node = Ecosystem{
	Name: "node",
	Tools: []Tool{
		{Files: "turbo.json turbo.jsonc", Programs: "turbo"},
		{Files: "nx.json", Programs: "nx"},
		{Files: "lerna.json", Programs: "lerna"},
		{Files: "rush.json", Programs: "rush rushx"},
		{Files: "gulpfile.*", Programs: "gulp"},
		{Files: "Gruntfile.*", Programs: "grunt"},
		{Files: ".nvmrc .node-version", Programs: "nvm fnm", Readable: ".nvm .local/share/fnm"},
		{Files: `package.json:"volta"`, Programs: "volta", Readable: ".volta"},
		{Files: `package.json:"packageManager"`, Programs: "corepack"},
		{Files: "package.json", Pinned: "node nodejs", Programs: "node npm npx"},
		{Files: "pnpm-lock.yaml", Pinned: "pnpm", Programs: "pnpm"},
		{Files: "yarn.lock", Pinned: "yarn", Programs: "yarn"},
		{Files: "bun.lock bun.lockb", Pinned: "bun", Programs: "bun bunx"},
		{Files: "deno.json deno.jsonc", Pinned: "deno", Programs: "deno", Writable: ".cache/deno"},
		{Files: "biome.json biome.jsonc", Programs: "biome"},
	},
	Readable: []string{
		"/.nvm", "/.volta", "/.fnm", "/.local/share/fnm", "/.nodenv",
		"/.local/share/pnpm/global", "/.local/share/pnpm/.tools",
	},
	Sources: []string{"/.yarn/berry/cache"},
	// pnpm would find that it cannot write beside its store, and start another in the project.
	// With no terminal, only "ci" lets it replace a node_modules that came from the user's store.
	// Naming the other setting keeps that from freezing the lockfile.
	Pins: []Pin{
		{"pnpm", "npm_config_store_dir", "/.local/share/pnpm/store", "pnpm", []string{"npm_config_ci", "npm_config_prefer_frozen_lockfile"}},
		{"pnpm", "pnpm_config_store_dir", "/.local/share/pnpm/store", "pnpm", nil}, // from pnpm 11
	},
	HardLinks: HardLinks{
		Folder: "node_modules", Caches: []string{"/.local/share/pnpm/store", "/.bun/install/cache"},
		Touched: []string{".", "@*", ".pnpm", ".bun", ".modules.yaml"},
	},
	Logins: []string{"/.npmrc", "/.yarnrc", "/.yarnrc.yml", "/.bunfig.toml"},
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
		{Usual: "/.yarn/berry", Own: "yarn", Env: []string{"YARN_GLOBAL_FOLDER=$OWN"}},
		{Usual: "/.bun/install/cache", Own: "bun", Env: []string{"BUN_INSTALL_CACHE_DIR=$OWN"}},
		{Usual: "/.cache/deno", Own: "deno", Env: []string{"DENO_DIR=$OWN"}},
		{Usual: "/.deno", Own: ".", Env: []string{"DENO_INSTALL_ROOT=$OWN"}},
	},
	Relocations: []Relocation{
		{"NVM_DIR", "/.nvm"}, {"VOLTA_HOME", "/.volta"}, {"npm_config_cache", "/.npm"},
		{"PNPM_HOME", "/.local/share/pnpm"}, {"npm_config_store_dir", "/.local/share/pnpm/store"},
		{"pnpm_config_store_dir", "/.local/share/pnpm/store"}, {"NPM_CONFIG_USERCONFIG", "/.npmrc"},
		{"npm_config_userconfig", "/.npmrc"}, {"COREPACK_HOME", "/.cache/node/corepack"},
		{"DENO_DIR", "/.cache/deno"}, {"BUN_INSTALL", "/.bun"},
	},
	ProgramCaches: []Cache{
		{"npm", "/.npm"}, {"yarn corepack", "/.cache/yarn"}, {"yarn corepack", "/.yarn/berry"},
		{"pnpm", "/.cache/pnpm"}, {"pnpm corepack", "/.local/share/pnpm/store"}, {"bun", "/.bun/install/cache"},
	},
	Manifests:      []string{"package.json"},
	PackageFolders: []string{"node_modules"},
	Helpers:        []Helper{{"npm npx pnpm yarn", "sh"}},
	Registries:     []Registry{{"your npm's registry", npmRegistries}, {"your yarn's registry", yarnRegistry}},
	RegistryFiles:  []RegistryFile{{".npmrc", registriesInNpmrc}},
	QuietEnv: []string{
		"COREPACK_ENABLE_NETWORK=0", "YARN_IGNORE_PATH=1", "npm_config_update_notifier=false", "npm_config_logs_max=0",
	},
	Runners:              []Runner{{Sign: "npm_execpath", Prefix: "npm_"}}, // "npm run" and npx
	CertificateVariables: []string{"NODE_EXTRA_CA_CERTS"},
	ProxyEnv: []string{
		"npm_config_proxy=$PROXY", "npm_config_https_proxy=$PROXY", "npm_config_noproxy=$DIRECT", // npm, pnpm and yarn 1
		"YARN_HTTP_PROXY=$PROXY", "YARN_HTTPS_PROXY=$PROXY", // yarn 2 and later
		"NODE_USE_ENV_PROXY=1", // for fetch, from Node 24
		"npm_config_http_proxy", "npm_config_no_proxy", "yarn_proxy",
	},
}

func npmRegistries(u User) ([]string, error) {
	program := u.Find("npm", "pnpm")
	if program == "" {
		return nil, nil
	}
	answer, err := u.Ask(program, "config", "get", "registry")
	own := cmp.Or(u.Getenv("npm_config_userconfig"), u.Getenv("NPM_CONFIG_USERCONFIG"), u.Home+"/.npmrc")
	return append(strings.Fields(answer), registriesInNpmrc(u.Read, own)...), err
}

// registriesInNpmrc returns the values of "registry" and "@scope:registry" in an .npmrc.
func registriesInNpmrc(read Reader, file string) (urls []string) {
	for line := range strings.Lines(read(file)) {
		key, value, _ := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		if key == "registry" || strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry") {
			urls = append(urls, strings.Trim(value, " \t\r\n\"'"))
		}
	}
	return urls
}

func yarnRegistry(u User) ([]string, error) {
	// Where it is not in use, yarn is often only a stub that fails.
	program := u.Find("yarn")
	if _, err := os.Lstat(u.Project + "/yarn.lock"); err != nil || program == "" {
		return nil, nil
	}
	answer, err := u.Ask(program, "config", "get", "registry")
	return strings.Fields(answer), err
}
