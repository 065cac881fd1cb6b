_shellguard() {
	local offers
	offers=$(command shellguard complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
	case $? in
	0) mapfile -t COMPREPLY < <(printf %s "$offers" | cut -f1) ;;
	4) compopt -o dirnames ;;
	*) compopt -o default ;;
	esac
}
complete -F _shellguard shellguard
