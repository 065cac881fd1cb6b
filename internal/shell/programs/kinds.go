package programs

import (
	"slices"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A kind is the tables' name for what a word means to its program.
type kind string

// The kinds that stand for one Role, which says what they mean.
const (
	kindRead       kind = "read"
	kindWrite      kind = "write"
	kindReplace    kind = "replace"
	kindAlter      kind = "alter"
	kindRewrite    kind = "rewrite"
	kindRemove     kind = "remove"
	kindMkdir      kind = "mkdir"
	kindChdir      kind = "chdir"
	kindScript     kind = "script"
	kindCopy       kind = "copy"
	kindCopyTree   kind = "copytree"
	kindMove       kind = "move"
	kindHardLink   kind = "hardlink"
	kindSymlink    kind = "symlink"
	kindDest       kind = "dest"
	kindTarget     kind = "target"
	kindInto       kind = "into"
	kindUnder      kind = "under"
	kindShell      kind = "shell"
	kindHook       kind = "hook"
	kindEnv        kind = "env"
	kindUnset      kind = "unset"
	kindLoader     kind = "loader"
	kindStartup    kind = "startup"
	kindSearchPath kind = "searchpath"
	kindPrompt     kind = "prompt"
)

// The kinds that any program may need.
const (
	kindText        kind = "text"        // neither a path nor code
	kindPath        kind = "path"        // may be a path or hold one, which is judged as a read
	kindPathList    kind = "pathlist"    // paths between colons, like PYTHONPATH
	kindFileList    kind = "filelist"    // a file that names the files to work on: tar -T
	kindUnknownCode kind = "unknowncode" // makes the program run code that cannot be checked
	kindURL         kind = "url"         // a URL, which may be a file: URL
	kindRemote      kind = "remote"      // a URL, host:path, or a local path
	kindOutput      kind = "output"      // a file to write, or - for stdout
	kindCode        kind = "code"        // an interpreter's program, which is not read: python -c
)

// The kinds that hold a secret, which [Invocation.Secrets] lists. So does a kindCookies.
const (
	kindSecret      kind = "secret"      // text, all of it secret: redis-cli -a PASSWORD
	kindLogin       kind = "login"       // text, secret after the user: curl -u USER:PASSWORD
	kindSecretPair  kind = "secret-pair" // text, secret after the name: kubectl --from-literal NAME=VALUE
	kindPassSource  kind = "pass-source" // openssl -passin pass:PASSWORD, or file:FILE
	kindCertificate kind = "certificate" // curl -E FILE:PASSWORD
)

// The kinds that steer the scanner, and have no uses of their own.
const (
	kindCommand   kind = "command"   // this word and all after it are a command to run
	kindTool      kind = "tool"      // the same, but not sought in PATH: npx jest
	kindArguments kind = "arguments" // is split into further arguments: env -S
	kindNone      kind = "none"      // no word at all, as in the rule "cwd=none"
)

// The kinds of particular programs.
const (
	kindFileOrPipe        kind = "file-or-pipe"       // strace -o FILE, or -o '|COMMAND'
	kindShellOrStdin      kind = "shell-or-stdin"     // shellguard run TEXT, or - for stdin
	kindVolume            kind = "volume"             // docker run -v HOST:CONTAINER
	kindCurlData          kind = "curl-data"          // curl -d @FILE
	kindCheckpoint        kind = "checkpoint"         // tar --checkpoint-action=exec=COMMAND
	kindMakeOperand       kind = "make-operand"       // make NAME=VALUE, or a target
	kindLabel             kind = "label"              // bazel build //app:all, or a path
	kindTrace             kind = "trace"              // GIT_TRACE=1, or an absolute file to write
	kindRevision          kind = "revision"           // git show REVISION:FILE, or either alone
	kindLineRange         kind = "linerange"          // git log -L START,END:FILE
	kindGitConfig         kind = "gitconfig"          // git -c KEY=VALUE
	kindReadAtTop         kind = "read-at-top"        // a read, from the top of git's work tree
	kindWriteAtTop        kind = "write-at-top"       // a write, from there
	kindPathspec          kind = "pathspec"           // git's pattern for files that it reads
	kindGitWrite          kind = "git-write"          // the same, for files that it writes
	kindGitRemove         kind = "git-remove"         // the same, for files that it removes
	kindCookies           kind = "cookies"            // curl -b NAME=VALUE, or a file
	kindPassedOn          kind = "passed-on"          // gcc -Wl,-Map=FILE
	kindDumpOption        kind = "dump-option"        // gcc -fopt-info=FILE
	kindDependencyOption  kind = "dependency-option"  // gcc -MFfile
	kindReport            kind = "report"             // pytest --cov-report=html:DIR
	kindTestReport        kind = "test-report"        // node --test-reporter-destination=FILE
	kindTarInput          kind = "tar-input"          // a file, or bsdtar's @ARCHIVE
	kindCompressorOptions kind = "compressor-options" // XZ_OPT=-9
	kindSed               kind = "sed"                // a sed script
	kindSedFile           kind = "sedfile"            // a file that holds one
	kindAwk               kind = "awk"                // an awk program
	kindAwkFile           kind = "awkfile"            // a file that holds one
	kindAwkInput          kind = "awkinput"           // a file to read, or NAME=VALUE
	kindJQ                kind = "jq"                 // a jq filter
	kindSQL               kind = "sql"                // input for sqlite3
	kindSQLFile           kind = "sqlfile"            // a file that holds some
	kindDatabase          kind = "database"           // sqlite3's file, or a file: URI
)

var kindOfRole = [...]kind{
	Read: kindRead, Write: kindWrite, Replace: kindReplace, Alter: kindAlter, Rewrite: kindRewrite,
	Remove: kindRemove, Mkdir: kindMkdir, Chdir: kindChdir, Script: kindScript,
	Copy: kindCopy, CopyTree: kindCopyTree, Move: kindMove, HardLink: kindHardLink, Symlink: kindSymlink,
	Dest: kindDest, Target: kindTarget, Into: kindInto, Under: kindUnder,
	Shell: kindShell, Hook: kindHook, Env: kindEnv, Unset: kindUnset,
	Loader: kindLoader, Startup: kindStartup, SearchPath: kindSearchPath, Prompt: kindPrompt,
}

func (k kind) startsCommand() bool { return k == kindCommand || k == kindTool }

// isText reports whether a word of this kind is never a path or code.
func (k kind) isText() bool {
	return k == kindText || k == kindSecret || k == kindLogin || k == kindSecretPair
}

// usesOf returns what a program does with a word of the given kind.
func usesOf(k kind, word partial.Word) []Use {
	if role := Role(slices.Index(kindOfRole[:], k)); role >= Read {
		return []Use{use(role, word)}
	}
	switch k {
	case kindText, kindSecret, kindLogin, kindSecretPair:
		return nil
	case kindPassSource:
		return passSource(word)
	case kindCertificate:
		return certificate(word)
	case kindPath:
		return possiblePaths(word)
	case kindPathList:
		return pathList(word)
	case kindFileList:
		return []Use{use(Read, word), unknown(UnknownPath, word, "is a list of files that only the program reads")}
	case kindUnknownCode:
		return unknownCode(word)
	case kindURL:
		return fileURL(word)
	case kindRemote:
		return remote(word)
	case kindOutput:
		return output(word)
	case kindCode:
		return []Use{use(Code, word)}
	case kindPathspec:
		return pathspecUses(Read, word)
	case kindGitWrite:
		return pathspecUses(Rewrite, word)
	case kindGitRemove:
		return pathspecUses(Remove, word)
	case kindCookies:
		return cookies(word)
	case kindPassedOn:
		return passedOnOptions(word)
	case kindDumpOption:
		return dumpOption(word)
	case kindCompressorOptions:
		return compressorOptions(word)
	case kindDependencyOption:
		return dependencyOption(word)
	case kindReport:
		return report(word)
	case kindTestReport:
		return testReport(word)
	case kindTarInput:
		return tarInput(word)
	case kindFileOrPipe:
		return fileOrPipe(word)
	case kindShellOrStdin:
		return shellOrStdin(word)
	case kindVolume:
		return volume(word)
	case kindCurlData:
		return uploadedFiles(word)
	case kindCheckpoint:
		return checkpointAction(word)
	case kindMakeOperand:
		return makeOperand(word)
	case kindLabel:
		return label(word)
	case kindTrace:
		return traceTarget(word)
	case kindRevision:
		return revision(word)
	case kindLineRange:
		return lineRange(word)
	case kindGitConfig:
		return gitAssignment(word)
	case kindReadAtTop:
		return fromTop(usesOf(kindRead, word))
	case kindWriteAtTop:
		return fromTop(usesOf(kindWrite, word))
	case kindSed:
		return readSed(word)
	case kindSedFile:
		return scriptIn(readSed, word)
	case kindAwk:
		return readAwk(word)
	case kindAwkFile:
		return scriptIn(readAwk, word)
	case kindAwkInput:
		return awkInput(word)
	case kindJQ:
		return readJQ(word)
	case kindSQL:
		return readSQL(word)
	case kindSQLFile:
		return scriptIn(readSQL, word)
	case kindDatabase:
		return database(word)
	}
	panic("programs: the tables name an unknown kind " + k)
}

func unknownCode(word partial.Word) []Use {
	return []Use{unknown(UnknownCode, word, "makes the program run code that cannot be checked")}
}

// scriptIn returns the use of a file that holds a script in the given language.
func scriptIn(language func(partial.Word) []Use, word partial.Word) []Use {
	script := use(Script, word)
	script.Language = language
	return []Use{script}
}
