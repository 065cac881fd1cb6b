package programs

// What cp, mv, ln and install share. Each ends in a space, so that an entry can add to it.
const (
	transferOptions = `-t|--target-directory=into -T|--no-target-directory -S|--suffix= --backup=? -f|--force
		--context=? `
	transferWhen = "-t:dest> -T:dest>target "
)

var coreutils = []entry{
	{names: "cat", operands: "read...", prints: "input: -u"},
	{names: "tac", options: "-s|--separator=", operands: "read...", prints: "lines"},
	{
		names:    "head",
		options:  "-n|--lines= -c|--bytes=",
		operands: "read...",
		traits:   "partial-stdin",
		prints:   "lines: -n " + digitOptions,
	},
	{
		names:    "tail",
		options:  "-n|--lines= -c|--bytes= -s|--sleep-interval= --pid= --max-unchanged-stats= --follow=?",
		operands: "read...",
		prints:   "lines: -n " + digitOptions,
	},
	{
		names:    "wc",
		options:  "--files0-from=filelist -l|--lines -w|--words -c|--bytes -m|--chars -L --total=",
		operands: "read...",
		prints:   "count: -l -w -c -m -L",
	},
	{
		names: "sort",
		options: `-o|--output=write -k|--key= -t|--field-separator= -S|--buffer-size=
			-T|--temporary-directory=write --sort= --compress-program=hook --files0-from=filelist --random-source=read
			--parallel= --batch-size= --check=? -r|--reverse -u|--unique -n|--numeric-sort -V|--version-sort
			-z|--zero-terminated`,
		operands: "read...",
		prints:   "lines: -k -t -r -u -n -V -h -f -g -s -b -d -R -z",
	},
	{
		names:    "uniq",
		options:  "-f|--skip-fields= -s|--skip-chars= -w|--check-chars= --group=? --all-repeated=?",
		flags:    "-cdDiuz --count --ignore-case --repeated --unique --zero-terminated",
		operands: "read output",
		prints:   "lines: -d -u -i",
	},
	{
		names:    "shuf",
		options:  "-o|--output=write -n|--head-count= -i|--input-range= --random-source=read -e|--echo",
		operands: "read...",
		when:     "-e:read>text",
		prints:   "lines: -n",
	},
	{
		names:    "cut",
		options:  "-d|--delimiter= -f|--fields= -c|--characters= -b|--bytes= --output-delimiter=",
		operands: "read...",
		prints:   "pieces: -d -f -c -b -s",
	},
	{
		names:    "tr",
		options:  "-d|--delete",
		flags:    "-cCst --complement --squeeze-repeats --truncate-set1",
		operands: "text...",
		prints:   "pieces -d:",
	},
	{names: "paste", options: "-d|--delimiters=", operands: "read..."},
	{names: "join", options: "-a= -e= -j= -o= -t= -v= -1= -2=", operands: "read..."},
	{names: "comm", options: "--output-delimiter=", operands: "read..."},
	{
		names: "nl",
		options: `-b|--body-numbering= -d|--section-delimiter= -f|--footer-numbering= -h|--header-numbering=
			-i|--line-increment= -l|--join-blank-lines= -n|--number-format= -s|--number-separator=
			-v|--starting-line-number= -w|--number-width=`,
		operands: "read...",
	},
	{names: "fold fmt", options: "-w|--width= --prefix= -g|--goal=", operands: "read..."},
	{names: "expand unexpand", options: "-t|--tabs=", operands: "read..."},
	{
		names:    "pr",
		options:  "-h|--header= -l|--length= -w|--width= -W= -o= -N= -D= -s|--separator=? -S=?",
		operands: "read...",
	},
	{names: "rev tsort sum sync md5", operands: "read..."},
	{
		names:    "base64 base32 basenc",
		options:  "-w|--wrap= -d|-D|--decode -o|--output=output",
		operands: "read...",
		when:     "-d:+unseen-output",
	},
	{
		names:    "od",
		options:  "-A|--address-radix= -j|--skip-bytes= -N|--read-bytes= -t|--format= -S= -w=?",
		operands: "read...",
		traits:   "partial-stdin",
	},
	{
		names:    "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum shasum",
		options:  "-a|--algorithm= -l|--length= -c|--check",
		operands: "read...",
		when:     "-c:read>filelist",
	},
	{
		names: "split",
		options: `-a|--suffix-length= -b|--bytes= -C|--line-bytes= -l|--lines= -n|--number= -t|--separator=
			--filter=shell --additional-suffix= --numeric-suffixes=? --hex-suffixes=?`,
		flags:    "-deux --elide-empty-files --unbuffered --verbose",
		operands: "read write",
		finish:   splitPieces,
	},
	{
		names:    "csplit",
		options:  "-f|--prefix=write -b|--suffix-format=path -n|--digits=",
		flags:    "-ksz --elide-empty-files --keep-files --quiet --silent --suppress-matched",
		operands: "read text...",
		when:     "cwd=write -f:cwd=none",
	},
	{names: "tee", options: "-a|--append --output-error=?", operands: "write..."},
	{names: "dd", operands: "text...", traits: "partial-stdin", finish: ddOperands},

	// -I, -T and -w are left out: they take a value in GNU ls, and none in BSD ls.
	{
		names: "ls dir vdir",
		options: `--ignore= --hide= --width= --tabsize= --block-size= --color=? --format= --sort= --time=
			--time-style= --quoting-style= --indicator-style= --hyperlink=? --classify=? -d|--directory`,
		operands: "read...",
		prints:   "entries: -1 -A -t -r -S -U -v -X -d",
	},
	{
		names:    "stat",
		options:  "-c|--format= --printf= --cached=",
		operands: "read...",
		prints:   "numbers -c=%s -c=%Y -c=%a:",
	},
	{
		names: "du",
		options: `-d|--max-depth= -B|--block-size= -t|--threshold= --exclude= -X|--exclude-from=read
			--files0-from=filelist --time=? --time-style=`,
		operands: "read...",
	},
	{
		names:    "df",
		options:  "-B|--block-size= -t|--type= -x|--exclude-type= --output=?",
		flags:    "-ahHiklmPTv --all --human-readable --si --inodes --local --portability --print-type --total",
		operands: "text...",
	},
	{names: "mountpoint", flags: "-dqx", operands: "text..."},
	{names: "findmnt", options: "-F|--tab-file=read -T|--target= -o|--output= -t|--types=", flags: "-DJlnr", operands: "text..."},
	{names: "readlink", options: "-f|--canonicalize -e -m", operands: "read...", prints: "realpath -f -e -m:"},
	{
		names:    "realpath",
		options:  "--relative-to=read --relative-base=read",
		operands: "read...",
		prints:   "realpath: -e -m",
	},
	{
		names:    "basename",
		options:  "-s|--suffix=",
		flags:    "-az --multiple --zero",
		operands: "text...",
		prints:   "basename",
	},
	{names: "dirname", operands: "text...", prints: "dirname"},

	{
		names: "cp",
		options: transferOptions + `-r|-R|--recursive -a|--archive -l|--link -s|--symbolic-link
			-P|-d|--no-dereference --parents --preserve=? --no-preserve= --reflink=? --sparse= --update=?`,
		flags: `-bHiLnpuvxZ --attributes-only --copy-contents --dereference --interactive --no-clobber
			--one-file-system --remove-destination --strip-trailing-slashes --verbose`,
		operands: "copy... dest",
		when:     transferWhen + "-s:copy>symlink -l:copy>hardlink -r|-a|-P:copy>copytree --parents:dest>under",
		finish:   backupSuffix,
	},
	{
		names:    "mv",
		options:  transferOptions + "--update=? --exchange",
		flags:    "-binuvZ --interactive --no-clobber --strip-trailing-slashes --verbose",
		operands: "move... dest",
		when:     transferWhen,
		finish:   backupSuffix,
	},
	{
		names:    "ln",
		options:  transferOptions + "-s|--symbolic -r|--relative -n|--no-dereference",
		flags:    "-bdFiLPv --directory --interactive --logical --physical --verbose",
		operands: "hardlink... dest",
		when:     transferWhen + "-s:hardlink>symlink",
		finish:   backupSuffix,
	},
	{names: "link", operands: "hardlink target"},
	{
		names:    "install",
		options:  transferOptions + "-d|--directory -m|--mode= -o|--owner= -g|--group= --strip --strip-program=hook",
		flags:    "-bcCDpsvZ --compare --preserve-context --preserve-timestamps --verbose",
		operands: "copy... dest",
		when:     transferWhen + "-d:copy>mkdir -d:dest>mkdir",
		finish:   backupSuffix,
	},
	{
		names:    "rm",
		options:  "-r|-R|--recursive -f|--force -d|--dir --interactive=? --preserve-root=? --no-preserve-root",
		operands: "remove...",
	},
	{names: "rmdir unlink", operands: "remove..."},
	{names: "shred", options: "-n|--iterations= -s|--size= --random-source=read --remove=?", operands: "replace..."},
	{names: "mkdir", options: "-p|--parents -m|--mode= --context=?", operands: "mkdir...", prints: "nothing: -p -m"},
	{names: "mkfifo", options: "-m|--mode=", operands: "write..."},
	{names: "mknod", operands: "unknowncode..."},
	{names: "touch", options: "-d|--date= -t= -r|--reference=read --time=", operands: "write...", prints: "nothing: *"},
	{names: "truncate", options: "-s|--size= -r|--reference=read", operands: "write..."},
	{
		names:    "chmod",
		options:  "-R|--recursive --reference=read",
		flags:    "-cfv --changes --no-preserve-root --preserve-root --quiet --silent --verbose",
		operands: "text alter...",
		when:     "--reference:text> -R:alter>rewrite",
		parse:    parseChmod,
	},
	{
		names:   "chown chgrp",
		options: "-R|--recursive --reference=read --from=",
		flags: `-cfhHLPv --changes --dereference --no-dereference --no-preserve-root --preserve-root --quiet
			--silent --verbose`,
		operands: "text alter...",
		when:     "--reference:text> -R:alter>rewrite",
	},
	{
		names:    "mktemp",
		options:  "-d|--directory -p=write --tmpdir=?write -t --suffix= -q|--quiet -u|--dry-run",
		operands: "write",
		when:     "-t|-p|--tmpdir:write>path -u:write>path",
		prints:   "mktemp: -d -p --tmpdir -t --suffix -q",
	},

	{
		names: "date",
		options: `-d|--date= -f|--file=read -r|--reference=read -s|--set=unknowncode -u|--utc -I|--iso-8601=?
			--rfc-3339=`,
		flags:    "-R --debug --resolution --rfc-email --universal",
		operands: "text...",
		prints:   "date: -u -d -I",
	},
	{
		names:    "seq",
		options:  "-f|--format= -s|--separator= -w|--equal-width",
		operands: "text...",
		prints:   "numbers: -w",
	},
	{names: "nproc", operands: "text...", prints: "numbers"},
	{
		names:    "id",
		options:  "-u|--user -g|--group",
		flags:    "-aGnrzZ --context --groups --name --real --zero",
		operands: "text...",
		prints:   "numbers -u -g:",
	},
	{
		names: "uname arch",
		flags: `-aimnoprsv --all --hardware-platform --kernel-name --kernel-release --kernel-version --machine
			--nodename --operating-system --processor`,
		operands: "text...",
		prints:   "name: -s -m",
	},
	{names: "whoami logname uuidgen", operands: "text...", prints: "name"},
	{names: "sleep", traits: "literal", prints: "nothing"},
	{names: "expr yes factor tty groups users hostid pathchk numfmt", traits: "literal"},
	{names: "printenv", traits: "literal", finish: printsEnvironment},
}

// digitOptions are the counts of "head -5" and "git log -1".
const digitOptions = "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"
