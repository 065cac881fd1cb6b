package toolchains

var browsers = Ecosystem{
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
		{Usual: "/.config/chromium", Own: "chromium", Env: []string{"CHROME_CONFIG_HOME=$OWN"}}, // the user's has their cookies
	},
	Relocations: []Relocation{
		{"PLAYWRIGHT_BROWSERS_PATH", "/.cache/ms-playwright"}, {"PUPPETEER_CACHE_DIR", "/.cache/puppeteer"},
	},
}
