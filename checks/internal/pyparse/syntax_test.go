package pyparse_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks/internal/pyparse"
)

const (
	async = "async def f():\n "
	match = "match x:\n case "
)

// cases are sources by the oldest Python that compiles them, or 0.
var cases = map[int][]string{
	8: {
		"", "#", "x = 1\r\ny = 2\rz = 3", "\xef\xbb\xbfx = 'é'", "# \xff\n", "# coding: latin-1\n\xe9 = '\xff'",
		"#!python\n# coding=shift_jis\nx = '\x95\x5c'", "if x:\n\ty\n\tz\nelif y: pass\nelse:\n  \f z", "x = 1 + \\\n  2;",
		"match(x)\nmatch[x]: int = 1\nmatch = case, type, lazy\nmatch -x", "x = 1if y else 0x_f + 0_0 + 09.5e-1j + .5 + 1..real",
		"a, (b, *c), [d.e, f[0]] = g = *h, i", "(a): int = 1, 2", "(a.b) //= 2", "del (a), [b.c, d[0]], ()", "x = not a < b is not c not in -d ** ~e",
		"def f(a, b=1, /, c=2, *d: int, e, f=3, **g,) -> x: return *a, b", "lambda a, *, b=lambda: 1: (yield)", "f(a, *b, c=1, *d, **e, f=2,)",
		"x[a:b, ::, c::d, ...,]", "{**a, b: c,}, {*a, b}, {a: b for a, b in c if d if e}", "(y := 1, [z := 2], f(w := 3))", "(await x for x in y)",
		"f'{a:{b}{{1}}}'", "((a) := 1)", "(*a), b = c", "x = 1\\\n+ 2", "f'{a=!r:=^{b}} {c::<3} {d:#x}'",
		"with (a, b): pass", "with (a) as b, (c).d as (e, f): pass", "@a.b(c)\nclass C(a, *b, m=c): pass", "[x for x in y if lambda: z]",
		"try: a\nexcept (b, c) as d: raise e from f\nexcept: pass\nelse: g\nfinally: h", "for a, in b:\n try: break\n finally: continue\nelse: pass",
		async + "async with a as b: await c\n async for a in b: yield [x async for x in await y]", async + "[[await x for x in y] async for y in z]",
		`f'{a!r:>{b}} {{ {c=} {d:=5} {e != 1} {"f"} \N{EM DASH}' "g"`, `rf'\{a}\'' F"""{'a'
}"""`, "f'{x for x in y}'", `b'\u' rb'\x', '\x41\u0041\U00000041\
'`, "'doc'\nfrom __future__ import (annotations,)\nx: (await y)", "from __future__ import barry_as_FLUFL\nx = 1",
		"from ...a.b import (c as d, e)\nfrom . import *\nimport a.b as c, d", "def f():\n global a, b\n assert a, b\n x = yield from y",
	},
	9: {
		"@a[0].b\ndef f(): pass", "@(a)\ndef f(): pass", "with (a as b, c,): pass", "{a := 1}", "{a := 1 for b in c}", "for a in *b, c: pass",
		"a += *b, c", "f(a := 1 for b in c)",
	},
	10: {
		match + "[1, -2.0 + 3j, *a] | (None, *a) if a: pass\n case _: pass", match + "{'a': b.c, d.e: F(g, h=_) as i, **j}: pass",
		"match (a), *b:\n case a, *b,: pass", "x[a := 1]",
	},
	11: {"try: a\nexcept* b as c: pass", "x[*a, b]", "def f(*a: *b): pass", async + "[[x async for x in y] for y in z]"},
	12: {
		"type A[T: int, *U, **V] = b", "def f[T](a): pass", "class C[T,](a): pass", `f'{'a'}'`, `f'{"\n"}'`, "f'{a\n}'", "f'''{a # b\n}'''",
		`f"{f"{f"{a}"}"}"`, "f'{a:{b:{c}}}'", "f'{a!r }'",
	},
	13: {"def f[T = int, *U = *a](): pass"},
	14: {"t'{a!r:b}' rt'c'", "try: a\nexcept b, c: pass"},
	15: {"lazy import a", "lazy from a import b", "[*a for a in b]", "{**a for a in b}", "f(*a for a in b)", "(*not a for a in b)", "{**a or b for a in c}", match + "+1: pass"},
	0: {
		"print 'a'", "x = (", "x = )", "x = 'a", "x = '''a''", " x", "if x:\ny", "if x:\n  y\n z", "if x:\n\ty\n        z", "x = 1 \\ 2", "x\x00",
		"x = '\xff'", "\xef\xbb\xbf# coding: latin-1\n", "# coding: ascii\n'é'", "x = €", "x = $", "01", "1_", "0b2", "1x", "a <> b", "ur'a'", "b'é'", "'a' b'b'",
		`'\x1'`, `'\U00110000'`, `'\N'`, "f'{}'", "f'}'", "f'{a'", "f'{a!x}'", "f'{lambda: 1}'", "t'a' 'b'", "f() = 1", "a + b = 1", "None = 1", "*a = b",
		"*a, *b = c", "a, b += 1", "a, b: int", "del *a,", "del f()", "a := 1", "(a.b := 1)", "*a", "for f() in a: pass", "with a as 1: pass", "a < not b",
		"return", "class C: yield", "def f(): await a", "def f(): [a async for a in b]", "async with a: pass", "break", "while a:\n def f(): continue",
		"nonlocal a", "def f(): from a import *", "def f(): [(yield) for a in b]", async + "yield from a", "def f(a, a): pass", "def f(a=1, b): pass",
		"def f(*): pass", "def f(**a, b): pass", "f(a=1, b)", "f(a=1, a=2)", "f(**a, *b)", "f(a for a in b, c)", "f(a.b=1)", "x[]", "{a: b, c}",
		"try: a", "try: a\nexcept: b\nexcept c: d", "try: a\nexcept b, c as d: e", "else: a", "@a\nb", "import a.*", "from a import b,",
		"import a\nfrom __future__ import annotations", "from __future__ import braces", match + "a: pass\n case b: pass", match + "a + 1: pass",
		"def f():\n lazy import a", "def f[](): pass", "[*a or b for a in c]", "(*a or b, c)", "{**a or b}", "if 0: return", "while 0: pass\nelse: break",
		async + "lambda: await a", "f((a)=1)",
	},
}

