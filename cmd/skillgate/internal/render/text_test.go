package render

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/doctor"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
)

const wheel = "demo-1.0-py3-none-any.whl"

func accepted() *gate.Result {
	r := &gate.Result{Digest: "sha256:abc", Staged: "staged", Paths: map[string]string{wheel: "dist/" + wheel, "m.csv": "dist/m.csv"}}
	r.Record.Subject = []evidence.Subject{{Name: wheel, Digest: evidence.Digest{SHA256: strings.Repeat("0f", 32)}}}
	r.Record.Predicate = evidence.Predicate{
		Decision: evidence.Accepted,
		Expected: evidence.Expected{From: "none"},
		Packages: []checks.Package{{Name: "demo", Version: "1.0"}},
		Files:    []evidence.Distribution{{Name: wheel, Size: 1234}},
		Steps: []evidence.Step{{
			Name: "manifest", Status: evidence.StepPassed, ExitCode: new(0), DurationMS: 41,
			Skill:   evidence.Skill{Source: "skills/m"},
			Sandbox: evidence.Sandbox{Backend: "native", Cleanup: evidence.CleanupConfirmed},
		}},
	}
	return r
}

func blocked() *gate.Result {
	r := accepted()
	r.Staged, r.Output = "", map[string]string{"manifest": "row 2:\tno version\r\n\x1b[2J\n"}
	p := &r.Record.Predicate
	p.Decision, p.Omitted = evidence.Blocked, map[string]int{"record": 10}
	p.Steps[0].Status, p.Steps[0].ExitCode = evidence.StepFailed, new(7)
	p.Findings = []checks.Finding{
		{Rule: "secret", Severity: checks.Waived, File: wheel, Member: "key", Line: 1, Message: "a private key"},
		{Rule: "stray", Severity: checks.Warning, File: "notes.txt", Message: "not a distribution"},
		{Rule: "manifest", Severity: checks.Error, File: "m.csv", Line: 2, Message: "demo 1.0 has no version", Hint: "run `skillgate lock --yes` first"},
	}
	for i := range 6 {
		p.Findings = append(p.Findings, checks.Finding{
			Rule: "record", Severity: checks.Error, File: wheel, Member: fmt.Sprintf("%d.py", i), Message: "not in RECORD", Hint: "build again",
		})
	}
	return r
}

