package programs

import (
	"slices"
	"strings"
)

// namesItsWrites has the programs that change no file but those that their
// entries name. gzip and tar are not here: they derive names of their own.
const namesItsWrites = `: [ test true false echo printf cd pushd popd pwd dirs export unset set shopt local declare read
	shift break continue return exit wait sleep type which command builtin exec eval time env nice timeout xargs bash sh kill
	cat head tail wc grep egrep fgrep rg fd find ls tree stat file du df diff cmp comm cut tr nl od rev tac paste column
	sort uniq jq seq date uname whoami id ps basename dirname readlink realpath md5sum sha256sum printenv
	sed awk tee touch truncate mkdir rmdir rm unlink cp mv ln chmod`

// onlyReadHistory write nothing, unless the call is seen to write.
var onlyReadHistory = []form{
	{command: "git status|log|show|diff|blame|grep|shortlog|describe|ls-files|ls-tree|cat-file|rev-parse|rev-list|merge-base"},
	{command: "git show-ref|for-each-ref|check-ignore"},
}

// writeUnnamedFiles obey a script that is not seen, or make backups.
var writeUnnamedFiles = []form{
	{command: "sed|awk", option: "-f"},
	{command: "cp|mv|ln", option: "-b"}, {command: "cp|mv|ln", option: "--backup"},
	{command: "cp|mv|ln", option: "-S"}, {command: "cp|mv|ln", option: "--suffix"},
}

// NamesItsWrites reports whether every file that a call may change shows among its uses.
func NamesItsWrites(name string, call *Invocation) bool {
	if hasForm(writeUnnamedFiles, name, call) {
		return false
	}
	return slices.Contains(strings.Fields(namesItsWrites), name) || hasForm(onlyReadHistory, name, call)
}

var discardOnlyFromWorkTree = []form{{command: "git clean|checkout|checkout-index|read-tree|restore|rm|switch"}}

// DiscardsOnlyFromWorkTree reports whether a call of git leaves all commits and stashes where they can be found.
func DiscardsOnlyFromWorkTree(name string, call *Invocation) bool {
	return hasForm(discardOnlyFromWorkTree, name, call)
}

var acceptEmptyFolder = []form{{command: "mkdir"}, {command: "git clone|init"}, {command: "git worktree add"}}

// AcceptsEmptyFolder reports whether a call makes a folder, and can do the same work
// if that is there already and empty. For this, mkdir needs -p, which leaves a mode unset.
func AcceptsEmptyFolder(name string, call *Invocation) bool {
	setsMode := name == "mkdir" && call.Has("-m")
	return hasForm(acceptEmptyFolder, name, call) && !setsMode
}

var replaceFiles = []form{{command: "git config"}, {command: "sed|perl", option: "-i"}}

// ReplacesFiles reports whether a call changes a file by making a new one beside it.
func ReplacesFiles(name string, call *Invocation) bool { return hasForm(replaceFiles, name, call) }

var keepContent = []form{{command: "touch|mkdir|chmod|chown|chgrp"}, {command: "tee", option: "-a"}}

// KeepsContent reports whether a call's writes leave what is in the files as it is.
func KeepsContent(name string, call *Invocation) bool { return hasForm(keepContent, name, call) }

var listFolders = []form{{command: "ls|tree|find|fd|du|rg"}, {command: "grep|egrep|fgrep", option: "-r"}}

// ListsFolders reports whether a call reads the names in a folder that it is given.
func ListsFolders(name string, call *Invocation) bool {
	showsOnlyFolder := name == "ls" && call.Has("-d")
	return hasForm(listFolders, name, call) && !showsOnlyFolder
}