func allCases() (all []string) {
	for _, minor := range slices.Sorted(maps.Keys(cases)) {
		all = append(all, cases[minor]...)
	}
	return all
}

func TestOldestPython(t *testing.T) {
	for want, sources := range cases {
		for _, source := range sources {
			m := pyparse.Parse([]byte(source))
			if m.Broken() != (want == 0) || want != 0 && (m.Error != nil || max(m.Syntax.Minor, pyparse.Oldest) != want) {
				t.Errorf("%q: got %v, %v, want %d", source, m.Error, m.Syntax, want)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		source string
		kind   pyparse.ErrorKind
		line   int
		text   string
	}{
		{"a\r\nb = (1,\nc = 2\n", pyparse.Invalid, 2, "'(' was never closed"},
		{"a\ndef f()\n pass", pyparse.Invalid, 2, "expected ':', found the end of the line"},
		{"with (a as b,\n c as 1): pass", pyparse.Invalid, 2, "cannot be assigned"},
		{"a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> other\n", pyparse.Conflict, 2, "conflict markers"},
		{"'''\n<<<<<<< HEAD\n'''\n=======\n'''\n>>>>>>> other\n", pyparse.Conflict, 2, "conflict markers"},
		{"'''\n<<<<<<< HEAD\n=======\n>>>>>>> other\n'''\na b", pyparse.Invalid, 6, `found "b"`},
		{"# coding: custom\n<a>", pyparse.Unsupported, 1, "custom"},
		{"f'{a:{b}{{1}}@}'", pyparse.Unsupported, 1, "Pythons differ on {{"},
		{strings.Repeat("(", 201), pyparse.PastLimit, 1, "200 deep"},
		{strings.Repeat("f'{", 201), pyparse.PastLimit, 1, "200 deep"},
		{strings.Repeat("lambda a=", 1001), pyparse.PastLimit, 1, "1000 deep"},
		{strings.Repeat("a if b else ", 1001), pyparse.PastLimit, 1, "1000 deep"},
		{strings.Repeat("import a;", 100000), pyparse.PastLimit, 1, "8 MiB"},
		{strings.Repeat(" ", pyparse.MaxSize+1), pyparse.PastLimit, 1, "32 MiB"},
	} {
		if e := pyparse.Parse([]byte(c.source)).Error; e == nil || e.Kind != c.kind || e.Line != c.line || !strings.Contains(e.Message, c.text) {
			t.Errorf("%.60q: got %v, want kind %d, line %d and %q", c.source, e, c.kind, c.line, c.text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range append(allCases(), conditions, bindings, "__all__ = ['a']\n__version__ = '1'") {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		m := pyparse.Parse([]byte(source))
		if e := m.Error; e != nil && (e.Line < 1 || e.Message == "" || strings.ContainsFunc(e.Message, func(r rune) bool { return r < ' ' || r > '~' })) {
			t.Errorf("got %+v, want a line and a printable message", *e)
		}
		if m.Error == nil && pyparse.Parse([]byte(source+"\npass\n")).Broken() {
			t.Error("one more statement broke it")
		}
	})
}

// Older Pythons read these braces as a set in a field, so the parser names no version.
func TestEscapedBraceInFormatSpecification(t *testing.T) {
	parse(t, "f'{a:>{b=} {{ {c} }5'")
}
