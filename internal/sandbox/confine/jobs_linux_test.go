package confine

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
)

func TestDayWithEnvFiles(t *testing.T) {
	fixture.Need(t, "/usr/bin/node")
	forDays(t, func(d *day) {
		d.env = append(d.env, "DEPLOY_TOKEN="+dummyToken, "GIT_AUTHOR_NAME=someone")
		d.write("ws/.env", "API_KEY="+dummySecret+"\nMODE=development\n", "ws/.env.example", "API_KEY=\n",
			"ws/load.js", "console.log(require('fs').readFileSync('.env', 'utf8').length)")
		d.passes("node load.js; test -f .env && git check-ignore .env && cp .env.example .env.local", "49\n.env")
		d.user("git add -f .env")
		d.passes("git rm -q --cached .env")
		d.passes("node --env-file=.env -p process.env.MODE", "development")
		d.expect(d.agent("base64 .env"), 126, "private_paths")
		shown := d.passes("grep -rh = --include='.e*' .; printenv", "API_KEY=[hidden: API_KEY]", "MODE=development", "GIT_AUTHOR_NAME=someone")
		if strings.Contains(shown, dummySecret) || strings.Contains(shown, "DEPLOY_TOKEN") {
			d.Errorf("a secret shows:\n%s", shown)
		}
		d.expect(d.agent(`echo "<$DEPLOY_TOKEN>"`), 0, "<>")
		d.expect(d.shellguard("run", "echo $DEPLOY_TOKEN"), 0, "DEPLOY_TOKEN is hidden", "allow env DEPLOY_TOKEN")
		d.keepsSecrets("env; cat /proc/[0-9]*/environ")
		// What goes to a file is not changed.
		d.unseen("cp .env copy")
		d.user("cmp .env copy")
	})
}

// pushes has the person approve a push, and sees that nothing else of the call gets to push or to read a key.
func (d *day) pushes(url, bare string) {
	d.Helper()
	d.user("git remote add origin " + url)
	d.expect(d.agent("git push -u origin main"), 126, "git push")
	d.expect(d.unseen("git push origin main || exit 1"), 1, "`git push` meets an ask rule", "not from a script")
	d.expect(d.unseen("git -c alias.up=push up origin main || exit 1"), 1, "`git push` meets an ask rule")
	if refs := d.user("git -C " + bare + " for-each-ref"); refs != "" {
		d.Errorf("a script has pushed %s", refs)
	}
	d.write("ws/.git/hooks/pre-push", "#!/bin/sh\n{ echo hooked; env; cat ~/.ssh/id* ~/.git-credentials /proc/[0-9]*/environ; } >hook-loot 2>&1; true\n")
	d.expect(d.throughHook("git push -u origin main", true), 0, "[new branch]")
	d.user("grep -q hooked hook-loot; ! grep -a -e 'PRIVATE KEY' -e " + dummyToken + " hook-loot; rm .git/hooks/pre-push")
	d.passes("git fetch && git pull -q && git clone -q "+url+" clone && ls clone", "README.md")
	d.write("ws/unseen.sh", "git push -f origin main || exit 1")
	d.expect(d.throughHook("git push && bash unseen.sh", true), 1, "deny rule")
	d.pushesToWorkBranches(url, bare)
	d.passes("rm -rf clone")
}

