package toolchains

var caches = Ecosystem{
	Name: "caches", // of all other programs, such as pnpm, mise and fontconfig
	Redirects: []Redirect{{
		Usual: "/.cache", Own: "cache", Env: []string{"XDG_CACHE_HOME=$OWN"},
		Shared: []string{"*", "pypoetry/cache", "pypoetry/artifacts"},
	}},
}
