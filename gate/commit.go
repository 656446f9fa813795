package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/decide"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/outdir"
	"github.com/skillgate/skillgate/gate/internal/stage"
	"github.com/skillgate/skillgate/gate/internal/step"
	"github.com/skillgate/skillgate/internal/dirlock"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/secrets"
)

// ClearEvidence removes an earlier run's record, as Check does first. Only the
// options that name files and folders count.
//
// Deprecated: do what can fail before a check in CheckOptions.Prepare.
func ClearEvidence(opts CheckOptions) error {
	folder, err := openEvidence(opts)
	return cmp.Or(err, folder.Close())
}

// openEvidence claims the evidence folder, and removes an earlier run's record.
func openEvidence(opts CheckOptions) (*outdir.Folder, error) {
	dir := opts.Evidence
	switch {
	case dir == "" || opts.Dist == "":
		return nil, fault.Usagef("the names of DIST and of the evidence folder cannot be empty")
	case fsx.Overlap(dir, opts.Dist):
		return nil, fault.Usagef("the evidence folder %s overlaps %s, which is never written; choose another with --evidence", dir, opts.Dist)
	}
	for _, input := range []string{opts.Manifest, opts.Baseline, opts.Rebuild} {
		if _, inside := fsx.Within(dir, input); inside && input != "" {
			return nil, fault.Usagef("%s lies in the evidence folder %s, which each run clears; move it out", input, dir)
		}
	}
	folder, err := outdir.Create(dir, func(fingerprint string) {
		for _, staged := range []string{opts.Stage, opts.StageAssets} {
			if staged != "" && !fsx.Overlap(staged, opts.Dist) {
				stage.Reclaim(staged, fingerprint)
			}
		}
	})
	if errors.Is(err, dirlock.ErrHeld) {
		return nil, fault.Usagef("another check is using the evidence folder %s; wait for it to end, or choose another with --evidence", dir)
	}
	if errors.Is(err, outdir.ErrForeign) {
		return nil, fault.Usagef("cannot use %s as the evidence folder: %w; remove it, or choose another with --evidence", dir, err)
	}
	return folder, err
}

// commit writes all that a check leaves behind: the steps' files, the staged
// copies, and last the record. A failure at any point revokes an acceptance.
func commit(ctx context.Context, opts CheckOptions, folder *outdir.Folder, c *candidate.Candidate, files []step.Attachment, result *Result) (*Result, error) {
	p := &result.Record.Predicate
	decide.Revoke(p, finding.Incomplete(ctx, "the check", attach(folder, files, p))...)

	staged := &staging{progress: progressOf(opts.Progress, "staging")}
	defer staged.close()
	if opts.Stage+opts.StageAssets != "" && p.Decision == evidence.Accepted {
		faults, err := stageFiles(ctx, opts, folder, c, &result.Record, staged)
		faults = append(faults, finding.Incomplete(ctx, "staging", err)...)
		if decide.Revoke(p, faults...); len(faults) == 0 {
			result.Staged, result.StagedAssets = opts.Stage, opts.StageAssets
		}
	}

	data, err := writeRecord(ctx, folder, &result.Record, opts.SignKey)
	if err != nil {
		result.Staged, result.StagedAssets = "", ""
		return notRecorded(result, opts, errors.Join(err, staged.withdraw()))
	}
	result.JSON, result.Digest = data, evidence.DigestOf(data)
	return result, nil
}

// attach writes the files that the record lists. The next run removes whatever
// the record lists, so a file that could not be written is taken out of it.
func attach(folder *outdir.Folder, files []step.Attachment, p *evidence.Predicate) (first error) {
	for _, file := range files {
		err := folder.Add(file.Path, file.Data)
		if first = cmp.Or(first, err); err == nil {
			continue
		}
		listed := []*evidence.File{&p.Manifest.File}
		for i := range p.Steps {
			s := &p.Steps[i]
			s.Files = slices.DeleteFunc(s.Files, func(f evidence.File) bool { return f.Path == file.Path })
			listed = append(listed, &s.Stdout, &s.Stderr)
		}
		for _, f := range listed {
			if f.Path == file.Path {
				*f = evidence.File{}
			}
		}
	}
	return first
}

// stageFiles copies the files. The stages appear only if every copy has the
// checksum that the record gives it, and then there are no findings.
func stageFiles(ctx context.Context, opts CheckOptions, folder *outdir.Folder, c *candidate.Candidate, record *evidence.Record, s *staging) (faults []checks.Finding, err error) {
	made, err := stepAssets(record, opts.Evidence)
	if err != nil {
		return nil, err
	}
	for _, part := range []struct {
		dir      string
		files    candidate.Files
		subjects []evidence.Subject
	}{
		{opts.Stage, c.Files, record.Subject[:len(c.Files)]},
		{opts.StageAssets, slices.Concat(c.Assets, made), record.Subject[len(c.Files):]},
	} {
		if part.dir == "" {
			continue
		}
		sums, err := s.hash(ctx, part.files, part.dir)
		if err != nil {
			return nil, err
		}
		for i, subject := range part.subjects {
			if sums[i] != subject.Digest.SHA256 {
				faults = append(faults, finding.Changed(subject.Name))
			}
		}
	}
	if len(faults) > 0 {
		return faults, nil
	}
	// If this run is killed from here on, the next can tell the stages from a user's files.
	for _, draft := range s.stages {
		if err := folder.NoteStage(stage.Fingerprint(draft.Draft)); err != nil {
			return nil, err
		}
	}
	return nil, s.commit()
}

// writeRecord masks the record, and writes it after the files that are made from it.
func writeRecord(ctx context.Context, folder *outdir.Folder, record *evidence.Record, key *evidence.PrivateKey) ([]byte, error) {
	data, err := evidence.Marshal(record)
	if err != nil {
		return nil, err
	}
	data = secrets.Mask(data)
	if key != nil {
		envelope, err := key.Sign(ctx, data)
		if err != nil {
			return nil, err
		}
		if err := folder.Add(evidence.EnvelopeName, envelope); err != nil {
			return nil, err
		}
	}
	// Tools that verify an attestation do not read its decision.
	if record.Predicate.Decision == evidence.Accepted {
		if err := folder.AddAttestation(data, secrets.Mask(record.Checksums())); err != nil {
			return nil, err
		}
	}
	return data, folder.Commit(data)
}

// notRecorded ends a run whose record cannot be written, which accepts nothing.
func notRecorded(result *Result, opts CheckOptions, err error) (*Result, error) {
	decide.Revoke(&result.Record.Predicate, finding.Newf(ruleid.GateIncomplete, "", "the evidence could not be written to %s: %v", opts.Evidence, fsx.Cause(err)))
	return result, fmt.Errorf("writing the evidence: %w", err)
}
