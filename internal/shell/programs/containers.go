package programs

import (
	"slices"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// scanContainerStart reads what stands between the exec or run of docker and the container's name.
var scanContainerStart = Builtin(`-e|--env= --env-file= -u|--user= -w|--workdir= -v|--volume= --volumes-from= --mount=
	-p|--publish= -l|--label= -h|--hostname= -m|--memory= --name= --network|--net= --entrypoint= --platform= --pull=
	--add-host= --cap-add= --cpus= --gpus= --link= --tmpfs= --restart= --index= --detach-keys=`)

// RemoteCommand returns the command that a call starts in a container or on a
// hosted machine, such as the psql of "docker compose exec db psql", or nil.
func RemoteCommand(name string, args []partial.Word) []partial.Word {
	switch name {
	case "docker", "docker-compose", "podman", "podman-compose", "nerdctl":
		operands := scanContainerStart(wordsAfter("exec run", args)).Operands
		return operands[min(1, len(operands)):]
	case "kubectl", "oc":
		return wordsAfter("--", args)
	case "heroku", "railway", "ddev", "lando", "sail":
		if command := wordsAfter("exec run", args); command != nil {
			return scanContainerStart(command).Operands
		}
		if name == "sail" || name == "ddev" || name == "lando" { // sail artisan migrate
			return args
		}
	}
	return nil
}

// wordsAfter returns what follows the first of args that is in the list.
func wordsAfter(list string, args []partial.Word) []partial.Word {
	at := slices.IndexFunc(args, func(word partial.Word) bool { return HasField(list, word.Text) })
	if at < 0 {
		return nil
	}
	return args[at+1:]
}
