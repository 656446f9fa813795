package render

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rendered "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/release"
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
	start, rest, _ := strings.Cut(Markdown(r), "\n### Checklist")
	same(t, start, strings.ReplaceAll(`## ❌ skillgate: blocked

'demo 1.0': 13 errors, 1 warning.

**No version was checked:** there is no tag; give '--tag' or '--release-version'.

### What to fix

❌ **'manifest'** in 'm.csv:2'

- demo '1.0' has no version
- **Fix:** run 'skillgate lock --yes' first

❌ **'record'**

- 'demo-1.0-py3-none-any.whl': '0.py': not in RECORD
- 'demo-1.0-py3-none-any.whl': '1.py': not in RECORD
  - **Fix:** build again
- and 10 more

### Warnings

⚠️ **'stray'** in 'notes.txt'

- not a distribution

Output of 'manifest':

'''text
row 2:    no version
\x1b[2J
'''
`, "'", "`"))
	contains(t, rest, "### Files", strings.Repeat("0f", 32), "**Digest:** `sha256:abc`",
		"| `manifest` | `skills/m` | ❌ failed | exit 7, 41 ms, native sandbox |", "How it was judged")
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.5000s", part, text)
		}
	}
}

// filledResult returns a result with n of everything, and s in every text.
func filledResult(s string, n int) *gate.Result {
	r := &gate.Result{Digest: s, Staged: s, Paths: map[string]string{s: s}, Output: map[string]string{s: s}}
	p := &r.Record.Predicate
	p.Decision, p.Source, p.Expected.Version = evidence.Blocked, evidence.Source{Tag: s, Commit: s}, s
	p.Gate.Version, p.Source.Repository, p.Source.Run = s, s, s
	p.Comparison, p.Policy, p.Deep = &evidence.Comparison{Reason: s}, &evidence.Policy{Name: s}, &evidence.Deep{Index: s}
	p.Rules = evidence.Rules{Ran: []string{"record-hash"}, Skipped: map[string]string{}}
	for i := range n {
		name := fmt.Sprint("n", i, s)
		p.Rules.Skipped[name] = name
		p.Config.Waivers = append(p.Config.Waivers, config.Waiver{Rule: s, File: s, Reason: s, Until: s})
		p.Deep.Checks = append(p.Deep.Checks, evidence.DeepCheck{Kind: name, Name: s, Status: evidence.StepSkipped, Detail: s})
		r.Archives = append(r.Archives, &dist.Archive{
			Name: name, Project: name, Members: []dist.Member{{Name: name}, {Name: "a/" + s}},
			Metadata: &dist.Metadata{Fields: []dist.Field{{Name: "n" + s, Value: s}}},
		})
		p.Findings = append(p.Findings,
			checks.Finding{Rule: fmt.Sprint(i, s), File: s, Member: s, Message: s, Hint: s},
			checks.Finding{Rule: fmt.Sprint(i, s), Message: s})
		p.Packages = append(p.Packages, checks.Package{Name: s, Version: s})
		p.Files = append(p.Files, evidence.Distribution{Name: name})
		p.Changes = append(p.Changes, checks.PackageChanges{
			Package: s, From: s, To: s, NotCompared: []string{s},
			Changes: []checks.Change{{Topic: s, How: s, Count: 3, Examples: []string{s, s}}},
		})
		p.Steps = append(p.Steps, evidence.Step{Name: s, Status: evidence.StepFailed, Reason: s, Skill: evidence.Skill{Source: s}})
	}
	return r
}

// shape renders Markdown as GitHub's dialect, and reads the HTML as a browser does. It returns
// every element but code, and the text outside code, where GitHub looks for mentions.
func shape(markdown string) (elements, words string) {
	var page bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rendered.WithUnsafe()))
	if err := renderer.Convert([]byte(markdown), &page); err != nil {
		panic(err)
	}
	document, err := html.Parse(&page)
	if err != nil {
		panic(err)
	}
	for n := range document.Descendants() {
		switch {
		case n.Type == html.TextNode && n.Parent.Data != "code":
			words += n.Data
		case n.Type != html.TextNode && n.Data != "code":
			elements += n.Parent.Data + ">" + n.Data + " "
		}
	}
	return elements, words
}

// allMarkdown returns the summary, the report, the notes, and the summaries of audits.
func allMarkdown(r *gate.Result) string {
	v := &gate.Verification{Record: &r.Record, Digest: "sha256:abc"}
	p := &r.Record.Predicate
	audit := &release.AuditReport{Status: release.AuditFailed, Tag: p.Source.Tag, Packages: p.Packages, Judgement: p.Judgement()}
	audit.Checks = []release.AuditCheck{{Name: "source", Status: release.AuditFailed, Detail: p.Source.Commit, Findings: p.Findings}}
	return strings.Join([]string{Markdown(r), Report(v), ReleaseNotes(v), AuditMarkdown(audit), AuditsMarkdown([]*release.AuditReport{audit})}, "\n")
}

func staysText(t interface{ Fatalf(string, ...any) }, s string) {
	r := filledResult(s, 1)
	all := textOf(r, false) + allMarkdown(r)
	for _, a := range Annotations(r) {
		all += a.Title + a.File + a.Message
	}
	if !utf8.ValidString(all) || strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Fatalf("%q is not made visible in:\n%q", s, all)
	}
	if strings.TrimSpace(s[:min(len(s), maxField/4)]) == "" {
		return // blank text leaves entries out, which changes the shape
	}
	want, _ := shape(allMarkdown(filledResult("x", 1)))
	got, words := shape(allMarkdown(r))
	if got != want || strings.ContainsAny(words, "@#<>[]$&*_~`\\/|") {
		t.Fatalf("%q acts as markup in:\n%s\ngot  %s\nwant %s", s, allMarkdown(r), got, want)
	}
}

var markup = []string{
	"<img src=x>", "</details>", "<!--", "[a](b)", "![a](b)", "[^1]", "https://example.com", "www.example.com",
	"a@example.com", "@team", "#12", "&amp;", "$x$", ":smile:", "*a*", "_a_", "~~a~~", "|", `\|`, `\`, "`", "``", "```",
	"# ", "> ", "- ", "---", "1.", "1)", "[x] ", "    ", " ", "\n", "\n\n", "\r", "\x1b[1m", "\u202e", "\xff", "(", ".", "word",
	")", `"`, "'", "'s", "!", "[", "]", ":", "</code>", "</summary>",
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
	if len(got) > 900<<10 || strings.Count(got, "<details>") != strings.Count(got, "</details>") {
		t.Errorf("%d bytes", len(got))
	}
	for _, rest := range []string{"more rules", "more steps", "more failed steps", "more file trees", "more packages"} {
		if !strings.Contains(got, rest+": see the evidence.") {
			t.Errorf("no count of %s", rest)
		}
	}
}
