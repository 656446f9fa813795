//go:build linux

// Bench times skillgate beside twine and beside the least that any checker
// must do, on inputs that it builds, and prints the table of docs/contributing.md.
//
//	go run ./internal/testkit/bench [-dir DIR] [-only PATTERN] [-corpus DIR]
//
// It needs micromamba and bubblewrap, and 5 GB in DIR, where it keeps its
// inputs for the next run.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("dir", filepath.Join(os.TempDir(), "skillgate-bench"), "the folder for tools and inputs")
	only := flag.String("only", "", "measure only the rows that match this pattern")
	corpus := flag.String("corpus", "", "a folder of real wheels, at any depth; the pure ones get a row, and are compared with ruff")
	flag.Parse()
	pattern, err := regexp.Compile(*only)
	if err == nil {
		*dir, err = filepath.Abs(*dir)
	}
	if err == nil {
		err = run(bench{dir: *dir, corpus: *corpus, only: pattern})
	}
	if err != nil {
		log.Fatal(err)
	}
}

type bench struct {
	dir    string
	corpus string // or empty
	only   *regexp.Regexp
}

func (b bench) path(parts ...string) string {
	return filepath.Join(append([]string{b.dir}, parts...)...)
}

func run(b bench) error {
	const module = "github.com/skillgate/skillgate"
	if _, err := os.Stat(b.path("tools", "bin", "ruff")); err != nil {
		err := show("micromamba", "create", "-y", "-q", "-p", b.path("tools"), "--override-channels", "-c", "conda-forge", "python=3.12", "scipy", "twine", "ruff")
		if err != nil {
			return err
		}
	}
	if err := show("go", "build", "-o", b.path("bin")+"/", module+"/cmd/skillgate", module+"/internal/testkit/bench/floor"); err != nil {
		return err
	}
	if err := b.buildInputs(); err != nil {
		return err
	}
	if b.corpus != "" && (b.only.MatchString("corpus") || b.only.MatchString("ruff")) {
		if err := b.copyCorpus(); err != nil {
			return err
		}
	}
	return b.report(os.Stdout)
}

func show(name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stderr, os.Stderr, append(os.Environ(), "CGO_ENABLED=0")
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