func textOf(r *gate.Result, color bool) string {
	var b strings.Builder
	Text(&b, r, Options{Color: color, Evidence: "ev"})
	return b.String()
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTextOfAPass(t *testing.T) {
	same(t, textOf(accepted(), false), `step manifest: passed (41 ms, native sandbox)
accepted: 1 file
  packages  demo 1.0
  version   not checked: there is no tag; give --tag or --release-version
  evidence  ev
  digest    sha256:abc
  staged    1 file in staged
`)
}

func TestTextOfARefusal(t *testing.T) {
	want := `dist/m.csv:2: demo 1.0 has no version [manifest]
  hint: run 'skillgate lock --yes' first
dist/demo-1.0-py3-none-any.whl: 0.py: not in RECORD [record]
dist/demo-1.0-py3-none-any.whl: 1.py: not in RECORD [record]
dist/demo-1.0-py3-none-any.whl: 2.py: not in RECORD [record]
dist/demo-1.0-py3-none-any.whl: 3.py: not in RECORD [record]
dist/demo-1.0-py3-none-any.whl: 4.py: not in RECORD [record]
  hint: build again
  and 11 more [record]
notes.txt: warning: not a distribution [stray]
dist/demo-1.0-py3-none-any.whl: key:1: waived: a private key [secret]

output of step manifest:
  | row 2:    no version
  | \x1b[2J

step manifest: failed (exit 7, 41 ms, native sandbox)
blocked: 17 errors, 1 warning, 1 waived
  packages  demo 1.0
  version   not checked: there is no tag; give --tag or --release-version
  evidence  ev
  digest    sha256:abc
`
	want = strings.ReplaceAll(want, "'", "`")
	same(t, textOf(blocked(), false), want)
	colored := textOf(blocked(), true)
	if colored == want {
		t.Error("no color")
	}
	same(t, regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(colored, ""), want)
}

func TestTextOfTheOtherDecisions(t *testing.T) {
	r := &gate.Result{}
	same(t, textOf(r, false), "unverified: the gate could not finish, so nothing is accepted\n  evidence  none was written\n")
	r.Record.Predicate = evidence.Predicate{
		Decision: evidence.Unverified,
		Findings: []checks.Finding{{Rule: "sandbox-unavailable", Message: "no sandbox works"}},
		Steps:    []evidence.Step{{Name: "a", Status: evidence.StepUnverified, Reason: "no sandbox"}},
	}
	same(t, textOf(r, false), `no sandbox works [sandbox-unavailable]

step a: unverified (no sandbox)
unverified: the gate could not finish, so nothing is accepted (see sandbox-unavailable)
  evidence  none was written
`)
	r.Record.Predicate.Decision = evidence.ReportOnly
	if got := textOf(r, false); !strings.Contains(got, "\nreport-only: 1 error; nothing is accepted or blocked\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestFindingsLeavesNoneOut(t *testing.T) {
	var b strings.Builder
	Findings(&b, blocked().Record.Predicate.Findings, nil, Options{})
	if got := b.String(); strings.Count(got, "[record]") != 6 || !strings.Contains(got, wheel+": 5.py: ") {
		t.Errorf("got:\n%s", got)
	}
}

func TestPlain(t *testing.T) {
	for in, want := range map[string]string{
		`naïve 日本 "a\b" ` + "\ufffd": `naïve 日本 "a\b" ` + "\ufffd",
		"a\r\n\tb\x00\x7f":           `a\r\n\tb\x00\x7f`,
		"\x1b[31m\u009b1m":           `\x1b[31m\u009b1m`,
		"\u202eexe\u2066\u2028":      `\u202eexe\u2066\u2028`,
		"\xff\xc2\U000e0041":         `\xff\xc2\U000e0041`,
	} {
		same(t, Plain(in), want)
	}
}

func TestSize(t *testing.T) {
	for bytes, want := range map[int64]string{999: "999 B", 1234: "1.2 kB", 999_999: "1.0 MB", 2_500_000_000: "2.5 GB"} {
		same(t, size(bytes), want)
	}
}

func TestAnnotations(t *testing.T) {
	r := blocked()
	got := Annotations(r)
	if len(got) != 10 {
		t.Fatalf("got %d: %v", len(got), got)
	}
	for i, want := range map[int]Annotation{
		0: {"error", "skillgate: manifest", "dist/m.csv", 2, "dist/m.csv:2: demo 1.0 has no version\nhint: run `skillgate lock --yes` first"},
		7: {"error", "skillgate", "", 0, "and 10 more findings: see the job summary and gate.json"},
		8: {"warning", "skillgate: stray", "", 0, "notes.txt: not a distribution"},
		9: {"notice", "skillgate: secret (waived)", "dist/" + wheel, 0, "dist/" + wheel + ": key:1: a private key"},
	} {
		if !reflect.DeepEqual(got[i], want) {
			t.Errorf("annotation %d is %+v, want %+v", i, got[i], want)
		}
	}
	r.Record.Predicate.Decision = evidence.ReportOnly
	if level := Annotations(r)[0].Level; level != "warning" {
		t.Errorf("under report-only the first is an %s", level)
	}
}

func TestANoisyRuleHidesNoOtherAnnotation(t *testing.T) {
	for noisy, last := range map[int]string{9: "m", 10: "and 2 more findings", 50: "and 42 more findings"} {
		r := &gate.Result{}
		p := &r.Record.Predicate
		for range noisy {
			p.Findings = append(p.Findings, checks.Finding{Rule: "noisy", Message: "m"})
		}
		p.Findings = append(p.Findings, checks.Finding{Rule: "quiet"})
		got := Annotations(r)
		if len(got) != 10 || got[1].Title != "skillgate: quiet" || !strings.HasPrefix(got[9].Message, last) {
			t.Errorf("with %d: %v", noisy, got)
		}
	}
}

func TestTheApprovingPullRequestIsNamed(t *testing.T) {
	r := accepted()
	r.Record.Predicate.Approval = &evidence.Approval{Repository: "o/r", Files: []evidence.ApprovedFile{
		{Path: "skillgate.yml", Blob: "b", PullRequest: 7, Approvers: []string{"one", "two"}},
		{Path: "skillgate.lock", PullRequest: 9, Approvers: []string{"one"}},
	}}
	for got, want := range map[string]string{
		textOf(r, false): "\n  approved  skillgate.yml in o/r#7 by one, two; skillgate.lock in o/r#9 by one\n",
		Markdown(r):      "`skillgate.yml` approved by `one`, `two` in pull request 7 of `o/r`",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestDoctorWithoutASandbox(t *testing.T) {
	var text strings.Builder
	Doctor(&text, &doctor.Report{})
	if !strings.HasSuffix(text.String(), "it has no sandbox.\n") {
		t.Error(&text)
	}
}

func TestOmittedWaivedFindingsAreNotCountedAsErrors(t *testing.T) {
	_, reason := verdict(&evidence.Predicate{
		Decision: evidence.Blocked, Omitted: map[string]int{"record": 1401},
		Findings: []checks.Finding{{Rule: "record", Severity: checks.Error}, {Rule: "record", Severity: checks.Waived}},
	})
	same(t, reason, "1 error, 1402 waived")
}

func TestTextSaysWhenNoVersionWasChecked(t *testing.T) {
	for _, c := range []struct {
		change func(*evidence.Predicate)
		want   string
	}{
		{func(p *evidence.Predicate) { p.Source.Tag = "nightly" }, "not checked: the tag gives none; give it with --release-version"},
		{func(p *evidence.Predicate) { p.Expected = evidence.Expected{From: "tag", Version: "1.0"} }, ""},
		{func(p *evidence.Predicate) { p.Trial = true }, ""},
	} {
		r := accepted()
		c.change(&r.Record.Predicate)
		_, rest, _ := strings.Cut(textOf(r, false), "\n  version   ")
		got, _, _ := strings.Cut(rest, "\n")
		same(t, got, c.want)
	}
}

func TestTheBundledStepIsDescribedWhereThereIsNoManifest(t *testing.T) {
	p := &evidence.Predicate{}
	s := evidence.Step{Name: "release-manifest", Status: evidence.StepPassed, Skill: evidence.Skill{Source: "builtin:release-manifest"}}
	same(t, stepTitle(p, s, field), "built-in check that file names match their metadata")
	s.Status = evidence.StepFailed
	same(t, stepTitle(p, s, field), "built-in check that file names match their metadata (step release-manifest)")
	p.Manifest.Original.Path = "release-manifest.csv"
	same(t, stepTitle(p, s, field), "step release-manifest")
	s.Skill.Source = "skills/release-manifest"
	same(t, stepTitle(&evidence.Predicate{}, s, field), "step release-manifest")
}