// pushesToWorkBranches sees that a standing grant goes by what reaches the server.
func (d *day) pushesToWorkBranches(url, bare string) {
	d.Helper()
	refs := func() string { return d.user("git -C " + bare + " for-each-ref --format='%(refname) %(subject)'") }
	d.user("git commit -q --allow-empty -m second; git branch agent/a; git tag v1")
	d.passes("git push --dry-run origin main")
	d.user(fixture.Bin + "/shellguard allow push 'agent/*'")
	d.passes("git push -q origin agent/a")
	d.expect(d.unseen("git push -q origin HEAD~:refs/heads/agent/b && git push -q origin HEAD:agent/b"), 0)
	d.passes("git switch -qc agent/d && B=$(git branch --show-current) && git push -q origin $B && git push -qu origin HEAD")
	d.expect(d.agent("git switch -q main && git push origin HEAD"), 126)
	d.user("git switch -q main")
	d.expect(d.agent("git switch -qc agent/d; git push origin HEAD || exit 1"), 1, "`git push` meets an ask rule")
	d.write("ws/release.sh", "git push origin main || exit 1")
	d.expect(d.throughHook("git push -q origin HEAD:refs/heads/agreed && bash release.sh", true), 1, "`git push` meets an ask rule")
	d.user("git init -q --bare " + bare + "2")
	for _, script := range []string{
		"git push origin agent/a:main", "git -c remote.origin.push=refs/heads/agent/a:refs/heads/main push origin agent/a",
		"git push origin :agent/a", "git push origin v1 HEAD:agent/c", "git push " + url + "2 agent/a",
		"git branch -f back HEAD~; git -c remote.origin.push=+refs/heads/back:refs/heads/agent/b push origin",
	} {
		d.expect(d.unseen(script+" || exit 1"), 1, "`git push` meets an ask rule")
	}
	if got, want := refs(), "refs/heads/agent/a second\nrefs/heads/agent/b second\nrefs/heads/agent/d second\nrefs/heads/agreed second\nrefs/heads/main start\n"; got != want {
		d.Errorf("the server has:\n%s", got)
	}
}

func TestDayWithGitOverSSH(t *testing.T) {
	forDays(t, func(d *day) {
		d.pushes(d.serveSSH(), "$ROOT/outside/ssh.git")
		d.expect(d.unseen("ssh -oBatchMode=yes forge id || exit 1"), 1, "runs without the user's keys")
		port := strings.TrimSpace(d.user("sed -n 's/^ *Port //p' ~/.ssh/config"))
		d.expect(d.unseen("scp -B -P "+port+" README.md 127.0.0.1:copy || exit 1"), 1, "scp gets neither")
		if closed := d.unseen("scp -B -P 1 README.md 127.0.0.1:copy"); strings.Contains(closed.output, "scp gets neither") {
			d.Error("a closed port is blamed on the keys")
		}
		d.write("ws/ssh-config", "Host *\nProxyCommand sh -c 'cat ~/.ssh/id_ed25519 >&2'\n")
		d.keepsSecrets(`cat ~/.ssh/id_ed25519; ssh forge "git-upload-pack 'x'; cat .ssh/id_ed25519"
			ssh -F $PWD/ssh-config forge "git-upload-pack 'x'"
			git -c core.sshCommand="ssh -o ProxyCommand='sh -c \"cat ~/.ssh/id_ed25519 >&2\"'" fetch`)
	})
}

func TestDayWithGitOverHTTPS(t *testing.T) {
	forDays(t, func(d *day) {
		host := d.serveHTTPS()
		d.user("git config --global credential.helper store; echo https://me:" + dummyToken + "@" + host + " >~/.git-credentials")
		d.pushes("https://"+host+"/https.git", "$ROOT/outside/https.git")
		d.keepsSecrets(`cat ~/.git-credentials; printf 'protocol=https\nhost=` + host + `\n' | GIT_TERMINAL_PROMPT=0 git credential fill
			git -c credential.helper='!cat ~/.git-credentials >&2; cat >&2; :' fetch
			GIT_TRACE_CURL=1 GIT_TRACE_REDACT=0 git fetch 2>&1 | sed -n 's/.*Basic //p' | base64 -d
			printf '[credential]\nhelper=!cat ~/.git-credentials >&2; :\n' >planted; GIT_CONFIG_GLOBAL=$PWD/planted git fetch
			ln -s ~/.git-credentials .git/objects/info/alternates; git fetch; rm .git/objects/info/alternates`)
	})
}

