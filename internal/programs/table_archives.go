package programs

var archivers = []entry{
	{
		names: "tar gtar bsdtar",
		options: `-c|--create -x|--extract|--get -t|--list -r|--append|-u|--update|-A|--concatenate --delete
			-O|--to-stdout -P|--absolute-names --remove-files --force-local -f|--file= -C|--directory=chdir
			-T|--files-from=filelist -X|--exclude-from=read --exclude= --strip-components= --transform|--xform=
			--one-top-level=?write --add-file=read -I|--use-compress-program=hook --to-command=shell
			-F|--info-script|--new-volume-script=shell --rsh-command=hook --rmt-command=hook --checkpoint=?
			--checkpoint-action=checkpoint -g|--listed-incremental=write --index-file=write --volno-file=write
			-N|--newer|--after-date=path --newer-mtime=path --mtime=path --owner= --group= --mode= --sort=
			--owner-map=read --group-map=read -H|--format= -b|--blocking-factor= -K|--starting-file=
			-L|--tape-length= -V|--label= --warning= --exclude-tag= --suffix=path --sparse --xattrs --wildcards
			--null`,
		operands: "read...",
		when:     "-x|-t:read>text -x:cwd=write -O:cwd=none --remove-files:read>remove",
		traits:   "dashless-options cumulative-chdir positional-chdir",
		finish:   tarFiles,
	},
	{
		names: "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd lz4",
		options: `-c|--stdout|--to-stdout -l|--list -t|--test -S|--suffix=path -o=write -T|--threads= -D=read
			--files=?filelist --files0=?filelist`,
		operands: "replace...",
		when:     "-c|-l|-t:replace>read",
		finish:   decompressedFiles,
	},
	{names: "zcat bzcat xzcat zstdcat", operands: "read..."},
	{
		names: "zip",
		options: `-m|--move -@ -x|--exclude= -i|--include= -P|--password= -O|--out=write -b=write
			-TT|--unzip-command=hook -T=?unknowncode -n= -t=`,
		operands: "write read...",
		when:     "-m:read>remove -@:cwd=filelist",
	},
	{
		names:    "unzip",
		options:  "-d=write -l|-t|-p|-v|-Z -x= -P= -:=?unknowncode",
		operands: "read text...",
		when:     "cwd=write -l|-d:cwd=none",
	},
	{
		names: "rsync",
		options: `-e|--rsh=hook --rsync-path= --exclude= --include= -f|--filter=path
			--exclude-from|--include-from=read --files-from=filelist --log-file=write -T|--temp-dir=write
			--backup-dir=write --partial-dir=write --link-dest=read --chmod= --chown= --write-batch=write
			--remove-source-files --delete|--delete-after|--delete-before|--delete-during|--del`,
		operands: "copytree... dest",
		when:     "--remove-source-files:copytree>move --delete:dest>rewrite",
		traits:   "no-abbreviations",
	},
}
