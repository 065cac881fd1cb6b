package programs

var network = []entry{
	{
		names: "curl",
		options: `--expand-output|--expand-upload-file|--expand-url|--expand-data=filelist -o|--output=output
			--output-dir=write -O|--remote-name|--remote-name-all -D|--dump-header=output -c|--cookie-jar=output
			--trace=output --trace-ascii=output --stderr=output --libcurl=output --etag-save=output --hsts=write
			--alt-svc=write -T|--upload-file=read -K|--config=filelist --cacert=read --capath=read
			-E|--cert|--proxy-cert=certificate
			--key=read --netrc --netrc-file=read --etag-compare=read --unix-socket=write -b|--cookie=cookies
			-z|--time-cond=path --url=url --proto-default=unknowncode
			-d|--data|--data-binary|--data-ascii|--data-urlencode|--json|--url-query|--variable=curl-data
			-F|--form=curl-data -H|--header|--proxy-header=curl-data -w|--write-out=curl-data --data-raw=
			--form-string= -X|--request= -u|--user=login -A|--user-agent= -e|--referer= -m|--max-time= --connect-timeout=
			--retry= --retry-delay= --retry-max-time= -x|--proxy= --noproxy= -r|--range= -C|--continue-at= --resolve=
			--max-redirs= --limit-rate= --request-target= --proto= -U|--proxy-user=login
			--oauth2-bearer|--pass|--proxy-pass|--tlspassword|--proxy-tlspassword=secret -Y|--speed-limit=
			-y|--speed-time= -Q|--quote= -P|--ftp-port= -t|--telnet-option= --head --form-escape --ssl-sessions=write
			--proxy-cacert|--proxy-capath|--proxy-key|--crlfile|--proxy-crlfile|--pubkey=read --aws-sigv4=
			--cert-type= --key-type= --ciphers= --connect-to= --interface= --max-filesize= --parallel-max= --rate=
			--tls-max= --keepalive-time= --proto-redir= --preproxy= --socks5= --socks5-hostname= --mail-from=
			--mail-rcpt=`,
		flags: `-aBfgGiIjJklLMnNpqRsSvVZ --anyauth --append --basic --cert-status --compressed --compressed-ssh
			--create-dirs --crlf --digest --disable --disable-eprt --disable-epsv --disallow-username-in-url
			--doh-cert-status --doh-insecure --fail --fail-early --fail-with-body --false-start --ftp-create-dirs
			--ftp-pasv --ftp-pret --ftp-skip-pasv-ip --ftp-ssl-ccc --ftp-ssl-control --get --globoff
			--haproxy-protocol --http0.9 --http1.0 --http1.1 --http2 --http2-prior-knowledge --http3 --http3-only
			--ignore-content-length --include --insecure --ipv4 --ipv6 --junk-session-cookies --list-only --location
			--location-trusted --mail-rcpt-allowfails --manual --metalink --negotiate --netrc-optional --no-alpn
			--no-buffer --no-clobber --no-keepalive --no-npn --no-progress-meter --no-sessionid --ntlm --ntlm-wb
			--parallel --parallel-immediate --path-as-is --post301 --post302 --post303 --proxy-anyauth --proxy-basic
			--proxy-digest --proxy-insecure --proxy-negotiate --proxy-ntlm --proxy-ssl-allow-beast
			--proxy-ssl-auto-client-cert --proxy-tlsv1 --proxytunnel --raw --remote-header-name --remote-time
			--remove-on-error --retry-all-errors --retry-connrefused --sasl-ir --show-error --silent --socks5-basic
			--socks5-gssapi --socks5-gssapi-nec --ssl --ssl-allow-beast --ssl-auto-client-cert --ssl-no-revoke
			--ssl-reqd --ssl-revoke-best-effort --sslv2 --sslv3 --styled-output --suppress-connect-headers
			--tcp-fastopen --tcp-nodelay --tftp-no-options --tlsv1 --tlsv1.0 --tlsv1.1 --tlsv1.2 --tlsv1.3
			--tr-encoding --trace-time --use-ascii --verbose --xattr`,
		operands: "url...",
		when:     "-O:cwd=write",
		traits:   "unseen-output sends",
		finish:   curlOutputs,
	},
	{
		names: "wget",
		options: `--rejected-log=write --warc-file=write --warc-tempdir=write --hsts-file=write --method=
			-O|--output-document=output -P|--directory-prefix=write -o|--output-file=output -a|--append-output=write
			--spider -i|--input-file=read --post-file|--body-file=read --load-cookies=read --save-cookies=write
			--config=filelist -e|--execute=unknowncode --use-askpass=hook --header= --post-data= -U|--user-agent=
			-T|--timeout= -t|--tries= --user|--http-user|--ftp-user|--proxy-user= --body-data= --referer=
			--password|--http-password|--ftp-password|--proxy-password=secret -w|--wait= --waitretry= -l|--level=
			--connect-timeout|--read-timeout|--dns-timeout= --limit-rate= --progress= --max-redirect= --cut-dirs=
			-A|--accept= -R|--reject= --accept-regex|--reject-regex= -D|--domains= -I|--include-directories=
			-X|--exclude-directories= --certificate|--private-key|--ca-certificate|--ca-directory|--crl-file=read`,
		flags: `-bcdEFhHkKLmNpqrSvVx --adjust-extension --ask-password --auth-no-challenge --background
			--backup-converted --content-disposition --content-on-error --continue --convert-file-only --convert-links
			--debug --delete-after --follow-ftp --force-directories --force-html --ftps-clear-data-connection
			--ftps-fallback-to-ftp --ftps-implicit --ftps-resume-ssl --https-only --ignore-case --ignore-length
			--inet4-only --inet6-only --keep-session-cookies --mirror --no-cache --no-check-certificate --no-clobber
			--no-config --no-cookies --no-directories --no-dns-cache --no-glob --no-host-directories --no-hsts
			--no-http-keep-alive --no-if-modified-since --no-iri --no-netrc --no-parent --no-passive-ftp --no-proxy
			--no-remove-listing --no-use-server-timestamps --no-verbose --no-warc-compression --no-warc-digests
			--no-warc-keep-log --page-requisites --preserve-permissions --protocol-directories --quiet --random-wait
			--recursive --relative --retr-symlinks --retry-connrefused --save-headers --server-response
			--show-progress --span-hosts --strict-comments --timestamping --trust-server-names --unlink --verbose
			--warc-cdx --xattr -nH -nc -nd -np -nv`,
		operands: "url...",
		when:     "cwd=write -O|-P|--spider:cwd=none",
		traits:   "unseen-output sends negated-options",
		finish:   wgetOutputs,
	},
	{
		names: "ssh",
		options: `-i=read -F=unknowncode -E=write -o=unknowncode -I=unknowncode -S=write -p= -l= -L= -R= -D= -J=
			-B= -b= -c= -e= -m= -O= -Q= -W= -w=`,
		flags:    "-46AaCfGgKkMNnqsTtVvXxYy",
		operands: "text...",
		traits:   "options-first runs-anything sends",
		parse:    parseSSH,
	},
	{
		names:    "scp sftp",
		options:  "-c= -X= -i=read -F=unknowncode -o=unknowncode -S=hook -D=hook -b=unknowncode -P= -J= -l=",
		flags:    "-346ABCOpqRrTv",
		operands: "remote... write",
	},
	{names: "nc ncat netcat socat telnet", operands: "path...", traits: "unlisted unseen-output sends"},
	{names: "http https xh", options: "-a|--auth=login", operands: "path...", traits: "unlisted unseen-output sends"},
}
