package programs

var textTools = []entry{
	{
		names: "grep egrep fgrep zgrep",
		options: `-e|--regexp= -f|--file=read -m|--max-count= -A|--after-context= -B|--before-context=
			-C|--context= -d|--directories= -D|--devices= --include= --exclude= --exclude-dir= --exclude-from=read
			--label= --color|--colour=? --binary --binary-files= --group-separator= -l|--files-with-matches
			-L|--files-without-match -c|--count -r|-R|--recursive -i|--ignore-case -v|--invert-match
			-E|--extended-regexp -F|--fixed-strings -Z|--null -q|--quiet|--silent -n|--line-number`,
		flags: `-abGhHIoPsTUVwxz --basic-regexp --byte-offset --dereference-recursive --initial-tab
			--line-buffered --line-regexp --no-filename --no-group-separator --no-ignore-case --no-messages
			--null-data --only-matching --perl-regexp --text --with-filename --word-regexp -NUM`,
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
			--generate= --ignore-file=read --pre=hook --hostname-bin=hook --files --type-list -l|--files-with-matches
			--files-without-match -.|--hidden --no-ignore -0|--null -F|--fixed-strings`,
		flags: `-abchHiILnNopPqsSuUvVwxz --auto-hybrid-regex --binary --block-buffered --byte-offset
			--case-sensitive --column --count --count-matches --crlf --debug --follow --glob-case-insensitive
			--heading --ignore-case --ignore-file-case-insensitive --include-zero --invert-match --json
			--line-buffered --line-number --line-regexp --max-columns-preview --mmap --multiline --multiline-dotall
			--no-config --no-context-separator --no-filename --no-heading --no-ignore-dot --no-ignore-exclude
			--no-ignore-files --no-ignore-global --no-ignore-messages --no-ignore-parent --no-ignore-vcs
			--no-line-number --no-messages --no-mmap --no-pcre2-unicode --no-require-git --no-unicode --null-data
			--one-file-system --only-matching --passthru --pcre2 --pcre2-version --pretty --quiet --search-zip
			--smart-case --stats --text --trim --unicode --unrestricted --vimgrep --with-filename --word-regexp`,
		operands: "text read...",
		when:     "-e|-f|--files|--type-list:text>",
		traits:   "no-abbreviations",
		prints: "listing -l --files --files-without-match: * !--path-separator !--color !-c !-o !-r;" +
			"lines: -v -i -F -w -e",
		finish: searchSelection,
	},
	{
		names:   "sed gsed",
		options: "-e|--expression= -f|--file=sedfile -i|-I|--in-place=? -l|--line-length= -n|--quiet|--silent",
		flags: `-Ersuz --debug --follow-symlinks --null-data --posix --regexp-extended --sandbox --separate
			--unbuffered`,
		operands: "sed read...",
		when:     "-e|-f:sed> -i:read>replace",
		traits:   "partial-stdin",
		parse:    parseSed,
		finish:   finishSed,
	},
	{
		names: "awk gawk mawk nawk",
		options: `-F|--field-separator= -v|--assign= -f|--file=awkfile -e|--source=awk -E|--exec=awkfile!
			-i|--include=awkfile -l|--load=unknowncode -W=unknowncode -D|--debug=?unknowncode -o|--pretty-print=?write
			-p|--profile=?write -d|--dump-variables=?write`,
		flags: `-bcCgMNnOPrsStV --lint --posix --traditional --re-interval --sandbox --csv --bignum --version
			--help`,
		operands: "awk awkinput...",
		when:     "-f|-e|-E:awk>",
		traits:   "options-first",
		finish:   finishAwk,
	},
	{
		names: "jq gojq",
		options: `-f|--from-file --arg|--argjson=text,text --slurpfile|--rawfile|--argfile=text,read
			--args|--jsonargs --indent= -L|--library-path=read --run-tests=read`,
		flags: `-abcCehjMnrRsSV --tab --raw-output --raw-input --compact-output --null-input --slurp --sort-keys
			--exit-status --join-output --ascii-output --color-output --monochrome-output --stream --seq
			--stream-errors --unbuffered --raw-output0 --binary`,
		operands: "jq read...",
		when:     "-f:jq>script",
		traits:   "no-abbreviations",
		finish:   jqTextOperands,
	},
	{
		names: "sqlite3",
		options: `-cmd=sql -init=sqlfile -separator= -newline= -nullvalue= -vfs= -mmap= -maxsize= -nonce=
			-lookaside|-pagecache=text,text -readonly -version -help -A=unknowncode`,
		flags: `- -append -ascii -bail -batch -box -column -csv -deserialize -echo -html -interactive -json
			-line -list -markdown -memtrace -nofollow -quote -safe -stats -table -tabs -zip`,
		operands: "database sql...",
		when:     "-readonly:database>read",
		traits:   "single-dash sql-client",
		finish:   sqlFromStdin,
	},
	{names: "find", traits: "find", parse: parseFind},
	{
		names: "fd fdfind",
		options: `-e|--extension= -t|--type= -E|--exclude= -d|--max-depth= --min-depth= -S|--size= -c|--color=
			-j|--threads= --changed-within= --changed-before= --max-results= --and= --exact-depth= -o|--owner=
			--batch-size= --path-separator= --ignore-file=read --search-path=read
			--base-directory=chdir -x|--exec=unknowncode -X|--exec-batch=unknowncode`,
		flags: `-aFghHiIlLpqsuV --absolute-path --case-sensitive --fixed-strings --follow --full-path --glob
			--hidden --ignore-case --list-details --no-ignore --no-ignore-parent --no-ignore-vcs --one-file-system
			--print0 --prune --quiet --regex --show-errors --strip-cwd-prefix --unrestricted`,
		operands: "text read...",
		traits:   "no-abbreviations",
	},
	{
		names:    "tree",
		options:  "-L= -P= -I= -H= -T= -o=write -R --charset= --filelimit= --timefmt= --sort=",
		operands: "read...",
		when:     "-R:read>rewrite -R:cwd=write",
	},
	{
		names: "diff",
		options: `-I|--ignore-matching-lines= -x|--exclude= -X|--exclude-from=read -F|--show-function-line=
			-L|--label= -U= -C= --unified=? --context=? -W|--width= -S|--starting-file= -D|--ifdef= --from-file=read
			--to-file=read --color=? --line-format= --old-line-format= --new-line-format= --unchanged-line-format=
			--tabsize= --horizon-lines= --palette=`,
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
		options: `-i|--input=read -o|--output=output -r|--reject-file=write -d|--directory=chdir -p|--strip=
			-F|--fuzz= -D|--ifdef= -B|--prefix=write -Y|--basename-prefix=path -z|--suffix= -V|--version-control=
			-g|--get= --dry-run --quoting-style= --reject-format= --read-only=`,
		flags:    "-bceEflnNRstTuvZ --backup-if-mismatch --binary --merge --no-backup-if-mismatch --posix --verbose",
		operands: "write read",
		when:     "cwd=write --dry-run:cwd=none --dry-run|-o:write>read",
		finish:   patchToStdout,
	},
	{
		names:    "file",
		options:  "-f|--files-from=filelist -m|--magic-file=pathlist -F|--separator= -e|--exclude= -P= -C",
		operands: "read...",
		when:     "-C:cwd=write",
	},
	{
		names: "xxd",
		options: `-c|-cols= -g|-groupsize= -l|-len= -s|-seek= -o|-offset= -n|-name= -R= -r|-revert
			-p|-ps|-plain|-postscript -b|-bits -i|-include`,
		flags:    "-aCdeEuv -autoskip -capitalize -uppercase",
		operands: "read output",
		when:     "-r:+unseen-output",
		traits:   "partial-stdin",
	},
	{names: "hexdump hd", options: "-e= -f|--format-file=read -n= -s=", operands: "read...", traits: "partial-stdin"},
	{names: "strings", options: "-n|--bytes= -t|--radix= -e|--encoding=", operands: "path..."},
	{names: "column", options: "-s|--separator= -o|--output-separator= -c= -N=", operands: "read..."},
	{names: "iconv", options: "-f|--from-code= -t|--to-code= -o|--output=output", operands: "read..."},
	{names: "dos2unix unix2dos", operands: "replace..."},
	{
		names:    "less",
		options:  "-o|-O|--log-file=write -p|--pattern= -P|--prompt= -k|--lesskey-file=unknowncode",
		operands: "read...",
	},
	// Two programs have this name: one wraps jq, and the other has subcommands.
	{
		names: "yq",
		options: `-i|--in-place|--inplace --arg|--argjson=text,text --slurpfile|--rawfile=text,read
			--from-file=read --expression= -o|--output-format= -p|--input-format= -I|--indent= -w|--width=
			--split-exp=unknowncode`,
		flags:    "-cCeMnNPrSjyYtx --yaml-output --yaml-roundtrip --raw-output --prettyPrint --null-input --no-doc",
		operands: "text read...",
		when:     "--from-file|--expression:text> -i:read>replace",
		traits:   "no-abbreviations",
		finish:   yqExpression,
	},
	{names: "bc dc", operands: "read...", traits: "partial-stdin"},
	{names: "bat batcat", options: "--pager=hook -l|--language= -r|--line-range= --style=", operands: "read..."},
	{names: "envsubst", operands: "text..."},
	{names: "xmllint", options: "-o|-output=output -xpath=", operands: "path...", traits: "single-dash"},
	{names: "sponge", operands: "write"},
	{
		names:    "sd",
		options:  "-p|--preview -f|--flags= -n|--max-replacements=",
		flags:    "-Fs",
		operands: "text text replace...",
		when:     "-p:replace>read",
	},
	{
		names:    "openssl",
		options:  "-in=read -out|-keyout=write -subj= -d -k|-K=secret -pass|-passin|-passout|-password=pass-source",
		operands: "path...",
		when:     "-d:+unseen-output",
		traits:   "single-dash unlisted",
	},
	{names: "more", operands: "read..."},
}

// grepFilters change which lines match, but not how they are printed.
const grepFilters = "-v -i -E -F -P -G -w -x -e -m -s -a"
