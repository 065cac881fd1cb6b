package programs

// The other paths of a container's command line are inside the container.
const containerOptions = `-v|--volume=volume --mount=path --env-file=read --cidfile=write -w|--workdir= -e|--env=
	--entrypoint=`

var containerStart = entry{names: "run create exec", options: containerOptions, operands: "text...", traits: "mounts"}

const composeOptions = "-f|--file=read -p|--project-name= --env-file=read"

var system = []entry{
	{
		names: `whereis ps free uptime locale getconf tput clear cal ping host nslookup netstat lscpu sw_vers
			vm_stat`,
		traits: "literal",
	},
	{names: "which", operands: "text...", prints: "program"},
	{names: "dig", options: "-f=read -k=read", operands: "text..."},
	{names: "ss", options: "-D|--diag=output -F|--filter=read", operands: "text..."},
	{names: "pbcopy pbpaste", operands: "text..."},
	{names: "mdfind", options: "-onlyin=read", operands: "text...", traits: "single-dash"},
	{names: "mdls otool lipo dwarfdump", options: "-o|-output=write", operands: "path...", traits: "single-dash"},
	{
		names: "plutil",
		options: `-o=output -convert= -insert|-replace|-remove|-create= -extract=text,text
			-string|-bool|-integer|-json|-xml=`,
		flags:    "-ps -lint",
		operands: "read...",
		when:     "-convert|-insert:read>write -o:write>read",
		traits:   "single-dash",
	},
	{names: "xattr", options: "-w=text,text -d= -p= -c", operands: "read...", when: "-w|-d|-c:read>write"},
	{
		names:    "sips",
		options:  "-o|--out=write -g|--getProperty= -s|--setProperty=text,text",
		operands: "write...",
		when:     "-g|-o:write>read",
	},
	{names: "security", options: "-w -g", operands: "path...", traits: "unlisted", finish: keychainPassword},
	{
		names:   "hostname",
		options: "-F|--file=read",
		flags: `-aAbdfiIsy --alias --all-fqdns --all-ip-addresses --boot --domain --fqdn --ip-address --long
			--nis --short --yp`,
		operands: "text...",
		prints:   "name: -s",
	},
	{
		names:   "pgrep pidof pkill killall",
		options: "-F|--pidfile=read -u= -U= -g= -G= -P= -s= -t= -d= --signal=",
		flags: `-aAcfhilLnovVwx --count --exact --full --ignore-ancestors --ignore-case --inverse --lightweight
			--list-full --list-name --logpidfile --newest --oldest`,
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
		names:    "docker podman nerdctl",
		operands: "path...",
		traits:   "runs-anything unlisted no-abbreviations",
		subcommands: []entry{
			containerStart,
			{names: "cp", operands: "remote remote"},
			{names: "container", operands: "path...", traits: "unlisted", subcommands: []entry{containerStart}},
			{names: "compose", options: composeOptions, operands: "path...", traits: "unlisted", subcommands: []entry{containerStart}},
		},
	},
	{
		names:       "docker-compose podman-compose",
		options:     composeOptions,
		operands:    "path...",
		traits:      "runs-anything unlisted no-abbreviations",
		subcommands: []entry{containerStart},
	},
	{
		names:    "gdb lldb dlv valgrind",
		options:  "--log-file|--xml-file=write",
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
}
