//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/testkit/indextest"
)

// The README is reStructuredText and there is a dependency, so that every part of --deep has work.
const deepProject = `[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "demo"
version = "1.2.3"
readme = "README.rst"
requires-python = ">=3.9"
dependencies = ["packaging"]
`

// byHand is what --deep replaces. PIP_CONFIG_FILE keeps pip to the one index.
const byHand = `set -e
export PATH="$1/bin:$PATH" PIP_INDEX_URL="$2" PIP_CONFIG_FILE=/dev/null PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
python -m build -o staged/dist deep/project
twine check --strict staged/dist/*
python -m venv staged/venv
staged/venv/bin/pip install staged/dist/*.whl
staged/venv/bin/python -c 'import demo'
`

// deepRow needs the tools of .ci/install, for their wheelhouse and its Python.
func (b bench) deepRow(w io.Writer) error {
	tools := os.Getenv("SKILLGATE_TEST_TOOLS")
	if tools == "" {
		return errors.New("the deep row needs SKILLGATE_TEST_TOOLS, which .ci/run fills")
	}
	index := indextest.Start(indextest.Options{Dir: filepath.Join(tools, "wheelhouse")})
	defer index.Close()
	err := errors.Join(os.RemoveAll(b.path("deep")),
		writeFile(b.path("deep", "project", "pyproject.toml"), []byte(deepProject)),
		writeFile(b.path("deep", "project", "README.rst"), []byte("demo\n====\n\nA *small* package.\n")),
		writeFile(b.path("deep", "project", "demo", "__init__.py"), []byte("import packaging\n")))
	if err != nil {
		return err
	}
	manual := []string{"sh", "-c", byHand, "sh", tools, index.URL}
	if _, err := b.measureInTurn(0, manual); err != nil {
		return err
	}
	if err := os.Rename(b.path("staged", "dist"), b.path("deep", "dist")); err != nil {
		return err
	}
	check := b.skillgate("check", b.path("deep", "dist"), "--config", "none", "--strict", "--deep", "--index-url", index.URL)
	m, err := b.measureInTurn(3, append([]string{"env", "PATH=" + tools + "/bin:/usr/bin:/bin"}, check...), manual)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "| `check --deep`, a small pure package | %s | `python -m build`, `twine check` and an install into a fresh venv, %s | %.2f times; %.2f times the CPU |\n",
		m[0], m[1], m[0].over(m[1]), float64(m[0].cpu)/float64(m[1].cpu))
	return nil
}
