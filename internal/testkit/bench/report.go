//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

func (b bench) skillgate(args ...string) []string {
	return append([]string{b.path("bin", "skillgate")}, args...)
}

func (b bench) report(w io.Writer) error {
	fmt.Fprintln(w, "| Input | Size | `skillgate check` | Floor | `twine check` | Times the floor | Faster than twine | Gate's memory |")
	fmt.Fprintln(w, "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
	for _, input := range []struct {
		name   string
		rounds int
	}{{"small", 31}, {"large", 11}, {"30-platforms", 61}, {"corpus", 5}, {"100-wheels", 11}, {"1000-wheels", 3}, {"7000-members", 11}, {"70000-members", 5}, {"2GB", 3}} {
		if !b.only.MatchString(input.name) || input.name == "corpus" && b.corpus == "" {
			continue
		}
		if err := b.checkRow(w, input.name, input.rounds); err != nil {
			return err
		}
	}
	fmt.Fprintln(w, "\n| Task | skillgate | Compared with | |\n| --- | ---: | --- | ---: |")
	if b.only.MatchString("start") {
		if err := b.startRows(w); err != nil {
			return err
		}
	}
	if b.only.MatchString("ruff") && b.corpus != "" {
		if err := b.ruffRow(w); err != nil {
			return err
		}
	}
	if b.only.MatchString("source") {
		if err := b.sourceRows(w); err != nil {
			return err
		}
	}
	if b.only.MatchString("deep") {
		if err := b.deepRow(w); err != nil {
			return err
		}
	}
	if b.only.MatchString("stage") {
		return b.stageRow(w)
	}
	return nil
}

func (b bench) wheels(input string) (paths []string, size int64) {
	paths, _ = filepath.Glob(b.path("inputs", input, "*.whl"))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return paths, size
}

func (b bench) checkRow(w io.Writer, input string, rounds int) error {
	wheels, size := b.wheels(input)
	commands := [][]string{
		b.skillgate("check", b.path("inputs", input), "--config", "none"),
		append([]string{b.path("bin", "floor")}, wheels...),
	}
	if input != "corpus" { // twine stops at the first wheel whose metadata is newer than it knows
		commands = append(commands, append([]string{b.path("tools", "bin", "twine"), "check", "--strict"}, wheels...))
	}
	m, err := b.measureInTurn(rounds, commands...)
	if err != nil {
		return err
	}
	twine, faster := "-", "-"
	if len(m) > 2 {
		twine, faster = m[2].String(), fmt.Sprintf("%.1f", m[2].over(m[0]))
	}
	fmt.Fprintf(w, "| %s | %.2f MB | %s | %s | %s | %.2f | %s | %d MB |\n",
		input, float64(size)/1e6, m[0], m[1], twine, m[0].over(m[1]), faster, m[0].memory/1e6)
	return nil
}

// startRows time whole commands, so skillgate's own start is included.
func (b bench) startRows(w io.Writer) error {
	backends := []string{"native", "landlock", "bwrap"}
	commands := [][]string{{"bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true"}}
	for _, backend := range backends {
		commands = append(commands, b.skillgate("exec", "--config", "none", "--sandbox", backend, "--", "true"))
	}
	m, err := b.measureInTurn(101, commands...)
	if err != nil {
		return err
	}
	for i, backend := range backends {
		fmt.Fprintf(w, "| `exec --sandbox %s -- true` | %s | bubblewrap alone, %s | %+.1f ms |\n",
			backend, m[i+1], m[0], float64(m[i+1].time-m[0].time)/float64(time.Millisecond))
	}
	return nil
}

func (b bench) stageRow(w io.Writer) error {
	dist := b.path("inputs", "2GB")
	if _, err := b.measureInTurn(0, b.skillgate("check", dist, "--config", "none")); err != nil {
		return err
	}
	wheels, _ := b.wheels("2GB")
	m, err := b.measureInTurn(5,
		b.skillgate("verify", dist, "--stage", "staged"),
		slices.Concat([]string{b.path("bin", "floor"), "-copy", "staged"}, wheels))
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "| `verify --stage`, 2GB | %s | a copy and one SHA-256, %s | %.2f times |\n", m[0], m[1], m[0].over(m[1]))
	return nil
}
