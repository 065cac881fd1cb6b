package toolchains

var caches = Ecosystem{
	Name: "caches", // of all other programs, such as Yarn 1, Poetry, Go's linters and fontconfig
	Redirects: []Redirect{{
		Usual: "/.cache", Own: "cache", Env: []string{"XDG_CACHE_HOME=$OWN"},
		Shared: []string{"*", "pypoetry/cache", "pypoetry/artifacts"},
	}},
}
