package pyscan

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

func scan(source []byte, piece int, names bool) File {
	s := New(names)
	for p := range slices.Chunk(source, piece) {
		_, _ = s.Write(p)
	}
	return s.Finish()
}

// always lists the unconditional imports.
func always(f File) string {
	if f.Unsure {
		return "unsure"
	}
	var out []string
	for _, imp := range f.Imports {
		if imp.When == Always {
			out = append(out, strings.Repeat(".", imp.Level)+imp.Module+":"+strings.Join(imp.Names, ","))
		}
	}
	return strings.Join(out, " ")
}

var samples = map[string]string{
	"\xef\xbb\xbfimport a . b as c, d\r\n\fimport e\rimport f":                 "a.b: d: e: f:",
	"x = 1; from..a import (b as c, # )\n d,); from . import*":                 "..a:b,d .:*",
	"from a \\\r\n  import b\nif x: y; import c":                               "a:b",
	"x = f'{a['b']:'>{w}} {{' rf'\\{c}' f'''{\n'''\nimport a'''}'''\nimport b": "b:",
	"x = r'\\'' if'{' else '\\\nimport a'\nimport b":                           "b:",
	"# coding: latin-1\n'\xe9'\nimport a":                                      "a:",
	"# coding: shift_jis\nimport a":                                            "unsure",
	"import a\n'''":                                                            "unsure",
	"import {{ name }}":                                                        "unsure",
}

func TestScan(t *testing.T) {
	for source, want := range samples {
		if got := always(scan([]byte(source), 1, true)); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	for source := range samples {
		f.Add([]byte(source), uint8(0))
	}
	f.Fuzz(func(t *testing.T, source []byte, piece uint8) {
		source = append(bytes.Repeat([]byte{'\n'}, headSize), source...)
		if whole, split := scan(source, len(source), true), scan(source, int(piece)+1, true); !reflect.DeepEqual(whole, split) {
			t.Errorf("whole: %+v\nsplit: %+v", whole, split)
		}
	})
}

const oracle = `
import ast, glob, os, sys
for path in glob.glob(sys.argv[1] or os.path.dirname(os.__file__) + "/[a-e]*.py", recursive=True):
    try:
        body = ast.parse(open(path, "rb").read()).body
    except (SyntaxError, ValueError):
        continue
    out = []
    for node in body:
        if isinstance(node, ast.Import):
            out += [a.name + ":" for a in node.names]
        elif isinstance(node, ast.ImportFrom):
            out.append("." * node.level + (node.module or "") + ":" + ",".join(a.name for a in node.names))
    print(path, " ".join(out), sep="\t")
`

// TestAgreesWithPython reads part of the standard library, or the files that
// the glob in PYSCAN_FILES matches.
func TestAgreesWithPython(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), need.Tool(t, "python"), "-c", oracle, os.Getenv("PYSCAN_FILES")).Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("Python listed no files: %v", err)
	}
	for line := range strings.Lines(string(out)) {
		path, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		source, err := os.ReadFile(path)
		if got := always(scan(source, 4093, false)); err != nil || got != want {
			t.Errorf("%s: got %.200q, want %.200q (%v)", path, got, want, err)
		}
	}
	t.Log(bytes.Count(out, []byte{'\n'}), "files")
}

func BenchmarkScan(b *testing.B) {
	var source []byte
	for i := range 2000 {
		source = fmt.Appendf(source, "def f%d(name: str, count: int = 0) -> str:\n    \"\"\"Return a greeting.\n\n    The count says how often it is given.\n    \"\"\"\n"+
			"    # Nobody is greeted twice.\n    if name in self.seen[count]:\n        raise ValueError(f\"{name} was greeted\")\n    return template.format(name, count)\n\n", i)
	}
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		scan(source, chunkSize, false)
	}
}
