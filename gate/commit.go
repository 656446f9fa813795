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
		if opts.Stage != "" && !fsx.Overlap(opts.Stage, opts.Dist) {
			stage.Reclaim(opts.Stage, fingerprint)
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

	var staged *stage.Stage
	if opts.Stage != "" && p.Decision == evidence.Accepted {
		var faults []checks.Finding
		staged, faults = stageFiles(ctx, opts, folder, c.Files, result.Record.Subject)
		defer staged.Close()
		if decide.Revoke(p, faults...); len(faults) == 0 {
			result.Staged = opts.Stage
		}
	}

	data, err := writeRecord(ctx, folder, &result.Record, opts.SignKey)
	if err != nil {
		if result.Staged != "" {
			err, result.Staged = errors.Join(err, staged.Withdraw()), ""
		}
		return notRecorded(result, opts, err)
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

// stageFiles copies the files. The stage appears only if every copy has the
// checksum that the record gives it, and then there are no findings.
func stageFiles(ctx context.Context, opts CheckOptions, folder *outdir.Folder, files candidate.Files, subjects []evidence.Subject) (s *stage.Stage, faults []checks.Finding) {
	s, err := stage.New(opts.Stage)
	var sums []string
	if err == nil {
		sums, err = files.Hash(ctx, s.Draft, progressOf(opts.Progress, "staging"))
	}
	if err != nil {
		return s, finding.Incomplete(ctx, "staging", err)
	}
	for i, subject := range subjects {
		if sums[i] != subject.Digest.SHA256 {
			faults = append(faults, finding.Changed(subject.Name))
		}
	}
	if len(faults) > 0 {
		return s, faults
	}
	// If this run is killed from here on, the next can tell the stage from a user's files.
	if err = folder.NoteStage(stage.Fingerprint(s.Draft)); err == nil {
		err = s.Commit()
	}
	return s, finding.Incomplete(ctx, "staging", err)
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
