package programs

var github = []entry{
	{
		names: "gh",
		options: `-R|--repo= -t|--title|--template= -b|--body= --body-file|--notes-file|--input|--env-file=read
			-F|--field=path -f|--raw-field= -q|--jq= --json= -S|--search= -l|--label= -H|--head|--header= -B|--base=
			-X|--method= -n|--notes|--name= --comment= --subject= --description= --desc= --hostname= -D|--dir=write
			-O|--output=output`,
		traits: "no-abbreviations shared-options",
		subcommands: []entry{
			{
				names:    "api",
				options:  "-F|--field=curl-data",
				flags:    "-i --include --paginate --silent",
				operands: "text...",
				traits:   "sends unseen-output",
				finish:   ghMethod,
			},
			{names: "search", operands: "text..."},
			{names: "auth", options: "-t|--show-token -h|--hostname=", traits: "unlisted"},
			{names: "secret variable", options: "-f|--env-file=read", traits: "unlisted"},
			{names: "pr", options: "-f|--fill", subcommands: ghCommands},
			{names: "gist issue release repo", subcommands: ghCommands},
			{names: "alias extension ext", operands: "path...", when: "cwd=unknowncode"},
		},
	},
}

var ghCommands = []entry{
	{names: "create", aliases: "new", operands: "path...", traits: "sends"},
	{names: "checkout", operands: "text...", when: "cwd=write"},
	{names: "clone", operands: "text write path..."},
}
