package origin

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/skillgate/skillgate/checks/internal/generated"
	"github.com/skillgate/skillgate/internal/pep440"
)

// settings are what a project's build files say about its name and layout.
type settings struct {
	// Backend is the build-backend of pyproject.toml.
	Backend     string
	names       []string // normal; a script may give several
	nameIsKnown bool     // it has no other name
	moves       []move
}

// A move installs a file or folder of the project at another path.
type move struct{ from, to string }

// maxMoves bounds the work of locating each member.
const maxMoves = 256

var (
	nameInScript = regexp.MustCompile(`(?i)(?:name|title)_*["']?\s*[=:]\s*["']([\w.-]+)["']`)
	nameInSetup  = regexp.MustCompile(`\bsetup\(\s*name\s*=\s*["'][\w.-]+["']\s*[,)]`)
	nameInConfig = regexp.MustCompile(`(?m)^\[metadata\]\s*\n(?:(?:[^\[\n].*)?\n)*?name\s*[=:]\s*([\w.-]+)\s*$`)
	dirsInScript = regexp.MustCompile(`package_dir["']?\s*[=:]\s*\{[^}]*`)
	dirInScript  = regexp.MustCompile(`["']([\w.]*)["']\s*:\s*["']([\w./-]*)["']`)
	dirsInConfig = regexp.MustCompile(`(?m)^package_dir\s*[=:](.*(?:\n[ \t]+.*)*)`)
	dirInConfig  = regexp.MustCompile(`([\w.]*)[ \t]*=[ \t]*([\w./-]+)`)
)

func readSettings(files map[string]string) (s settings) {
	var root map[string]any
	_ = toml.Unmarshal([]byte(files["pyproject.toml"]), &root) // a malformed file says nothing
	s.Backend = strings.Join(generated.StringsAt(root, "build-system/build-backend"), "")
	for _, key := range []string{"project/name", "tool/poetry/name", "tool/flit/metadata/dist-name", "tool/flit/metadata/module"} {
		s.names = append(s.names, generated.StringsAt(root, key)...)
	}
	if m := nameInConfig.FindStringSubmatch(files["setup.cfg"]); m != nil {
		s.names = append(s.names, m[1])
	}
	s.nameIsKnown = len(s.names) > 0 || nameInSetup.MatchString(files["setup.py"])
	if len(generated.StringsAt(root, "project/name")) == 0 {
		for _, m := range nameInScript.FindAllStringSubmatch(files["setup.py"], -1) {
			s.names = append(s.names, m[1])
		}
	}
	for i, name := range s.names {
		s.names[i] = pep440.NormalName(name)
	}

	add := func(from, to string) {
		s.moves = append(s.moves, move{path.Clean(from), strings.Trim(path.Clean("/"+to), "/")})
	}
	addPackage := func(name, folder string) { add(folder, strings.ReplaceAll(name, ".", "/")) }
	for _, m := range slices.Concat(
		dirInScript.FindAllStringSubmatch(dirsInScript.FindString(files["setup.py"]), -1),
		dirInConfig.FindAllStringSubmatch(dirsInConfig.ReplaceAllString(dirsInConfig.FindString(files["setup.cfg"]), "$1"), -1),
	) {
		addPackage(m[1], m[2])
	}
	eachPair(root, "tool/setuptools/package-dir", addPackage)
	eachPair(root, "tool/scikit-build/wheel/packages", addPackage)
	for _, table := range []string{"tool/hatch/build/", "tool/hatch/build/targets/*/"} {
		eachPair(root, table+"force-include", add)
		eachPair(root, table+"sources", add)
	}
	for _, key := range []string{"setuptools/packages/find/where", "poetry/packages/from", "pdm/build/package-dir", "maturin/python-source", "uv/build-backend/module-root", "hatch/build/targets/wheel/sources"} {
		for _, folder := range generated.StringsAt(root["tool"], key) {
			add(folder, "")
		}
	}
	for _, key := range []string{"hatch/build/packages", "hatch/build/targets/wheel/packages", "scikit-build/wheel/packages"} {
		for _, folder := range generated.StringsAt(root["tool"], key) {
			add(folder, path.Base(folder))
		}
	}
	slices.SortFunc(s.moves, func(a, b move) int {
		return cmp.Or(len(b.to)-len(a.to), cmp.Compare(a.to, b.to), cmp.Compare(a.from, b.from))
	})
	s.moves = s.moves[:min(len(s.moves), maxMoves)]
	return s
}

// eachPair visits the strings of the tables at a path of keys.
func eachPair(root any, keys string, visit func(key, value string)) {
	for _, value := range generated.ValuesAt(root, keys) {
		table, _ := value.(map[string]any)
		for key, value := range table {
			if s, ok := value.(string); ok {
				visit(key, s)
			}
		}
	}
}
