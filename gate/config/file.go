package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/internal/fsx"
)

const (
	currentVersion = 1
	lockName       = "skillgate.lock"
	maxBytes       = 256 << 10
	maxProblems    = 50
)

var errTooLarge = fmt.Errorf("the config is larger than the limit of %s", Size(maxBytes))

// A File is a config, and where it came from.
type File struct {
	Config
	Path string
	// SHA256 is the digest of the file's bytes, in hex.
	SHA256 string

	lines map[string]int // by key, such as "steps[0].run[1]"
}

// Dir returns the folder to which the config's paths are relative.
func (f *File) Dir() string { return filepath.Dir(f.Path) }

// Locate returns where a path of the config points. An empty one stays empty.
func (f *File) Locate(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.Dir(), filepath.FromSlash(path))
}

// LockPath returns the path of the config's lock, which need not exist.
func (f *File) LockPath() string { return filepath.Join(f.Dir(), lockName) }

// Errorf returns an error that starts with the file and line of a key, such as
// "waivers[0].rule" or "rules.foo". An absent key gets the line of its parent.
func (f *File) Errorf(key, format string, args ...any) error {
	return f.at(f.Line(key), fmt.Errorf(format, args...))
}

// Line returns the line of a key, spelled as for Errorf, or 0.
func (f *File) Line(key string) int {
	for ; key != ""; key = parent(key) {
		if line, ok := f.lines[key]; ok {
			return line
		}
	}
	return 0
}

func parent(key string) string { return key[:max(0, strings.LastIndexAny(key, ".["))] }

func (f *File) at(line int, err error) error {
	switch {
	case f.Path == "":
		return err
	case line == 0:
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return fmt.Errorf("%s:%d: %w", f.Path, line, err)
}

// Find returns the path of the config in dir, or "" if there is none.
func Find(dir string) (string, error) {
	var found []string
	for _, name := range []string{"skillgate.yml", "skillgate.yaml", lockName} {
		// Lstat, so that a broken link is not taken for "no config".
		_, err := os.Lstat(filepath.Join(dir, name))
		if err == nil {
			found = append(found, filepath.Join(dir, name))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	switch {
	case len(found) == 0:
		return "", nil
	case filepath.Base(found[0]) == lockName:
		return "", fmt.Errorf("%s has no skillgate.yml beside it, so its steps would not run; restore the config, or delete the lock", found[0])
	case len(found) > 1 && filepath.Base(found[1]) != lockName:
		return "", fmt.Errorf("both %s and %s exist; keep one", found[0], found[1])
	}
	return found[0], nil
}

// Load reads and validates the config at path.
func Load(path string) (*File, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot read the config: %s is not a regular file", path)
	}
	data, err := fsx.Read(path, maxBytes)
	if errors.Is(err, fsx.ErrTooLarge) {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	return Parse(path, data)
}

// Parse reads and validates a config. Its error holds every problem, one a line.
func Parse(name string, data []byte) (*File, error) {
	r := &reader{
		File:   &File{Path: name, SHA256: fsx.Sum(data), lines: map[string]int{}},
		unread: map[string]bool{},
	}
	if len(data) > maxBytes {
		return nil, r.at(0, errTooLarge)
	}
	if root := r.parseYAML(data); root != nil && !r.isNewer(root) {
		r.decode(root, reflect.ValueOf(&r.Config).Elem(), "")
		r.validate()
	}
	if len(r.problems) > 0 {
		return nil, r.err()
	}
	return r.File, nil
}

// A reader fills a File, and gathers what is wrong with it.
type reader struct {
	*File
	problems []problem
	unread   map[string]bool // keys whose values could not be decoded
}

type problem struct {
	line int
	text string
}

// isNewer refuses a later format outright, since its keys would all be "unknown".
func (r *reader) isNewer(root *node) bool {
	for _, p := range root.pairs {
		if n, err := strconv.Atoi(p.value.text); p.key == "version" && err == nil && n > currentVersion {
			r.failAt(p.line, "the config is version %d, and this skillgate reads version %d; upgrade skillgate", n, currentVersion)
			return true
		}
	}
	return false
}

func (r *reader) failAt(line int, format string, args ...any) {
	// Keys and the YAML parser's messages come from the file: keep each on one line.
	text := strings.Map(func(c rune) rune {
		if !strconv.IsPrint(c) {
			return '?'
		}
		return c
	}, fmt.Sprintf(format, args...))
	r.problems = append(r.problems, problem{max(line, 1), text})
}

// fail reports a problem with a key, unless it only follows from an earlier one.
func (r *reader) fail(key, format string, args ...any) {
	for k := key; !r.unread[k]; k = parent(k) {
		if k == "" {
			r.failAt(r.Line(key), "%s: %s", key, fmt.Sprintf(format, args...))
			return
		}
	}
}

func (r *reader) has(key string) bool { return r.lines[key] != 0 }

func (r *reader) err() error {
	slices.SortFunc(r.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text))
	})
	problems := slices.Compact(r.problems)
	var errs []error
	for i, p := range problems {
		if i == maxProblems {
			errs = append(errs, r.at(p.line, fmt.Errorf("and %d more problems", len(problems)-i)))
			break
		}
		errs = append(errs, r.at(p.line, errors.New(p.text)))
	}
	return errors.Join(errs...)
}
