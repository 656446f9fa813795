package sametext

import (
	"bytes"
	"crypto/sha256"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// LF returns a text with LF line ends. It returns other data as it is.
func LF(data []byte) []byte {
	if !bytes.Contains(data, []byte("\r\n")) || bytes.IndexByte(data, 0) >= 0 {
		return data
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

var versionSetting = regexp.MustCompile(`(?i)\bversion["']?[ \t]*[:=][ \t]*["']([\w.+!{}$@%-]*)["']`)

// Stamped is Same for texts in memory. It also knows stamps inside a line, as
// in a call of setup or a package.json.
func Stamped(built, source []byte, version string) bool {
	file := func(data []byte) File { return File{sha256.Sum256(data), Summarize(data)} }
	if Same(file(built), file(source), version) {
		return true
	}
	return slices.EqualFunc(bytes.Split(built, []byte("\n")), bytes.Split(source, []byte("\n")), func(b, s []byte) bool {
		if bytes.Equal(b, s) {
			return true
		}
		m := versionSetting.FindSubmatchIndex(s)
		return m != nil && string(b) == string(s[:m[2]])+version+string(s[m[3]:])
	})
}

// Reformatted reports whether a backend made one settings file from the other:
// it has the same values, but for those that backends fill in.
func Reformatted(name string, built, source []byte, version string) bool {
	switch path.Base(name) {
	case "setup.cfg":
		b, s := parseINI(built), parseINI(source)
		if b["[metadata]version"] == version {
			s["[metadata]version"] = version
		}
		return reflect.DeepEqual(b, s)
	case "pyproject.toml", "Cargo.toml":
		var b, s map[string]any
		if toml.Unmarshal(built, &b) != nil || toml.Unmarshal(source, &s) != nil {
			return false
		}
		filled := slices.Clone(filledKeys)
		project, _ := s["project"].(map[string]any)
		dynamic, _ := project["dynamic"].([]any)
		for _, key := range dynamic {
			if key, ok := key.(string); ok {
				filled = append(filled, "project/"+key)
			}
		}
		for _, key := range filled {
			remove(b, key)
			remove(s, key)
		}
		return reflect.DeepEqual(b, s)
	}
	return false
}

// filledKeys are the settings that pdm, poetry's plug-ins, maturin and cargo rewrite.
var filledKeys = []string{
	"project/version", "project/dynamic", "project/readme", "tool/poetry/version", "tool/poetry-dynamic-versioning/enable",
	"tool/maturin/manifest-path", "tool/maturin/python-source",
	"package/version", "package/readme", "package/license-file", "workspace/members", "workspace/default-members",
}

func remove(table map[string]any, keys string) {
	key, rest, nested := strings.Cut(keys, "/")
	inner, _ := table[key].(map[string]any)
	if nested {
		remove(inner, rest)
	}
	if !nested || len(inner) == 0 {
		delete(table, key)
	}
}

// parseINI returns the values of a setup.cfg by "[section]key", less the two that setuptools adds.
func parseINI(data []byte) map[string]string {
	values := map[string][]string{}
	section, key, indent := "", "", 0
	for line := range strings.Lines(strings.ReplaceAll(string(data), "\r", "\n")) {
		text := strings.TrimSpace(line)
		depth := len(line) - len(strings.TrimLeft(line, " \t"))
		switch at := strings.IndexAny(text, "=:"); {
		case text == "" || text[0] == '#' || text[0] == ';':
		case key != "" && depth > indent:
			values[key] = append(values[key], text)
		case text[0] == '[':
			section, key = text, ""
		case at < 0:
			values[section+text] = nil
		default:
			key, indent = section+strings.ToLower(strings.TrimSpace(text[:at])), depth
			values[key] = append(values[key], strings.TrimSpace(text[at+1:]))
		}
	}
	joined := map[string]string{}
	for key, lines := range values {
		if key != "[egg_info]tag_build" && key != "[egg_info]tag_date" {
			joined[key] = strings.Join(lines, "\n")
		}
	}
	return joined
}
