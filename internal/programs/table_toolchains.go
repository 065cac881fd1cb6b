package programs

const (
	// pythonTools are the programs of the tables that "python -m" starts too.
	pythonTools = `pip pytest unittest venv virtualenv black isort ruff uv poetry pipenv pdm hatch pipx tox nox
		coverage sqlite3 gzip`

	goBuildOptions = `-C=chdir -o=write -p= -tags= -mod= -buildmode= -gcflags= -ldflags=path -asmflags=
		-covermode= -coverpkg= -pgo=path -modfile=write -overlay=filelist -pkgdir=write -toolexec=hook -exec=hook
		-vettool=hook `
	pipOptions = `-r|--requirement=read -c|--constraint=read -e|--editable=path -t|--target=write --prefix=write
		--root=write -d|--dest=write -w|--wheel-dir=write --cache-dir=write --log=write --report=write
		-f|--find-links=path -i|--index-url|--extra-index-url=url --python=path`
	pytestOptions = `-k= -m= -p= -W= -o|--override-ini=path -c=read -n= -r= --tb= --maxfail= --deselect=path
		--ignore=path --rootdir=read --basetemp=rewrite --junitxml|--junit-xml=write --log-file=write --cov=?path
		--cov-report=path --durations=`
)

var toolchains = []entry{
	{
		names: "make gmake",
		options: `-C|--directory=chdir -f|--file|--makefile=script -I|--include-dir=read -j|--jobs=? -l=?
			-o|--old-file=path -W|--what-if=path -E|--eval=unknowncode -O=?`,
		operands: "make-operand...",
		traits:   "runs-anything cumulative-chdir",
	},
	{
		names: "cmake",
		options: `-S=read -B=write -G= -P=script -C=script -E=unknowncode --build=write --install=read
			--prefix=write --target= --config=`,
		operands: "path...",
		traits:   "runs-anything",
	},
	{names: "ninja", options: "-C=chdir -f=script -j= -k= -l= -d= -t=", operands: "path...", traits: "runs-anything"},
	{
		names: "gcc g++ cc c++ clang clang++",
		options: `-o=write -I=read -L=read -B=read -D= -U= -l= -x= -include=read -isystem=read -MF=write -MT=
			-wrapper=unknowncode`,
		operands: "path...",
		traits:   "runs-anything no-abbreviations",
	},
	{names: "strip ranlib", options: "-o=write", operands: "write..."},
	{names: "ar", operands: "text write path..."},

	{
		names:   "go",
		options: "-C=chdir",
		traits:  "single-dash runs-anything",
		subcommands: []entry{
			{names: "list", options: goBuildOptions + "-f=", operands: "path...", prints: "ref: -tags"},
			{names: "build install vet generate get clean fix", options: goBuildOptions + "-run=", operands: "path..."},
			{names: "run", options: goBuildOptions, operands: "script path...", traits: "options-first"},
			{
				names: "test",
				options: goBuildOptions + `-run= -skip= -bench= -fuzz= -list= -count= -timeout= -benchtime=
					-fuzztime= -cpu= -parallel=
					-coverprofile|-cpuprofile|-memprofile|-blockprofile|-mutexprofile|-trace|-outputdir=write`,
				operands: "path...",
			},
			{names: "fmt", operands: "write...", when: "cwd=write"},
			{names: "doc env version help", operands: "text..."},
		},
	},
	{
		names:    "gofmt goimports gofumpt",
		options:  "-w -l -r= -local= -cpuprofile=write",
		operands: "read...",
		when:     "-w:read>write",
		traits:   "single-dash",
		prints:   "listing -l: -s",
		finish:   goFileSelection,
	},

	{
		names:    "python pypy py",
		options:  "-c=text! -m=text! -W= -X= -V|--version -h|--help",
		operands: "script path...",
		when:     "-c|-m|-V|-h:script> -m:path>text",
		traits:   "options-first no-abbreviations runs-anything",
		finish:   pythonModule,
	},
	{names: "pip", options: pipOptions, operands: "path...", traits: "runs-anything unlisted"},
	{names: "pytest py.test", options: pytestOptions, operands: "path...", traits: "runs-anything"},
	{
		names:    "unittest",
		options:  "-k= -p|--pattern= -s|--start-directory=read -t|--top-level-directory=read",
		operands: "path...",
	},
	{
		names:    "venv virtualenv",
		options:  "--prompt= -p|--python=path --clear",
		operands: "write...",
		when:     "--clear:write>rewrite",
	},
	{
		names:    "black isort",
		options:  "--check|--check-only|--diff -l|--line-length= --exclude= --config=read -c|--code=",
		operands: "write...",
		when:     "--check:write>read",
	},
	{
		names:   "ruff",
		options: "--config=path --select= --ignore= --exclude= -o|--output-file=write --fix --check|--diff",
		traits:  "no-abbreviations shared-options",
		subcommands: []entry{
			{names: "check", operands: "read...", when: "--fix:read>write"},
			{names: "format", operands: "write...", when: "--check:write>read"},
		},
	},
	{
		names: "uv poetry pipenv pdm hatch pipx",
		options: `--directory=chdir --project=read -p|--python=path --with= --extra= --group= --package=
			--env-file=read --index=url`,
		traits: "no-abbreviations shared-options runs-anything",
		subcommands: []entry{
			{names: "run", operands: "tool", traits: "options-first"},
		},
	},
	{
		names:    "uvx",
		options:  "--from=path --with= -p|--python=path",
		operands: "tool",
		traits:   "options-first no-abbreviations runs-anything",
	},
	{names: "tox nox coverage", operands: "path...", traits: "runs-anything unlisted"},

	{
		names: "node nodejs tsx ts-node",
		options: `-e|--eval= -p|--print= -r|--require=script --import=script --loader=script --env-file=read
			-c|--check --test --run= -v|--version|-h|--help --test-name-pattern= --input-type= -C|--conditions=`,
		operands: "script path...",
		when:     "-e|-p|-v|--test|--run:script> -c:script>read",
		traits:   "options-first no-abbreviations runs-anything",
	},
	{
		names:    "npx bunx pnpx",
		options:  "-p|--package=path -c|--call=shell -y|--yes --no-install",
		operands: "tool",
		traits:   "options-first no-abbreviations runs-anything",
	},
	{
		names: "npm pnpm yarn bun",
		options: `--prefix|-C|--dir|--cwd=write -w|--workspace|--filter=path --registry=url --cache=write
			--userconfig=read --tag= --otp= --access= --loglevel= --script-shell=hook -g|--global
			--pack-destination=write`,
		traits: "shared-options runs-anything",
		subcommands: []entry{
			{
				names:    "exec x dlx",
				options:  "-c|--call=shell -p|--package=path",
				operands: "tool",
				traits:   "options-first",
			},
		},
	},
	{
		names:    "deno",
		operands: "path...",
		traits:   "runs-anything unlisted",
		subcommands: []entry{
			{names: "eval", operands: "text path..."},
			{names: "run", operands: "script path..."},
		},
	},
	{
		names:    "jest vitest mocha playwright",
		options:  "-t|--testNamePattern= -g|--grep= --testPathPattern= --outputFile=write",
		operands: "path...",
		traits:   "no-abbreviations runs-anything",
	},
	{
		names:    "tsc",
		options:  "-p|-project=read -outDir=write -outFile=write",
		operands: "path...",
		traits:   "single-dash",
	},
	{
		names:    "prettier",
		options:  "-w|--write --config=read --ignore-path=read",
		operands: "read...",
		when:     "-w:read>write",
		traits:   "no-abbreviations",
	},
	{
		names:    "eslint",
		options:  "--fix -c|--config=script -o|--output-file=write --rule= --ext= -f|--format=",
		operands: "read...",
		when:     "--fix:read>write",
		traits:   "no-abbreviations runs-anything",
	},

	{
		names: "cargo",
		options: `-C=chdir --manifest-path=read --target-dir=write --path=read --root=write --config=path
			-p|--package= --bin= --example= --test= --bench= -F|--features= --target=path --profile= -j|--jobs=
			--message-format= --color= -Z= --exclude=`,
		traits: "no-abbreviations shared-options runs-anything",
		subcommands: []entry{
			{names: "test t bench search", operands: "text..."},
			{names: "new init", options: "--name= --vcs= --edition=", operands: "write"},
			{names: "fmt fix", options: "--check", operands: "path...", when: "cwd=write --check:cwd=none"},
		},
	},
	{
		names:    "rustc rustdoc",
		options:  "-o=write --out-dir=write -L=path -C=path --cfg= --edition= --emit=path --explain=",
		operands: "path...",
		traits:   "no-abbreviations runs-anything",
	},
	{
		names:    "rustfmt",
		options:  "--check --edition= --config= --config-path=read",
		operands: "write...",
		when:     "--check:write>read",
	},

	{
		names:    "java",
		options:  "-cp|-classpath|--class-path=pathlist -p|--module-path=pathlist -jar=script!",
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
		options:  "-e|-E= -i=? -I=read -M|-m=? -F=? -x=?chdir -v|-V",
		operands: "script path...",
		when:     "-e|-v:script> -i:path>replace",
		traits:   "options-first no-abbreviations runs-anything",
	},
	{
		names:    "ruby",
		options:  "-e= -i=? -I=read -r= -C=chdir -F=? -v|--version",
		operands: "script path...",
		when:     "-e|-v:script> -i:path>replace",
		traits:   "options-first no-abbreviations runs-anything",
	},
	{
		names:    "php",
		options:  "-r= -f=script -d= -S= -t=read -v|--version",
		operands: "script path...",
		when:     "-r|-f|-S|-v:script>",
		traits:   "options-first no-abbreviations runs-anything",
	},
	{
		names:    "lua tclsh Rscript julia",
		options:  "-e= -v|--version",
		operands: "script path...",
		when:     "-e|-v:script>",
		traits:   "options-first no-abbreviations runs-anything",
	},
}
