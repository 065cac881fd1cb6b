package programs

// The other paths of a container's command line are inside the container.
const containerOptions = `-v|--volume=volume --mount=path --env-file=read --cidfile=write -w|--workdir= -e|--env=
	--entrypoint=`

var system = []entry{
	{
		names:  "which whereis ps free uptime locale getconf tput clear cal ping dig host nslookup ss netstat lscpu",
		traits: "literal",
	},
	{names: "hostname", options: "-F|--file=read", operands: "text...", prints: "name: -s"},
	{
		names:    "pgrep pidof pkill killall",
		options:  "-F|--pidfile=read -u= -U= -g= -G= -P= -s= -t= -d= --signal=",
		operands: "text...",
		prints:   "numbers: -f -x -n -o -u -P",
	},
	{names: "lsof", options: "-i=? -p= -u= -c= -t", operands: "path...", prints: "numbers -t: -i -p -u -c -n -P"},
	{
		names: "man",
		options: `-P|--pager=hook -H|--html=?unknowncode -l|--local-file -C|--config-file=unknowncode
			-M|--manpath=pathlist`,
		operands: "path...",
	},
	{names: "vi vim nvim view ex ed emacs nano", operands: "write...", traits: "runs-anything"},
	{
		names:    "docker podman",
		operands: "path...",
		traits:   "runs-anything unlisted no-abbreviations",
		subcommands: []entry{
			{names: "run create exec", options: containerOptions, operands: "text..."},
			{names: "cp", operands: "remote remote"},
			{
				names:    "compose",
				options:  "-f|--file=read -p|--project-name= --env-file=read",
				operands: "path...",
				traits:   "unlisted",
				subcommands: []entry{
					{names: "run exec", options: containerOptions, operands: "text..."},
				},
			},
		},
	},
	{names: "kubectl gdb lldb", operands: "path...", traits: "runs-anything unlisted"},
}
