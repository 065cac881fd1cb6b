#compdef shellguard

_shellguard() {
	local -a offers
	offers=(${(f)"$(command shellguard complete -- "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
	case $? in
	0) offers=("${(@)offers/$'\t'/:}"); _describe shellguard offers ;;
	4) compset -P '--*='; _files -/ ;;
	*) compset -P '--*='; _files ;;
	esac
}

# It works both from a directory of $fpath and when it is sourced.
if [[ $funcstack[1] == _shellguard ]]; then _shellguard "$@"; else compdef _shellguard shellguard; fi
