package pyparse_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks/internal/pyparse"
)

func parse(t *testing.T, source string) *pyparse.Module {
	t.Helper()
	m := pyparse.Parse([]byte(source))
	if m.Error != nil {
		t.Fatalf("%q: %v", source, *m.Error)
	}
	return m
}

const conditions = `import always
class C: import in_class
try:
    import caught
    def f(): import deferred
except (OSError, ImportError):
    import fallback
    raise
try: import tried
except OSError: pass
with suppress(ImportError): import suppressed
if sys.version_info >= (3, 11): import new
elif sys.version_info[:2] == (3, 9) or not (sys.version_info.minor != 8): import old
else: import ten
if sys.version_info > (3, 9) and windows: import mixed
if sys.version_info < (3, 9, 2): import micro
if typing.TYPE_CHECKING: import typed
else: import untyped
if __name__ == '__main__':
    import main
    sys.exit(1)
for a in b: import loop
lazy import later
if sys.version_info < (3, 6): raise E
import unguarded
if sys.version_info < (3, 10): raise E
import guarded
if windows: sys.exit()
import last
`

func TestImportConditions(t *testing.T) {
	type condition struct {
		when     pyparse.When
		from, to int
	}
	want := map[string]condition{
		"always": {0, 8, 15}, "in_class": {0, 8, 15}, "caught": {pyparse.Caught, 8, 15}, "deferred": {pyparse.InTry | pyparse.InFunction, 8, 15},
		"fallback": {pyparse.InTry, 8, 15}, "tried": {pyparse.InTry, 8, 15}, "suppressed": {pyparse.Caught, 8, 15},
		"new": {pyparse.IfVersion, 11, 15}, "old": {pyparse.IfVersion, 8, 9}, "ten": {pyparse.IfVersion, 10, 10},
		"mixed": {pyparse.IfVersion | pyparse.IfOther, 9, 15}, "micro": {pyparse.IfOther, 8, 9}, "typed": {pyparse.IfTypeChecking, 8, 15},
		"untyped": {0, 8, 15}, "main": {pyparse.IfMain, 8, 15}, "loop": {pyparse.InLoop, 8, 15}, "later": {pyparse.Lazy, 8, 15},
		"unguarded": {0, 8, 15}, "guarded": {pyparse.IfVersion, 10, 15}, "last": {pyparse.IfVersion | pyparse.AfterGuard, 10, 15},
	}
	imports := parse(t, conditions).Imports
	if len(imports) != len(want) {
		t.Errorf("got %d imports, want %d", len(imports), len(want))
	}
	for _, imp := range imports {
		w := want[imp.Module]
		if imp.When != w.when || imp.Minors>>8&0xff != (2<<w.to-pyparse.Minors(1)<<w.from)>>8 {
			t.Errorf("%s: got %b in %b, want %v", imp.Module, imp.When, imp.Minors, w)
		}
	}
}

func TestImportNames(t *testing.T) {
	want := []pyparse.Import{
		{Module: "a.b", Line: 1, Minors: pyparse.AllMinors},
		{Module: "c.d", Names: []string{"e", "g"}, Level: 4, Line: 2, Minors: pyparse.AllMinors},
		{Names: []string{"*"}, Level: 1, Line: 4, Minors: pyparse.AllMinors},
	}
	if got := parse(t, "import a . b\nfrom ....c.d import (e as f,\n g)\nfrom . import *").Imports; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

const bindings = `import a.no, no.no as b
from no import c, no as d
e, (f, *g), no[no], no.attribute = h = [no for no in no if (i := no)]
no: int
j: no = lambda no: (no := 1)
for k in no: l += 1
with no as m, no as (n, o): pass
try: pass
except no as p: pass
match no:
    case no.no | no(no=_): pass
    case [q, *r, {1: _ as s, **t}]: pass
type u[no] = no
class v:
    no = self.no = 1
def w(no):
    global x
    import no
ｙ = a = 1
`

func TestNames(t *testing.T) {
	m := parse(t, bindings)
	if got := strings.Join(slices.Sorted(maps.Keys(m.Names)), ""); got != "abcdefghijklmnopqrstuvwxy" || m.Names["a"] != 1 || m.Names["x"] != 17 {
		t.Errorf("got %v", m.Names)
	}
	if !slices.Equal(m.Assigned, []string{"attribute"}) || m.OpenFrom != 0 {
		t.Errorf("got Assigned %v and OpenFrom %d", m.Assigned, m.OpenFrom)
	}
}

func TestDynamicCode(t *testing.T) {
	for source, want := range map[string]string{
		"def __getattr__(n): pass": "open", "def f(): globals()[a] = 1": "open", "exec(a)": "open", "locals().update(a)": "open",
		"def f(): locals()": "", "vars(a)": "", "E._convert_(a)": "open", "@enum.global_enum\nclass E: pass": "open", "fill(__name__)": "open",
		"logging.getLogger(__name__)": "", "a.exec(b)": "", "def f(): setattr(a, b, c)": "patches", "a in sys.modules": "",
		"sys.modules[a] = b": "open hooks", "import sys as s\ns.modules.update(a)": "hooks", "a.modules[b] = c": "", "a = sys.meta_path": "hooks",
		"sys.meta_path.insert(0, a)": "hooks", "__path__ += a": "hooks", "a = __path__[0]": "", "pyximport.install()": "hooks",
		"__path__ = pkgutil.extend_path(__path__, a)": "extends",
	} {
		m := parse(t, source)
		for name, got := range map[string]bool{"open": m.OpenFrom > 0, "hooks": m.HooksFrom > 0, "patches": m.Patches, "extends": m.Extends} {
			if got != strings.Contains(want, name) {
				t.Errorf("%q: %s is %v", source, name, got)
			}
		}
	}
}

func TestAll(t *testing.T) {
	for source, want := range map[string]string{
		"__all__ = ['a', # b\n \"c\",]\n__all__ += 'd', 'e'": "a c d e", "__all__: list = ()": "", "": "?", "__all__ = ['a' 'b']": "?",
		"__all__ = ['a'] + b": "?", "__all__ = ['a']\n__all__.append(b)": "?", "if a: __all__ = ['a']": "?", "__all__ = b = ['a']\nb += c": "?",
		"__all__ = ['a']\nfrom b import __all__": "?", "__all__ = ('a'), ('b')": "?",
	} {
		m := parse(t, source)
		if got := strings.Join(m.All, " "); m.AllKnown != (want != "?") || m.AllKnown && got != want {
			t.Errorf("%q: got %q, %v, want %q", source, got, m.AllKnown, want)
		}
	}
}

func TestVersion(t *testing.T) {
	for source, want := range map[string]string{
		"__version__ = '1.0'": "1.0", "v = __version__ = ('1.0')": "1.0", "__version__: str = '''1.0''' # a, b": "1.0",
		"from ._v import a, v as __version__": "_v:v", "__version__ = '1' + a": "", "if a: __version__ = '1'": "", "__version__ = f'1'": "",
		"__version__ = '1'\nif a: __version__ += 'b'": "", "__version__ = '1',": "", "__version__, = '1'": "", "class C: __version__ = '1'": "",
	} {
		v := parse(t, source).Version("__version__")
		got := v.Literal
		if v.From != nil {
			got = v.From.Module + ":" + v.Name
		}
		if got != want || (v.Line == 0) != (want == "") {
			t.Errorf("%q: got %q at line %d, want %q", source, got, v.Line, want)
		}
	}
}