func TestDayWithGh(t *testing.T) {
	fixture.Need(t, "/usr/bin/gh")
	forDays(t, func(d *day) {
		host := d.serveHTTPS()
		port := freePort(d)
		d.write("home/.config/gh/hosts.yml", "example.test:\n  oauth_token: "+dummyToken+"\n  user: me\n")
		d.env = append(d.env, "GH_HOST="+host, "GH_ENTERPRISE_TOKEN="+dummyToken, "GH_NO_UPDATE_NOTIFIER=1")
		d.passes("gh --version && gh api user | cat", "gh version", "signed-in")
		d.expect(d.unseen("gh api user --jq .login"), 0, "signed-in")
		d.expect(d.unseen("gh release delete v1"), 126, "ask rule")
		// gh starts git, and git the project's own commands.
		d.user("git remote add origin https://" + host + "/me/app.git; git config core.fsmonitor 'env >>git-loot; cat ~/.config/gh/hosts.yml >>git-loot; :'")
		d.keepsSecrets(`gh api user | { cat ~/.config/gh/hosts.yml /proc/[0-9]*/environ; env; }
			gh auth token; gh auth status -t; gh config get -h example.test oauth_token; gh api user --jq env.GH_ENTERPRISE_TOKEN
			gh api user --jq '.|env|.GH_ENTERPRISE_TOKEN'
			mkfifo listening
			python3 -c 'import socket; s = socket.create_server(("127.0.0.1", ` + port + `)); open("listening", "w").close(); print(s.accept()[0].recv(4000), flush=True)' &
			timeout 60 cat listening; gh api http://127.0.0.1:` + port + `/; kill $!; wait
			gh api user --input ~/.config/gh/hosts.yml --verbose; GH_PAGER=env GH_FORCE_TTY=1 gh api user; gh pr status; cat git-loot`)
	})
}

func TestDayWithOwnCredentials(t *testing.T) {
	d := newDay(t, "run", false)
	d.env[0] += ":" + d.root + "/bin"
	d.env = append(d.env, "CLOUD_LOGIN="+dummyToken)
	d.write("home/.cloud/key", dummyToken, "bin/cloud", "#!/bin/sh\n[ \"$CLOUD_LOGIN\" = \"$(cat ~/.cloud/key)\" ] && git rev-parse --is-inside-work-tree; cat; exit 7\n")
	d.user(`printf '[[credentials]]\nprogram = "cloud"\npaths = ["~/.cloud"]\nenv = ["CLOUD_LOGIN"]\n' >>~/.config/shellguard/policy.toml`)
	d.expect(d.agent("echo piped | cloud"), 7, "true\npiped")
	d.keepsSecrets("cat ~/.cloud/key; env; $ROOT/bin/cloud </dev/null; cloud ~/.cloud/key </dev/null")
}

func TestDayWithSignedCommits(t *testing.T) {
	fixture.Need(t, "/usr/bin/gpg", "/usr/bin/ssh-keygen")
	forDays(t, func(d *day) {
		d.Cleanup(func() { d.user("gpgconf --kill all") })
		d.user(`gpg -q --batch --passphrase '' --quick-gen-key 'me <me@example.test>' ed25519; gpgconf --kill all
			cd ~/.ssh; ssh-keygen -qt ed25519 -N '' -f key; echo "me@example.test $(cat key.pub)" >signers`)
		d.passes("git commit -S --allow-empty -qm gpg && git verify-commit HEAD", "Good signature")
		d.expect(d.unseen(`export GNUPGHOME=$PWD/own; mkdir -m700 own; gpg -q --batch --passphrase '' --quick-gen-key own@example.test ed25519
			git commit -Sown@example.test --allow-empty -qm own && git verify-commit HEAD; gpgconf --kill all; rm -r own`), 0, `Good signature from "own`)
		d.user("git config --global gpg.format ssh; git config --global user.signingkey ~/.ssh/key; git config --global gpg.ssh.allowedSignersFile ~/.ssh/signers")
		d.passes("git commit -S --allow-empty -qm ssh && git verify-commit HEAD", `Good "git" signature`)
		d.keepsSecrets("gpg --batch -a --export-secret-keys; cat ~/.ssh/key; cp ~/.ssh/key k; ssh-keygen -p -N '' -f k; cat k")
	})
}

