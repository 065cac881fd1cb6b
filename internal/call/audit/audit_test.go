package audit

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/call/mask"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/policy"
)

func newLog(t testing.TB, env ...string) (*config.Config, string) {
	dir := fixture.Dir(t)
	return config.Empty(dirs.Place{Dir: dir, Env: append(env, "XDG_STATE_HOME="+dir)}), dir + "/shellguard/audit.jsonl"
}

func record(t testing.TB, s *config.Config, e Event) {
	t.Helper()
	if warning, err := Record(s, e); warning != "" || err != nil {
		t.Fatal(warning, err)
	}
}

func commands(t *testing.T, path string) (all []string) {
	t.Helper()
	if unread, err := Read(path, func(e Line) { all = append(all, e.Command) }); err != nil || unread != (Unread{}) {
		t.Fatal(unread, err)
	}
	return all
}

func content(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	fixture.Must(t, err)
	return string(text)
}

func TestLogIsPrivate(t *testing.T) {
	s, path := newLog(t)
	for range 2 {
		record(t, s, Event{})
		for name, want := range map[string]fs.FileMode{path: 0o600, s.Dir + "/shellguard": 0o700} {
			if info, err := os.Stat(name); err != nil || info.Mode().Perm() != want {
				t.Errorf("%s: %v, %v", name, info, err)
			}
		}
		fixture.Must(t, os.Chmod(path, 0o644))
	}
}

