package generated

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
)

// BuildFiles are the files in a project's folder that Parse reads.
var BuildFiles = []string{"pyproject.toml", "setup.cfg", "setup.py", "hatch.toml", "hatch_build.py", "pdm_build.py", "build.py"}

// MaxFileSize is the size of the largest build file that Parse reads.
const MaxFileSize = 1 << 20

// maxGlobs bounds the work of matching each member.
const maxGlobs = 256

// Declared is what one build file says that the build writes, as globs.
type Declared struct {
	written []string
	guessed []string // those of written that a script only names
	added   []string // written only where the source tree has no such file
}

// Parse reads one of the BuildFiles. One that is malformed declares nothing.
func Parse(name string, data []byte) Declared {
	if len(data) > MaxFileSize {
		return Declared{}
	}
	var d Declared
	switch path.Ext(name) {
	case ".toml":
		var root map[string]any
		if toml.Unmarshal(data, &root) != nil {
			return d
		}
		if name == "hatch.toml" {
			root = map[string]any{"tool": map[string]any{"hatch": root}}
		}
		d = parsePyproject(root)
	case ".cfg":
		d.written = captures(setting, data)
	case ".py":
		d = parseScript(data)
	}
	return Declared{globs(d.written), globs(d.guessed), globs(d.added)}
}

// writtenKeys are the settings below [tool] that name a file which the build
// writes. A star stands for every key of a table.
var writtenKeys = []string{
	"setuptools_scm/write_to", "setuptools_scm/version_file", "vcs-versioning/write_to", "vcs-versioning/version_file",
	"hatch/version/raw-options/write_to", "hatch/version/raw-options/version_file",
	"hatch/build/hooks/*/version-file", "hatch/build/hooks/version/path",
	"hatch/build/targets/*/hooks/*/version-file", "hatch/build/targets/*/hooks/version/path",
	"pdm/version/write_to", "versioneer/versionfile_source", "versioneer/versionfile_build",
	"versioningit/write/file", "versioningit/onbuild/source-file", "versioningit/onbuild/build-file",
	"scikit-build/generate/path",
}

// addedKeys name files that are packed though version control ignores them.
var addedKeys = []string{
	"hatch/build/artifacts", "hatch/build/targets/*/artifacts", "hatch/build/hooks/*/artifacts", "hatch/build/targets/*/hooks/*/artifacts",
	"hatch/build/hooks/*/ensured-targets", "scikit-build/sdist/include", "maturin/include", "maturin/include/path",
}

func parsePyproject(root map[string]any) (d Declared) {
	for _, key := range writtenKeys {
		d.written = append(d.written, StringsAt(root["tool"], key)...)
	}
	for _, key := range addedKeys {
		d.added = append(d.added, StringsAt(root["tool"], key)...)
	}
	// poetry-dynamic-versioning stamps existing files, and creates those that are keys of this table.
	for _, value := range ValuesAt(root["tool"], "poetry-dynamic-versioning/files") {
		files, _ := value.(map[string]any)
		for name, settings := range files {
			if len(StringsAt(settings, "initial-content"))+len(StringsAt(settings, "initial-content-jinja")) > 0 {
				d.written = append(d.written, name)
			}
		}
	}
	if slices.Contains(StringsAt(root, "build-system/build-backend"), "maturin") {
		d.added = append(d.added, "__init__.py", "ffi.py") // the wrappers of its extension
	}
	return d
}

// ValuesAt returns the values at a path of keys, looking into every item of an array.
func ValuesAt(value any, keys string) (found []any) {
	if items, ok := value.([]any); ok {
		for _, item := range items {
			found = append(found, ValuesAt(item, keys)...)
		}
		return found
	}
	if keys == "" {
		return []any{value}
	}
	first, rest, _ := strings.Cut(keys, "/")
	table, _ := value.(map[string]any)
	for key, inner := range table {
		if first == "*" || first == key {
			found = append(found, ValuesAt(inner, rest)...)
		}
	}
	return found
}

// StringsAt returns those of ValuesAt that are strings.
func StringsAt(value any, keys string) (found []string) {
	for _, v := range ValuesAt(value, keys) {
		if s, ok := v.(string); ok {
			found = append(found, s)
		}
	}
	return found
}

var (
	setting    = regexp.MustCompile(`\b(?:write_to|version_file|versionfile_source|versionfile_build)["']?[ \t]*[=:][ \t]*["']?([\w./-]+\.\w+)`)
	writesFile = regexp.MustCompile(`open\(.*["'][wa][tb+]*["']|\.write_(?:text|bytes)\(`)
	moduleName = regexp.MustCompile(`["']([\w./-]+\.pyi?)["']`)
)

// parseScript cannot know what a script does. One that writes files is taken
// to write the modules that it names.
func parseScript(data []byte) Declared {
	d := Declared{written: captures(setting, data)}
	if writesFile.Match(data) {
		for _, name := range captures(moduleName, data) {
			if name = strings.TrimLeft(name, "./"); name != "__init__.py" && !slices.Contains(BuildFiles, name) {
				d.written, d.guessed = append(d.written, name), append(d.guessed, name)
			}
		}
	}
	return d
}

func captures(pattern *regexp.Regexp, data []byte) (found []string) {
	for _, m := range pattern.FindAllSubmatch(data, maxGlobs) {
		found = append(found, string(m[1]))
	}
	return found
}

// globs makes each name match in any folder, and all below it: tools differ in
// whether they count from the project's folder or from the packages'.
func globs(names []string) (all []string) {
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		name = strings.Trim(path.Clean("/"+name), "/")
		// Many stars or any braces make matching slow.
		if name != "" && strings.Count(name, "*") <= 5 && !strings.Contains(name, "{") && doublestar.ValidatePattern(name) && len(all) < maxGlobs {
			all = append(all, "**/"+name+"/**")
		}
	}
	return all
}
