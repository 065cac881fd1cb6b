function __shellguard_offers
	set -l words (commandline -opc)
	set -l current (commandline -ct)
	command shellguard complete -- $words[2..-1] "$current" 2>/dev/null
end
complete -c shellguard -f -n '__shellguard_offers >/dev/null' -a '(__shellguard_offers)'
complete -c shellguard -f -n '__shellguard_offers >/dev/null; test $status = 4' -a '(__fish_complete_directories)'
