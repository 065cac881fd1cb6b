package programs

// wrappers run another command. An unknown option could take a value and so
// change which word that is; their entries therefore list every option.
var wrappers = []entry{
	{
		names: "env",
		options: `-i|--ignore-environment -0|--null -u|--unset=unset -C|--chdir=chdir -S|--split-string=arguments
			-v|--debug -a|--argv0= --block-signal=? --default-signal=? --ignore-signal=?
			--list-signal-handling` + helpOptions,
		operands: "env... command",
		traits:   "options-first",
		finish:   finishEnv,
	},
	{
		names:    "timeout gtimeout",
		options:  "-s|--signal= -k|--kill-after= -v|--verbose -p|--preserve-status -f|--foreground" + helpOptions,
		operands: "text command",
		traits:   "options-first",
	},
	{names: "nice", options: "-n|--adjustment=" + helpOptions, operands: "command", traits: "options-first"},
	{names: "noglob nocorrect", operands: "command", traits: "options-first"}, // zsh's
	{names: "repeat", operands: "text command", traits: "options-first"},
	{names: "nohup", options: helpOptions, operands: "command", traits: "options-first"},
	{names: "busybox toybox unbuffer chronic", options: helpOptions, operands: "command", traits: "options-first"},
	{names: "rtk", operands: "path...", traits: "runs-anything unlisted"}, // Wrapped finds its command
	{names: "caffeinate", options: "-d -i -m -s -u -t= -w=", operands: "command", traits: "options-first"},
	{
		names:    "setsid",
		options:  "-c|--ctty -f|--fork -w|--wait" + helpOptions,
		operands: "command",
		traits:   "options-first",
	},
	{
		names:    "stdbuf",
		options:  "-i|--input= -o|--output= -e|--error=" + helpOptions,
		operands: "command",
		traits:   "options-first",
	},
	{
		names:    "ionice",
		options:  "-c|--class= -n|--classdata= -t|--ignore -p|--pid=" + helpOptions,
		operands: "command",
		traits:   "options-first",
	},
	{
		names:    "taskset",
		options:  "-c|--cpu-list -a|--all-tasks" + helpOptions,
		operands: "text command",
		traits:   "options-first",
	},
	{names: "chrt", options: "-b -f -i -o -r -R -v" + helpOptions, operands: "text command", traits: "options-first"},
	{
		names: "time",
		options: `-p|--portability -v|--verbose -a|--append -q|--quiet -l -f|--format=
			-o|--output=write` + helpOptions,
		operands: "command",
		traits:   "options-first",
	},
	{
		names: "flock",
		options: `-s|--shared -x|-e|--exclusive -u|--unlock -n|--nonblock|--nb -o|--close -F|--no-fork
			-w|--timeout|--wait= -E|--conflict-exit-code= -c|--command=shell --verbose` + helpOptions,
		operands: "write command",
		traits:   "options-first",
		finish:   flockCommand,
	},
	{
		names: "watch",
		options: `-n|--interval= -d|--differences=? -t|--no-title -b -e -g -c|--color -p -w
			-x|--exec` + helpOptions,
		operands: "command",
		traits:   "options-first",
		finish:   watchCommand,
	},
	{
		names: "sudo doas",
		options: `-u|--user= -g|--group= -p|--prompt= -C|--close-from= -T|--command-timeout= -D|--chdir=chdir
			-R|--chroot=unknowncode -E --preserve-env=? -H|--set-home -n|--non-interactive -S|--stdin -A|--askpass
			-b|--background -P -k|-K -l|--list -v|--validate -s|--shell -i|--login -e|--edit` + helpOptions,
		operands: "env... command",
		traits:   "options-first",
		finish:   interactiveShell,
	},
	{
		names:    "su runuser",
		options:  "-c|--command|--session-command=shell -s|--shell=unknowncode -l|--login -u|--user= -g|--group=",
		operands: "text unknowncode...",
		finish:   interactiveShell,
	},
	{
		names:    "script",
		options:  "-c|--command=shell -t|--timing=?write -T|-I|-O|-B|--log-timing|--log-in|--log-out|--log-io=write",
		operands: "write unknowncode...",
		finish:   interactiveShell,
	},
	{
		names: "strace ltrace",
		options: `-f -c -C -t -T -r -q -v -x -y -k -w -z -Z -e= -s= -p= -P= -a= -u= -E=env
			-o|--output=file-or-pipe` + helpOptions,
		operands: "command",
		traits:   "options-first",
	},
	{
		names:    "chroot unshare nsenter setpriv parallel at batch crontab tmux screen",
		operands: "path...",
		when:     "cwd=unknowncode",
		traits:   "runs-anything",
	},
	{
		names: "xargs gxargs",
		options: `-0|--null -a|--arg-file=read -d|--delimiter= -E= -e|--eof=? -I= -J=unknowncode -i|--replace=?
			-L= -l|--max-lines=? -n|--max-args= -P|--max-procs= -s|--max-chars= -r|--no-run-if-empty -t|--verbose
			-x|--exit -p|--interactive -o|--open-tty --process-slot-var=unknowncode --show-limits` + helpOptions,
		operands: "command",
		traits:   "options-first xargs",
	},
	{names: "bash rbash zsh ksh mksh", traits: "shell literal versioned"},
	{names: "sh dash ash", traits: "shell posix literal"},
	{
		names:    "fish csh tcsh nu pwsh",
		options:  "-c|--command=unknowncode",
		operands: "script path...",
		when:     "cwd=unknowncode",
		traits:   "options-first runs-anything",
	},
	{
		names:    "shellguard",
		options:  shellguardOptions + " -c|-lc|-cl -l",
		operands: "text...",
		when:     "-c:text>shell-or-stdin",
		traits:   "single-dash shared-options",
		subcommands: []entry{
			{names: "run", operands: "shell-or-stdin"},
			{
				names: "guard",
				options: `-root=chdir -mode= -allow= -deny= -no-exec= -report=write -allow-new-files -lock-parent
					-prompt`,
				operands: "command",
				traits:   "options-first",
			},
			{names: "check", operands: "text..."},
			{names: "recover", operands: "path...", when: "cwd=rewrite"},
			{
				names:    "gate",
				options:  "-topic= -type= -code-execution= -o|-output=write -workspace=read",
				operands: "path...",
				subcommands: []entry{
					{names: "generate", options: "-merge", operands: "command"},
				},
			},
			{names: "workspace", options: "-from=read", operands: "text write"},
			{names: "rewind undo diff", options: "-since= -n|-limit= -root= -run=", operands: "text..."},
			{names: "trust init install uninstall allow revoke review away hook setup", operands: "text..."},
		},
	},
}

const (
	helpOptions       = " --help --version"
	shellguardOptions = `-policy=read -preset= -flow=read -cwd=chdir -env=env -timeout= -confine= -session= -json -ask
		-runtime-dir=?read -user-shell=?unknowncode -startup=?unknowncode`
)
