package approvals

import "testing"

func TestGistLeavesOutWhatShapesOutput(t *testing.T) {
	for retry, want := range map[string]string{
		"git push 2>&1 | tail":                             "git push",
		"git push 2>&1|tail -n 20":                         "git push",
		"git push |& head -5":                              "git push",
		"git push 2>/dev/null | grep -v '^remote' | wc -l": "git push",
		"git push | sed -n 1,5p | sort | uniq -c | jq .":   "git push",
		"git push 2>&1 | tee push.log | tail -3":           "git push",
		"git push >/tmp/push.txt":                          "git push",
		"git push >/tmp/push.out 2>&1":                     "git push",
		`git push 2>&1 | tail; echo "exit: $?"`:            "git push",
		"cd a && git push 2>&1 | tail -1 && git status":    "cd a && git push && git status",
		"git push | tail; git status | head":               "git push; git status",
		"cat a | sh 2>&1 | tail":                           "cat a | sh",
		"sh <<E 2>&1 | tail\nls | head\nE":                 "sh <<E\nls | head\nE",
	} {
		if got := Gist(retry); got != want {
			t.Errorf("Gist(%q) = %q, want %q", retry, got, want)
		}
	}
}

func TestGistKeepsWhatDoesMore(t *testing.T) {
	for _, command := range []string{
		"cat a | sh", "cat a | head -1 | sh", "cat a 2>&1 | sh", "rm $(ls | head -1)", "sh -c 'ls | head'",
		"ls | tail ../secret", "ls | grep -r key", "ls | tail <../secret", "ls | tail $(rm x)", "ls | LD_PRELOAD=x tail", "ls | ./tail",
		"ls | tee .envrc", "ls >.envrc", "ls >requirements.txt", "ls >$(rm x).log", "ls | sort -o .envrc", "ls | sed 'w .envrc'", "ls | sed e", "ls | uniq - .envrc",
		"ls | sort --compress-program=sh", "ls | xargs rm", "ls | rm x.log", "ls | { tail; rm x; }", "ls; echo $(rm x) $?", "echo $?", "ls | (",
	} {
		if got := Gist(command); got != command {
			t.Errorf("Gist(%q) = %q", command, got)
		}
	}
}
