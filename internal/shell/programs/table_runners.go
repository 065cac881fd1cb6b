package programs

// runners holds task runners and version managers. Rules apply to the commands that they are given.
var runners = []entry{
	{
		names: "just",
		options: `-f|--justfile=script -d|--working-directory=chdir --shell=hook --chooser=hook
			-c|--command=unknowncode --set=text,path --dotenv-path=read`,
		operands: "make-operand...",
		traits:   "runs-anything no-abbreviations",
	},
	{
		names:    "task go-task",
		options:  "-t|--taskfile=script -d|--dir=chdir",
		operands: "make-operand...",
		traits:   "runs-anything no-abbreviations",
	},
	{names: "mage invoke inv poe doit moon gulp grunt", operands: "path...", traits: "runs-anything unlisted"},
	{
		names:   "mise rtx",
		options: "-C|--cd=chdir",
		traits:  "runs-anything no-abbreviations shared-options",
		subcommands: []entry{
			{names: "exec x", options: "-c|--command=shell", operands: "text...", finish: commandAfterDashes},
		},
	},
	{
		names:  "asdf pyenv rbenv nodenv goenv jenv",
		traits: "runs-anything",
		subcommands: []entry{
			{names: "exec", operands: "tool", traits: "options-first"},
		},
	},
	{
		names:   "fnm volta",
		options: "--using= --node= --npm= --yarn=",
		traits:  "runs-anything shared-options",
		subcommands: []entry{
			{names: "exec run", operands: "tool", traits: "options-first"},
		},
	},
	{
		names:  "nvm sdk",
		traits: "runs-anything",
		subcommands: []entry{
			{
				names:    "exec",
				flags:    "--silent --lts",
				operands: "tool",
				traits:   "options-first",
				finish:   toolAfterVersion,
			},
		},
	},
	{
		names:   "conda mamba micromamba",
		options: "-n|--name= -p|--prefix=path",
		traits:  "runs-anything shared-options",
		subcommands: []entry{
			{
				names:    "run",
				options:  "--cwd=chdir",
				flags:    "-v --no-capture-output --live-stream",
				operands: "tool",
				traits:   "options-first",
			},
		},
	},
	{
		names:  "direnv",
		traits: "runs-anything",
		subcommands: []entry{
			{names: "exec", operands: "read tool", traits: "options-first"},
		},
	},
	{
		names:  "devbox doppler op infisical dotenvx",
		traits: "runs-anything",
		subcommands: []entry{
			{names: "run", operands: "text...", finish: commandAfterDashes},
		},
	},
	{
		names:    "dotenv",
		options:  "-e|-f=read -v= -c=?",
		operands: "tool",
		traits:   "options-first runs-anything",
		subcommands: []entry{
			{names: "run", operands: "tool", traits: "options-first"},
		},
	},
	{names: "cross-env", operands: "env... tool", traits: "options-first"},
	{names: "corepack", operands: "tool", traits: "options-first runs-anything"},
	{
		names:    "xcrun",
		options:  "-sdk= -toolchain= -f|-find",
		flags:    "-lnrv -show-sdk-path -show-sdk-version",
		operands: "tool",
		when:     "-f:tool>text",
		traits:   "options-first single-dash runs-anything",
	},
	{
		names: "hyperfine",
		options: `-p|--prepare|-s|--setup|-c|--cleanup=shell -w|--warmup= -r|--runs= -n|--command-name=
			--export-json|--export-csv|--export-markdown=output`,
		flags:    "-Ni --show-output",
		operands: "shell...",
	},
}
