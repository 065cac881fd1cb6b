package programs

const goBuildOptions = `-C=chdir -o=write -p= -tags= -mod= -buildmode= -gcflags= -ldflags=path -asmflags=
		-covermode= -coverpkg= -pgo=path -modfile=write -overlay=filelist -pkgdir=write -toolexec=hook -exec=hook
		-vettool=hook `

var toolchains = []entry{
	{
		names: "make gmake",
		options: `-C|--directory=chdir -f|--file|--makefile=script -I|--include-dir=read -j|--jobs=? -l=?
			-o|--old-file|--assume-old=path -W|--what-if|--new-file|--assume-new=path
			 -E|--eval=unknowncode -O=?`,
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
		names: "gcc g++ cc c++ clang clang++ gfortran",
		options: `-o|--output=output -I=read -L=read -B=read -D= -U= -l= -x= -include|-imacros=read
			-isystem|-iquote|-idirafter|-isysroot=read -MF=write -MT|-MQ= -M=?dependency-option -W=?passed-on
			-f=?dump-option -m=? -O=? -g=? -s=?path -p=? -d=? -n=? -aux-info=write -dumpdir|-dumpbase=write
			-Xlinker=path --sysroot=read -wrapper=unknowncode`,
		flags:    "-cESvwHPC -ansi -rdynamic -undef -trigraphs",
		operands: "path...",
		traits:   "runs-anything no-abbreviations versioned compiles",
	},
	{names: "strip ranlib", options: "-o=write", operands: "write..."},
	{
		names:    "ar",
		options:  "-t -p -x --output=write",
		flags:    "-abcdDfilmNoOPqrsSTuUvV",
		operands: "text write path...",
		when:     "-t|-p|-x:write>read -x:cwd=write --output:cwd=none",
		parse:    parseAr,
	},
	{
		names:    "objcopy",
		options:  "-O|--output-target= -I|--input-target= -j|--only-section= -R|--remove-section=",
		flags:    "-gS --strip-all --strip-debug --only-keep-debug",
		operands: "read write",
		finish:   inPlaceIfAlone,
	},

	{
		names:   "go",
		options: "-C=chdir",
		traits:  "single-dash runs-anything",
		subcommands: []entry{
			{names: "list", options: goBuildOptions + "-f=", operands: "path...", prints: "ref: -tags"},
			{names: "build", options: goBuildOptions, operands: "path...", traits: "compiles"},
			{names: "install vet", options: goBuildOptions, operands: "path..."},
			{
				names:    "generate get fix",
				options:  goBuildOptions + "-run= -n -diff",
				operands: "path...",
				when:     "cwd=write -n|-diff:cwd=none",
			},
			{
				names:    "clean",
				options:  goBuildOptions + "-n -cache|-testcache|-modcache|-fuzzcache -i -r",
				operands: "path...",
				when:     "cwd=write -cache:cwd=none operand:cwd=write -i|-r:cwd=write -n:cwd=none",
			},
			{
				names:   "mod work",
				options: "-C=chdir",
				subcommands: []entry{
					{
						names:    "init tidy edit vendor use sync",
						options:  "-diff -json -print -C=chdir -o=write",
						operands: "path...",
						when:     "cwd=write -diff|-json|-print:cwd=none",
					},
				},
			},
			{
				names:    "tool",
				flags:    "-n",
				operands: "tool",
				traits:   "options-first",
				subcommands: []entry{
					{names: "cover covdata pprof compile link asm", options: "-o|-output=write", operands: "path..."},
				},
			},
			{
				names:    "run",
				options:  goBuildOptions,
				flags:    "-anvx -race -msan -asan -cover -trimpath -work -buildvcs -modcacherw",
				operands: "script path...",
				traits:   "options-first",
			},
			{
				names: "test",
				options: goBuildOptions + `-run= -skip= -bench= -fuzz= -list= -count= -timeout= -benchtime=
					-fuzztime= -cpu= -parallel= -c
					-coverprofile|-cpuprofile|-memprofile|-blockprofile|-mutexprofile|-trace|-outputdir=write`,
				operands: "path...",
				when:     "-c:cwd=write -o:cwd=none",
			},
			{names: "fmt", options: "-n", operands: "write...", when: "cwd=write -n:cwd=none -n:write>read"},
			{
				names:    "env",
				options:  "-w -u",
				flags:    "- -json -changed",
				operands: "text...",
				prints:   "gosetting",
				finish:   goSettings,
			},
			{names: "doc version help", flags: "-cmuv -all -src -short -cmd", operands: "text..."},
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
		names: "cargo",
		options: `-C=chdir -m|--manifest-path=read --target-dir=write --path=read --root=write --config=path
			-p|--package= --bin= --example= --test= --bench= -F|--features= --target=path --profile= -j|--jobs=
			--message-format= --color= -Z= --exclude= --artifact-dir|--out-dir=write --lockfile-path=write`,
		flags:  "-hqvV --frozen --list --locked --offline --quiet --verbose",
		traits: "no-abbreviations shared-options runs-anything",
		subcommands: []entry{
			{names: "search", operands: "text..."},
			{names: "login", operands: "secret..."},
			{
				names:    "add remove rm update generate-lockfile",
				options:  "-n|--dry-run",
				operands: "path...",
				when:     "cwd=write -n:cwd=none",
			},
			{names: "clean", options: "-n|--dry-run", operands: "path...", when: "cwd=write -n|--target-dir:cwd=none"},
			{
				names:    "vendor",
				options:  "-s|--sync=read",
				flags:    "- --no-delete --respect-source-config --versioned-dirs",
				operands: "rewrite",
				when:     "cwd=write operand:cwd=none",
			},
			{names: "clippy", options: "--fix", operands: "path...", when: "--fix:cwd=write"},
			{
				names: "test t bench",
				flags: `-r --all --all-features --all-targets --benches --bins --doc --examples
					--future-incompat-report --ignore-rust-version --lib --no-default-features --no-fail-fast --no-run
					--release --tests --timings --unit-graph --workspace`,
				operands: "text...",
			},
			{
				names:    "new init",
				options:  "--bin --name= --vcs= --edition=",
				flags:    "--lib",
				operands: "write",
				when:     "cwd=write operand:cwd=none",
			},
			{names: "fmt fix", options: "--check", operands: "path...", finish: writesUnlessChecking},
		},
	},
	{
		names:    "rustc rustdoc",
		options:  "-o|--output=write --out-dir=write -L=path -C=path --cfg= --edition= --emit=path --explain=",
		operands: "path...",
		traits:   "no-abbreviations runs-anything compiles",
	},
	{
		names:    "rustfmt",
		options:  "--check --edition= --emit= --config= --config-path=read",
		operands: "write...",
		when:     "--check:write>read",
	},

	{
		names:  "rustup",
		traits: "runs-anything no-abbreviations",
		subcommands: []entry{
			{names: "run", flags: "--install", operands: "text tool", traits: "options-first"},
		},
	},
	{
		names:   "golangci-lint",
		options: "-c|--config=read --fix",
		traits:  "shared-options no-abbreviations",
		subcommands: []entry{
			{names: "run", operands: "path...", when: "--fix:path>write --fix:cwd=write"},
			{names: "fmt", options: "-d|--diff", operands: "write...", when: "cwd=write -d:cwd=none -d:write>read"},
		},
	},
	{names: "bazel bazelisk buck2 pants", operands: "label...", traits: "runs-anything unlisted"},
	{names: "staticcheck govulncheck gopls gotestsum", operands: "path...", traits: "single-dash unlisted"},
	{
		names:    "ctest",
		options:  "--test-dir=write -O|--output-log|--output-junit=write -S|--script=script -R|-E|-L= -j=?",
		operands: "path...",
		traits:   "runs-anything no-abbreviations",
	},
	{names: "nm objdump readelf size ldd c++filt addr2line pkg-config pkgconf", operands: "path..."},
	{
		names:    "clang-format",
		options:  "-i -style=path -assume-filename= -n|-dry-run -files=filelist",
		operands: "read...",
		when:     "-i:read>replace -n:replace>read",
		traits:   "single-dash versioned",
	},
	{
		names:    "clang-tidy",
		options:  "-fix|-fix-errors -export-fixes=write -p=read -checks=",
		operands: "path...",
		when:     "-fix:path>write",
		traits:   "single-dash versioned",
	},
	{names: "shellcheck hadolint actionlint yamllint", options: "--rcfile=read", operands: "path..."},
	{
		names:    "shfmt",
		options:  "-w|-write -i|-indent= -ln=",
		operands: "read...",
		when:     "-w:read>replace",
		traits:   "single-dash",
	},
	{
		names:    "meson scons xmake autoconf autoreconf automake conan vcpkg",
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
	{names: "protoc buf", operands: "path...", traits: "runs-anything unlisted"},
}
