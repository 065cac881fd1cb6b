package programs

import (
	"slices"
	"strings"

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

// HostMounts returns the files of this machine that a call mounts in a container.
func HostMounts(name string, call *Invocation) (sources []partial.Word) {
	if !HasField("docker podman nerdctl", name) {
		return nil
	}
	for _, option := range call.Options {
		var source string
		if slices.Contains(option.Names, "--volume") {
			source, _, _ = strings.Cut(option.Value.Text, ":")
		}
		for field := range strings.SplitSeq(option.Value.Text, ",") {
			if key, value, _ := strings.Cut(field, "="); slices.Contains(option.Names, "--mount") && HasField("source src device", key) {
				source = value
			}
		}
		isNamedVolume := partial.Known(source) && !strings.Contains(source, "/") && !strings.HasPrefix(source, ".")
		if !isNamedVolume {
			sources = append(sources, option.Value.With(source))
		}
	}
	return sources
}