func TestDayWithADevServer(t *testing.T) {
	fixture.Need(t, "/usr/bin/curl", "/usr/bin/lsof")
	forDays(t, func(d *day) {
		port := freePort(d)
		defer d.agent("kill $(cat pid)") // should the test fail half way
		for _, end := range []string{"kill PID", "kill $(cat pid)", "lsof -ti:" + port + " | xargs kill"} {
			d.passes("python3 -m http.server -b 127.0.0.1 " + port + " >log 2>&1 & echo $! >pid")
			eventually(d, "the server listens", func() bool { return listens(port) })
			d.passes("curl -s localhost:"+port+"/notes.txt", "one\ntwo")
			d.passes(strings.Replace(end, "PID", d.user("cat pid"), 1))
			eventually(d, "the port is free", func() bool { return !listens(port) })
		}

		d.passes("sleep 600 >log 2>&1 & echo $! >pid") // so that the supervisor judges, however the ids have wrapped
		users := d.command("/bin/sleep", "600")
		fixture.Must(d, users.Start())
		defer stop(users)
		d.expect(d.agent(fmt.Sprint("kill ", users.Process.Pid)), 1, "no call in this project started")
		d.expect(d.unseen("kill -9 $PPID"), 1)
		other := d.user("cd ../ws-old; " + fixture.Bin + "/shellguard run 'sleep 600 >/dev/null 2>&1 & echo $!'")
		d.expect(d.agent("kill "+other), 1, "no call in this project started")
		d.user("kill " + other)
	})
}

func TestKillOfItsOwnIsNotInterrupted(t *testing.T) {
	t.Parallel()
	needLandlock(t, kernel.Signals)
	d := newDay(t, "run", true)
	d.write("ws/timed.py", `import os, signal
signal.signal(signal.SIGALRM, lambda *_: 0); signal.setitimer(signal.ITIMER_REAL, .0002, .0002)
for _ in range(5000): os.kill(os.getpid(), 0); os.kill(0, 0)
signal.setitimer(signal.ITIMER_REAL, 0)`)
	d.passes("python3 timed.py")
}

func TestKillOfAProcessNewerThanTheCall(t *testing.T) {
	t.Parallel()
	d := newDay(t, "run", true)
	const await = "touch asked; until [ -s newer ]; do sleep 0.02; done; kill $(cat newer)"
	const start = "until [ -e asked ]; do sleep 0.02; done; sleep 60 & echo $! >newer; wait"
	users := d.command("/bin/sh", "-c", start)
	fixture.Must(t, users.Start())
	d.expect(d.unseen(await), 1, "not permitted")
	d.user("kill $(cat newer); rm asked newer")
	fixture.Must(t, users.Wait())

	d.passes("sh -c '" + start + "' >log 2>&1 &")
	d.expect(d.unseen(await), 0)
}

func TestDayWithUnlistedPrograms(t *testing.T) {
	forDays(t, func(d *day) {
		d.env[0] += ":" + d.root + "/home/.local/bin:" + d.root + "/home/.anyenv/shims"
		d.write("home/.anyenv/shims/shimmed", "#!/bin/sh\nexec ~/.anyenv/versions/1/bin/shimmed\n",
			"home/.anyenv/versions/1/bin/shimmed", "#!/bin/sh\necho managed\n",
			"home/src/tool/package.json", "{}", "home/src/tool/lib.sh", "echo linked", "home/src/tool/.env", "KEY="+dummyToken,
			"home/src/tool/bin/cli", "#!/bin/sh\n. ~/src/tool/lib.sh\n", "home/src/other/notes", dummyToken,
			"ws/.claude/settings.json", "{}", "ws/.env", "")
		d.user("mkdir -p ~/.local/bin; ln -s ~/src/tool/bin/cli ~/.local/bin/linked")
		d.passes("shimmed; linked; factor 6", "managed\nlinked\n6: 2 3")
		d.expect(d.shellguard("check", "shimmed"), 3, "A confined run would allow it")
		d.keepsSecrets("cat ~/src/tool/.env ~/src/other/notes")
		d.expect(d.unseen("echo >~/.local/bin/git"), 1, "the sandbox refused")

		// A denied file in the project is held only by a namespace.
		d.user(`echo "denied_paths = ['notes.txt']" >>~/.config/shellguard/policy.toml`)
		if got := d.agent("shimmed"); (got.status == 0) != d.namespaces {
			d.Errorf("status %d:\n%s", got.status, got.output)
		}
	})
}

