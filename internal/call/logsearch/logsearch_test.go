package logsearch

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
)

func TestDaysBeginAtLocalMidnight(t *testing.T) {
	now := time.Date(2026, time.March, 1, 0, 30, 0, 0, time.FixedZone("", 9*60*60))
	for text, want := range map[string]string{
		"today":            "2026-03-01T00:00:00+09:00",
		"Yesterday":        "2026-02-28T00:00:00+09:00",
		"1d":               "2026-02-28T00:30:00+09:00",
		"2026-01-31 14:05": "2026-01-31T14:05:00+09:00",
	} {
		if got, err := ParseTime(text, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("%s: got %v, %v, want %s", text, got, err, want)
		}
	}
}

func logWith(t *testing.T, lines ...string) *config.Config {
	home := fixture.Dir(t)
	place, err := dirs.NewPlace(home, []string{"HOME=" + home})
	fixture.Must(t, err)
	c := config.Empty(place)
	fixture.Write(t, c.AuditFile(), strings.Join(lines, "\n"))
	return c
}

func line(day, command, id string) string {
	return `{"version":1,"time":"2020-01-` + day + `T00:00:00Z","decision":"allow","command":"` + command + `","call_id":"` + id + `"}`
}

func TestCallsSurviveDamage(t *testing.T) {
	c := logWith(t,
		line("01", "early", "a"),
		strings.TrimSuffix(line("02", "torn", "a"), "}")+line("02", "joined", "b"),
		strings.Repeat("x", 5<<20),
		line("03", `echo \"call_id\":\"b\"`, ""),
		strings.TrimSuffix(line("04", "torn", "c"), "}"),
		line("04", "last", "c"),
		line("05", "early", "a"),
	)
	var got []string
	warnings, err := Calls(c, time.Date(2020, time.January, 2, 0, 0, 0, 0, time.UTC), func(call *LoggedCall) error {
		got = append(got, call.Command)
		// Neither a rotation nor a new line disturbs a reader.
		_ = os.Rename(c.AuditFile(), c.AuditFile()+config.RotatedSuffix)
		fixture.Write(t, c.AuditFile(), line("06", "new", "c"))
		return nil
	})
	fixture.Must(t, err)
	if want := []string{"joined", `echo "call_id":"b"`, "last"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "damaged") {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestAVisitorCanStop(t *testing.T) {
	enough, visits := errors.New("enough"), 0
	_, err := Calls(logWith(t, line("01", "a", ""), line("02", "b", "")), time.Time{}, func(*LoggedCall) error {
		visits++
		return enough
	})
	if !errors.Is(err, enough) || visits != 1 {
		t.Errorf("got %v after %d visits", err, visits)
	}
}
