package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// startupVariables change how bash reads or runs its script.
const startupVariables = `BASH_ENV SHELLOPTS BASHOPTS BASH_CMDS BASH_ALIASES BASH_COMPAT BASH_ARGV0
	BASH_LOADABLES_PATH BASH_XTRACEFD POSIXLY_CORRECT POSIX_PEDANTIC GLOBIGNORE GLOBSORT EXECIGNORE DIRSTACK
	FUNCNEST TEXTDOMAINDIR ZDOTDIR`

// variables gives the kind of value of the variables that programs act on.
var variables = []struct {
	kind     kind
	names    string
	prefixes []string
}{
	{kind: kindSearchPath, names: "PATH"},
	{kind: kindPrompt, names: "PS4"},
	{kind: kindStartup, names: startupVariables, prefixes: []string{"BASH_FUNC_"}},
	{
		kind:     kindLoader,
		names:    "LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH LD_PROFILE LD_DEBUG_OUTPUT GCONV_PATH",
		prefixes: []string{"DYLD_"},
	},
	{
		kind: kindHook,
		names: `PAGER MANPAGER GIT_PAGER GH_PAGER SYSTEMD_PAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR
			GH_EDITOR SUDO_EDITOR GH_BROWSER GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS SSH_ASKPASS SUDO_ASKPASS
			GIT_EXTERNAL_DIFF GIT_PROXY_COMMAND RSYNC_RSH RSYNC_CONNECT_PROG RUSTC_WRAPPER RUSTC_WORKSPACE_WRAPPER`,
	},
	{
		kind: kindUnknownCode,
		names: `TAR_OPTIONS GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT GIT_ALLOW_PROTOCOL GIT_EXEC_PATH
			LESSOPEN LESSCLOSE ZIPOPT ZIP UNZIP UNZIPOPT SIMPLE_BACKUP_SUFFIX`,
	},
	{kind: kindCompressorOptions, names: "XZ_OPT XZ_DEFAULTS GZIP BZIP BZIP2"},
	{
		kind:  kindPathList,
		names: "PYTHONPATH NODE_PATH CLASSPATH PERL5LIB RUBYLIB AWKPATH AWKLIBPATH GIT_ALTERNATE_OBJECT_DIRECTORIES",
	},
	{
		kind: kindRead,
		names: `HOME XDG_CONFIG_HOME GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_TEMPLATE_DIR
			GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM RIPGREP_CONFIG_PATH CURL_HOME WGETRC PYTHONSTARTUP
			PYTHONHOME MAKEFILES SHELLGUARD_POLICY`,
	},
	{
		kind: kindWrite,
		names: `TMPDIR TAPE GIT_CONFIG GIT_INDEX_FILE GIT_OBJECT_DIRECTORY HISTFILE SSLKEYLOGFILE CARGO_TARGET_DIR
			GOBIN`,
	},
	{kind: kindTrace, prefixes: []string{"GIT_TRACE"}},
	{
		kind:     kindText,
		names:    "IFS CDPATH TZ LANG PS1 PS2 PS3 TIMEFORMAT MSYS_NO_PATHCONV",
		prefixes: []string{"LC_", "GIT_AUTHOR_", "GIT_COMMITTER_"},
	},
}

// variableKind returns the kind of a variable's value, or kindNone if it is not listed.
func variableKind(name string) kind {
	if name == "" || !isUpper(name[0]) { // spares a script's own variables the search
		return kindNone
	}
	beginsName := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	for _, group := range variables {
		if HasField(group.names, name) || slices.ContainsFunc(group.prefixes, beginsName) {
			return group.kind
		}
	}
	return kindNone
}

// Variable returns what setting a variable leads programs to do, or nil.
func Variable(name string, value partial.Word) []Use {
	k := variableKind(name)
	if k == kindNone {
		return nil
	}
	mattersWhenEmpty := k == kindSearchPath || k == kindStartup // PATH= searches the working directory
	if value.Text == "" && !mattersWhenEmpty {
		return nil
	}
	// Git moves to the top of its work tree, which these two variables help it find.
	if strings.HasPrefix(name, "GIT_") && !HasField("GIT_DIR GIT_WORK_TREE", name) {
		return fromTop(usesOf(k, value))
	}
	return usesOf(k, value)
}

// Prefix is like Variable for NAME=value before a command, where any value may be a path.
func Prefix(name string, value partial.Word) []Use {
	if variableKind(name) != kindNone {
		return Variable(name, value)
	}
	return pathsInValue(value)
}

// ChangesShell reports whether the variable, if inherited, would make a shell
// run something other than the script that was checked.
func ChangesShell(name string) bool {
	isExportedFunction := strings.HasPrefix(name, "BASH_FUNC_") || strings.HasSuffix(name, "()")
	return isExportedFunction || HasField("ENV PS4", name) || HasField(startupVariables, name)
}
