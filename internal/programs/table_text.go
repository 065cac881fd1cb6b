package programs

var textTools = []entry{
	{
		names: "grep egrep fgrep zgrep", operands: "text read...", when: "-e|-f:text>", traits: "nibbles", then: searchSelection,
		options: `-e|--regexp= -f|--file=read -m|--max-count= -A|--after-context= -B|--before-context= -C|--context=
			-d|--directories= -D|--devices= --include= --exclude= --exclude-dir= --exclude-from=read --label= --color|--colour=?
			--binary --binary-files= --group-separator= -l|--files-with-matches -L|--files-without-match -c|--count
			-r|-R|--recursive -i|--ignore-case -v|--invert-match -E|--extended-regexp -F|--fixed-strings -Z|--null
			-q|--quiet|--silent -n|--line-number`,
		prints: "nothing -q: *; listing -l -L: * !--label !--color; count -c: " + grepFilters + "; lines: " + grepFilters +
			"; matches -n -r: --include --exclude-dir -I " + grepFilters,
	},
	{
		names: "rg", operands: "text read...", when: "-e|-f|--files|--type-list:text>", traits: "exact", then: searchSelection,
		options: `-e|--regexp= -f|--file=read -g|--glob= --iglob= -t|--type= -T|--type-not= --type-add= --type-clear=
			-m|--max-count= -A|--after-context= -B|--before-context= -C|--context= -r|--replace= -E|--encoding= -j|--threads=
			-M|--max-columns= -d|--max-depth|--maxdepth= --max-filesize= --color= --colors= --sort= --sortr= --engine= --pre-glob=
			--context-separator= --field-context-separator= --field-match-separator= --path-separator= --dfa-size-limit=
			--regex-size-limit= --hyperlink-format= --generate= --ignore-file=read --pre=hook --hostname-bin=hook
			--files --type-list -l|--files-with-matches --files-without-match -.|--hidden --no-ignore -0|--null -F|--fixed-strings`,
		prints: "listing -l --files --files-without-match: * !--path-separator !--color !-c !-o !-r; lines: -v -i -F -w -e",
	},
	{
		names: "sed gsed", operands: "sed read...", when: "-e|-f:sed> -i:read>replace", traits: "nibbles",
		options: "-e|--expression= -f|--file=sedfile -i|--in-place=? -l|--line-length= -n|--quiet|--silent",
		grammar: sedArguments, then: sedScripts,
	},
	{
		names: "awk gawk mawk nawk", operands: "awk awkinput...", when: "-f|-e|-E:awk>", traits: "ordered", then: awkCall,
		options: `-F|--field-separator= -v|--assign= -f|--file=awkfile -e|--source=awk -E|--exec=awkfile! -i|--include=awkfile
			-l|--load=opaque -W=opaque -D|--debug=?opaque -o|--pretty-print=?write -p|--profile=?write -d|--dump-variables=?write`,
	},
	{
		names: "jq gojq", operands: "jq read...", when: "-f:jq>script", traits: "exact", then: jqArguments,
		options: `-f|--from-file --arg|--argjson=text,text --slurpfile|--rawfile|--argfile=text,read --args|--jsonargs --indent=
			-L|--library-path=read --run-tests=read`,
	},
	{
		names: "sqlite3", operands: "database sql...", when: "-readonly:database>read", traits: "singledash", then: sqlFromStdin,
		options: `-cmd=sql -init=sqlfile -separator= -newline= -nullvalue= -vfs= -mmap= -maxsize= -nonce= -lookaside|-pagecache=text,text
			-readonly -version -help -A=opaque`,
	},
	{names: "find", traits: "find", grammar: findArguments},
	{
		names: "fd fdfind", operands: "text read...", traits: "exact",
		options: `-e|--extension= -t|--type= -E|--exclude= -d|--max-depth= --min-depth= -S|--size= -c|--color= -j|--threads=
			--changed-within= --changed-before= --max-results= --ignore-file=read --search-path=read --base-directory=dir
			-x|--exec=opaque -X|--exec-batch=opaque`,
	},
	{names: "tree", options: "-L= -P= -I= -H= -T= -o=write --charset= --filelimit= --timefmt= --sort=", operands: "read..."},
	{
		names: "diff", operands: "read...", then: diffInDirectory,
		options: `-I|--ignore-matching-lines= -x|--exclude= -X|--exclude-from=read -F|--show-function-line= -L|--label= -U= -C=
			--unified=? --context=? -W|--width= -S|--starting-file= -D|--ifdef= --from-file=read --to-file=read --color=?
			--line-format= --old-line-format= --new-line-format= --unchanged-line-format= --tabsize=`,
	},
	{names: "diff3 sdiff", options: "--diff-program=hook -o|--output=write -L|--label= -w|--width= -I=", operands: "read..."},
	{names: "cmp", options: "-i|--ignore-initial= -n|--bytes=", operands: "read...", traits: "nibbles"},
	{
		names: "patch", operands: "write read", when: "+write --dry-run:-write --dry-run:write>read",
		options: `-i|--input=read -o|--output=write -r|--reject-file=write -d|--directory=dir -p|--strip= -F|--fuzz= -D|--ifdef=
			-B|--prefix=write -Y|--basename-prefix=path -z|--suffix= -V|--version-control= -g|--get= --dry-run`,
	},
	{names: "file", options: "-f|--files-from=names -m|--magic-file=paths -F|--separator= -e|--exclude= -P= -C", operands: "read...", when: "-C:+write"},
	{names: "xxd", options: "-c|-cols= -g= -l|-len= -s|-seek= -o= -n=", operands: "read write", traits: "nibbles"},
	{names: "hexdump hd", options: "-e= -f=read -n= -s=", operands: "read...", traits: "nibbles"},
	{names: "strings", options: "-n|--bytes= -t|--radix= -e|--encoding=", operands: "path..."},
	{names: "column", options: "-s|--separator= -o|--output-separator= -c= -N=", operands: "read..."},
	{names: "iconv", options: "-f|--from-code= -t|--to-code= -o|--output=write", operands: "read..."},
	{names: "dos2unix unix2dos", operands: "replace..."},
	{names: "less more", options: "-o|-O|--log-file=write -p|--pattern= -P|--prompt= -k|--lesskey-file=opaque", operands: "read..."},
}

const grepFilters = "-v -i -E -F -P -G -w -x -e -m -s -a"
