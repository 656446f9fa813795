package program

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/fsx"
)

// version names an interpreter's version, from its C headers if it has them.
// Failing that it asks the binary, but only one that the user's PATH or the
// system supplies, and never one in the workspace.
func (r *resolver) version(ctx context.Context, path string, fromPath bool) string {
	kind := kindOf(path)
	if kind == other || interpreterOf(path) != "" {
		return ""
	}
	if kind == python {
		path = basePython(path)
	}
	path = realPath(path)
	version := headerVersion(kind, path)
	inWorkspace := fsx.Below(path, r.cwd) && !fsx.Below(r.home, r.cwd)
	if version == "" && (isSystemPath(path) || fromPath && !inWorkspace && r.checkRunnable(path) == nil) {
		line, _ := output(ctx, []string{"LC_ALL=C", "LD_LIBRARY_PATH=" + r.program.Env["LD_LIBRARY_PATH"]}, path, "--version")
		_, version = splitVersion(line)
	}
	// The version goes into the evidence, so it is cut at the first unexpected byte.
	version = strings.TrimSuffix(version, strings.TrimLeft(version, "0123456789.abrc+"))
	switch parts := strings.Split(version, "."); {
	case len(parts) < 2:
		return ""
	case kind == python:
		return "Python " + version
	case kind == node:
		return "Node.js v" + version
	default:
		return "bash " + parts[0] + "." + parts[1]
	}
}

func headerVersion(kind kind, path string) string {
	include := filepath.Join(prefixOf(path), "include")
	switch kind {
	case python:
		return macroValue(readHead(filepath.Join(include, filepath.Base(path), "patchlevel.h")), "PY_VERSION")
	case node:
		text := readHead(filepath.Join(include, "node", "node_version.h"))
		if major := macroValue(text, "NODE_MAJOR_VERSION"); major != "" {
			return major + "." + macroValue(text, "NODE_MINOR_VERSION") + "." + macroValue(text, "NODE_PATCH_VERSION")
		}
	}
	return ""
}

func macroValue(header, name string) string {
	for line := range strings.Lines(header) {
		if words := strings.Fields(line); len(words) >= 3 && words[0] == "#define" && words[1] == name {
			return strings.Trim(words[2], `"`)
		}
	}
	return ""
}
