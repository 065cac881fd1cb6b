package toolchains

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

var rust = Ecosystem{
	Name: "rust",
	Tools: []Tool{
		{Files: "rust-toolchain rust-toolchain.toml", Programs: "rustup"},
		{Files: "Cargo.toml", Pinned: "rust", Programs: "cargo rustc"},
	},
	Logins:   []string{"/.cargo/config.toml"},
	Readable: []string{"/.rustup", "/.cargo/config.toml", "/.cargo/git/db"},
	Sources:  []string{"/.cargo/registry", "/.cargo/git/checkouts", "/.rustup/toolchains"},
	Redirects: []Redirect{
		{Usual: "/.cargo/bin", Own: ".", Env: []string{"CARGO_INSTALL_ROOT=$OWN"}},
		// The registry moves only with cargo's whole home, so the settings must follow.
		{Usual: "/.cargo/registry", Own: "cargo", Env: []string{"CARGO_HOME=$OWN"}},
		{Usual: "/.cargo", Own: "cargo", Shared: []string{"config.toml", "credentials.toml"}, FoundFromBelow: "config.toml"},
	},
	ProgramCaches: []Cache{{"cargo", "/.cargo/registry"}, {"cargo", "/.cargo/git"}},
	Relocations:   []Relocation{{"CARGO_HOME", "/.cargo"}, {"RUSTUP_HOME", "/.rustup"}},
	Launchers:     []Launcher{{"rustup", "/.rustup"}},
	Helpers:       []Helper{{"cargo", "rustc rustdoc"}, {"rustc", "~/.rustup/toolchains ./lib/rustlib cc"}},
	Registries:    []Registry{{"your cargo's registry", cargoRegistries}},
	RegistryFiles: []RegistryFile{{".cargo", registriesInCargoFolder}},
	ProxyEnv:      []string{"CARGO_HTTP_PROXY=$PROXY"},
}

// cargoRegistries reads the configuration itself, as only a nightly cargo can print it.
func cargoRegistries(u User) ([]string, error) {
	c := readCargo(u.Read, cmp.Or(u.Getenv("CARGO_HOME"), u.Home+"/.cargo"))
	urls := c.urls()
	for _, variable := range u.Env {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "CARGO_REGISTRIES_") && strings.HasSuffix(name, "_INDEX") {
			urls = append(urls, value)
		}
	}
	if u.Find("cargo") != "" && c.Source["crates-io"].ReplaceWith == "" {
		urls = append(urls, "https://index.crates.io/", "https://static.crates.io/")
	}
	return urls, nil
}

func registriesInCargoFolder(read Reader, dir string) []string { return readCargo(read, dir).urls() }

type cargoConfig struct {
	Registries map[string]struct{ Index string }
	Source     map[string]struct {
		Registry    string
		ReplaceWith string `toml:"replace-with"`
	}
}

func readCargo(read Reader, dir string) (c cargoConfig) {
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
