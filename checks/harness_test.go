package checks

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/manifest"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// allCases lists each family's cases, which are in its own test file.
func allCases() []ruleCase {
	return slices.Concat(
		archiveCases(),
		allowing(metadataCases(), "requires-python"), // these write their metadata by hand
		recordCases(),
		versionCases(),
		manifestCases(),
		checksumCases(),
		filenameCases(),
		memberCases(),
		allowing(fieldCases(), "requires-python"),
		dependencyCases(),
		layoutCases(),
		packedCases(),
		moduleCases(),
		allowing(importCases(), "module-differs", "module-not-in-sdist", "import-undeclared", "import-conditional", "python-syntax"), // these give the sdist only what matters
		pythonCases(),
		nativeCases(),
		secretCases(),
		requireCases(),
		sourceCases(),
		baselineCases(),
		rebuildCases(),
	)
}

// allowing lets these rules fire in every case.
func allowing(cases []ruleCase, rules ...string) []ruleCase {
	for i := range cases {
		cases[i].also = slices.Concat(cases[i].also, rules)
	}
	return cases
}

// A ruleCase is a release, and what one rule must say about it. Every other
// rule must keep quiet, unless also names it: that catches both false alarms
// and one fault that gives a pile of findings.
type ruleCase struct {
	rule, name string

	files    files                 // default: one valid wheel
	in       Input                 // all but Archives and Manifest
	manifest string                // the text of m.csv, if there is one
	edit     func(a *dist.Archive) // changes each archive once it is read

	baseline, rebuild files // nil means that none was given

	// fires has, for each finding in order, a part of what describe gives.
	// It is empty in a case where the rule must not fire.
	fires []string
	also  []string // other rules that may fire
	// defers says that the rule is quiet only because another reports the fault.
	defers  bool
	skipped bool // the rule must be skipped; otherwise it must run
}

type (
	wheel = disttest.Wheel
	sdist = disttest.Sdist
	texts = map[string]string
	files = []testFile
)

type testFile interface {
	FileName() string
	Bytes() []byte
}

// A rawFile is a file that no build would write.
type rawFile struct {
	name string
	data []byte
}

func (f rawFile) FileName() string { return f.name }
func (f rawFile) Bytes() []byte    { return f.data }

const (
	demoWheel = "demo-1.2.3-py3-none-any.whl"
	demoSdist = "demo-1.2.3.tar.gz"
	demoInfo  = "demo-1.2.3.dist-info/"
)

func fires(parts ...string) []string { return parts }

// describe gives a finding as "error FILE:MEMBER:LINE: message".
func describe(f Finding) string {
	return fmt.Sprintf("%s %s:%s:%d: %s", f.Severity, f.File, f.Member, f.Line, f.Message)
}

func read(t testing.TB, list ...testFile) []*dist.Archive {
	t.Helper()
	return readInto(t, new(Contents), list...)
}

func readInto(t testing.TB, contents *Contents, list ...testFile) []*dist.Archive {
	t.Helper()
	return readWith(t, contents.Inspect, list...)
}

func readWith(t testing.TB, inspect func(*dist.Archive, *dist.Member) dist.Inspector, list ...testFile) []*dist.Archive {
	t.Helper()
	var open []dist.File
	for _, f := range list {
		data := f.Bytes()
		open = append(open, dist.File{Name: f.FileName(), Size: int64(len(data)), Data: bytes.NewReader(data)})
	}
	slices.SortFunc(open, func(a, b dist.File) int { return cmp.Compare(a.Name, b.Name) })
	archives, err := dist.Read(t.Context(), open, dist.Options{Inspect: inspect})
	if err != nil {
		t.Fatal(err)
	}
	return archives
}

func (c ruleCase) input(t testing.TB) Input {
	in := c.in
	if c.files == nil {
		c.files = files{wheel{}}
	}
	in.Contents = cmp.Or(in.Contents, new(Contents))
	in.Archives = readInto(t, in.Contents, c.files...)
	if c.baseline != nil {
		in.Baseline = &Reference{Archives: readWith(t, in.Contents.InspectBaseline, c.baseline...), Inspected: true}
	}
	if c.rebuild != nil {
		in.Rebuild = &Reference{Archives: read(t, c.rebuild...)}
	}
	if c.edit != nil {
		for _, a := range in.Archives {
			c.edit(a)
		}
	}
	if c.manifest != "" {
		in.Manifest = manifest.Parse("m.csv", []byte(c.manifest))
	}
	return in
}

func expectFindings(t *testing.T, got []Finding, want []string) {
	t.Helper()
	ok := len(got) == len(want)
	var lines []string
	for i, f := range got {
		lines = append(lines, describe(f)+" ["+f.Rule+"]")
		ok = ok && strings.Contains(lines[i], want[i])
		if f.Hint == "" || f.Message == "" || len(f.Message) > 2000 || strings.ContainsAny(f.Message, "\n\r\x1b") {
			t.Errorf("want a hint and a short message on one line, got %+v", f)
		}
	}
	if !ok {
		t.Errorf("got:\n  %s\nwant:\n  %s", strings.Join(lines, "\n  "), strings.Join(want, "\n  "))
	}
}

// compiledCases lists the cases that need a compiler.
func compiledCases(t testing.TB) []ruleCase {
	return slices.Concat(elfCases(t), machOCases(t), peCases(t))
}

func TestRule(t *testing.T)         { runCases(t, allCases()) }
func TestCompiledRule(t *testing.T) { runCases(t, compiledCases(t)) }

func runCases(t *testing.T, cases []ruleCase) {
	for _, c := range cases {
		t.Run(c.rule+"/"+c.name, func(t *testing.T) {
			in := c.input(t)
			out := Run(in)
			var own []Finding
			for _, f := range out.Findings {
				if f.Rule == c.rule {
					own = append(own, f)
				} else if !slices.Contains(c.also, f.Rule) {
					t.Errorf("%s fired too: %s", f.Rule, describe(f))
				}
			}
			expectFindings(t, own, c.fires)
			if ran, why := slices.Contains(out.Ran, c.rule), out.Skipped[c.rule]; ran == c.skipped || ran == (why != "") {
				t.Errorf("ran = %v, skipped because %q; want skipped = %v", ran, why, c.skipped)
			}
			if again := Run(in); !reflect.DeepEqual(out, again) {
				t.Errorf("a second run differs:\n%+v\n%+v", out, again)
			}
		})
	}
}

func TestEveryRuleHasCases(t *testing.T) {
	firing, quiet := map[string]bool{}, map[string]bool{}
	for _, c := range append(allCases(), compiledCases(t)...) {
		if len(c.fires) > 0 {
			firing[c.rule] = true
		} else if !c.skipped {
			quiet[c.rule] = true
		}
	}
	for _, rule := range Rules() {
		if rule.check != nil && (!firing[rule.ID] || !quiet[rule.ID]) {
			t.Errorf("%s needs a case where it fires, and one where it runs and must not", rule.ID)
		}
	}
}
