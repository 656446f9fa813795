package deep

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"regexp"
	"strings"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/ruleid"
)

const (
	// Earlier versions accept a description with no content, which PyPI refuses.
	renderer      = "readme_renderer>=35"
	renderTimeout = 5 * time.Minute
)

// A description is one distinct text, and the first file that has it.
type description struct {
	archive *dist.Archive
	// raw is as it stands in the metadata; text is what gets rendered.
	raw, text string
	format    string
}

// A renderRefusal says why a description does not render. Line 0 is unknown.
type renderRefusal struct {
	Line   int
	Reason string
}

// fieldIndent starts each further line of a description that is given as a field.
var fieldIndent = regexp.MustCompile(`\n {7}[ |]`)

func descriptions(archives []*dist.Archive) (distinct []description) {
	seen := map[[2]string]bool{}
	for _, a := range archives {
		if a.Metadata == nil {
			continue
		}
		d := description{archive: a, raw: a.Metadata.Body, text: a.Metadata.Body}
		if strings.TrimSpace(d.raw) == "" {
			d.raw = a.Metadata.Get("Description")
			d.text = fieldIndent.ReplaceAllString(d.raw, "\n")
		}
		// A rule reports a type that is malformed or unknown.
		d.format, _, _ = mime.ParseMediaType(cmp.Or(a.Metadata.Get("Description-Content-Type"), "text/x-rst"))
		d.text = strings.TrimRight(strings.ReplaceAll(d.text, "\r\n", "\n"), " \t\n")
		// Old versions of setuptools write UNKNOWN for no description.
		if key := [2]string{d.format, d.text}; d.text != "" && d.text != "UNKNOWN" && !seen[key] {
			seen[key], distinct = true, append(distinct, d)
		}
	}
	return distinct
}

func (d description) check(status evidence.Status, detail string) evidence.DeepCheck {
	return evidence.DeepCheck{Kind: "description", Name: d.archive.Name, Status: status, Detail: detail}
}

// render renders each distinct description that can fail to render.
func (s *Stage) render(ctx context.Context, archives []*dist.Archive) (results Results) {
	var rst []description
	for _, d := range descriptions(archives) {
		switch d.format {
		case "text/x-rst":
			rst = append(rst, d)
		case "text/plain", "text/markdown":
			results.Checks = append(results.Checks, d.check(evidence.StepPassed, d.format+" always renders"))
		}
	}
	if len(rst) == 0 {
		return results
	}
	refusals, missing, err := s.runRenderer(ctx, each.Map(rst, func(d description) string { return d.text }))
	if results.Err = err; missing != "" {
		results.Findings = append(results.Findings, finding.Newf(ruleid.DescriptionSkipped, "",
			"no reStructuredText description was rendered, because readme_renderer could not be fetched: %s", missing))
	}
	for i, d := range rst {
		check := d.check(evidence.StepPassed, "it renders as reStructuredText")
		switch {
		case err != nil:
			check = d.check(evidence.StepUnverified, "readme_renderer did not run")
		case missing != "":
			check = d.check(evidence.StepSkipped, "readme_renderer could not be fetched")
		case refusals[i] != nil:
			f := s.unrendered(ctx, archives, d, *refusals[i])
			results.Findings = append(results.Findings, f)
			if check = d.check(evidence.StepFailed, "it does not render as reStructuredText"); !f.Blocks() {
				check.Status = evidence.StepWarned
			}
		}
		results.Checks = append(results.Checks, check)
	}
	return results
}

// runRenderer returns a refusal or nil for each text, or else why readme_renderer is missing.
func (s *Stage) runRenderer(ctx context.Context, texts []string) (refusals []*renderRefusal, missing string, err error) {
	wheels, err := s.fetch(ctx, "readme_renderer", []string{renderer}, "")
	if err != nil || wheels.missing != "" {
		return nil, wheels.missing, err
	}
	j := job{
		task: "rendering the description", script: "render.py", timeout: renderTimeout, volumes: map[string]string{"wheels": wheels.dir},
		request: func(inside sandbox.Dirs) any {
			return map[string]any{"wheels": inside.Volumes["wheels"], "texts": texts}
		},
	}
	r, err := s.run(ctx, j)
	if err != nil {
		return nil, "", err
	}
	if err := r.answer(&refusals); err != nil {
		return nil, "", fmt.Errorf("%s: %w", j.task, err)
	}
	if len(refusals) != len(texts) {
		return nil, "", fmt.Errorf("%s: got %d answers for %d descriptions", j.task, len(refusals), len(texts))
	}
	for _, refusal := range refusals {
		if refusal != nil {
			refusal.Reason = r.portable(refusal.Reason)
		}
	}
	return refusals, "", nil
}

func (s *Stage) unrendered(ctx context.Context, archives []*dist.Archive, d description, refusal renderRefusal) checks.Finding {
	a, where := d.archive, ""
	// docutils can name the line after the last.
	line := min(refusal.Line, strings.Count(d.text, "\n")+1)
	if line > 0 {
		where = fmt.Sprintf("at its line %d, ", line)
	}
	f := finding.Newf(ruleid.DescriptionRender, a.Name, "the description does not render as reStructuredText, so PyPI would refuse the file: %s%.200q", where, refusal.Reason)
	f.Member = a.Metadata.Member
	whole := string(s.files.ReadMembers(ctx, archives, a.Name, []string{f.Member})[f.Member])
	if start := strings.LastIndex(whole, d.raw); start >= 0 {
		f.Line = strings.Count(whole[:start], "\n") + max(line, 1)
	}
	if a.Metadata.Get("Description-Content-Type") == "" {
		f.Hint = `with no Description-Content-Type, PyPI expects reStructuredText; if this is Markdown, set readme = "README.md" or long_description_content_type="text/markdown"`
	}
	if s.opts.Config != nil && s.opts.Config.Index == "private" {
		f.Severity = checks.Warning
	}
	return f
}
