package generated

import (
	"regexp"
	"slices"
	"strings"
)

var (
	coding = regexp.MustCompile(`\A(?:.*\n)?[ \t\f]*#.*coding[:=][ \t]*([\w.-]+)`)
	inert  = regexp.MustCompile(`#.*|(?:\b(?i:[ft]r?|r[ft]))?(?:"""(?:[^\\]|\\(?s:.))*?"""|'''(?:[^\\]|\\(?s:.))*?'''|"(?:[^"\\\n]|\\(?s:.))*"|'(?:[^'\\\n]|\\(?s:.))*')`)

	importOf   = regexp.MustCompile(`(?:\bfrom[ \t]+([\w.]+)[ \t]+)?\bimport\b([^;\n]*)`)
	fromImport = regexp.MustCompile(`\bfrom\b`)
	// A use is a call, a decorator or an attribute.
	use = regexp.MustCompile(`(\w+|[\])])[ \t]*\(|(?m:^[ \t]*(@))|\.[\s\\]*([A-Za-z_]\w*)`)
	// These are enough to run anything, under another name too. Python reads some letters beyond ASCII as ASCII ones.
	powerful = regexp.MustCompile(`\b(?:exec|eval|compile|open|getattr|breakpoint|modules|__import__|__builtins__|__globals__|__subclasses__|__self__)\b|[^\x00-\x7f\x{feff}]`)
	// Inside brackets, a call's name and its arguments may be on different lines.
	splitCall = regexp.MustCompile(`(\w)[ \t]*\\?\n[\s\\]*\(`)
)

// The names in what the backends write.
var (
	versionWords = strings.Fields(`__future__ typing json sys version_info get_versions loads tuple int str split isdigit in if or and not return`)
	pathWords    = strings.Fields(`sys os types ctypes platform importlib util machinery importlib.util importlib.machinery in if or and not
		_getframe f_locals version_info path pardir join __import__ __dict__ modules setdefault module_from_spec PathFinder find_spec
		dirname ModuleType append setattr abspath isdir isfile add_dll_directory exists python_implementation`)
	protobufImport = regexp.MustCompile(`^(?:google\.protobuf|grpc)(?:\.|$)|^(?:sys|warnings|typing)$|_pb2$`)
)

// IsProtobufModule reports whether a module is named as protoc names its output.
func IsProtobufModule(name string) bool {
	return strings.HasSuffix(name, "_pb2.py") || strings.HasSuffix(name, "_pb2_grpc.py")
}

// AddedCode returns the imports, calls and attributes of a generated module
// that its generator does not write. The lines of template are trusted. It
// searches the text, so finding none proves nothing.
func AddedCode(name, module, template string) []string {
	code := codeOf(module, template)
	if IsProtobufModule(name) { // its calls differ with each version of protoc
		return slices.Concat(slices.DeleteFunc(imports(code), protobufImport.MatchString), powerful.FindAllString(code, -1))
	}
	return slices.DeleteFunc(namesIn(code), func(word string) bool { return slices.Contains(versionWords, word) })
}

// IsPathSetup reports whether code uses only the names in setuptools' -nspkg.pth and delvewheel's patch.
func IsPathSetup(code string) bool {
	code = codeOf(code, "")
	return !fromImport.MatchString(code) && !slices.ContainsFunc(namesIn(code), func(word string) bool {
		return !slices.Contains(pathWords, word) && !strings.HasPrefix(word, "_delvewheel_")
	})
}

// codeOf returns a module without its comments, plain strings and the lines of template.
func codeOf(module, template string) string {
	module = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\f", " ").Replace(module)
	if m := coding.FindStringSubmatch(module); m != nil && !strings.HasPrefix(strings.ToLower(m[1]), "utf-8") {
		return "exec" // a codec can turn the text into anything
	}
	trusted := map[string]bool{}
	for line := range strings.Lines(template) {
		trusted[strings.TrimSpace(line)] = true
	}
	code := strings.Split(inert.ReplaceAllStringFunc(module, func(s string) string {
		lineEnds := strings.Repeat("\n", strings.Count(s, "\n"))
		switch {
		case s[0] == '#':
			return ""
		case s[0] == '"' || s[0] == '\'':
			return `""` + lineEnds
		case strings.Count(s, "{") != strings.Count(s, "}"): // a formatted string that goes on past a quote
			return "exec" + lineEnds
		}
		return s
	}), "\n")
	for i, line := range strings.Split(module, "\n") {
		if trusted[strings.TrimSpace(line)] {
			code[i] = ""
		}
	}
	return splitCall.ReplaceAllString(strings.Join(code, "\n"), "$1(")
}

func namesIn(code string) []string {
	names := slices.Concat(imports(code), powerful.FindAllString(code, -1))
	for _, m := range use.FindAllStringSubmatch(code, -1) {
		names = append(names, m[1]+m[2]+m[3])
	}
	return names
}

// imports returns the modules that code imports.
func imports(code string) (modules []string) {
	for _, m := range importOf.FindAllStringSubmatch(code, -1) {
		for item := range strings.SplitSeq(m[2], ",") {
			name, _, _ := strings.Cut(strings.TrimSpace(item), " as ")
			if m[1] != "" && !strings.HasSuffix(name, "_pb2") {
				name = m[1]
			}
			modules = append(modules, name)
		}
	}
	return modules
}
