package gate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/manifest"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/decide"
	"github.com/skillgate/skillgate/gate/internal/envelope"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// VerifyOptions say what to verify. Dist and Evidence are required.
type VerifyOptions struct {
	Dist     string
	Evidence string
	// Stage, if set, is an absent or empty folder for the verified files.
	Stage string
	// StageAssets is the same for the assets, since Stage holds distributions only.
	StageAssets string

	// Digest, if set, is the record's digest, received separately, such as in a job output.
	Digest string
	// Key, if set, must have signed the record.
	Key *evidence.PublicKey
	// Commit and Tag, if set, must be the record's.
	Commit string
	Tag    string

	// Progress, if set, is told how far the hashing has come.
	Progress func(Progress)
}

// A Proof is what a verification established.
type Proof string

// The proofs. The zero value is none.
const (
	// Consistent: the files match an accepted record.
	Consistent Proof = "consistent"
	// Authentic: the record also matches a digest or a key.
	Authentic Proof = "authentic"
)

// A Verification is the outcome of Verify.
type Verification struct {
	// Proof is empty if the files must not be published.
	Proof    Proof
	Findings []checks.Finding
	// Record and Digest are empty if there was no readable record.
	Record *evidence.Record
	Digest string
	// Paths maps a finding's File to where it lies on this machine.
	Paths map[string]string
	// Staged is the folder of verified files, or empty if none was made.
	Staged string
	// StagedAssets is the same for the assets.
	StagedAssets string
}

// Verify proves that Dist holds exactly the files of an accepted record. A
// refusal is a Verification with no Proof; an error means that it could not tell.
func Verify(ctx context.Context, opts VerifyOptions) (*Verification, error) {
	if err := opts.clean(); err != nil {
		return nil, err
	}
	v := &Verification{Paths: map[string]string{}}
	v.readRecord(ctx, opts)
	var globs []string
	if v.Record != nil {
		// The globs of the config and the policy find an asset that was added after the check.
		globs = slices.Concat(recordedAssets(v.Record, true), decide.Recorded(&v.Record.Predicate).Assets)
	}
	found, err := candidate.OpenFiles(ctx, opts.Dist, globs...)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	paths := found.Paths()
	maps.Copy(paths, v.Paths)
	if v.Paths = paths; v.Record == nil {
		return v, nil
	}
	// A path in a record is opened only if the record is trusted and has files to match.
	if !v.refused() && !found.Empty() {
		v.checkOriginal(found)
	}
	v.checkSource(opts)
	v.Findings = append(v.Findings, found.Findings...)
	if err := v.checkSideFiles(ctx, opts.Evidence, found); err != nil {
		return nil, err
	}

	staged := &staging{progress: progressOf(opts.Progress, "verifying")}
	defer staged.close()
	if err := v.hashFiles(ctx, opts, found, staged); err != nil {
		return nil, err
	}
	if v.refused() {
		return v, nil
	}
	if err := staged.commit(); err != nil {
		return nil, err
	}
	v.Staged, v.StagedAssets = opts.Stage, opts.StageAssets
	v.Proof = Consistent
	if opts.Digest != "" || opts.Key != nil {
		v.Proof = Authentic
	}
	return v, nil
}

func (opts *VerifyOptions) clean() (err error) {
	if opts.Dist == "" || opts.Evidence == "" {
		return fault.Usagef("the names of DIST and of the evidence folder cannot be empty")
	}
	if fsx.Overlap(opts.Evidence, opts.Dist) {
		return fault.Usagef("the evidence folder %s overlaps %s; keep them apart", opts.Evidence, opts.Dist)
	}
	opts.Tag, opts.Digest = cleanTag(opts.Tag), strings.ToLower(opts.Digest)
	if hex, ok := strings.CutPrefix(opts.Digest, "sha256:"); opts.Digest != "" && (!ok || !ascii.IsSHA256(hex)) {
		return fault.Usagef("the digest %.90q is not sha256: followed by 64 hex digits, as check prints it", opts.Digest)
	}
	if opts.Commit, err = git.CleanCommit(opts.Commit); err != nil {
		return err
	}
	return validateStages(opts.Stage, opts.StageAssets, opts.Dist, opts.Evidence)
}

