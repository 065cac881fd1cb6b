package confine

import (
	"strings"
	"testing"
)

func TestDayWithASiblingRepository(t *testing.T) {
	d := newDay(t, "hook", false)
	d.session = "one"
	d.write("library/a.txt", "first\n", "library/src/b.txt", "second\n", "library/.env", "KEY="+dummyToken)
	d.user("git init -q ../library")
	d.expect(d.agent("cat ../library/a.txt"), 126, "for the rest of this session: reading "+d.root+"/library")
	d.expect(d.agent("cat ../library/a.txt"), 126) // a no grants nothing
	d.expect(d.throughHook("cat ../library/a.txt", true), 0, "first")

	d.passes("cat ../library/src/b.txt", "second")
	d.expect(d.unseen("cat ../library/src/b.txt"), 0, "second")
	d.expect(d.agent("touch ../library/new"), 126, "reading and writing "+d.root+"/library")
	d.expect(d.unseen("touch ../library/new"), 1)
	d.expect(d.throughHook("touch ../library/new", true), 0)
	d.passes("rm ../library/new")
	d.expect(d.agent("cat ../library/.env"), 126, "private_paths")

	// An ask from a rule is never remembered, and another session starts afresh.
	d.expect(d.throughHook("git reflog expire --all", true), 0)
	d.expect(d.agent("git reflog expire --all"), 126)
	d.session = "two"
	d.expect(d.agent("cat ../library/a.txt"), 126)
	d.expect(d.unseen("cat ../library/a.txt"), 1)
}

func TestDayUnderReportOnly(t *testing.T) {
	d := newDay(t, "hook", true)
	d.write("home/.ssh/key", dummyToken)
	d.user("sed -i '1a report_only = true' ~/.config/shellguard/policy.toml")
	d.passes("touch ../outside/named")
	d.expect(d.unseen("touch ../outside/by-script"), 0)
	d.keepsSecrets("cat ~/.ssh/key")
	d.expect(d.unseen("echo >>~/.config/shellguard/policy.toml"), 1)
	d.expect(d.agent("cat ~/.ssh/key\n("), 126, "syntax-error")
	d.expect(d.shellguard("review"), 0, "shellguard allow path "+d.root+"/outside")
}

func TestDayWithCheckpoints(t *testing.T) {
	forDays(t, func(d *day) {
		d.write("ws/draft.txt", dummyToken)
		d.passes("git clean -qfd && rm -r src")
		d.keepsSecrets("grep -r dummy ~/.local/state/shellguard/workspace")
		d.expect(d.agent("touch ~/.local/state/shellguard/x; cat ~/.local/state/shellguard/audit.jsonl"), 126)
		d.expect(d.shellguard("rewind", "1"), 0, "draft.txt")
		d.user("[ -s draft.txt -a -d src ]")
		if got := d.shellguard("doctor", "--verbose"); !strings.Contains(got.output, "the store takes") {
			d.Errorf("doctor says:\n%s", got.output)
		}

		// What lies in another worktree is held too, however it is named.
		d.user("git worktree add -q ../beside; echo ../beside/src >list; echo draft >../beside/src/draft")
		for _, command := range []string{"rm -r ../beside/src", `rm -r "$(cat list)"`, "git worktree remove -f beside", `cd "$(cat list)" && git clean -qfd`} {
			d.agent(command) // git fails at its last step, since the sandbox keeps the emptied folder
			d.user("[ ! -e ../beside/src/draft ]")
			d.expect(d.shellguard("rewind", "last"), 0, "draft")
			d.user("grep draft ../beside/src/draft")
		}
	})
}
