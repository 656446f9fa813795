package program

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

func folders(d sandbox.Dirs) []string {
	return slices.AppendSeq(system.Writable(d), maps.Values(d.Volumes))
}

// isSystemPath reports whether every sandbox shows path anyway.
func isSystemPath(path string) bool {
	return system.AlwaysShown(filepath.ToSlash(filepath.Clean(path)))
}

// realPath is path free of links, or path itself if it leads nowhere.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return resolved
	}
	return path
}

// prefixOf is the folder above the one that holds a program.
func prefixOf(program string) string { return filepath.Dir(filepath.Dir(program)) }

func exists(elem ...string) bool {
	_, err := os.Stat(filepath.Join(elem...))
	return err == nil
}

// globDir lists the entries of dir whose names fit a pattern. Unlike
// filepath.Glob, it takes dir literally.
func globDir(dir, pattern string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if ok, _ := filepath.Match(pattern, entry.Name()); ok {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// readHead returns the start of a regular file, or nothing.
func readHead(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 8<<10))
	return string(data)
}

// linkChain lists path and each name that its links lead through, ending with the
// file itself.
func linkChain(path string) []string {
	const maxLinks = 40 // as the kernel allows
	hops := []string{path}
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir := filepath.Dir(path)
			if strings.Contains(target, "..") {
				dir = realPath(dir)
			}
			target = filepath.Join(dir, target)
		}
		path = filepath.Clean(target)
		hops = append(hops, path)
	}
	return slices.Compact(append(hops, realPath(path)))
}

// outermost sorts paths, and drops each that another one covers.
func outermost(paths []string) []string {
	slices.Sort(paths)
	var kept []string
	for _, path := range paths {
		if !fsx.BelowAny(path, kept) {
			kept = append(kept, path)
		}
	}
	return kept
}
