package programs

// wrappers run another command. An unknown option could take a value and so
// change which word that is; their entries therefore list every option.
var wrappers = []entry{
	{
		names: "env", operands: "env... command", traits: "ordered", then: emptyEnvironment,
		options: `-i|--ignore-environment -0|--null -u|--unset=unset -C|--chdir=dir -S|--split-string=words -v|--debug -a|--argv0=
			--block-signal=? --default-signal=? --ignore-signal=? --list-signal-handling` + about,
	},
	{
		names: "timeout gtimeout", operands: "text command", traits: "ordered",
		options: "-s|--signal= -k|--kill-after= -v|--verbose -p|--preserve-status -f|--foreground" + about,
	},
	{names: "nice", options: "-n|--adjustment=" + about, operands: "command", traits: "ordered"},
	{names: "nohup", options: about, operands: "command", traits: "ordered"},
	{names: "busybox toybox unbuffer chronic", options: about, operands: "command", traits: "ordered"},
	{names: "caffeinate", options: "-d -i -m -s -u -t= -w=", operands: "command", traits: "ordered"},
	{names: "setsid", options: "-c|--ctty -f|--fork -w|--wait" + about, operands: "command", traits: "ordered"},
	{names: "stdbuf", options: "-i|--input= -o|--output= -e|--error=" + about, operands: "command", traits: "ordered"},
	{names: "ionice", options: "-c|--class= -n|--classdata= -t|--ignore -p|--pid=" + about, operands: "command", traits: "ordered"},
	{names: "taskset", options: "-c|--cpu-list -a|--all-tasks" + about, operands: "text command", traits: "ordered"},
	{names: "chrt", options: "-b -f -i -o -r -R -v" + about, operands: "text command", traits: "ordered"},
	{
		names: "time", operands: "command", traits: "ordered",
		options: "-p|--portability -v|--verbose -a|--append -q|--quiet -l -f|--format= -o|--output=write" + about,
	},
	{
		names: "flock", operands: "write command", traits: "ordered", then: flockCommand,
		options: `-s|--shared -x|-e|--exclusive -u|--unlock -n|--nonblock|--nb -o|--close -F|--no-fork -w|--timeout|--wait=
			-E|--conflict-exit-code= -c|--command=shell --verbose` + about,
	},
	{
		names: "watch", operands: "command", traits: "ordered", then: joinedCommand,
		options: "-n|--interval= -d|--differences=? -t|--no-title -b -e -g -c|--color -p -w -x|--exec" + about,
	},
	{
		names: "sudo doas", operands: "env... command", traits: "ordered", then: commandOrShell,
		options: `-u|--user= -g|--group= -p|--prompt= -C|--close-from= -T|--command-timeout= -D|--chdir=dir -R|--chroot=opaque -E
			--preserve-env=? -H|--set-home -n|--non-interactive -S|--stdin -A|--askpass -b|--background -P -k|-K -l|--list
			-v|--validate -s|--shell -i|--login -e|--edit` + about,
	},
	{names: "su runuser", options: "-c|--command=shell -s|--shell=opaque -l|--login -u|--user= -g|--group=", operands: "text opaque...", then: commandOrShell},
	{names: "script", options: "-c|--command=shell -t|--timing=?write -T|-I|-O|-B=write", operands: "write opaque...", then: commandOrShell},
	{
		names: "strace ltrace", operands: "command", traits: "ordered",
		options: "-f -c -C -t -T -r -q -v -x -y -k -w -z -Z -e= -s= -p= -P= -a= -u= -E=env -o=output" + about,
	},
	{names: "chroot unshare nsenter setpriv parallel at batch crontab tmux screen", operands: "path...", when: "+opaque", traits: "anything"},
	{
		names: "xargs gxargs", operands: "command", traits: "ordered xargs",
		options: `-0|--null -a|--arg-file=read -d|--delimiter= -E= -e|--eof=? -I= -J=opaque -i|--replace=? -L= -l|--max-lines=?
			-n|--max-args= -P|--max-procs= -s|--max-chars= -r|--no-run-if-empty -t|--verbose -x|--exit -p|--interactive
			-o|--open-tty --process-slot-var=opaque --show-limits` + about,
	},
	{names: "bash rbash zsh ksh mksh", traits: "shell literal"},
	{names: "sh dash ash", traits: "shell posix literal"},
	{names: "fish csh tcsh nu pwsh", options: "-c|--command=opaque", operands: "script path...", when: "+opaque", traits: "ordered anything"},
	{
		names: "shellguard", options: guardOptions + " -c|-lc|-cl -l", operands: "text...", when: "-c:text>guarded", traits: "singledash inherits",
		sub: []entry{
			{names: "run", operands: "guarded"},
			{names: "guard", options: "-root=dir -mode= -allow= -deny= -no-exec= -report=write -allow-new-files -lock-parent -prompt", operands: "command", traits: "ordered"},
			{names: "check", operands: "text..."},
			{names: "undo recover", operands: "path...", when: "+rewrite"},
			{
				names: "gate", options: "-topic= -type= -code-execution= -o|-output=write -workspace=read", operands: "path...",
				sub: []entry{{names: "generate", options: "-merge", operands: "command"}},
			},
			{names: "workspace", options: "-from=read", operands: "text write"},
			{names: "trust init install uninstall", operands: "text..."},
		},
	},
}

const (
	about        = " --help --version"
	guardOptions = "-policy=read -preset= -flow=read -cwd=dir -env=env -timeout= -confine= -json -ask -runtime-dir=?read"
)
