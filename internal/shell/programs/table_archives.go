package programs

var archivers = []entry{
	// -H, -L and -s are left out, and so read both ways: only one of GNU tar and bsdtar gives each a value.
	{
		names: "tar gtar bsdtar",
		options: `-c|--create -x|--extract|--get -t|--list -r|--append|-u|--update|-A|--concatenate|--catenate
			--delete -O|--to-stdout -P|--absolute-names --remove-files --force-local -f|--file= -C|--directory=chdir
			-T|--files-from=filelist -X|--exclude-from=read --exclude= --strip-components= --transform|--xform=
			--one-top-level=?write --add-file=read -I|--use-compress-program=hook --to-command=shell
			-F|--info-script|--new-volume-script=shell --rsh-command=hook --rmt-command=hook --checkpoint=?
			--checkpoint-action=checkpoint -g|--listed-incremental=write --index-file=write --volno-file=write
			-N|--newer|--after-date=path --newer-mtime=path --mtime=path --owner= --group= --mode= --sort=
			--owner-map=read --group-map=read --format= -b|--blocking-factor= -K|--starting-file= --tape-length=
			-V|--label= --warning= --exclude-tag|--exclude-tag-all|--exclude-tag-under= --suffix=path --sparse
			--xattrs --wildcards --null --exclude-ignore|--exclude-ignore-recursive=read --pax-option= --level=
			--xattrs-exclude|--xattrs-include= --record-size= --quoting-style=`,
		flags: `-aBdGhijJklmMnopRSUvwWzZ --acls --anchored --atime-preserve --auto-compress --backup
			--block-number --bzip2 --check-device --check-links --clamp-mtime --compare --compress --confirmation
			--delay-directory-restore --dereference --diff --exclude-backups --exclude-caches --exclude-caches-all
			--exclude-caches-under --exclude-vcs --exclude-vcs-ignores --full-time --gunzip --gzip --hard-dereference
			--ignore-case --ignore-command-error --ignore-failed-read --ignore-zeros --incremental --interactive
			--keep-directory-symlink --keep-newer-files --keep-old-files --lzip --lzma --lzop --multi-volume --no-acls
			--no-anchored --no-auto-compress --no-check-device --no-delay-directory-restore --no-ignore-case
			--no-ignore-command-error --no-null --no-overwrite-dir --no-recursion --no-same-owner
			--no-same-permissions --no-seek --no-selinux --no-unquote --no-verbatim-files-from --no-wildcards
			--no-wildcards-match-slash --no-xattrs --numeric-owner --occurrence --old-archive --one-file-system
			--overwrite --overwrite-dir --portability --posix --preserve-order --preserve-permissions
			--read-full-records --recursion --recursive-unlink --restrict --same-order --same-owner --same-permissions
			--seek --selinux --show-defaults --show-omitted-dirs --show-snapshot-field-ranges --show-stored-names
			--show-transformed-names --skip-old-files --test-label --totals --touch --uncompress --ungzip
			--unlink-first --unquote --usage --utc --verbatim-files-from --verbose --verify --wildcards-match-slash
			--xz --zstd`,
		operands: "tar-input...",
		when:     "-x|-t:tar-input>text -x:cwd=write -O:cwd=none --remove-files:tar-input>remove",
		traits:   "dashless-options cumulative-chdir positional-chdir",
		finish:   tarFiles,
	},
	{
		names: "gzip gunzip bzip2 bunzip2 xz unxz lz4",
		options: `-c|--stdout|--to-stdout -l|--list -t|--test -S|--suffix=path -T|--threads= --files=?filelist
			--files0=?filelist -r|--recursive`,
		operands: "replace...",
		when:     "-c|-l|-t:replace>read -r:replace>rewrite",
		traits:   "filter",
		finish:   decompressedFiles,
	},
	{
		names: "zstd unzstd",
		options: `-c|--stdout -l|--list -t|--test -o=write -T|--threads=? -D=read --rm --filelist=filelist
			--output-dir-flat|--output-dir-mirror=write --patch-from=read --trace=write -r`,
		operands: "replace...",
		when:     "-c|-l|-t|-o|--output-dir-flat:replace>read --rm:read>replace -r:replace>rewrite",
		traits:   "filter",
		finish:   decompressedFiles,
	},
	{names: "zcat bzcat xzcat zstdcat", options: "--output-dir-flat|--output-dir-mirror=write", operands: "read..."},
	{
		names: "zip",
		options: `-s|--split-size= -Z|--compression-method= -lf|--logfile-path=write -sf|--show-files
			-FS|--filesync -m|--move -@ -x|--exclude= -i|--include= -P|--password=secret -O|--out|--output-file=write -b=write
			-TT|--unzip-command=hook -T=?unknowncode -n= -t=`,
		flags:    "-0123456789AcdDeFfgjJklLoqrRSuvXyz --recurse-paths --quiet --junk-paths",
		operands: "output read...",
		when:     "-sf:output>read -m:read>remove -@:cwd=filelist",
		parse:    parseZip,
	},
	{
		names:    "unzip",
		options:  "-d=write -l|-t|-p|-c|-z|-v|-Z -x= -P=secret -:=?unknowncode",
		flags:    "-abBCDfjKLMnNoqTuUVWX",
		operands: "read text...",
		when:     "cwd=write -l|-d:cwd=none",
	},
	{
		names: "rsync",
		options: `-e|--rsh=hook --rsync-path= --exclude= --include= -f|--filter=path
			--exclude-from|--include-from=read --files-from=filelist --log-file=write -T|--temp-dir=write
			--backup-dir=write --partial-dir=write --link-dest=read --chmod= --chown= --write-batch=write
			--remove-source-files|--remove-sent-files -n|--dry-run --list-only --only-write-batch=write
			--read-batch=read --password-file=read --early-input=read --compare-dest|--copy-dest=read
			--bwlimit= --timeout|--contimeout= --max-size|--min-size|--max-delete= --info|--debug= --port=
			-B|--block-size= --out-format|--log-file-format= --compress-level|--compress-choice= --modify-window=
			--delete|--delete-excluded|--delete-delay|--delete-missing-args|--delete-after|--delete-before|--delete-during|--del`,
		flags: `-aAbcCdDEgHhiIkKlLmoOpPqrRStuUvWxXyz --archive --recursive --verbose --quiet --compress
			--checksum --update --links --perms --times --progress --partial --stats --human-readable
			--itemize-changes --ignore-existing --inplace --mkpath --relative --backup --copy-links --safe-links
			--hard-links --acls --xattrs --owner --group --sparse --whole-file --one-file-system --existing --force
			--prune-empty-dirs --numeric-ids --size-only --ignore-times --omit-dir-times --no-perms --no-owner
			--no-group --no-times`,
		operands: "copytree... dest",
		when: `--remove-source-files:copytree>move --delete:dest>rewrite -n|--list-only:dest>read
			-n|--list-only:rewrite>read -n|--list-only:copytree>read -n|--list-only:move>read`,
		traits: "no-abbreviations",
	},
	{
		names: "jar",
		options: `-c|--create|-u|--update -x|--extract -t|--list -f|--file= -m|--manifest=read -e|--main-class=
			-C=path`,
		flags:    "-vM",
		operands: "path...",
		when:     "-x:cwd=write",
		traits:   "dashless-options",
		finish:   tarFiles,
	},
	{names: "ditto", flags: "-cxkvVXz --keepParent --rsrc --norsrc --sequesterRsrc", operands: "read... write"},
}
