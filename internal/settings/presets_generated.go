// Code generated from presets/*.toml by go generate. DO NOT EDIT.

package settings

var presets = []preset{
	{
		name: "coding",
		shell: Shell{
			AllowedPaths: []Path{
				{Entry: "{{runtime.cwd}}"},
				{Entry: "{{runtime.tmp}}"},
				{Entry: "/tmp"},
				{Entry: "/dev/tty"},
			},
			AllowlistEnabled: true,
			AllowedCommands: []Command{
				".", ":", "[", "bash", "break", "builtin", "cd", "command", "continue", "deactivate", "declare", "dirs",
				"disown", "echo", "eval", "exec", "exit", "export", "false", "getopts", "hash", "jobs", "kill", "let",
				"local", "mapfile", "popd", "printf", "pushd", "pwd", "read", "readarray", "readonly", "return", "set", "sh",
				"shift", "shopt", "source", "test", "trap", "true", "type", "typeset", "ulimit", "umask", "unset", "wait",
				"env", "nice", "nohup", "setsid", "stdbuf", "time", "timeout", "xargs", "basename", "cat", "chmod", "cp",
				"df", "dirname", "du", "fd", "file", "find", "gunzip", "gzip", "install", "ln", "ls", "mkdir",
				"mktemp", "mv", "readlink", "realpath", "rm", "rmdir", "stat", "tar", "touch", "tree", "truncate", "unlink",
				"unzip", "xz", "zcat", "zip", "awk", "base64", "bc", "cmp", "column", "comm", "cut", "diff",
				"egrep", "expand", "expr", "fgrep", "fold", "gawk", "grep", "head", "hexdump", "iconv", "join", "jq",
				"md5sum", "nl", "od", "paste", "patch", "perl", "rev", "rg", "sed", "seq", "sha1sum", "sha256sum",
				"shasum", "shuf", "sort", "split", "sqlite3", "strings", "tac", "tail", "tee", "tr", "uniq", "wc",
				"xxd", "yes", "yq", "curl", "date", "free", "gh", "git", "hostname", "id", "lsof", "nproc",
				"pgrep", "printenv", "ps", "sleep", "uname", "ss", "uptime", "wget", "which", "whoami", "go", "gofmt",
				"goimports", "golangci-lint", "staticcheck", "black", "coverage", "django-admin", "flake8", "isort", "mypy", "pip", "pip3", "poetry",
				"pylint", "pyright", "pytest", "python", "python3", "python3.10", "python3.11", "python3.12", "python3.13", "python3.14", "ruff", "flask",
				"gunicorn", "pre-commit", "sphinx-build", "tox", "uv", "uvicorn", "uvx", "bun", "eslint", "jest", "node", "npm",
				"npx", "pnpm", "prettier", "tsc", "tsx", "vitest", "yarn", "cargo", "rustc", "rustfmt", "rustup", "gradle",
				"jar", "java", "javac", "mvn", "ar", "c++", "cc", "clang", "clang++", "cmake", "ctest", "g++",
				"gcc", "make", "ninja", "nm", "objdump", "pkg-config", "clang-format", "ldd", "shellcheck",
			},
			AllowEnvPrefix: true,
			ExpandPaths:    true,
			ReadOnlyPaths: []Path{
				{Entry: "/usr"},
				{Entry: "/bin"},
				{Entry: "/sbin"},
				{Entry: "/lib"},
				{Entry: "/lib64"},
				{Entry: "/opt"},
				{Entry: "/etc"},
				{Entry: "/nix/store"},
				{Entry: "/System"},
				{Entry: "/Library"},
				{Entry: "/proc/cpuinfo"},
				{Entry: "/proc/meminfo"},
				{Entry: "/proc/version"},
				{Entry: "/dev/zero"},
				{Entry: "/dev/random"},
				{Entry: "/dev/urandom"},
				{Entry: "{{runtime.cwd}}/.git/hooks"},
			},
			DeniedPaths: []Pattern{
				{Path: Path{Entry: "**/.env"}},
				{Path: Path{Entry: "**/.env.*"}},
				{Path: Path{Entry: "!**/.env*.example"}},
				{Path: Path{Entry: "!**/.env*.sample"}},
				{Path: Path{Entry: "!**/.env*.template"}},
				{Path: Path{Entry: "~/.ssh"}},
				{Path: Path{Entry: "~/.gnupg"}},
				{Path: Path{Entry: "~/.aws"}},
				{Path: Path{Entry: "~/.azure"}},
				{Path: Path{Entry: "~/.kube"}},
				{Path: Path{Entry: "~/.config/gcloud"}},
				{Path: Path{Entry: "~/.config/gh"}},
				{Path: Path{Entry: "~/.docker/config.json"}},
				{Path: Path{Entry: "~/.netrc"}},
				{Path: Path{Entry: "~/.git-credentials"}},
				{Path: Path{Entry: "~/.pypirc"}},
				{Path: Path{Entry: "~/.cargo/credentials.toml"}},
				{Path: Path{Entry: "/etc/shadow"}},
				{Path: Path{Entry: "/etc/gshadow"}},
				{Path: Path{Entry: "/etc/ssh/ssh_host_*_key"}},
				{Path: Path{Entry: "/etc/ssl/private"}},
			},
			ExecutablePaths: []Path{
				{Entry: "{{runtime.cwd}}"},
				{Entry: "{{runtime.venv}}/bin"},
			},
			AllowUnquotedHeredocs: true,
			OnUnlisted:            "ask",
			OnUnresolved:          "confine",
			Rules: []Rule{
				{
					Command:  "sudo|su|doas|pkexec",
					Decision: "deny",
					Reason:   "Work without extra privileges, or ask the user to run this.",
					Match: []string{
						"sudo ls", "env su root -c ls",
					},
					NotMatch: []string{
						"echo sudo",
					},
				},
				{
					Command:  "shutdown|reboot|halt|poweroff|mkfs|mkfs.*|mke2fs|wipefs",
					Decision: "deny",
					Reason:   "This stops the machine or wipes a disk. Ask the user to do it.",
					Match: []string{
						"shutdown -h now", "mkfs.ext4 disk.img",
					},
					NotMatch: []string{
						"grep shutdown README.md",
					},
				},
				{
					Command:  "kill -9|-KILL|-SIGKILL|-15|-TERM|-SIGTERM|-HUP|-INT|-- -1",
					Decision: "deny",
					Reason:   "That signals every process of the user. Name the process by its id.",
					Match: []string{
						"kill -9 -1", "kill -s KILL -- -1", "kill -- -1",
					},
					NotMatch: []string{
						"kill -9 4321", "kill -1 4321",
					},
				},
				{
					Command:  "git push -f|--force|--mirror",
					Decision: "deny",
					Reason:   "A force push can destroy other people's commits. Use --force-with-lease.",
					Match: []string{
						"git push origin main --force", "git -C . push -uf",
					},
					NotMatch: []string{
						"git push --force-with-lease",
					},
				},
				{
					Command:  "git push +*",
					Decision: "deny",
					Reason:   "A refspec that begins with + is a force push. Use --force-with-lease.",
					Match: []string{
						"git push origin +main",
					},
					NotMatch: []string{
						"git push origin main",
					},
				},
				{
					Command:  "git push",
					Decision: "ask",
					Reason:   "A push publishes commits.",
					Match: []string{
						"git push origin main",
					},
					NotMatch: []string{
						"git stash push",
					},
				},
				{
					Command:  "npm|pnpm|yarn|bun|cargo|poetry|uv|gradle|gradlew publish|unpublish|yank",
					Decision: "ask",
					Reason:   "This changes what a registry offers to everyone.",
					Match: []string{
						"npm publish", "cargo publish -p app",
					},
					NotMatch: []string{
						"npm run build",
					},
				},
				{
					Command:  "twine|mvn|mvnw upload|deploy",
					Decision: "ask",
					Reason:   "This publishes a package.",
					Match: []string{
						"python -m twine upload dist/app.whl", "mvn clean deploy",
					},
					NotMatch: []string{
						"mvn test",
					},
				},
				{
					Command:  "gh release|repo|gist|pr create|delete|upload|merge",
					Decision: "ask",
					Reason:   "This publishes or deletes something on GitHub.",
					Match: []string{
						"gh release create v1", "gh pr merge 7",
					},
					NotMatch: []string{
						"gh pr view 7",
					},
				},
				{
					Command:  "git reset --hard",
					Decision: "ask",
					Reason:   "This discards uncommitted work. git stash keeps it.",
					Match: []string{
						"git reset --hard HEAD~1",
					},
					NotMatch: []string{
						"git reset --soft HEAD~1",
					},
				},
				{
					Command:  "git clean|checkout|switch -f",
					Decision: "ask",
					Reason:   "This discards uncommitted work. git stash -u keeps it.",
					Match: []string{
						"git clean -fdx", "git checkout --force main",
					},
					NotMatch: []string{
						"git clean -n", "git checkout main",
					},
				},
				{
					Command:  "git checkout|restore .|./|:/",
					Decision: "ask",
					Reason:   "This discards every uncommitted change. Name the files, or use git stash.",
					Match: []string{
						"git checkout -- .", "git restore .",
					},
					NotMatch: []string{
						"git restore main.go",
					},
				},
				{
					Command:  "git stash drop|clear",
					Decision: "ask",
					Reason:   "This discards stashed work.",
					Match: []string{
						"git stash clear",
					},
					NotMatch: []string{
						"git stash pop",
					},
				},
				{
					Command:  "git config core.hooksPath|core.hookspath",
					Decision: "ask",
					Reason:   "This chooses the scripts that git runs later, outside any guard.",
					Match: []string{
						"git config core.hooksPath hooks",
					},
					NotMatch: []string{
						"git config user.name me",
					},
				},
			},
		},
		confine: Confine{
			Mode:       "auto",
			Namespaces: true,
			Network:    true,
			Readable: []Path{
				{Entry: "~/.pyenv"},
				{Entry: "~/.nvm"},
				{Entry: "~/.rustup"},
				{Entry: "~/.cargo/config.toml"},
				{Entry: "~/.config/go/env"},
				{Entry: "~/.config/pip"},
				{Entry: "~/.config/uv"},
				{Entry: "~/.local/lib"},
				{Entry: "~/.local/share/uv"},
				{Entry: "~/.local/share/pipx"},
				{Entry: "~/.local/share/mise"},
			},
			Writable: []Path{
				{Entry: "~/.cache/go-build"},
				{Entry: "~/go/pkg/mod"},
				{Entry: "~/go/pkg/sumdb"},
				{Entry: "~/.cache/golangci-lint"},
				{Entry: "~/.cache/staticcheck"},
				{Entry: "~/.cache/pip"},
				{Entry: "~/.cache/uv"},
				{Entry: "~/.cache/pypoetry"},
				{Entry: "~/.npm"},
				{Entry: "~/.cache/yarn"},
				{Entry: "~/.cache/pnpm"},
				{Entry: "~/.local/share/pnpm/store"},
				{Entry: "~/.bun/install/cache"},
				{Entry: "~/.cargo/registry"},
				{Entry: "~/.cargo/git"},
				{Entry: "~/.cargo/.package-cache"},
				{Entry: "~/.m2/repository"},
				{Entry: "~/.gradle/caches"},
				{Entry: "/dev/shm"},
				{Entry: "/dev/ptmx"},
				{Entry: "/dev/pts"},
			},
		},
	},
	{
		name: "readonly",
		shell: Shell{
			AllowlistEnabled: true,
			AllowedCommands: []Command{
				":", "[", "break", "cd", "command", "continue", "echo", "exit", "export", "false", "local", "popd",
				"printf", "pushd", "pwd", "read", "return", "set", "shift", "test", "true", "type", "env", "timeout",
				"xargs", "awk", "basename", "cat", "cmp", "column", "comm", "cut", "date", "diff", "dirname", "du",
				"egrep", "fgrep", "file", "find", "grep", "head", "jq", "ls", "md5sum", "nl", "od", "paste",
				"readlink", "realpath", "rev", "rg", "sed", "seq", "sha256sum", "sort", "stat", "tac", "tail", "tr",
				"tree", "uname", "uniq", "wc", "which", "whoami",
			},
			AllowEnvPrefix: true,
			ExpandPaths:    true,
			ReadOnlyPaths: []Path{
				{Entry: "{{runtime.cwd}}"},
			},
			DeniedPaths: []Pattern{
				{Path: Path{Entry: "**/.env"}},
				{Path: Path{Entry: "**/.env.*"}},
				{Path: Path{Entry: "!**/.env*.example"}},
				{Path: Path{Entry: "!**/.env*.sample"}},
				{Path: Path{Entry: "!**/.env*.template"}},
				{Path: Path{Entry: "~/.ssh"}},
				{Path: Path{Entry: "~/.gnupg"}},
				{Path: Path{Entry: "~/.aws"}},
				{Path: Path{Entry: "~/.azure"}},
				{Path: Path{Entry: "~/.kube"}},
				{Path: Path{Entry: "~/.config/gcloud"}},
				{Path: Path{Entry: "~/.config/gh"}},
				{Path: Path{Entry: "~/.docker/config.json"}},
				{Path: Path{Entry: "~/.netrc"}},
				{Path: Path{Entry: "~/.git-credentials"}},
				{Path: Path{Entry: "~/.pypirc"}},
				{Path: Path{Entry: "~/.cargo/credentials.toml"}},
			},
			AllowUnquotedHeredocs: true,
			OnUnlisted:            "deny",
			OnUnresolved:          "deny",
			Rules: []Rule{
				{
					Command:  "git status|log|show|diff|blame|grep|shortlog|describe|reflog|branch|tag|stash|remote|config|ls-files|ls-tree|cat-file|rev-parse|rev-list|merge-base|show-ref|for-each-ref|check-ignore",
					Decision: "allow",
					Reason:   "These read the history.",
					Match: []string{
						"git log --oneline", "git --no-pager diff",
					},
					NotMatch: []string{
						"git commit -m log",
					},
				},
			},
		},
		confine: Confine{
			Mode:       "auto",
			Namespaces: true,
			Network:    true,
		},
	},
}