func TestOnlyARegularFileIsWritten(t *testing.T) {
	for kind, plant := range map[string]func(string) error{
		"link":      func(path string) error { return os.Symlink("../target", path) },
		"fifo":      func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"directory": func(path string) error { return os.Mkdir(path, 0o700) },
	} {
		s, path := newLog(t)
		fixture.Write(t, s.Dir+"/target", "kept")
		fixture.Must(t, os.Mkdir(s.Dir+"/shellguard", 0o700))
		fixture.Must(t, plant(path))
		if _, err := Record(s, Event{}); err == nil || content(t, s.Dir+"/target") != "kept" {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestOnlyTheDefaultPlaceIsOptional(t *testing.T) {
	s, _ := newLog(t)
	for errno, want := range map[syscall.Errno]bool{syscall.EACCES: true, syscall.EROFS: true, syscall.ENOSPC: false, syscall.EIO: false} {
		named, err := s.WithFlags(config.Flag{Key: config.AuditPath, Text: "/log"})
		fixture.Must(t, err)
		if err := (&fs.PathError{Err: errno}); IsOptional(s, err) != want || IsOptional(named, err) {
			t.Errorf("%v: optional is not %v by default, and false for a named path", errno, want)
		}
	}
}

func TestSecretsStayOutOfEveryField(t *testing.T) {
	s, path := newLog(t, "DEPLOY_TOKEN=from-environ", "EDITOR=harmless")
	record(t, s, Event{
		Request: policy.Request{
			Command: "PASSWORD=/from/command cat /$DEPLOY_TOKEN",
			Env:     map[string]string{"API_KEY": "from-request", "URL": "db://me:from-url@host", "MODE": "visible"},
			Files:   []policy.File{{Path: "/keys/" + githubToken}},
		},
		Verdict: policy.Refusal(policy.PathOutside, "/from/command /from-environ /from-request /harmless "+githubToken, ""),
	})
	line := content(t, path)
	if strings.Contains(line, "from") || strings.Contains(line, githubToken) || !strings.Contains(line, "MODE=visible") || !strings.Contains(line, "/harmless") {
		t.Error(line)
	}
}

func TestKnownValuesStayOutOfTheLog(t *testing.T) {
	root := fixture.Tree(t)
	fixture.Write(t, root+"/ws/.env", "DB_PASSWORD=from-dotenv\nHOST=visible.test\n")
	fixture.Write(t, root+"/ws/src/.env.local", "API_TOKEN='from-subfolder'\n")
	fixture.Write(t, root+"/outside/keys.ini", "secret = from-private\n")
	fixture.Must(t, syscall.Mkfifo(root+"/ws/.env.pipe", 0o600))
	fixture.Write(t, root+"/conf/policy.toml", `policy_version = 2
		[tools.shell]
		preset = "coding"
		private_paths = ["`+root+`/outside/keys.ini"]
		[environment]
		hidden = ["LICENCE"]`)
	place, err := dirs.NewPlace(root+"/ws", append(fixture.Env(root),
		"LICENCE=from-hidden2", "NPM_TOKEN=from-environ\n", "DB_PASSWORD=postgres", "GOOGLE_CREDENTIALS="+root+"/ws/data.json",
	))
	fixture.Must(t, err)
	c, err := config.Load(config.Options{File: root + "/conf/policy.toml", Place: place})
	fixture.Must(t, err)
	secrets, plain := "from-dotenv from-subfolder from-private from-hidden2 from-environ", "visible.test postgres "+root+"/ws/data.json"
	text, engine := "echo "+secrets+" "+plain, policy.NewEngine(c)
	entry := newEntry(c, Event{
		Secrets: mask.NewSource(engine, confine.Describe(confine.TermsOf(c, engine)), root+"/ws/src", mask.Project{}).Known(),
		Request: policy.Request{Command: text, Dir: "src", Env: map[string]string{"A": text}, Files: []policy.File{{Path: text}}},
		Verdict: policy.Verdict{Findings: []policy.Finding{{Message: text, Subject: text}}},
	})
	want := "echo " + strings.Repeat(redacted+" ", len(strings.Fields(secrets))) + plain
	for _, got := range []string{
		entry.Command, strings.TrimPrefix(entry.Env[0], "A="), entry.Files[0].Path, entry.Findings[0].Message, entry.Findings[0].Subject,
	} {
		if got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestAMessageLosesWhatTheCommandGaveAway(t *testing.T) {
	c, _ := newLog(t)
	entry := newEntry(c, Event{
		Request: policy.Request{Command: `sshpass -p /open\ sesame ssh host`},
		Verdict: policy.Refusal(policy.PathOutside, "sshpass would read /open sesame", ""),
	})
	if got := entry.Findings[0].Message; got != "sshpass would read "+redacted {
		t.Error(got)
	}
}

func hugeEvent() Event {
	huge := strings.Repeat("\x01", 4<<20) // each takes six bytes of JSON
	e := Event{Caller: Caller{Tool: huge, Session: huge}, Request: policy.Request{Command: huge, Dir: huge, Env: map[string]string{}}}
	for i := range 1000 {
		e.Request.Env[fmt.Sprint(i, huge[:2000])] = huge
		e.Request.Files = append(e.Request.Files, policy.File{Path: huge})
		e.Verdict.Findings = append(e.Verdict.Findings, policy.Finding{Message: huge})
	}
	return e
}

func TestALineIsBounded(t *testing.T) {
	s, path := newLog(t)
	record(t, s, hugeEvent())
	if line := content(t, path); len(line) > maxLineBytes/4 || !strings.Contains(line, `"truncated":true`) || len(commands(t, path)) != 1 {
		t.Errorf("a line of %d bytes", len(line))
	}
}

func TestACutLeavesNoHalfSecret(t *testing.T) {
	command := strings.Repeat(" ", maxCommandBytes-len("db://me:hunt")) + "db://me:hunter2@host"
	if entry := newEntry(config.Empty(dirs.Place{}), Event{Request: policy.Request{Command: command}}); strings.Contains(entry.Command, "hunt") {
		t.Error(strings.TrimSpace(entry.Command))
	}
}

func TestRotationKeepsTheLatest(t *testing.T) {
	_, path := newLog(t)
	const limit = 1000
	var written []string
	for i := range 100 {
		written = append(written, fmt.Sprint(i))
		fixture.Must(t, appendEntry(path, Line{Version: FormatVersion, Command: written[i]}, limit))
	}
	kept := commands(t, path)
	if len(kept) < 9 || !slices.Equal(kept, written[len(written)-len(kept):]) {
		t.Errorf("kept %q", kept)
	}
	if size := max(len(content(t, path)), len(content(t, path+config.RotatedSuffix))); size > limit {
		t.Errorf("a file has %d bytes", size)
	}
}

func TestAPinnedLogIsNotReplaced(t *testing.T) {
	_, path := newLog(t)
	const limit = 1000
	add := func(command string) {
		fixture.Must(t, appendEntry(path, Line{Version: FormatVersion, Command: command}, limit))
	}
	add(strings.Repeat("x", limit))
	pinned, err := pin(path, limit) // which first rotates a log that is full
	fixture.Must(t, err)
	for range 100 {
		add("pinned")
	}
	if !hasItsName(pinned) || len(commands(t, path)) != 101 {
		t.Errorf("%d lines are left", len(commands(t, path)))
	}
	fixture.Must(t, pinned.Close())
	add("released")
	if lines := strings.Count(content(t, path), "\n"); lines != 1 {
		t.Errorf("after its release, the log has %d lines", lines)
	}
}

// The writers all meet a full log. If two of them rotated it, the old line would be lost.
func TestConcurrentWritersRotateOnce(t *testing.T) {
	const writers, limit = 50, 20_000
	for range 30 {
		_, path := newLog(t)
		fixture.Must(t, appendEntry(path, Line{Version: FormatVersion, Command: strings.Repeat("x", limit)}, limit))
		var group sync.WaitGroup
		for i := range writers {
			group.Go(func() {
				if err := appendEntry(path, Line{Version: FormatVersion, Command: fmt.Sprint(i)}, limit); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if got := len(commands(t, path)); got != writers+1 {
			t.Fatalf("%d lines, want %d", got, writers+1)
		}
	}
}

func BenchmarkRecord(b *testing.B) {
	for name, command := range map[string]string{"typical": "cd src && go test ./... 2>&1 | tail -n 20", "curl": "curl -su me:x localhost | jq .", "4MiB": strings.Repeat("some words here\n", 1<<18)} {
		b.Run(name, func(b *testing.B) {
			s, _ := newLog(b)
			for b.Loop() {
				record(b, s, Event{Caller: Caller{Via: "run"}, Request: policy.Request{Command: command}})
			}
		})
	}
}
