package programs

var archivers = []entry{
	{
		names: "tar gtar bsdtar", traits: "bundled cumulative sequential", operands: "read...", then: tarArchive,
		when: "-x|-t:read>text -x:+write -O:-write --remove-files:read>remove",
		options: `-c|--create -x|--extract|--get -t|--list -r|--append|-u|--update|-A|--concatenate --delete -O|--to-stdout
			-P|--absolute-names --remove-files --force-local -f|--file= -C|--directory=dir -T|--files-from=names
			-X|--exclude-from=read --exclude= --strip-components= --transform|--xform= --one-top-level=?write --add-file=read
			-I|--use-compress-program=hook --to-command=shell -F|--info-script|--new-volume-script=shell --rsh-command=hook
			--rmt-command=hook --checkpoint=? --checkpoint-action=checkpoint -g|--listed-incremental=write --index-file=write
			--volno-file=write -N|--newer|--after-date=path --newer-mtime=path --mtime=path --owner= --group= --mode= --sort=
			--owner-map=read --group-map=read -H|--format= -b|--blocking-factor= -K|--starting-file= -L|--tape-length= -V|--label=
			--warning= --exclude-tag= --suffix=path --sparse --xattrs --wildcards --null`,
	},
	{
		names: "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd lz4", operands: "replace...", when: "-c|-l|-t:replace>read", then: unpackedNames,
		options: "-c|--stdout|--to-stdout -l|--list -t|--test -S|--suffix=path -o=write -T|--threads= -D=read --files=?names --files0=?names",
	},
	{names: "zcat bzcat xzcat zstdcat", operands: "read..."},
	{
		names: "zip", operands: "write read...", when: "-m:read>remove -@:+names",
		options: "-m|--move -@ -x|--exclude= -i|--include= -P|--password= -O|--out=write -b=write -TT|--unzip-command=hook -T=?opaque -n= -t=",
	},
	{names: "unzip", options: "-d=write -l|-t|-p|-v|-Z -x= -P= -:=?opaque", operands: "read text...", when: "+write -l|-d:-write"},
	{
		names: "rsync", operands: "copytree... dest", when: "--remove-source-files:copytree>move --delete:dest>rewrite", traits: "exact",
		options: `-e|--rsh=hook --rsync-path= --exclude= --include= -f|--filter=path --exclude-from|--include-from=read --files-from=names
			--log-file=write -T|--temp-dir=write --backup-dir=write --partial-dir=write --link-dest=read --chmod= --chown=
			--write-batch=write --remove-source-files --delete|--delete-after|--delete-before|--delete-during|--del`,
	},
}

var network = []entry{
	{
		names: "curl", operands: "url...", when: "-O:+write", then: curlOutputs,
		options: `-o|--output=write --output-dir=write -O|--remote-name|--remote-name-all -D|--dump-header=write -c|--cookie-jar=write
			--trace=write --trace-ascii=write --stderr=write --libcurl=write --etag-save=write --hsts=write --alt-svc=write
			-T|--upload-file=read -K|--config=names --cacert=read --capath=read -E|--cert=read --key=read --netrc --netrc-file=read
			--etag-compare=read --unix-socket=write -b|--cookie=path -z|--time-cond=path --url=url --proto-default=opaque
			-d|--data|--data-binary|--data-ascii|--data-urlencode|--json|--url-query|--variable=data -F|--form=data
			-H|--header|--proxy-header=data -w|--write-out=data --data-raw= --form-string= -X|--request= -u|--user= -A|--user-agent=
			-e|--referer= -m|--max-time= --connect-timeout= --retry= --retry-delay= --retry-max-time= -x|--proxy= --noproxy=
			-r|--range= -C|--continue-at= --resolve= --max-redirs= --limit-rate= --request-target= --oauth2-bearer= --proto=
			-U= -Y= -y= -Q= -P= -t= --head --form-escape`,
	},
	{
		names: "wget", operands: "url...", when: "+write -O|-P|--spider:-write", then: wgetOutputs,
		options: `-O|--output-document=write -P|--directory-prefix=write -o|--output-file=write -a|--append-output=write --spider
			-i|--input-file=read --post-file|--body-file=read --load-cookies=read --save-cookies=write --config=names
			-e|--execute=opaque --use-askpass=hook --header= --post-data= -U|--user-agent= -T|--timeout= -t|--tries=`,
	},
	{names: "ssh", options: "-i=read -F=opaque -E=write -o=opaque -p= -l= -L= -R= -D= -J= -S=write", operands: "text...", traits: "ordered anything"},
	{names: "scp sftp", options: "-i=read -F=opaque -o=opaque -S=hook -D=hook -b=opaque -P= -J= -l=", operands: "remote... write"},
}

// The other paths of a container's command line are inside the container.
const containerOptions = "-v|--volume=volume --mount=path --env-file=read --cidfile=write -w|--workdir= -e|--env= --entrypoint="

var system = []entry{
	{names: "which whereis ps free uptime locale getconf tput clear cal ping dig host nslookup ss netstat lscpu", traits: "literal"},
	{names: "hostname", options: "-F|--file=read", operands: "text...", prints: "name: -s"},
	{
		names: "pgrep pidof pkill killall", options: "-F|--pidfile=read -u= -U= -g= -G= -P= -s= -t= -d= --signal=",
		operands: "text...", prints: "numbers: -f -x -n -o -u -P",
	},
	{names: "lsof", options: "-i=? -p= -u= -c= -t", operands: "path...", prints: "numbers -t: -i -p -u -c -n -P"},
	{names: "man", options: "-P|--pager=hook -H|--html=?opaque -l|--local-file -C|--config-file=opaque -M|--manpath=paths", operands: "path..."},
	{names: "vi vim nvim view ex ed emacs nano", operands: "write...", traits: "anything"},
	{
		names: "docker podman", operands: "path...", traits: "anything untabled exact",
		sub: []entry{
			{names: "run create exec", options: containerOptions, operands: "text..."},
			{names: "cp", operands: "remote remote"},
			{
				names: "compose", options: "-f|--file=read -p|--project-name= --env-file=read", operands: "path...", traits: "untabled",
				sub: []entry{{names: "run exec", options: containerOptions, operands: "text..."}},
			},
		},
	},
	{names: "kubectl gdb lldb", operands: "path...", traits: "anything untabled"},
}
