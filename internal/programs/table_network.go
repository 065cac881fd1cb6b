package programs

var network = []entry{
	{
		names: "curl",
		options: `-o|--output=write --output-dir=write -O|--remote-name|--remote-name-all -D|--dump-header=write
			-c|--cookie-jar=write --trace=write --trace-ascii=write --stderr=write --libcurl=write
			--etag-save=write --hsts=write --alt-svc=write -T|--upload-file=read -K|--config=filelist
			--cacert=read --capath=read -E|--cert=read --key=read --netrc --netrc-file=read --etag-compare=read
			--unix-socket=write -b|--cookie=path -z|--time-cond=path --url=url --proto-default=unknowncode
			-d|--data|--data-binary|--data-ascii|--data-urlencode|--json|--url-query|--variable=curl-data
			-F|--form=curl-data -H|--header|--proxy-header=curl-data -w|--write-out=curl-data --data-raw=
			--form-string= -X|--request= -u|--user= -A|--user-agent= -e|--referer= -m|--max-time=
			--connect-timeout= --retry= --retry-delay= --retry-max-time= -x|--proxy= --noproxy= -r|--range=
			-C|--continue-at= --resolve= --max-redirs= --limit-rate= --request-target= --oauth2-bearer= --proto=
			-U= -Y= -y= -Q= -P= -t= --head --form-escape`,
		operands: "url...",
		when:     "-O:cwd=write",
		finish:   curlOutputs,
	},
	{
		names: "wget",
		options: `-O|--output-document=write -P|--directory-prefix=write -o|--output-file=write
			-a|--append-output=write --spider -i|--input-file=read --post-file|--body-file=read
			--load-cookies=read --save-cookies=write --config=filelist -e|--execute=unknowncode
			--use-askpass=hook --header= --post-data= -U|--user-agent= -T|--timeout= -t|--tries=`,
		operands: "url...",
		when:     "cwd=write -O|-P|--spider:cwd=none",
		finish:   wgetOutputs,
	},
	{
		names:    "ssh",
		options:  "-i=read -F=unknowncode -E=write -o=unknowncode -p= -l= -L= -R= -D= -J= -S=write",
		operands: "text...",
		traits:   "options-first runs-anything",
	},
	{
		names:    "scp sftp",
		options:  "-i=read -F=unknowncode -o=unknowncode -S=hook -D=hook -b=unknowncode -P= -J= -l=",
		operands: "remote... write",
	},
}
