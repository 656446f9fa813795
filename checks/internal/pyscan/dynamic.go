package pyscan

import (
	"bytes"
	"sync"

	"github.com/skillgate/skillgate/internal/bytescan"
)

// hints has a part of "import" and of all that dynamic looks for. That spares
// most lines the search, since one long search is far quicker than many short ones.
var hints = sync.OnceValue(func() *bytescan.Set { return bytescan.NewSet("mpor", "seta", "_pat", "_hoo", "ules", "tpkg", "espa") })

// dynamic looks for the ways to make modules and attributes that no file shows.
func (s *Scanner) dynamic(code []byte) {
	f := &s.file
	f.Patches = f.Patches || has(code, "setattr")
	if _, alias, ok := bytes.Cut(code, []byte(" sys as ")); ok {
		name, _ := word(trim(alias))
		s.sysAlias = string(name)
	}
	if has(code, "extend_path") || has(code, "declare_namespace") {
		f.Extends = true
	} else if f.HooksFrom == 0 && s.hooks(code) {
		f.HooksFrom = s.start
	}
}

func (s *Scanner) hooks(code []byte) bool {
	if has(code, "path") {
		for _, finders := range []string{"meta_path", "path_hooks"} {
			// Under another name, the list could be changed unseen.
			if changes(code, finders) || has(code, "=") && bytes.HasSuffix(bytes.TrimSpace(code), []byte(finders)) {
				return true
			}
		}
		if changes(code, "__path__") {
			return true
		}
	}
	return changes(code, "modules") && (has(code, "sys") || s.sysAlias != "" && has(code, s.sysAlias+".modules")) || starts(code, "modules[") ||
		has(code, "initpkg") || has(code, "pyximport.install") || has(code, "maturin_import_hook") || has(code, "cppimport.import_hook")
}

// changes reports whether code assigns to a list or dict of this name, or adds to it.
func changes(code []byte, name string) bool {
	for {
		var found bool
		if _, code, found = bytes.Cut(code, []byte(name)); !found {
			return false
		}
		after := trim(code)
		if starts(after, "[") { // the first such item settles it, which keeps this linear
			return assignsItem(after)
		}
		if starts(after, ":") && assignsItem(after[:min(len(after), 80)]) || assigns(after) || starts(after, ".update") ||
			starts(after, ".setdefault") || starts(after, ".append") || starts(after, ".insert") || starts(after, ".extend") {
			return true
		}
	}
}

func assignsItem(code []byte) bool {
	return has(code, "] =") && !has(code, "] ==") || has(code, "]=") && !has(code, "]==")
}
