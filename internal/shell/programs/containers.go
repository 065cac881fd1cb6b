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

// A launcher is a program that starts a command in a container or on a hosted machine.
type launcher struct {
	names string
	// after lists the words that the command follows.
	after string
	// namesTarget says that the container's name comes first.
	namesTarget bool
	// passesOn says that without such a word, its own arguments are the command: sail artisan migrate.
	passesOn bool
}

var launchers = []launcher{
	{names: "docker docker-compose podman podman-compose nerdctl", after: "exec run", namesTarget: true},
	{names: "kubectl oc", after: "--"},
	{names: "heroku railway", after: "exec run"},
	{names: "ddev lando sail", after: "exec run", passesOn: true},
}

// RemoteCommand returns the command that a launcher starts, such as the psql of "docker compose exec db psql", or nil.
func RemoteCommand(name string, args []partial.Word) []partial.Word {
	at := slices.IndexFunc(launchers, func(l launcher) bool { return HasField(l.names, name) })
	if at < 0 {
		return nil
	}
	rest := wordsAfter(launchers[at].after, args)
	if rest == nil && launchers[at].passesOn {
		return args
	}
	command := scanContainerStart(rest).Operands
	if launchers[at].namesTarget && len(command) > 0 {
		return command[1:]
	}
	return command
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
func HostMounts(call *Invocation) (sources []partial.Word) {
	if !call.Traits.Has(Mounts) {
		return nil
	}
	for _, option := range call.Options {
		var source string
		if slices.Contains(option.Names, "--volume") {
			source = hostSide(option.Value.Text)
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

// hostSide returns the HOST of "-v HOST:CONTAINER". A path alone is inside the container.
func hostSide(volume string) string {
	host, _, hasBoth := strings.Cut(volume, ":")
	if !hasBoth && partial.Known(volume) {
		return ""
	}
	return host
}

func volume(word partial.Word) []Use {
	if host := hostSide(word.Text); host != "" {
		return []Use{use(Read, word.With(host))}
	}
	return nil
}
