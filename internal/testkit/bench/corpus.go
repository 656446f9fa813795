//go:build linux

package main

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// copyCorpus makes one input of the corpus's pure wheels, and unpacks their
// modules for ruff. A wheel that the gate blocks is left out of both.
func (b bench) copyCorpus() error {
	wheels, modules := b.path("inputs", "corpus"), b.path("inputs", "corpus-modules")
	if err := errors.Join(os.RemoveAll(wheels), os.RemoveAll(modules), os.RemoveAll(b.path("one"))); err != nil {
		return err
	}
	err := filepath.WalkDir(b.corpus, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "-none-any.whl") {
			return err
		}
		data, err := os.ReadFile(path)
		if err = errors.Join(err, writeFile(b.path("one", entry.Name()), data)); err != nil {
			return err
		}
		check := exec.Command(b.path("bin", "skillgate"), "check", "one", "--config", "none", "--rules-only")
		check.Dir = b.dir
		refused := check.Run()
		if err := os.RemoveAll(b.path("one")); err != nil {
			return err
		}
		if refused != nil {
			log.Printf("leaving out %s: skillgate check: %v", entry.Name(), refused)
			return nil
		}
		return errors.Join(writeFile(filepath.Join(wheels, entry.Name()), data), unpackModules(path, filepath.Join(modules, entry.Name())))
	})
	if paths, _ := b.wheels("corpus"); err == nil && len(paths) == 0 {
		return fmt.Errorf("%s has no valid pure wheel", b.corpus)
	}
	return err
}

func unpackModules(wheel, dir string) error {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }() // it was only read
	return fs.WalkDir(archive, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(name, ".py") {
			return err
		}
		data, err := fs.ReadFile(archive, name)
		return errors.Join(err, writeFile(filepath.Join(dir, name), data))
	})
}

func writeFile(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666))
}

// ruffRow gives ruff one rule that only looks at imports and calls, so that it does little but parse.
func (b bench) ruffRow(w io.Writer) error {
	m, err := b.measureInTurn(15,
		b.skillgate("check", b.path("inputs", "corpus"), "--config", "none"),
		[]string{
			b.path("tools", "bin", "ruff"), "check", "--isolated", "--no-cache", "--no-respect-gitignore", "--exclude", "",
			"--select", "T100", "--exit-zero", "--silent", b.path("inputs", "corpus-modules"),
		})
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "| `check`, the corpus | %s | `ruff check` with one rule on its modules, %s | %.2f times |\n", m[0], m[1], m[0].over(m[1]))
	return nil
}
