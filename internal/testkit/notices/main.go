// Command notices prints the licences and notices of what a program links: Go,
// and each module but the main one. GOOS and GOARCH choose the target. It fails
// if one of them has no licence file.
//
// Usage: notices PACKAGE
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	licenceName = regexp.MustCompile(`(?i)(^|[-_.])((un)?licen[cs]es?|copying)($|[-_.\d])`)
	noticeName  = regexp.MustCompile(`(?i)(^|[-_.])(notices?|patents|copyright)($|[-_.])`)
	codeName    = regexp.MustCompile(`\.(go|s|c|h|proto|py|sh|json|ya?ml)$`)
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: notices PACKAGE")
		os.Exit(2)
	}
	if err := writeNotices(os.Stdout, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "notices:", err)
		os.Exit(1)
	}
}

func writeNotices(w io.Writer, program string) error {
	parts, err := linkedParts(program)
	if err != nil {
		return err
	}
	text := "This program includes the work of others, under the licences and notices below.\n"
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		files, err := parts[name].notices()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, file := range slices.Sorted(maps.Keys(files)) {
			rule := strings.Repeat("=", 80)
			text += fmt.Sprintf("\n%s\n%s: %s\n%[1]s\n\n%[4]s\n", rule, name, file, strings.TrimRight(files[file], "\r\n"))
		}
	}
	_, err = io.WriteString(w, text)
	return err
}

// A part is a module, or Go itself.
type part struct {
	root string
	// folders has each folder with something that is linked, and those above
	// it, where the licence of a nested or vendored work would be.
	folders map[string]bool
}

type module struct {
	Path, Version string
	Main          bool
	Replace       *module
}

// linkedParts returns the parts by name and version.
func linkedParts(program string) (map[string]part, error) {
	version, err := goOutput("env", "GOVERSION")
	if err != nil {
		return nil, err
	}
	list, err := goOutput("list", "-deps", "-buildvcs=false", "-json=Dir,ImportPath,Standard,Module,EmbedFiles", program)
	if err != nil {
		return nil, err
	}
	parts := map[string]part{}
	for decoder := json.NewDecoder(bytes.NewReader(list)); decoder.More(); {
		var p struct {
			Dir, ImportPath string
			Standard        bool
			Module          module
			EmbedFiles      []string
		}
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		if p.Module.Main {
			continue
		}
		used := cmp.Or(p.Module.Replace, &p.Module)
		name, inside := strings.TrimSpace(used.Path+" "+used.Version), strings.TrimPrefix(p.ImportPath, p.Module.Path)
		if p.Standard {
			name, inside = "Go "+strings.TrimPrefix(strings.TrimSpace(string(version)), "go"), "/src/"+p.ImportPath
		}
		if _, known := parts[name]; !known {
			parts[name] = part{strings.TrimSuffix(p.Dir, filepath.FromSlash(inside)), map[string]bool{".": true}}
		}
		for _, file := range append(p.EmbedFiles, "source.go") {
			for dir := path.Dir(path.Join(".", inside, file)); dir != "."; dir = path.Dir(dir) {
				parts[name].folders[dir] = true
			}
		}
	}
	return parts, nil
}

func goOutput(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return out, nil
}

// notices returns the text of each licence and notice, by its path in the part.
func (p part) notices() (map[string]string, error) {
	tree, files, licensed := os.DirFS(p.root), map[string]string{}, false
	for folder := range p.folders {
		names, err := noticeFiles(tree, folder)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := fs.ReadFile(tree, name)
			if err != nil {
				return nil, err
			}
			files[name] = string(data)
			top, _, _ := strings.Cut(name, "/")
			licensed = licensed || folder == "." && licenceName.MatchString(top) && len(bytes.TrimSpace(data)) > 0
		}
	}
	if !licensed {
		return nil, fmt.Errorf("%s has no licence file, such as LICENSE or COPYING, so its terms are unknown", p.root)
	}
	return files, nil
}

// noticeFiles lists the licences and notices in a folder, and all that its folder LICENSES has.
func noticeFiles(tree fs.FS, folder string) ([]string, error) {
	entries, err := fs.ReadDir(tree, folder)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case entry.IsDir() && name == "LICENSES":
			inside, err := fs.ReadDir(tree, path.Join(folder, name))
			if err != nil {
				return nil, err
			}
			for _, file := range inside {
				names = append(names, path.Join(folder, name, file.Name()))
			}
		case !entry.IsDir() && !codeName.MatchString(name) && (licenceName.MatchString(name) || noticeName.MatchString(name)):
			names = append(names, path.Join(folder, name))
		}
	}
	return names, nil
}
