package programs

const packageManagerOptions = `--prefix|-C|--dir|--cwd=write --workspace|-F|--filter=path --registry=url --cache=write
	--userconfig=read --tag= --otp=secret --access= --loglevel= --script-shell=hook -g|--global --pack-destination=write
	--dry-run --location=`

var packageManagerCommands = []entry{
	{
		names:    "exec x dlx",
		aliases:  "exe",
		options:  "-c|--call=shell -p|--package=path",
		flags:    "-y --yes --no",
		operands: "tool",
		traits:   "options-first",
	},
	{names: "run run-script", operands: "path...", traits: "unlisted", finish: installedTool},
	{names: "pack", operands: "path...", when: "cwd=write --pack-destination|--dry-run:cwd=none", finish: dryRunOnlyInNPM},
	{
		names: "pkg",
		subcommands: []entry{
			{names: "set delete fix", operands: "text...", when: "cwd=write"},
		},
	},
	{names: "workspace", operands: "path...", finish: yarnWorkspace},
	{names: "publish", aliases: "pu pub publ publi publis", operands: "path..."},
	{names: "unpublish", aliases: "unp unpu unpub unpubl unpubli unpublis", operands: "path..."},
	{
		names: `install i in ins inst insta instal isnt isnta isntal isntall add
			ci ic clean-install install-clean isntall-clean prune`,
		operands: "path...",
		when:     "cwd=write --prefix|-g|--dry-run:cwd=none",
		finish:   dryRunOnlyInNPM,
	},
	{
		// npm takes --dry-run for these too, and writes or runs the packages' scripts all the same.
		names: `install-test it install-ci-test cit sit clean-install-test
			remove rm r uninstall un unlink update u up upgrade udpate init innit create link ln
			dedupe ddp rebuild rb shrinkwrap import`,
		operands: "path...",
		when:     "cwd=write --prefix|-g:cwd=none",
	},
	{
		names:    "version verison",
		options:  "-m|--message= --major|--minor|--patch --new-version=",
		operands: "text...",
		when:     "operand:cwd=write --major|--new-version:cwd=write --prefix:cwd=none",
	},
	{
		names:   "audit",
		options: "--fix",
		when:    "--fix:cwd=write",
		subcommands: []entry{
			{names: "fix", operands: "path...", when: "cwd=write --prefix:cwd=none"},
		},
	},
	{names: "set", operands: "text...", finish: npmSettings},
	{
		names: "config c",
		subcommands: []entry{
			{names: "set delete rm del edit fix", operands: "text...", finish: npmSettings},
		},
	},
	{
		names:    "ls list ll la view info show outdated why explain root prefix",
		operands: "path...",
		finish:   onlyReadsProject,
	},
}

// javascript holds Node and the tools that its package managers start.
var javascript = []entry{
	{
		names: "node nodejs tsx ts-node",
		options: `-e|--eval=code -p|--print=code --disable-warning= -r|--require=script --import=script
			--loader|--experimental-loader=script --env-file|--env-file-if-exists=read
			-c|--check --test --run= -v|--version|-h|--help --test-name-pattern=
			--input-type= -C|--conditions= --title= --test-concurrency= --test-timeout= --unhandled-rejections=
			--test-reporter-destination=test-report --watch-path=read
			--cpu-prof-dir|--heap-prof-dir|--diagnostic-dir|--report-dir|--report-directory=write
			--redirect-warnings|--tls-keylog=write`,
		flags: `-i --abort-on-uncaught-exception --allow-addons --allow-child-process --allow-wasi
			--allow-worker --build-snapshot --completion-bash --cpu-prof --disable-wasm-trap-handler
			--disallow-code-generation-from-strings --enable-etw-stack-walking --enable-fips
			--enable-network-family-autoselection --enable-source-maps --experimental-eventsource
			--experimental-import-meta-resolve --experimental-network-imports --experimental-network-inspection
			--experimental-permission --experimental-print-required-tla --experimental-test-coverage
			--experimental-test-module-mocks --experimental-vm-modules --experimental-wasm-modules
			--experimental-websocket --expose-gc --force-context-aware --force-fips
			--force-node-api-uncaught-exceptions-policy --frozen-intrinsics --heap-prof --huge-max-old-generation-size
			--insecure-http-parser --inspect --inspect-brk --inspect-wait --interactive
			--interpreted-frames-native-stack --jitless --no-warnings --node-memory-debug --openssl-legacy-provider
			--openssl-shared-config --pending-deprecation --preserve-symlinks --preserve-symlinks-main --prof
			--prof-process --report-compact --report-exclude-network --report-on-fatalerror --report-on-signal
			--report-uncaught-exception --test-force-exit --test-only --throw-deprecation --tls-max-v1.2
			--tls-max-v1.3 --tls-min-v1.0 --tls-min-v1.1 --tls-min-v1.2 --tls-min-v1.3 --trace-warnings
			--track-heap-objects --use-bundled-ca --use-openssl-ca --v8-options --watch --watch-preserve-output
			--zero-fill-buffers --no-deprecation --trace-deprecation --trace-uncaught --trace-exit`,
		operands: "script path...",
		when:     "--test:path>script -e|-p|-v|--run:script> -c:script>read",
		traits:   "options-first no-abbreviations runs-anything versioned",
	},
	{
		names:    "npx bunx pnpx",
		options:  "-p|--package=path -c|--call=shell -y|--yes --no-install --no -q|--quiet --bun",
		operands: "tool",
		traits:   "options-first no-abbreviations runs-anything",
	},

	{
		names:       "npm",
		options:     packageManagerOptions + " -w=path",
		flags:       "-sqy --silent --quiet --yes --json --workspaces --if-present",
		traits:      "shared-options runs-anything negated-options",
		subcommands: packageManagerCommands,
		parse:       parseNPM,
	},
	{
		names:       "pnpm yarn bun",
		options:     packageManagerOptions,
		flags:       "-rsw --silent --recursive --parallel --bun --watch",
		operands:    "path...",
		traits:      "shared-options runs-anything unlisted negated-options",
		subcommands: packageManagerCommands,
		finish:      finishYarn,
	},
	{
		names:    "deno",
		operands: "path...",
		traits:   "runs-anything unlisted",
		subcommands: []entry{
			{names: "eval", operands: "code path..."},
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
		options:  "-declarationDir|-tsBuildInfoFile=write -p|-project=read -outDir=write -outFile=write",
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
		names:    "biome oxlint stylelint",
		options:  "--write|--fix|--apply",
		operands: "path...",
		when:     "--write:path>write",
		traits:   "no-abbreviations runs-anything",
	},
	{
		names:    "esbuild vite webpack rollup tsup swc",
		options:  "--outfile|--outdir|--outDir|--out-dir|--output-path=write --base=",
		operands: "path...",
		traits:   "no-abbreviations runs-anything unlisted",
	},
	{
		names:    "next nuxt astro ng vue-tsc svelte-check cypress turbo nx lerna changeset vsce",
		operands: "path...",
		traits:   "no-abbreviations runs-anything unlisted",
	},
	{names: "rimraf", operands: "remove..."},
	{
		names:    "concurrently",
		options:  "-n|--names= -c|--prefix-colors= -p|--prefix= -s|--success=",
		flags:    "-krg --kill-others --kill-others-on-fail --raw",
		operands: "shell...",
		traits:   "no-abbreviations",
	},
	{
		names:    "nodemon",
		options:  "-x|--exec=hook -w|--watch=read -e|--ext=",
		operands: "script path...",
		when:     "-x:script>",
		traits:   "no-abbreviations runs-anything",
	},
}
