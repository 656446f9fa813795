package release

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

// Limits on what a record can make an audit download.
const (
	maxAuditFiles = 5000
	maxAuditBytes = 32 << 30
)

// checkRecord adds the checks record, evidence and source. It sets a.record
// only if the rest of the release is worth comparing with it.
func (a *audit) checkRecord(ctx context.Context) {
	if a.assets[evidence.RecordName] == nil {
		a.add("record", AuditFailed, "there is no %s, so nothing says that these files were checked", evidence.RecordName)
		return
	}
	data, err := a.read(ctx, evidence.RecordName, evidence.MaxRecordSize)
	if err != nil {
		a.add("record", statusOf(err), "%s cannot be read: %v", evidence.RecordName, err)
		return
	}
	a.Digest = evidence.DigestOf(data)
	looseEnvelope := a.assets[evidence.EnvelopeName]
	fetchFindings, err := a.restoreEvidence(ctx, data)
	var v *gate.Verification
	if err == nil {
		v, err = gate.Verify(ctx, gate.VerifyOptions{
			Dist: a.path(auditDist), Evidence: a.path(auditEvidence), Digest: a.opts.Digest, Key: a.opts.Key, Commit: a.Commit, Tag: a.opts.Tag,
		})
	}
	if err != nil {
		a.add("record", AuditUnverified, "the evidence cannot be fetched: %v", err)
		return
	}

	own, attached, source := splitFindings(v.Findings)
	if v.Record != nil && len(own) == 0 {
		own = unsafeSubjects(v.Record)
	}
	if a.addResult("record", own, nil, a.recordProof(), "it is not valid for this release, so no file was compared with it"); len(own) > 0 {
		return
	}
	a.record, a.Packages, a.Judgement = v.Record, v.Record.Predicate.Packages, v.Record.Predicate.Judgement()
	if len(fetchFindings) == 0 {
		fetchFindings = attached
	}
	source = append(source, a.repositoryFindings()...)
	// A record of another source, or damaged evidence, is reported as that alone.
	if !slices.ContainsFunc(slices.Concat(fetchFindings, source), checks.Finding.Blocks) {
		var mismatch []checks.Finding
		mismatch, err = a.checkEnvelopes(ctx, data, looseEnvelope)
		fetchFindings = append(fetchFindings, mismatch...)
	}
	a.addResult("evidence", fetchFindings, err, words.Count(len(a.record.Attachments()), "file")+" of manifest and helper output, as recorded", "it is not what the record lists")
	a.checkSource(source)
	a.checkJudgement()
}

// splitFindings splits Verify's findings: of the record, of the files beside it and
// of its source. Verify is given no distribution, so that nothing is downloaded
// because an unchecked record lists it, and what it says of those does not count.
func splitFindings(all []checks.Finding) (own, attached, source []checks.Finding) {
	for _, f := range all {
		f.Hint = ""
		switch {
		case strings.HasPrefix(f.Rule, "candidate-"):
		case f.Rule == ruleid.EvidenceInvalid && f.File == evidence.EnvelopeName: // checkEnvelopes reports it
		case f.Rule == ruleid.EvidenceSource || !strings.HasPrefix(f.Rule, "evidence-"):
			source = append(source, f)
		case strings.HasPrefix(f.File, "evidence/"):
			attached = append(attached, f)
		default:
			own = append(own, f)
		}
	}
	return own, attached, source
}

func (a *audit) recordProof() string {
	switch digest, key := a.opts.Digest != "", a.opts.Key != nil; {
	case digest && key:
		return "accepted, with the expected digest, signed by the expected key"
	case digest:
		return "accepted, with the expected digest"
	case key:
		return "accepted, signed by the expected key"
	}
	return "accepted, with no digest or key to authenticate it"
}

