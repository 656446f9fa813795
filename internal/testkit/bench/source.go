//go:build linux

package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"github.com/skillgate/skillgate/gate/evidence"
)

// sourceRows measure the comparison with the commit. They also give CPU time,
// git's included, because git runs beside the scan and would hide on an idle core.
func (b bench) sourceRows(w io.Writer) error {
	const small, large = "7000-members", "70000-members"
	if err := errors.Join(b.buildCheckout(small), b.buildCheckout(large)); err != nil {
		return err
	}
	check := func(input, checkout string) []string {
		return b.skillgate("check", b.path("inputs", input), "--config", "none", "--tag", "v1.0", "--checkout", checkout)
	}
	m, err := b.measureInTurn(21, check(small, "none"), check(small, b.path("checkouts", small)), check(large, b.path("checkouts", large)))
	if err != nil {
		return err
	}
	var record evidence.Record
	data, err := os.ReadFile(b.path("skillgate-evidence", evidence.RecordName))
	if err := errors.Join(err, json.Unmarshal(data, &record)); err != nil {
		return err
	}
	if c := record.Predicate.Comparison; c == nil || c.Same < 70000 {
		return fmt.Errorf("the members were not found in the commit: %+v", c)
	}
	cpu := func(a, b measurement) float64 { return float64(a.cpu) / float64(b.cpu) }
	fmt.Fprintf(w, "| `check --checkout`, 7,000 members | %s | `--checkout none`, %s | %.2f times; %.2f times the CPU |\n", m[1], m[0], m[1].over(m[0]), cpu(m[1], m[0]))
	fmt.Fprintf(w, "| `check --checkout`, 70,000 members | %s | 7,000 members, %s | %.1f times; %.1f times the CPU |\n", m[2], m[1], m[2].over(m[1]), cpu(m[2], m[1]))
	return nil
}

// buildCheckout commits the files of an input's wheel, packed as in a fresh clone.
func (b bench) buildCheckout(input string) error {
	dir := b.path("checkouts", input)
	if err := errors.Join(os.RemoveAll(dir), show("git", "init", "-q", "-b", "main", dir)); err != nil {
		return err
	}
	wheels, _ := b.wheels(input)
	if len(wheels) != 1 {
		return fmt.Errorf("the input %s has %d wheels, not one", input, len(wheels))
	}
	wheel, err := zip.OpenReader(wheels[0])
	if err != nil {
		return err
	}
	defer wheel.Close() //nolint:errcheck // it was only read

	var script bytes.Buffer
	add := func(name string, data []byte) {
		fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", name, len(data), data)
	}
	script.WriteString("commit refs/tags/v1.0\ncommitter bench <bench@example.org> 0 +0000\ndata 0\n")
	add("pyproject.toml", []byte("[project]\nname = \"input0\"\nversion = \"1.0\"\n"))
	for _, f := range wheel.File {
		data, err := fs.ReadFile(wheel, f.Name)
		if err != nil {
			return err
		}
		if !strings.Contains(f.Name, ".dist-info/") {
			add(f.Name, data)
		}
	}
	cmd := exec.Command("git", "-C", dir, "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet")
	cmd.Stdin, cmd.Stderr = &script, os.Stderr
	return cmd.Run()
}