func (v *Verification) report(rule, file, format string, args ...any) {
	v.Findings = append(v.Findings, finding.Newf(rule, file, format, args...))
}

func (v *Verification) refused() bool { return finding.AnyBlocks(v.Findings) }

func (v *Verification) readRecord(ctx context.Context, opts VerifyOptions) {
	const name = evidence.RecordName
	v.Paths[name] = filepath.Join(opts.Evidence, name)
	data, err := fsx.Read(v.Paths[name], evidence.MaxRecordSize)
	if err != nil {
		v.report(ruleid.EvidenceInvalid, name, "the record cannot be read: %v", fsx.Cause(err))
		return
	}
	v.Digest = evidence.DigestOf(data)
	if opts.Digest != "" && opts.Digest != v.Digest {
		v.report(ruleid.EvidenceUntrusted, name, "its digest is %s, but %s was expected", v.Digest, opts.Digest)
	}
	v.checkSignature(ctx, opts, data)
	if v.Record, err = evidence.Parse(data); err != nil {
		v.report(ruleid.EvidenceInvalid, name, "%v", err)
	} else if decision := v.Record.Predicate.Decision; decision != evidence.Accepted {
		v.report(ruleid.EvidenceDecision, name, "the decision is %.40q, not %q", decision, evidence.Accepted)
	} else if err := v.Record.Contradiction(); err != nil {
		v.report(ruleid.EvidenceInvalid, name, "it says %q, but %v", decision, err)
	}
}

// checkSignature needs no envelope if there is no key, but one that is there must be of this record.
func (v *Verification) checkSignature(ctx context.Context, opts VerifyOptions, record []byte) {
	const name = evidence.EnvelopeName
	path := filepath.Join(opts.Evidence, name)
	data, err := fsx.Read(path, 2*evidence.MaxRecordSize)
	rule := ruleid.EvidenceUntrusted
	if opts.Key == nil {
		if errors.Is(err, fs.ErrNotExist) {
			return
		}
		rule = ruleid.EvidenceInvalid
	}
	v.Paths[name] = path
	switch {
	case err != nil:
		err = fmt.Errorf("the record's signature cannot be read: %w", fsx.Cause(err))
	case opts.Key == nil:
		err = envelope.CheckPayload(data, record)
	default:
		err = opts.Key.Verify(ctx, data, record)
	}
	if err != nil {
		v.report(rule, name, "%v", err)
	}
}

func (v *Verification) checkSource(opts VerifyOptions) {
	const name = evidence.RecordName
	p := &v.Record.Predicate
	switch {
	case opts.Commit == "" || opts.Commit == p.Source.Commit:
	case p.Source.Commit == "":
		v.report(ruleid.EvidenceSource, name, "the record names no commit, but %s was expected", opts.Commit)
	default:
		v.report(ruleid.EvidenceSource, name, "the record is of the commit %.80s, but %s was expected", p.Source.Commit, opts.Commit)
	}
	switch {
	case opts.Tag == "" || opts.Tag == p.Source.Tag:
	case p.Source.Tag == "" && len(p.Packages) == 0: // assets alone have no version to compare
	case p.Source.Tag == "":
		findings, _ := decide.Apply(decide.Recorded(p), p.Time, checks.TagFindings(opts.Tag, p.Packages))
		if p.Strict {
			decide.BlockWarnings(findings)
		}
		v.Findings = append(v.Findings, findings...)
	default:
		v.report(ruleid.EvidenceSource, name, "the record is of the tag %.200q, but %q was expected", p.Source.Tag, opts.Tag)
	}
}

// checkSideFiles compares the evidence's own files with the record, and notices
// a manifest that it does not know.
func (v *Verification) checkSideFiles(ctx context.Context, evidenceDir string, found *candidate.Candidate) error {
	for _, file := range v.Record.Attachments() {
		name, path := "evidence/"+file.Path, filepath.Join(evidenceDir, filepath.FromSlash(file.Path))
		v.Paths[name] = path
		if sum, err := fsx.SumFile(ctx, path); err != nil {
			v.report(ruleid.EvidenceInvalid, name, "the record lists it, but it cannot be read: %v", fsx.Cause(err))
		} else if sum != file.SHA256 {
			v.report(ruleid.EvidenceInvalid, name, "it has changed since the check: its SHA-256 is %s, but the record says %.64s", sum, file.SHA256)
		}
	}
	if v.Record.Predicate.Manifest.Generated {
		for _, e := range found.Manifests {
			v.report(ruleid.CandidateChanged, e.Rel, "this manifest was added after the check, which had none")
		}
	}
	return ctx.Err()
}

