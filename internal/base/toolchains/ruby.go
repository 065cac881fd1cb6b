package toolchains

var ruby = Ecosystem{
	Name: "ruby",
	Tools: []Tool{
		{Files: "Rakefile", Programs: "rake"},
		{Files: ".ruby-version", Programs: "rbenv", Readable: ".rbenv .rubies"},
		{Files: "Gemfile *.gemspec", Pinned: "ruby", Programs: "ruby bundle gem rake rspec rubocop", Writable: ".bundle/cache"},
		{Files: "Gemfile:rails", Programs: "rails"},
	},
	Logins:   []string{"/.bundle/config", "/.gemrc"},
	Readable: []string{"/.rbenv", "/.rubies", "/.rvm/rubies", "/.ruby-version"},
	Sources:  []string{"/.gem/ruby", "/.local/share/gem/ruby", "/.rbenv/versions", "/.rvm/gems"},
	Redirects: []Redirect{
		// A GEM_PATH that ends in a colon keeps the gems that Ruby finds by default.
		{Usual: "/.gem", Own: ".", Env: []string{"GEM_PATH=$GEM_HOME:$GEM_PATH:", "GEM_HOME=$OWN", "GEM_SPEC_CACHE=$OWN/specs"}},
		{Usual: "/.bundle", Own: "bundler", Env: []string{"BUNDLE_USER_HOME=$OWN"}, Shared: []string{"config"}},
	},
	Relocations: []Relocation{{"RBENV_ROOT", "/.rbenv"}, {"GEM_HOME", "/.gem"}},
}
