//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A measurement is a command's median time, and the most memory that its own
// process had, without its children. Its median CPU time includes them.
type measurement struct {
	time, cpu time.Duration
	memory    int64
}

func (m measurement) String() string {
	if m.time >= 10*time.Second {
		return fmt.Sprintf("%.1f s", m.time.Seconds())
	}
	return fmt.Sprintf("%.0f ms", m.time.Seconds()*1000)
}

func (m measurement) over(other measurement) float64 { return float64(m.time) / float64(other.time) }

// measureInTurn runs the commands in turn, so that changes in load affect them alike. A
// first round warms the caches, and is the only one whose memory is watched.
func (b bench) measureInTurn(rounds int, commands ...[]string) ([]measurement, error) {
	results, times := make([]measurement, len(commands)), make([][]time.Duration, len(commands))
	cpu := make([][]time.Duration, len(commands))
	for round := range rounds + 1 {
		for i, argv := range commands {
			if err := os.RemoveAll(b.path("staged")); err != nil {
				return nil, err
			}
			var out bytes.Buffer
			cmd := exec.Command(argv[0], argv[1:]...)
			cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, &out, &out
			// The helper and twine get the same Python.
			cmd.Env = []string{"PATH=" + b.path("tools", "bin") + ":/usr/bin:/bin", "HOME=" + b.dir, "TMPDIR=" + b.dir}
			start := time.Now()
			err := cmd.Start()
			if err == nil && round == 0 {
				results[i].memory = peakMemory(cmd.Process.Pid)
			}
			if err == nil {
				err = cmd.Wait()
			}
			if err != nil {
				return nil, fmt.Errorf("%.200s: %w\n%.3000s", strings.Join(argv, " "), err, &out)
			}
			if round > 0 {
				times[i] = append(times[i], time.Since(start))
				cpu[i] = append(cpu[i], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
			}
		}
	}
	for i := range results {
		slices.Sort(times[i])
		slices.Sort(cpu[i])
		if rounds > 0 {
			results[i].time, results[i].cpu = times[i][rounds/2], cpu[i][rounds/2]
		}
	}
	return results, nil
}

// peakMemory follows a process's high-water mark until it ends.
func peakMemory(pid int) (peak int64) {
	for ; ; time.Sleep(2 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, alive := strings.Cut(string(status), "VmHWM:")
		if !alive {
			return peak
		}
		kB, _ := strconv.ParseInt(strings.Fields(rest)[0], 10, 64)
		peak = kB << 10
	}
}
