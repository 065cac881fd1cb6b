package programs

const (
	// pythonTools are the programs of the tables that "python -m" starts too.
	pythonTools = "pip pytest unittest venv virtualenv black isort ruff uv poetry pipenv pdm hatch pipx tox nox coverage sqlite3 gzip"

	goBuildOptions = `-C=dir -o=write -p= -tags= -mod= -buildmode= -gcflags= -ldflags=path -asmflags= -covermode= -coverpkg= -pgo=path
		-modfile=write -overlay=names -pkgdir=write -toolexec=hook -exec=hook -vettool=hook `
	pipOptions = `-r|--requirement=read -c|--constraint=read -e|--editable=path -t|--target=write --prefix=write --root=write
		-d|--dest=write -w|--wheel-dir=write --cache-dir=write --log=write --report=write -f|--find-links=path
		-i|--index-url|--extra-index-url=url --python=path`
	pytestOptions = `-k= -m= -p= -W= -o|--override-ini=path -c=read -n= -r= --tb= --maxfail= --deselect=path --ignore=path --rootdir=read
		--basetemp=rewrite --junitxml|--junit-xml=write --log-file=write --cov=?path --cov-report=path --durations=`
)

var toolchains = []entry{
	{
		names: "make gmake", operands: "setting...", traits: "anything cumulative",
		options: `-C|--directory=dir -f|--file|--makefile=script -I|--include-dir=read -j|--jobs=? -l=? -o|--old-file=path
			-W|--what-if=path -E|--eval=opaque -O=?`,
	},
	{
		names: "cmake", operands: "path...", traits: "anything",
		options: "-S=read -B=write -G= -P=script -C=script -E=opaque --build=write --install=read --prefix=write --target= --config=",
	},
	{names: "ninja", options: "-C=dir -f=script -j= -k= -l= -d= -t=", operands: "path...", traits: "anything"},
	{
		names: "gcc g++ cc c++ clang clang++", operands: "path...", traits: "anything exact",
		options: "-o=write -I=read -L=read -B=read -D= -U= -l= -x= -include=read -isystem=read -MF=write -MT= -wrapper=opaque",
	},
	{names: "strip ranlib", options: "-o=write", operands: "write..."},
	{names: "ar", operands: "text write path..."},

	{
		names: "go", traits: "singledash anything", options: "-C=dir",
		sub: []entry{
			{names: "list", options: goBuildOptions + "-f=", operands: "path...", prints: "ref: -tags"},
			{names: "build install vet generate get clean fix", options: goBuildOptions + "-run=", operands: "path..."},
			{names: "run", options: goBuildOptions, operands: "script path...", traits: "ordered"},
			{
				names: "test", operands: "path...",
				options: goBuildOptions + `-run= -skip= -bench= -fuzz= -list= -count= -timeout= -benchtime= -fuzztime= -cpu= -parallel=
					-coverprofile|-cpuprofile|-memprofile|-blockprofile|-mutexprofile|-trace|-outputdir=write`,
			},
			{names: "fmt", operands: "write...", when: "+write"},
			{names: "doc env version help", operands: "text..."},
		},
	},
	{names: "gofmt goimports gofumpt", options: "-w -l -r= -local= -cpuprofile=write", operands: "read...", when: "-w:read>write", traits: "singledash", prints: "listing -l: -s", then: goFiles},

	{
		names: "python pypy py", operands: "script path...", traits: "ordered exact anything", then: pythonModule,
		options: "-c=text! -m=text! -W= -X= -V|--version -h|--help", when: "-c|-m|-V|-h:script> -m:path>text",
	},
	{names: "pip", options: pipOptions, operands: "path...", traits: "anything untabled"},
	{names: "pytest py.test", options: pytestOptions, operands: "path...", traits: "anything"},
	{names: "unittest", options: "-k= -p|--pattern= -s|--start-directory=read -t|--top-level-directory=read", operands: "path..."},
	{names: "venv virtualenv", options: "--prompt= -p|--python=path --clear", operands: "write...", when: "--clear:write>rewrite"},
	{names: "black isort", options: "--check|--check-only|--diff -l|--line-length= --exclude= --config=read -c|--code=", operands: "write...", when: "--check:write>read"},
	{
		names: "ruff", options: "--config=path --select= --ignore= --exclude= -o|--output-file=write --fix --check|--diff", traits: "exact inherits",
		sub: []entry{
			{names: "check", operands: "read...", when: "--fix:read>write"},
			{names: "format", operands: "write...", when: "--check:write>read"},
		},
	},
	{
		names: "uv poetry pipenv pdm hatch pipx", traits: "exact inherits anything",
		options: "--directory=dir --project=read -p|--python=path --with= --extra= --group= --package= --env-file=read --index=url",
		sub:     []entry{{names: "run", operands: "tool", traits: "ordered"}},
	},
	{names: "uvx", options: "--from=path --with= -p|--python=path", operands: "tool", traits: "ordered exact anything"},
	{names: "tox nox coverage", operands: "path...", traits: "anything untabled"},

	{
		names: "node nodejs tsx ts-node", operands: "script path...", when: "-e|-p|-v|--test|--run:script> -c:script>read", traits: "ordered exact anything",
		options: `-e|--eval= -p|--print= -r|--require=script --import=script --loader=script --env-file=read -c|--check --test --run=
			-v|--version|-h|--help --test-name-pattern= --input-type= -C|--conditions=`,
	},
	{names: "npx bunx pnpx", options: "-p|--package=path -c|--call=shell -y|--yes --no-install", operands: "tool", traits: "ordered exact anything"},
	{
		names: "npm pnpm yarn bun", traits: "inherits anything",
		options: `--prefix|-C|--dir|--cwd=write -w|--workspace|--filter=path --registry=url --cache=write --userconfig=read --tag= --otp=
			--access= --loglevel= --script-shell=hook -g|--global --pack-destination=write`,
		sub: []entry{{names: "exec x dlx", options: "-c|--call=shell -p|--package=path", operands: "tool", traits: "ordered"}},
	},
	{names: "deno", operands: "path...", traits: "anything untabled", sub: []entry{{names: "eval", operands: "text path..."}, {names: "run", operands: "script path..."}}},
	{names: "jest vitest mocha playwright", options: "-t|--testNamePattern= -g|--grep= --testPathPattern= --outputFile=write", operands: "path...", traits: "exact anything"},
	{names: "tsc", options: "-p|-project=read -outDir=write -outFile=write", operands: "path...", traits: "singledash"},
	{names: "prettier", options: "-w|--write --config=read --ignore-path=read", operands: "read...", when: "-w:read>write", traits: "exact"},
	{names: "eslint", options: "--fix -c|--config=script -o|--output-file=write --rule= --ext= -f|--format=", operands: "read...", when: "--fix:read>write", traits: "exact anything"},

	{
		names: "cargo", traits: "exact inherits anything",
		options: `-C=dir --manifest-path=read --target-dir=write --path=read --root=write --config=path -p|--package= --bin= --example=
			--test= --bench= -F|--features= --target=path --profile= -j|--jobs= --message-format= --color= -Z= --exclude=`,
		sub: []entry{
			{names: "test t bench search", operands: "text..."},
			{names: "new init", options: "--name= --vcs= --edition=", operands: "write"},
			{names: "fmt fix", options: "--check", operands: "path...", when: "+write --check:-write"},
		},
	},
	{names: "rustc rustdoc", options: "-o=write --out-dir=write -L=path -C=path --cfg= --edition= --emit=path --explain=", operands: "path...", traits: "exact anything"},
	{names: "rustfmt", options: "--check --edition= --config= --config-path=read", operands: "write...", when: "--check:write>read"},

	{names: "java", options: "-cp|-classpath|--class-path=paths -p|--module-path=paths -jar=script!", operands: "path...", traits: "singledash ordered anything"},
	{names: "javac", options: "-cp|-classpath|--class-path=paths -sourcepath=paths -d|-s|-h=write", operands: "path...", traits: "singledash anything"},
	{names: "mvn mvnw gradle gradlew", options: "-f|--file=read --tests=", operands: "path...", traits: "exact anything"},
	{
		names: "perl", operands: "script path...", when: "-e|-v:script> -i:path>replace", traits: "ordered exact anything",
		options: "-e|-E= -i=? -I=read -M|-m=? -F=? -x=?dir -v|-V",
	},
	{names: "ruby", options: "-e= -i=? -I=read -r= -C=dir -F=? -v|--version", operands: "script path...", when: "-e|-v:script> -i:path>replace", traits: "ordered exact anything"},
	{names: "php", options: "-r= -f=script -d= -S= -t=read -v|--version", operands: "script path...", when: "-r|-f|-S|-v:script>", traits: "ordered exact anything"},
	{names: "lua tclsh Rscript julia", options: "-e= -v|--version", operands: "script path...", when: "-e|-v:script>", traits: "ordered exact anything"},
}