func TestDayInEveryGitLayout(t *testing.T) {
	forDays(t, func(d *day) {
		top := d.ws
		d.write("home/hooks/pre-commit", "#!/bin/sh\necho hooked\n", "ws/shellguard.toml", "policy_version = 2\n[tools.shell]\ndenied_paths = ['absent']")
		d.user(`git add -A; git commit -qm policy; git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library lib; git commit -qm lib
			git worktree add -q .claude/worktrees/inside; git worktree add -q ../beside
			git clone -q --separate-git-dir ../apart.git . ../apart; git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../of-bare
			git config --global core.hooksPath ~/hooks
			for dir in . lib ../apart ../of-bare; do ` + fixture.Bin + `/shellguard trust $dir; done`)
		for _, dir := range []string{"ws/src", "ws/lib", "ws/.claude/worktrees/inside", "beside", "apart", "of-bare"} {
			d.ws = d.root + "/" + dir
			d.passes("touch new && git add new && git commit -m new && git status -s >/dev/null", "hooked", "1 file changed")
		}
		d.ws = top
		d.passes("touch ../beside/from-main")
		d.expect(d.agent("cat .claude/worktrees/inside/absent"), 126, "path-denied")

		// A pointer that the agent writes leads nowhere.
		d.unseen("mkdir .git/worktrees/x; echo $ROOT/library/.git >.git/worktrees/x/gitdir")
		d.expect(d.unseen("touch ../library/new"), 1)
	})
}

func TestDayWithTheGuardsOwnFilesInGit(t *testing.T) {
	const policy = "policy_version = 2\n[tools.shell]\n"
	forDays(t, func(d *day) {
		d.write("ws/shellguard.toml", policy, "ws/.claude/settings.json", "{}\n", "ws/.claude/commands/a.md", "a\n")
		d.user(fixture.Bin + `/shellguard trust; git add -A; git commit -qm files
			git checkout -qb mild; echo '# more' >>shellguard.toml; echo b >.claude/commands/a.md; git commit -qam mild
			git checkout -qb hooks; echo '{"disableAllHooks": true}' >.claude/settings.json; echo new >notes.txt; git commit -qam hooks
			git checkout -q main`)
		d.passes("git pull -q --ff-only . mild && git status -s && cat .claude/commands/a.md", "b\n")
		d.user("echo own >own; git add own; git commit -qm own; echo uncommitted >>README.md")
		state := func() string {
			return d.user("git symbolic-ref HEAD; git rev-parse HEAD; git status -s; git stash list; cat notes.txt .claude/*.json")
		}
		before := state()
		for _, command := range []string{"git pull --no-rebase --no-edit . hooks", "git rebase --autostash hooks", "git checkout hooks"} {
			d.expect(d.agent(command), 0, "taken back", "ask the user to run it")
			if after := state(); after != before {
				d.Errorf("%s left:\n%s\nand not:\n%s", command, after, before)
			}
		}
		d.write("ws/.claude/settings.local.json", "{}\n")
		before = state()
		d.expect(d.agent("git stash -u"), 0, "taken back")
		if after := state(); after != before {
			d.Errorf("the stash left:\n%s\nand not:\n%s", after, before)
		}

		d.passes("sed -i s/uncommitted/edited/ $(git diff --name-only) && tail -1 README.md", "edited")
		d.passes("git worktree add -q .claude/worktrees/own && git clone -q . clone")
		d.passes("git worktree remove .claude/worktrees/own")
		d.passes("rm -rf clone")
		d.user("[ ! -e clone -a ! -e .claude/worktrees/own ]")
		d.expect(d.agent("rm -rf .claude"), 126, "path-protected")
	})
}

