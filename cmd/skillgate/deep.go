package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fault"
)

// defaultIndex is a variable so that tests, and the binary that they build, can have none.
var defaultIndex = "https://pypi.org/simple/"

type deepFlags struct {
	Deep       bool   `help:"Also ask the index, compare with the last release, build each sdist, install each package and render each description."`
	IndexURL   string `name:"index-url" placeholder:"URL|none" help:"With --deep: the package index. By default PyPI's, unless the config says index: private."`
	Wheelhouse string `placeholder:"DIR" help:"With --deep: wheels to use before the index's."`
}

// progress gives each deep task a line of its own, with or without a terminal,
// since they run side by side and can take minutes.
func (f deepFlags) progress(con *console, line *progressLine) func(gate.Progress) {
	return func(p gate.Progress) {
		if !f.Deep || p.Total > 0 {
			line.work(p)
			return
		}
		line.clear()
		fmt.Fprintf(con.stderr, "%s ...\n", render.Plain(p.Task))
	}
}

// deep returns nil without --deep. Either config may be nil.
func (f deepFlags) deep(configs ...*config.File) (*gate.DeepOptions, error) {
	private := slices.ContainsFunc(configs, func(file *config.File) bool { return file != nil && file.Index == "private" })
	switch {
	case !f.Deep && f.IndexURL+f.Wheelhouse != "":
		return nil, fault.Usagef("--index-url and --wheelhouse do nothing without --deep")
	case !f.Deep:
		return nil, nil
	case f.IndexURL == "none":
		return &gate.DeepOptions{Wheelhouse: f.Wheelhouse}, nil
	case f.IndexURL == "" && private:
		return nil, fault.Usagef("the config says index: private, so --deep has no default index; give --index-url, or --index-url none")
	}
	return &gate.DeepOptions{IndexURL: cmp.Or(f.IndexURL, defaultIndex), Wheelhouse: f.Wheelhouse}, nil
}