// restoreEvidence rebuilds the evidence folder. The findings say why it is
// incomplete.
func (a *audit) restoreEvidence(ctx context.Context, record []byte) (findings []checks.Finding, err error) {
	archive, packed := a.assets[archiveName]
	switch {
	case a.opts.Digest != "" && !strings.EqualFold(a.opts.Digest, a.Digest):
		// Verify will refuse the record, so nothing more is fetched.
	case packed:
		findings, err = a.unpack(ctx, archive)
	case a.opts.Dir != "" && fsx.Exists(filepath.Join(a.opts.Dir, evidence.ManifestName)):
		err = a.copyEvidence(ctx, record)
	default:
		findings = append(findings, auditFinding(ruleid.EvidenceInvalid, archiveName, "it is missing"))
	}
	return findings, errors.Join(err, os.WriteFile(a.path(auditEvidence, evidence.RecordName), record, 0o600))
}

func (a *audit) unpack(ctx context.Context, archive auditFile) ([]checks.Finding, error) {
	_, err := archive(ctx, maxAssetSize, a.path(archiveName))
	if err == nil {
		var file *os.File
		if file, err = os.Open(a.path(archiveName)); err == nil {
			defer file.Close()
			err = unpackEvidence(file, a.path(auditEvidence))
		}
	}
	if statusOf(err) == AuditFailed {
		return []checks.Finding{auditFinding(ruleid.EvidenceInvalid, archiveName, "%v", err)}, nil
	}
	return nil, err
}

// copyEvidence takes the evidence from loose files. What is wrong with the
// record, or with a file that it lists, is for Verify to say.
func (a *audit) copyEvidence(ctx context.Context, data []byte) error {
	files := []evidence.File{{Path: evidence.EnvelopeName, Size: 2 * evidence.MaxRecordSize}}
	if record, err := evidence.Parse(data); err == nil {
		files = append(files, record.Attachments()...)
	}
	for _, file := range files {
		delete(a.assets, strings.Split(file.Path, "/")[0])
		to, from := a.path(auditEvidence, filepath.FromSlash(file.Path)), filepath.Join(a.opts.Dir, filepath.FromSlash(file.Path))
		if !fsx.Exists(from) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		if _, err := localFile(from)(ctx, min(file.Size, maxArchiveBytes), to); err != nil && statusOf(err) != AuditFailed {
			return err
		}
	}
	delete(a.assets, path.Dir(evidence.PredicateName))
	return nil
}

// unsafeSubjects refuses names and sizes that no check would have recorded.
func unsafeSubjects(record *evidence.Record) []checks.Finding {
	refuse := func(format string, args ...any) []checks.Finding {
		return []checks.Finding{auditFinding(ruleid.EvidenceInvalid, evidence.RecordName, format, args...)}
	}
	if n := max(len(record.Subject), len(record.Predicate.Packages)); n > maxAuditFiles {
		return refuse("it lists %d files or packages; the limit is %d", n, maxAuditFiles)
	}
	left := int64(maxAuditBytes)
	for _, file := range record.Predicate.Files {
		if kind, _, _ := dist.ParseName(file.Name); kind == "" && !file.Asset || len(file.Name) > 255 || !filepath.IsLocal(file.Name) || strings.ContainsRune(file.Name, 0) {
			return refuse("its subject %.100q is not the name of a wheel, an sdist or an asset", file.Name)
		}
		if file.Size < 0 || file.Size > left {
			return refuse("the sizes of its files are negative, or pass the limit of %d GiB in all", maxAuditBytes>>30)
		}
		left -= file.Size
	}
	return nil
}

func (a *audit) repositoryFindings() (findings []checks.Finding) {
	recorded := a.record.Predicate.Source
	if want := a.Repository; want != "" && recorded.Repository != "" && !strings.EqualFold(want, recorded.Repository) {
		findings = append(findings, auditFinding(ruleid.EvidenceSource, evidence.RecordName,
			"the record is of the repository %.200q, but %q was expected; if it was renamed, audit it under the recorded name", recorded.Repository, want))
	}
	return findings
}
