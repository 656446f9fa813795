package step

import (
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fsx"
)

const (
	// maxMetadataHead is how much of a METADATA file is read. The name and version come first.
	maxMetadataHead = 64 << 10
	maxPackageText  = 256
)

// installed lists the packages that a step could import when it ran in this
// back end: those in its skill, and those of its environment's Python. It reads
// their metadata, and runs nothing.
func (r *Runner) installed(step *plan.Step, backend string) []evidence.Installed {
	if backend == "" { // it did not run
		return nil
	}
	packages := skillPackages(step.Tree.Files())
	// A container has its image's Python, which the gate cannot read.
	if python := step.Runtime.Python; python != "" && backend != "docker" && backend != "opensandbox" {
		packages = append(packages, pythonPackages(filepath.Dir(filepath.Dir(r.hostPath(python))))...)
	}
	packages = slices.DeleteFunc(packages, func(p evidence.Installed) bool {
		return p.Name == "" || len(p.Name) > maxPackageText || len(p.Version) > maxPackageText
	})
	slices.SortFunc(packages, func(a, b evidence.Installed) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	return slices.Compact(packages)
}

// skillPackages finds what npm, or pip with --target, installed in a skill.
func skillPackages(files []skill.File) (packages []evidence.Installed) {
	for _, file := range files {
		if strings.HasSuffix(file.Path, ".dist-info/METADATA") {
			packages = append(packages, pythonPackage(file.Data))
		} else if isNodePackage(file.Path) {
			var p struct{ Name, Version string }
			_ = json.Unmarshal(file.Data, &p) // one that cannot be read is listed by its folder
			packages = append(packages, evidence.Installed{Type: "npm", Name: cmp.Or(p.Name, path.Base(path.Dir(file.Path))), Version: p.Version})
		}
	}
	return packages
}

// isNodePackage reports whether a file is node_modules/[@SCOPE/]NAME/package.json.
func isNodePackage(file string) bool {
	parent := path.Dir(path.Dir(file))
	if strings.HasPrefix(path.Base(parent), "@") {
		parent = path.Dir(parent)
	}
	return path.Base(file) == "package.json" && path.Base(parent) == "node_modules"
}

// pythonPackages lists what is installed in a venv or a conda environment.
func pythonPackages(prefix string) (packages []evidence.Installed) {
	for _, metadata := range []string{"*.dist-info/METADATA", "*.egg-info/PKG-INFO"} {
		names, _ := fs.Glob(os.DirFS(prefix), "lib*/p*/*-packages/"+metadata) // fails only for a malformed pattern
		for _, name := range names {
			packages = append(packages, pythonPackage(readHead(filepath.Join(prefix, name))))
		}
	}
	return packages
}

func pythonPackage(metadata []byte) evidence.Installed {
	fields := dist.ParseMetadata("METADATA", metadata)
	return evidence.Installed{Type: "pypi", Name: fields.Get("Name"), Version: fields.Get("Version")}
}

// readHead returns the start of a file, or nothing if it cannot be read.
func readHead(name string) []byte {
	file, _, err := fsx.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, maxMetadataHead))
	return head
}
