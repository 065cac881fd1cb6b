package programs

import (
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

const startupVariables = `BASH_ENV SHELLOPTS BASHOPTS BASH_CMDS BASH_ALIASES BASH_COMPAT BASH_ARGV0 BASH_LOADABLES_PATH
	BASH_XTRACEFD POSIXLY_CORRECT POSIX_PEDANTIC GLOBIGNORE GLOBSORT EXECIGNORE DIRSTACK FUNCNEST TEXTDOMAINDIR ZDOTDIR`

// variables gives the kind of value of the variables that programs act on.
// A name that ends in "*" is a prefix.
var variables = []struct{ kind, names string }{
	{"searchpath", "PATH"},
	{"prompt", "PS4"},
	{"startup", startupVariables + " BASH_FUNC_*"},
	{"loader", "LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH LD_PROFILE LD_DEBUG_OUTPUT DYLD_* GCONV_PATH"},
	{"hook", `PAGER MANPAGER GIT_PAGER GH_PAGER SYSTEMD_PAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GH_EDITOR
		SUDO_EDITOR GH_BROWSER GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS SSH_ASKPASS SUDO_ASKPASS GIT_EXTERNAL_DIFF
		GIT_PROXY_COMMAND RSYNC_RSH RSYNC_CONNECT_PROG RUSTC_WRAPPER RUSTC_WORKSPACE_WRAPPER`},
	{"opaque", `TAR_OPTIONS GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT GIT_ALLOW_PROTOCOL GIT_EXEC_PATH LESSOPEN LESSCLOSE
		ZIPOPT ZIP UNZIP UNZIPOPT SIMPLE_BACKUP_SUFFIX`},
	{"paths", "PYTHONPATH NODE_PATH CLASSPATH PERL5LIB RUBYLIB AWKPATH AWKLIBPATH GIT_ALTERNATE_OBJECT_DIRECTORIES"},
	{"read", `HOME XDG_CONFIG_HOME GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_TEMPLATE_DIR
		GIT_CONFIG GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM RIPGREP_CONFIG_PATH CURL_HOME WGETRC PYTHONSTARTUP PYTHONHOME
		MAKEFILES SHELLGUARD_POLICY`},
	{"write", "TMPDIR TAPE GIT_INDEX_FILE GIT_TRACE* HISTFILE SSLKEYLOGFILE CARGO_TARGET_DIR GOBIN"},
	{"text", "IFS CDPATH TZ LANG LC_* PS1 PS2 PS3 TIMEFORMAT GIT_AUTHOR_* GIT_COMMITTER_* MSYS_NO_PATHCONV"},
}

func variableKind(name string) string {
	if name == "" || name[0] > 'Z' {
		return ""
	}
	for _, group := range variables {
		if HasField(group.names, name) {
			return group.kind
		}
		for i := range len(name) {
			if (name[i] == '_' || name[:i+1] == "GIT_TRACE") && HasField(group.names, name[:i+1]+"*") {
				return group.kind
			}
		}
	}
	return ""
}

// Variable returns what setting a variable leads programs to do, or nil.
func Variable(name string, value partial.Word) []Use {
	kind := variableKind(name)
	if kind == "" || value.Text == "" && kind != "searchpath" && kind != "startup" {
		return nil
	}
	if strings.HasPrefix(name, "GIT_") && !HasField("GIT_DIR GIT_WORK_TREE", name) {
		return fromTop(usesOf(kind, value))
	}
	return usesOf(kind, value)
}

// Prefix is like Variable for NAME=value before a command, where any value may be a path.
func Prefix(name string, value partial.Word) []Use {
	if variableKind(name) != "" {
		return Variable(name, value)
	}
	return listedPaths(value)
}

// ChangesShell reports whether the variable, if inherited, would make a shell
// run something other than the script that was checked.
func ChangesShell(name string) bool {
	return name == "ENV" || name == "PS4" || HasField(startupVariables, name) || strings.HasPrefix(name, "BASH_FUNC_") || strings.HasSuffix(name, "()")
}
