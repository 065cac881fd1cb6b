package programs

// languages holds the toolchains of the languages that have no table of their own.
var languages = []entry{
	{
		names:    "java",
		options:  "-cp|-classpath|--class-path=pathlist -p|--module-path=pathlist -jar=script!",
		flags:    "- -ea -da -server -verbose -version -showversion",
		operands: "path...",
		traits:   "single-dash options-first runs-anything",
	},
	{
		names:    "javac",
		options:  "-cp|-classpath|--class-path=pathlist -sourcepath=pathlist -d|-s|-h=write",
		operands: "path...",
		traits:   "single-dash runs-anything",
	},
	{
		names:    "mvn mvnw gradle gradlew",
		options:  "-f|--file=read --tests=",
		operands: "path...",
		traits:   "no-abbreviations runs-anything",
	},
	{
		names:    "perl",
		options:  "-e|-E=code -i=? -I=read -M|-m=? -F=? -x=?chdir -v|-V",
		flags:    "-acCdlnpsStTuUwWX",
		operands: "script path...",
		when:     "-e|-v:script> -i:path>replace",
		traits:   "options-first no-abbreviations runs-anything versioned",
		finish:   inPlaceBackup,
	},
	{
		names:    "ruby",
		options:  "-e=code -i=? -I=read -r= -C=chdir -F=? -v|--version",
		flags:    "-acdlnpsSwWy",
		operands: "script path...",
		when:     "-e|-v:script> -i:path>replace",
		traits:   "options-first no-abbreviations runs-anything versioned",
		finish:   inPlaceBackup,
	},
	{
		names:    "php",
		options:  "-r=code -l -f=script -d= -S= -t=read -v|--version",
		flags:    "-ahimnqsw",
		operands: "script path...",
		when:     "-r|-f|-S|-v:script> -l:script>read",
		traits:   "options-first no-abbreviations runs-anything versioned",
		finish:   frameworkScript,
	},
	{
		names:    "lua tclsh Rscript julia",
		options:  "-e=code -v|--version",
		operands: "script path...",
		when:     "-e|-v:script>",
		traits:   "options-first no-abbreviations runs-anything versioned",
	},

	{
		names:    "kotlin kotlinc scala scalac scala-cli sbt mill ant groovy clojure clj lein ktlint",
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
	{
		names:  "bundle bundler",
		flags:  "--verbose",
		traits: "runs-anything no-abbreviations",
		subcommands: []entry{
			{names: "exec e", operands: "tool", traits: "options-first"},
		},
	},
	{names: "gem rake rails rspec irb pod fastlane", operands: "path...", traits: "runs-anything unlisted"},
	{
		names:    "rubocop standardrb",
		options:  "-a|-A|-x|--autocorrect|--autocorrect-all|--fix -o|--out=write",
		operands: "path...",
		when:     "-a:path>write",
		traits:   "runs-anything",
	},
	{
		names:   "composer",
		options: "-d|--working-dir=chdir",
		traits:  "runs-anything shared-options",
		subcommands: []entry{
			{names: "exec", operands: "tool", traits: "options-first"},
		},
	},
	{
		names:    "phpunit pest phpstan psalm php-cs-fixer artisan console",
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
	{
		names:    "dotnet",
		options:  "-o|--output=write --filter=",
		operands: "path...",
		traits:   "runs-anything unlisted no-abbreviations",
	},
	{
		names:    "swift swiftc",
		options:  "-o=write --package-path=chdir --filter=",
		operands: "path...",
		traits:   "runs-anything unlisted no-abbreviations compiles",
	},
	{names: "swiftlint swiftformat xcodegen xcode-select", operands: "path...", traits: "runs-anything unlisted"},
	{
		names:    "xcodebuild",
		options:  "-derivedDataPath|-resultBundlePath|-archivePath|-exportPath=write -scheme= -destination=",
		operands: "path...",
		traits:   "runs-anything single-dash",
	},
	{
		names:    "dart flutter elixir mix iex erl rebar3 gleam zig nim nimble ghc cabal dune ocaml R",
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
	{
		names:  "stack opam",
		traits: "runs-anything",
		subcommands: []entry{
			{names: "exec", operands: "tool", traits: "options-first"},
		},
	},
}
