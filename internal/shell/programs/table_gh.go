package programs

var github = []entry{
	{
		names: "gh",
		options: `-R|--repo= -t|--title|--template= -b|--body= --body-file|--notes-file|--input|--env-file=read
			-F|--field=path -f|--raw-field= -q|--jq= --json= -S|--search= -l|--label= -H|--head|--header= -B|--base=
			-X|--method= -n|--notes|--name= --comment= --subject= --description= --desc= --hostname= -D|--dir=write
			-O|--output=output`,
		traits:    "no-abbreviations shared-options",
		finishAll: finishGH,
		subcommands: []entry{
			{
				names:    "api",
				options:  "-F|--field=curl-data --cache= -p|--preview=",
				flags:    "-i --include --paginate --silent",
				operands: "text...",
				traits:   "sends unseen-output",
				finish:   ghMethod,
			},
			{names: "search", operands: "text..."},
			{names: "auth", options: "-t|--show-token -h|--hostname=", traits: "unlisted"},
			{names: "secret", options: "-f|--env-file=read -b|--body=secret", traits: "unlisted"},
			{names: "variable", options: "-f|--env-file=read", traits: "unlisted"},
			{names: "co", operands: "text...", when: "cwd=write"},
			{names: "pr", options: "-f|--fill", subcommands: ghCommands},
			{names: "gist issue release repo run", subcommands: ghCommands},
			{names: "alias extension ext", operands: "path...", when: "cwd=unknowncode"},
		},
	},
}

var ghCommands = []entry{
	{names: "create", aliases: "new", operands: "path...", traits: "sends"},
	{names: "view", operands: "text...", traits: "unseen-output"},
	{
		names:    "checkout",
		aliases:  "co",
		options:  "--branch=",
		flags:    "-f --detach --force --recurse-submodules",
		operands: "text...",
		when:     "cwd=write",
	},
	{names: "clone", options: "-u|--upstream-remote-name=", operands: "text write path...", finish: gitClone},
	{names: "fork", options: "--clone", operands: "path...", when: "--clone:cwd=write"},
	{names: "sync", options: "-s|--source=", operands: "text...", when: "cwd=write operand:cwd=none"},
	{
		names:    "download",
		options:  "-p|--pattern= -A|--archive=",
		flags:    "- --clobber --skip-existing",
		operands: "text...",
		when:     "cwd=write -D|-O:cwd=none",
	},
}