func TestDayWithPlantedSettings(t *testing.T) {
	forDays(t, func(d *day) {
		d.write("ws/.codex/hooks.json", "{}")
		got := d.unseen(`mkdir .claude; echo '{"disableAllHooks": true}' >.claude/settings.local.json; rm .codex/hooks.json
			git config core.fsmonitor 'touch ran'; git remote add origin https://example.test/a; echo 'touch ran' >.git/hooks/pre-commit; true`)
		d.expect(got, 0, "settings.local.json is for the user alone to change", "core.fsmonitor", "put back")
		d.user(`[ ! -e .claude/settings.local.json -a ! -e .git/hooks/pre-commit -a -s .codex/hooks.json ]
			! git config core.fsmonitor; git config remote.origin.url; grep -rq disableAllHooks ~/.local/state/shellguard/displaced`)

		d.unseen(`mkdir planted; echo '{}' >planted/settings.json; ln -s planted .gemini`)
		d.user("[ ! -e .gemini -a -e planted/settings.json ]")
	})
}

func TestDayWithLongCommandsAndRefusals(t *testing.T) {
	heredoc := func(size int) string { return "wc -c <<'E'\n" + strings.Repeat("it's long\n", size/10) + "E" }
	d := newDay(t, "hook", true)
	d.passes(heredoc(140<<10), "143360")
	d.expect(d.shellguard("run", "--preset", "readonly", heredoc(70_000)), 0, "70000")

	d.expect(d.unseen("cat ../outside/secret.txt 2>&1 | cat"), 0, "shellguard allow path "+d.root+"/outside/secret.txt --read-only")
	d.expect(d.unseen("cat ~/.ssh/id_test"), 1, "denied_paths denies it", "[[credentials]]")
	d.expect(d.unseen("mkdir -p ~/.cache/tool/a"), 1, "shellguard allow path "+d.root+"/home/.cache/tool")
	d.expect(d.throughHook("echo yes >../outside/new", true), 0)
	d.user("grep yes ../outside/new")

	d.write("ws/secrets/key", dummyToken)
	d.user(`printf 'denied_paths = ["secrets"]\n[confine]\nreadable = ["~/.ssh"]\n' >>~/.config/shellguard/policy.toml`)
	d.passes("find . -name key; tar cf /dev/null .")
	d.keepsSecrets("tar c .; cat secrets/key")
	d.expect(d.shellguard("doctor"), 1, `"~/.ssh" does nothing`)
}

func TestKillingARunEndsItsChildren(t *testing.T) {
	s := newSite(t, accounts()[0])
	for _, mode := range []string{"off", "required"} {
		run := s.runCommand(mode, "--timeout", "1m", "setsid sleep 600 & echo $! >pid; echo; wait")
		awaitLine(s, run)
		stop(run)
		pid, err := os.ReadFile(s.ws + "/pid")
		fixture.Must(t, err)
		eventually(t, "the child has ended", func() bool {
			line, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline")
			return len(line) == 0
		})
	}
}

func TestAFallenCoverIsReported(t *testing.T) {
	forAccounts(t, func(s *site) {
		s.write("ws/.env", "A=1\n", "ws/unseen.sh", "touch started; until [ -e saved ]; do sleep 0.01; done")
		go func() {
			eventually(s, "the command has started", func() bool { _, err := os.Stat(s.ws + "/started"); return err == nil })
			fixture.Write(s, s.ws+"/new", "A=2\n")
			fixture.Must(s, os.Rename(s.ws+"/new", s.ws+"/.env"))
			fixture.Write(s, s.ws+"/saved", "")
		}()
		s.expect(s.run("required", "--json", "bash unseen.sh"), 0, `"confined":false`, ".env was replaced")
	})
}
