package snapshot

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// BenchmarkCheckpoint times Begin and Finish together, each from fresh settings as in a hook.
// The first call has the time that a hook gives it.
func BenchmarkCheckpoint(b *testing.B) {
	for _, files := range []int{50, 5_000, 50_000, 200_000} {
		b.Run(strconv.Itoa(files), func(b *testing.B) { benchmarkTree(b, files) })
	}
}

func benchmarkTree(b *testing.B, files int) {
	dir := fixture.Dir(b)
	root, store := dir+"/root", &Store{StateDir: dir + "/state"}
	for i := range files {
		fixture.Write(b, fmt.Sprintf("%s/d%d/e%d/f%d.go", root, i/1000, i/25%40, i), fmt.Sprintf("package p // %d\n", i))
	}
	shell := func(b *testing.B, args ...string) {
		command := exec.Command(args[0], args[1:]...)
		command.Dir, command.Env = root, []string{"PATH=/usr/bin:/bin", "HOME=" + dir}
		fixture.Must(b, command.Run())
	}
	shell(b, "sh", "-ec", `sleep 1; git init -q; git -c core.bigFileThreshold=1 add -A; mkdir node_modules; touch package.json
		git -c user.name=n -c user.email=n@example.com -c gc.auto=0 commit -qm first; sleep 1; git status`)
	open := func(b *testing.B) *Checkpoints {
		c, err := store.Checkpoints(CheckpointSettings{Root: root})
		fixture.Must(b, err)
		return c
	}
	edited, edits := root+"/d0/e0/f0.go", 0
	call := func(b *testing.B, opaque, writes bool) {
		point, err := open(b).Begin(PlannedCall{ID: "id", Opaque: opaque, Writes: []string{edited}})
		if err != nil || !point.Complete {
			b.Fatal(point.Why, err)
		}
		if edits++; writes {
			file, err := os.OpenFile(edited, os.O_WRONLY, 0)
			fixture.Must(b, err)
			fmt.Fprintln(file, "//", edits)
			fixture.Must(b, file.Close())
		}
		record, err := open(b).Finish("id", time.Time{})
		if err != nil || (record != nil) != writes {
			b.Fatal(record, err)
		}
	}
	fixture.Write(b, root+"/untracked", "only copy")
	started := time.Now()
	point, err := open(b).Begin(PlannedCall{ID: "id", Opaque: true, Deadline: started.Add(2500 * time.Millisecond)})
	first := time.Since(started)
	fixture.Must(b, errors.Join(err, open(b).Abandon("id")))
	size, err := store.Size()
	fixture.Must(b, err)
	b.Run("first", func(b *testing.B) {
		b.ReportMetric(float64(first), "ns/op")
		b.ReportMetric(float64(size)/1e6, "MB-stored")
		b.ReportMetric(map[bool]float64{true: 1}[point.Complete], "complete")
		b.ReportMetric(map[bool]float64{true: 1}[point.Holds(root+"/untracked")], "untracked-saved")
	})
	for name, writes := range map[string]bool{"opaque": false, "opaque-write": true} {
		b.Run(name, func(b *testing.B) {
			call(b, true, writes)
			// The two take turns, so that other load on the machine slows both alike.
			var git time.Duration
			for b.Loop() {
				call(b, true, writes)
				b.StopTimer()
				started := time.Now()
				shell(b, "git", "status", "--porcelain")
				git += time.Since(started)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(git), "x-git-status")
		})
	}
	b.Run("known-write", func(b *testing.B) {
		for b.Loop() {
			call(b, false, true)
		}
	})
}
