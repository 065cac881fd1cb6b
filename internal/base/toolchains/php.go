package toolchains

var php = Ecosystem{
	Name: "php",
	Tools: []Tool{
		{Files: "composer.json", Pinned: "php", Programs: "php composer", Writable: ".cache/composer"},
	},
	Sources: []string{"/.config/composer/vendor", "/.composer/vendor"},
	Redirects: []Redirect{{
		Usual: "/.config/composer", Own: "composer",
		Env:    []string{"COMPOSER_HOME=$OWN", "COMPOSER_CACHE_DIR=$OWN/cache"},
		Shared: []string{"config.json", "auth.json"},
	}},
	Relocations: []Relocation{{"COMPOSER_HOME", "/.config/composer"}},
}