// checkOriginal compares the user's manifest with the record. The record says
// where that lies, and may be a stranger's, so nothing of the file is shown.
func (v *Verification) checkOriginal(found *candidate.Candidate) {
	original := v.Record.Predicate.Manifest.Original
	for _, e := range found.FindOriginal(original) {
		v.Paths[e.Rel] = e.Path
		if data, err := fsx.Read(e.Path, manifest.MaxSize); err != nil && !errors.Is(err, fsx.ErrTooLarge) {
			v.report(ruleid.CandidateChanged, e.Rel, "the record lists it, but it cannot be read: %v", fsx.Cause(err))
		} else if err != nil || fsx.Sum(data) != original.SHA256 {
			v.report(ruleid.CandidateChanged, e.Rel, "it has changed since the check: its SHA-256 is not the recorded %.64s", original.SHA256)
		}
	}
}

// hashFiles compares the distributions and the assets with the record, and
// copies them to their stages on the way.
func (v *Verification) hashFiles(ctx context.Context, opts VerifyOptions, found *candidate.Candidate, staged *staging) (err error) {
	if found.Empty() {
		return nil // which is a finding already
	}
	var made candidate.Files
	if v.refused() {
		opts.Stage, opts.StageAssets = "", ""
	} else if made, err = stepAssets(v.Record, opts.Evidence); err != nil {
		return err
	}
	// A downloaded release has the evidence's files beside the rest, and the steps'
	// assets too. If those are in DIST, they are the copies that must match.
	ownReport := slices.ContainsFunc(v.Record.Subject, func(s evidence.Subject) bool { return s.Name == asset.ReportName })
	assets := slices.DeleteFunc(slices.Clone(found.Assets), func(f *candidate.File) bool {
		return asset.Reserved(f.Name()) || f.Name() == asset.ReportName && !ownReport
	})
	for _, f := range made {
		if !slices.ContainsFunc(assets, func(other *candidate.File) bool { return other.Name() == f.Name() }) {
			assets, v.Paths[f.Name()] = append(assets, f), f.Path
		}
	}
	sums, err := staged.hash(ctx, found.Files, opts.Stage)
	if err != nil {
		return err
	}
	assetSums, err := staged.hash(ctx, assets, opts.StageAssets)
	if err == nil {
		v.checkFiles(slices.Concat(found.Files, assets), slices.Concat(sums, assetSums), len(found.Files))
	}
	return err
}

// checkFiles takes so many distributions, and then the assets.
func (v *Verification) checkFiles(files candidate.Files, sums []string, distributions int) {
	recorded, described := map[string]string{}, map[string]evidence.Distribution{}
	for _, subject := range v.Record.Subject {
		recorded[subject.Name] = subject.Digest.SHA256
	}
	for _, file := range v.Record.Predicate.Files {
		described[file.Name] = file
	}
	for i, f := range files {
		if want, ok := recorded[f.Name()]; !ok {
			v.report(ruleid.CandidateChanged, f.Name(), "it was added after the check: the record does not list it")
		} else if sums[i] != want || want == candidate.Replaced {
			v.report(ruleid.CandidateChanged, f.Name(), "it has changed since the check: its SHA-256 is %s, but the record says %.64s", sums[i], want)
		} else if described[f.Name()].Asset != (i >= distributions) && !v.refused() {
			v.report(ruleid.CandidateChanged, f.Name(), "the record is wrong about whether it is a distribution or an asset")
		}
		delete(recorded, f.Name())
	}
	for _, subject := range v.Record.Subject {
		if _, missing := recorded[subject.Name]; missing && described[subject.Name].From == "" {
			v.report(ruleid.CandidateChanged, subject.Name, "it is missing: the record lists it, but DIST does not hold it")
		}
	}
}
