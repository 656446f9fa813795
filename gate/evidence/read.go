package evidence

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/outdir"
	"github.com/skillgate/skillgate/gate/internal/report"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/fsx"
)

// MaxRecordSize is the size of the largest gate.json that is read.
const MaxRecordSize = outdir.MaxRecordSize

// DigestOf returns a record's digest: "sha256:" and the checksum of its bytes.
func DigestOf(record []byte) string { return "sha256:" + fsx.Sum(record) }

// Parse reads a gate.json of a known type. It ignores fields that it does not
// know, so that a later release can add some.
func Parse(data []byte) (*Record, error) {
	var types struct {
		Type          string `json:"_type"`
		PredicateType string `json:"predicateType"`
	}
	switch err := json.Unmarshal(data, &types); {
	case err != nil:
		return nil, fmt.Errorf("not a JSON record: %w", err)
	case types.Type != StatementType:
		return nil, fmt.Errorf("its _type is %.100q, not %q", types.Type, StatementType)
	case types.PredicateType != PredicateType:
		return nil, fmt.Errorf("its predicateType is %.100q, but this skillgate knows only %q", types.PredicateType, PredicateType)
	}
	var record Record
	if err := json.Unmarshal(data, &record); err != nil {
		return nil, fmt.Errorf("not a valid record: %w", err)
	}
	for _, file := range record.Attachments() {
		if !outdir.Attachable(file.Path) {
			return nil, fmt.Errorf("it lists the file %.100q, which the gate never writes", file.Path)
		}
	}
	return &record, nil
}

// Attachments lists the files stored beside the record.
func (r *Record) Attachments() []File {
	files := []File{r.Predicate.Manifest.File}
	for _, step := range r.Predicate.Steps {
		files = append(files, step.Stdout, step.Stderr)
		files = append(files, step.Files...)
	}
	if files = slices.DeleteFunc(files, func(f File) bool { return f.Path == "" }); len(files) == 0 {
		return nil
	}
	return files
}

// Contradiction reports why a record that says "accepted" cannot have been
// written by the gate, or nil. It catches a careless edit; only a digest or a
// signature catches a careful one.
func (r *Record) Contradiction() error {
	p := &r.Predicate
	switch {
	case len(r.Subject) == 0:
		return errors.New("it names no files")
	case p.Trial:
		return errors.New("it is of a trial")
	case len(p.Steps) == 0 && !p.RulesOnly:
		return errors.New("it lists no steps")
	case p.RulesOnly && len(p.Steps)+len(p.Config.Steps) > 0:
		return errors.New("it has steps, though it says that no helper ran")
	case p.RulesOnly && len(p.Rules.Ran) == 0:
		return errors.New("neither a helper nor a rule ran")
	case p.Config.Strict && !p.Strict:
		return errors.New("its configuration is strict, and its check was not")
	case len(p.Packages) == 0 && (len(p.Steps) == 0 || slices.ContainsFunc(p.Files, func(f Distribution) bool { return !f.Asset })):
		return errors.New("it lists no packages")
	case p.Manifest.Path == "":
		return errors.New("it names no manifest")
	case len(p.Files) != len(r.Subject):
		return fmt.Errorf("it has %d subjects but describes %d files", len(r.Subject), len(p.Files))
	}
	if err := p.checkPolicy(); err != nil {
		return err
	}
	for _, finding := range p.Findings {
		if finding.Blocks() {
			return fmt.Errorf("it contains an error of the rule %.100q", finding.Rule)
		}
		if p.Strict && finding.Severity == checks.Warning {
			return fmt.Errorf("it is strict and contains a warning of the rule %.100q", finding.Rule)
		}
	}
	for _, step := range p.Steps {
		if !p.allows(step) {
			return fmt.Errorf("its step %.100q did not pass", step.Name)
		}
	}
	seen := make(map[string]bool, len(r.Subject))
	for i, subject := range r.Subject {
		name := subject.Name
		if seen[name] || name != path.Base(name) || strings.Contains(name, `\`) || name != p.Files[i].Name {
			return fmt.Errorf("its subject %.100q is repeated, not described, or not a file name", name)
		}
		seen[name] = true
	}
	return cmp.Or(r.checkAssets(), r.checkPackages())
}

// checkAssets refuses an asset that is a wheel, or that no step left where the record says.
func (r *Record) checkAssets() error {
	attached := map[File]bool{}
	for _, file := range r.Attachments() {
		attached[file] = true
	}
	for i, f := range r.Predicate.Files {
		if f.Asset && (asset.NamedAsBuilt(f.Name) || asset.Reserved(f.Name) || f.Name == "." || f.Name == "..") {
			return fmt.Errorf("no asset can have the name %.100q", f.Name)
		}
		if f.From != "" && (!f.Asset || !attached[File{Path: f.From, Size: f.Size, SHA256: r.Subject[i].Digest.SHA256}]) {
			return fmt.Errorf("its asset %.100q is not among its steps' files", f.Name)
		}
	}
	return nil
}

// written returns a step as its configuration has it. The bundled one is not written.
func (p *Predicate) written(step Step) config.Step {
	steps := p.Config.Steps
	if step.Policy && p.Policy != nil {
		steps = p.Policy.Config.Steps
	}
	if i := slices.IndexFunc(steps, func(s config.Step) bool { return s.Name == step.Name }); i >= 0 {
		return steps[i]
	}
	return config.Step{}
}

// allows reports whether a step ended in a way that its configuration accepts.
func (p *Predicate) allows(step Step) bool {
	written := p.written(step)
	cleaned := step.Sandbox.Cleanup == CleanupConfirmed
	if step.Status == StepWarned {
		warned := slices.ContainsFunc(p.Findings, func(f checks.Finding) bool { return f.Severity == checks.Warning && checks.Integrity(f.Rule) })
		return written.Level == string(checks.Warning) && warned && (cleaned || step.ExitCode == nil && step.Sandbox.Backend == "")
	}
	return step.Status == StepPassed && cleaned && step.ExitCode != nil && report.AllowsExit(written, *step.ExitCode)
}

// checkPolicy reports what the record's policy asks for and the check did not do.
func (p *Predicate) checkPolicy() error {
	if p.Policy == nil {
		return nil
	}
	if p.Policy.Config.Strict && !p.Strict {
		return errors.New("its policy is strict, and its check was not")
	}
	for _, required := range p.Policy.Config.Steps {
		if !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Policy && s.Name == required.Name }) {
			return fmt.Errorf("its policy's step %.100q did not run", required.Name)
		}
	}
	return nil
}

// checkPackages compares the packages with the subjects' names, unless the
// check let the two differ.
func (r *Record) checkPackages() error {
	const rule = "filename-mismatch"
	p := &r.Predicate
	if p.Config.Rules[rule] != "" || p.Policy != nil && p.Policy.Config.Rules[rule] != "" || slices.ContainsFunc(p.Findings, func(f checks.Finding) bool { return f.Rule == rule }) {
		return nil
	}
	var named []*dist.Archive
	for _, file := range p.Files {
		if _, project, version := dist.ParseName(file.Name); !file.Asset {
			named = append(named, &dist.Archive{Project: project, Version: version})
		}
	}
	want := len(checks.Packages(named))
	for _, pkg := range p.Packages {
		named = append(named, &dist.Archive{Project: pkg.Name, Version: pkg.Version})
	}
	if len(p.Packages) != want || len(checks.Packages(named)) != want {
		return errors.New("its packages are not those of its files")
	}
	return nil
}
