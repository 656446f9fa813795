package render

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	source "github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestMarkdown(t *testing.T) {
	r := blocked()
	r.Record.Predicate.Findings = r.Record.Predicate.Findings[1:5]
	same(t, Markdown(r), strings.ReplaceAll(`## ❌ skillgate: blocked

13 errors, 1 warning.

- **Packages:** 'demo 1.0'
- **Expected version:** none
- **Digest:** 'sha256:abc'

### Findings

#### ❌ 'manifest' (error)

- 'm.csv:2': demo '1.0' has no version
  - **Fix:** run 'skillgate lock --yes' first

#### ❌ 'record' (error)

- 'demo-1.0-py3-none-any.whl': '0.py': not in RECORD
- 'demo-1.0-py3-none-any.whl': '1.py': not in RECORD
  - **Fix:** build again
- and 10 more

#### ⚠️ 'stray' (warning)

- 'notes.txt': not a distribution

### Steps

| step | skill | result | details |
| --- | --- | --- | --- |
| 'manifest' | 'skills/m' | ❌ failed | exit 7, 41 ms, native sandbox |

Output of 'manifest':

'''text
row 2:    no version
\x1b[2J
'''

### Files

| file | size | SHA-256 begins |
| --- | ---: | --- |
| 'demo-1.0-py3-none-any.whl' | 1.2 kB | '0f0f0f0f0f0f0f0f' |
`, "'", "`"))
}

// filledResult returns a result with n of everything, and s in every text.
func filledResult(s string, n int) *gate.Result {
	r := &gate.Result{Digest: s, Staged: s, Paths: map[string]string{s: s}, Output: map[string]string{s: s}}
	p := &r.Record.Predicate
	p.Decision, p.Source, p.Expected.Version = evidence.Blocked, evidence.Source{Tag: s, Commit: s}, s
	for i := range n {
		p.Findings = append(p.Findings,
			checks.Finding{Rule: fmt.Sprint(i, s), File: s, Member: s, Message: s, Hint: s},
			checks.Finding{Rule: fmt.Sprint(i, s), Message: s})
		p.Packages = append(p.Packages, checks.Package{Name: s, Version: s})
		p.Files = append(p.Files, evidence.Distribution{Name: s})
		p.Changes = append(p.Changes, checks.PackageChanges{
			Package: s, From: s, To: s, NotCompared: []string{s},
			Changes: []checks.Change{{Topic: s, How: s, Count: 3, Examples: []string{s, s}}},
		})
		p.Steps = append(p.Steps, evidence.Step{Name: s, Status: evidence.StepFailed, Reason: s, Skill: evidence.Skill{Source: s}})
	}
	return r
}

// shape reads Markdown as GitHub's dialect. It returns every element but text
// and code spans, and the text outside code, where GitHub looks for mentions.
func shape(markdown string) (elements, words string) {
	data := []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(source.NewReader(data))
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if t, ok := n.(*ast.Text); ok {
			words += string(t.Value(data))
		} else if n.Kind() == ast.KindCodeSpan {
			return ast.WalkSkipChildren, nil
		} else if entering {
			elements += n.Kind().String() + " "
		}
		return ast.WalkContinue, nil
	})
	return elements, words
}

func staysText(t interface{ Fatalf(string, ...any) }, s string) {
	r := filledResult(s, 1)
	all := textOf(r, false) + Markdown(r)
	for _, a := range Annotations(r) {
		all += a.Title + a.File + a.Message
	}
	if !utf8.ValidString(all) || strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Fatalf("%q is not made visible in:\n%q", s, all)
	}
	if strings.TrimSpace(s[:min(len(s), maxField/4)]) == "" {
		return // blank text leaves entries out, which changes the shape
	}
	want, _ := shape(Markdown(filledResult("x", 1)))
	got, words := shape(Markdown(r))
	if got != want || strings.ContainsAny(words, "@#<>[]$&*_~`\\/|") {
		t.Fatalf("%q acts as markup in:\n%s\ngot  %s\nwant %s", s, Markdown(r), got, want)
	}
}

var markup = []string{
	"<img src=x>", "</details>", "<!--", "[a](b)", "![a](b)", "[^1]", "https://example.com", "www.example.com",
	"a@example.com", "@team", "#12", "&amp;", "$x$", ":smile:", "*a*", "_a_", "~~a~~", "|", `\|`, `\`, "`", "``", "```",
	"# ", "> ", "- ", "---", "1.", "1)", "[x] ", "    ", " ", "\n", "\n\n", "\r", "\x1b[1m", "\u202e", "\xff", "(", ".", "word",
}

func TestHostileTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		staysText(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(markup), 1, 8).Draw(t, "parts"), ""))
	})
}

func FuzzText(f *testing.F) {
	for _, s := range markup {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) { staysText(t, s) })
}

func TestMarkdownIsBounded(t *testing.T) {
	got := Markdown(filledResult(strings.Repeat(strings.Repeat("| a ", 300)+"\n", 25), 200))
	if len(got) > 600<<10 {
		t.Errorf("%d bytes", len(got))
	}
	for _, rest := range []string{"more rules", "more steps", "more failed steps", "more files", "more packages"} {
		if !strings.Contains(got, rest+": see the evidence.") {
			t.Errorf("no count of %s", rest)
		}
	}
}
