package programs

var textTools = []entry{
	{
		names: "grep egrep fgrep zgrep",
		options: `-e|--regexp= -f|--file=read -m|--max-count= -A|--after-context= -B|--before-context=
			-C|--context= -d|--directories= -D|--devices= --include= --exclude= --exclude-dir=
			--exclude-from=read --label= --color|--colour=? --binary --binary-files= --group-separator=
			-l|--files-with-matches -L|--files-without-match -c|--count -r|-R|--recursive -i|--ignore-case
			-v|--invert-match -E|--extended-regexp -F|--fixed-strings -Z|--null -q|--quiet|--silent
			-n|--line-number`,
		operands: "text read...",
		when:     "-e|-f:text>",
		traits:   "partial-stdin",
		prints: "nothing -q: *;" +
			"listing -l -L: * !--label !--color;" +
			"count -c: " + grepFilters + ";" +
			"lines: " + grepFilters + ";" +
			"matches -n -r: --include --exclude-dir -I " + grepFilters,
		finish: searchSelection,
	},
	{
		names: "rg",
		options: `-e|--regexp= -f|--file=read -g|--glob= --iglob= -t|--type= -T|--type-not= --type-add=
			--type-clear= -m|--max-count= -A|--after-context= -B|--before-context= -C|--context= -r|--replace=
			-E|--encoding= -j|--threads= -M|--max-columns= -d|--max-depth|--maxdepth= --max-filesize= --color=
			--colors= --sort= --sortr= --engine= --pre-glob= --context-separator= --field-context-separator=
			--field-match-separator= --path-separator= --dfa-size-limit= --regex-size-limit= --hyperlink-format=
			--generate= --ignore-file=read --pre=hook --hostname-bin=hook --files --type-list
			-l|--files-with-matches --files-without-match -.|--hidden --no-ignore -0|--null -F|--fixed-strings`,
		operands: "text read...",
		when:     "-e|-f|--files|--type-list:text>",
		traits:   "no-abbreviations",
		prints: "listing -l --files --files-without-match: * !--path-separator !--color !-c !-o !-r;" +
			"lines: -v -i -F -w -e",
		finish: searchSelection,
	},
	{
		names:    "sed gsed",
		options:  "-e|--expression= -f|--file=sedfile -i|--in-place=? -l|--line-length= -n|--quiet|--silent",
		operands: "sed read...",
		when:     "-e|-f:sed> -i:read>replace",
		traits:   "partial-stdin",
		parse:    parseSed,
		finish:   finishSed,
	},
	{
		names: "awk gawk mawk nawk",
		options: `-F|--field-separator= -v|--assign= -f|--file=awkfile -e|--source=awk -E|--exec=awkfile!
			-i|--include=awkfile -l|--load=unknowncode -W=unknowncode -D|--debug=?unknowncode
			-o|--pretty-print=?write -p|--profile=?write -d|--dump-variables=?write`,
		operands: "awk awkinput...",
		when:     "-f|-e|-E:awk>",
		traits:   "options-first",
		finish:   finishAwk,
	},
	{
		names: "jq gojq",
		options: `-f|--from-file --arg|--argjson=text,text --slurpfile|--rawfile|--argfile=text,read
			--args|--jsonargs --indent= -L|--library-path=read --run-tests=read`,
		operands: "jq read...",
		when:     "-f:jq>script",
		traits:   "no-abbreviations",
		finish:   jqTextOperands,
	},
	{
		names: "sqlite3",
		options: `-cmd=sql -init=sqlfile -separator= -newline= -nullvalue= -vfs= -mmap= -maxsize= -nonce=
			-lookaside|-pagecache=text,text -readonly -version -help -A=unknowncode`,
		operands: "database sql...",
		when:     "-readonly:database>read",
		traits:   "single-dash",
		finish:   sqlFromStdin,
	},
	{names: "find", traits: "find", parse: parseFind},
	{
		names: "fd fdfind",
		options: `-e|--extension= -t|--type= -E|--exclude= -d|--max-depth= --min-depth= -S|--size= -c|--color=
			-j|--threads= --changed-within= --changed-before= --max-results= --ignore-file=read
			--search-path=read --base-directory=chdir -x|--exec=unknowncode -X|--exec-batch=unknowncode`,
		operands: "text read...",
		traits:   "no-abbreviations",
	},
	{
		names:    "tree",
		options:  "-L= -P= -I= -H= -T= -o=write --charset= --filelimit= --timefmt= --sort=",
		operands: "read...",
	},
	{
		names: "diff",
		options: `-I|--ignore-matching-lines= -x|--exclude= -X|--exclude-from=read -F|--show-function-line=
			-L|--label= -U= -C= --unified=? --context=? -W|--width= -S|--starting-file= -D|--ifdef=
			--from-file=read --to-file=read --color=? --line-format= --old-line-format= --new-line-format=
			--unchanged-line-format= --tabsize=`,
		operands: "read...",
		finish:   diffInDirectory,
	},
	{
		names:    "diff3 sdiff",
		options:  "--diff-program=hook -o|--output=write -L|--label= -w|--width= -I=",
		operands: "read...",
	},
	{names: "cmp", options: "-i|--ignore-initial= -n|--bytes=", operands: "read...", traits: "partial-stdin"},
	{
		names: "patch",
		options: `-i|--input=read -o|--output=write -r|--reject-file=write -d|--directory=chdir -p|--strip=
			-F|--fuzz= -D|--ifdef= -B|--prefix=write -Y|--basename-prefix=path -z|--suffix= -V|--version-control=
			-g|--get= --dry-run`,
		operands: "write read",
		when:     "cwd=write --dry-run:cwd=none --dry-run:write>read",
	},
	{
		names:    "file",
		options:  "-f|--files-from=filelist -m|--magic-file=pathlist -F|--separator= -e|--exclude= -P= -C",
		operands: "read...",
		when:     "-C:cwd=write",
	},
	{
		names:    "xxd",
		options:  "-c|-cols= -g= -l|-len= -s|-seek= -o= -n=",
		operands: "read write",
		traits:   "partial-stdin",
	},
	{names: "hexdump hd", options: "-e= -f=read -n= -s=", operands: "read...", traits: "partial-stdin"},
	{names: "strings", options: "-n|--bytes= -t|--radix= -e|--encoding=", operands: "path..."},
	{names: "column", options: "-s|--separator= -o|--output-separator= -c= -N=", operands: "read..."},
	{names: "iconv", options: "-f|--from-code= -t|--to-code= -o|--output=write", operands: "read..."},
	{names: "dos2unix unix2dos", operands: "replace..."},
	{
		names:    "less more",
		options:  "-o|-O|--log-file=write -p|--pattern= -P|--prompt= -k|--lesskey-file=unknowncode",
		operands: "read...",
	},
}

// grepFilters change which lines match, but not how they are printed.
const grepFilters = "-v -i -E -F -P -G -w -x -e -m -s -a"
