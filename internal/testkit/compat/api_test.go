package compat

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

// An api is the exported API of a module, written as one Go package without
// bodies. apidiff follows an alias only within a package, so in this form a type
// may move behind an alias, and its fields and methods are still compared.
type api struct {
	source   string
	importer types.Importer
}

// describeAPI describes each importable package of the module in root.
func describeAPI(root string) (*api, error) {
	const format = "{{.ImportPath}}\t{{.Export}}\t{{.Name}}\t{{with .Module}}{{if .Main}}{{.Path}}{{end}}{{end}}"
	list, err := output(root, "go", "list", "-buildvcs=false", "-export", "-deps", "-f", format, "./...")
	if err != nil {
		return nil, err
	}
	w, exports := newStubWriter(), map[string]string{}
	var public []string
	for line := range strings.SplitSeq(strings.TrimSuffix(list, "\n"), "\n") {
		fields := strings.Split(line, "\t")
		path, export, name, module := fields[0], fields[1], fields[2], fields[3]
		exports[path] = export
		if module != "" && export != "" && name != "main" && !isInternal(path) {
			w.module, public = module, append(public, path)
		}
	}
	imp := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range slices.Sorted(slices.Values(public)) {
		pkg, err := imp.Import(path)
		if err != nil {
			return nil, err
		}
		w.addPackage(pkg)
	}
	source, err := w.source()
	return &api{source, imp}, err
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// breaks lists the incompatible changes since the API whose source is baseline.
func (a *api) breaks(baseline string) (broken []string, err error) {
	before, err := a.typeCheck(apiFile, baseline)
	if err != nil {
		return nil, err
	}
	after, err := a.typeCheck("the current API", a.source)
	if err != nil {
		return nil, err
	}
	for _, change := range apidiff.Changes(before, after).Changes {
		if !change.Compatible {
			broken = append(broken, change.Message)
		}
	}
	return broken, nil
}

func (a *api) typeCheck(name, source string) (*types.Package, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, source, 0)
	if err != nil {
		return nil, err
	}
	pkg, err := (&types.Config{Importer: a.importer, IgnoreFuncBodies: true}).Check("api", fset, []*ast.File{file}, nil)
	if err == nil && pkg.Scope().Len() == 0 {
		err = fmt.Errorf("%s declares nothing", name)
	}
	return pkg, err
}
