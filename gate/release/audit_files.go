package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

// An auditFile is a file of a release, of a folder or of an index. It saves
// itself at path, or nowhere if that is empty, and returns its SHA-256. Past
// limit bytes the error is fsx.ErrTooLarge.
type auditFile func(ctx context.Context, limit int64, path string) (string, error)

func localFile(from string) auditFile {
	return func(ctx context.Context, limit int64, path string) (string, error) {
		file, _, err := fsx.Open(from)
		if err != nil {
			return "", fmt.Errorf("%s: %w", filepath.Base(from), fsx.Cause(err))
		}
		defer file.Close()
		return fsx.Save(ctx, file, limit, path)
	}
}

// read returns the asset with one of the names that every release has.
func (a *audit) read(ctx context.Context, name string, limit int64) ([]byte, error) {
	if _, err := a.assets[name](ctx, limit, a.path(name)); err != nil {
		return nil, err
	}
	return os.ReadFile(a.path(name))
}

// statusOf tells a bad file from one that could not be fetched.
func statusOf(err error) AuditStatus {
	if errors.Is(err, fsx.ErrTooLarge) || errors.Is(err, fsx.ErrNotRegular) || errors.Is(err, errBadArchive) {
		return AuditFailed
	}
	return AuditUnverified
}

func (a *audit) listFolder() {
	entries, err := os.ReadDir(a.opts.Dir)
	switch {
	case !isFolder(a.opts.Dir):
		a.add("release", AuditFailed, "%s is not a folder", a.opts.Dir)
	case err != nil:
		a.add("release", AuditUnverified, "%v", err)
	default:
		a.add("release", AuditSkipped, "whether GitHub publishes these files, and only these, cannot be seen offline")
		a.assets = map[string]auditFile{}
		for _, entry := range entries {
			a.assets[entry.Name()] = localFile(filepath.Join(a.opts.Dir, entry.Name()))
		}
	}
}

// checkAssets compares the release's own files with the record.
func (a *audit) checkAssets(ctx context.Context) {
	others, attached, assets := maps.Clone(a.assets), map[string]auditFile{}, map[string]auditFile{}
	for _, name := range []string{evidence.RecordName, checksumsName, archiveName} {
		delete(others, name)
	}
	if !recordsReportName(a.record) {
		delete(others, reportName)
	}
	var renamed []checks.Finding
	recordedAssets := 0
	for i, subject := range a.record.Subject {
		into := attached
		if a.record.Predicate.Files[i].Asset {
			into, recordedAssets = assets, recordedAssets+1
		}
		// If a file is there under both names, the second is an extra one.
		for _, name := range []string{subject.Name, assetName(subject.Name)} {
			if file, ok := others[name]; ok {
				into[subject.Name] = file
				delete(others, name)
				if name != subject.Name {
					renamed = append(renamed, auditFinding(ruleid.StrayFile, name, "GitHub has renamed it; call it %s again before installing it", subject.Name))
				}
				break
			}
		}
	}

	switch {
	case recordedAssets == len(a.record.Subject):
		a.addResult("files", renamed, nil, "the record lists no distribution", "")
	case len(attached) == 0 && a.index != nil && recordedAssets > 0:
		a.add("files", AuditSkipped, "the release contains only the assets and the evidence")
	case len(attached) == 0 && a.index != nil:
		a.add("files", AuditSkipped, "the release contains only the evidence")
	default:
		failDetail := "they are not the recorded distributions"
		if len(attached) == 0 {
			failDetail = "no recorded distribution is here; if they are on a package index, give --index-url"
		}
		findings, err := a.compare(ctx, attached, "the release", a.index == nil, false)
		a.addResult("files", append(findings, renamed...), err, words.Count(len(attached), "distribution")+", byte for byte as recorded", failDetail)
	}
	if recordedAssets > 0 {
		findings, err := a.compare(ctx, assets, "the release", a.opts.Replay, true)
		a.addResult("assets", findings, err, words.Count(recordedAssets, "asset")+", byte for byte as recorded", "they are not the recorded assets")
	}

	var findings []checks.Finding
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if isDistribution(name, a.record) {
			findings = append(findings, auditFinding(ruleid.CandidateChanged, name, "the release contains this distribution, but the record does not list it"))
		} else {
			findings = append(findings, auditFinding(ruleid.StrayFile, name, "the record does not list this file"))
		}
	}
	nested, err := a.nestedDistributions()
	findings = append(findings, nested...)
	passDetail := "nothing else is there"
	if len(findings) > 0 {
		passDetail = "no other distribution; " + words.Count(len(findings), "other file") + " not checked"
	}
	a.addResult("extras", findings, err, passDetail, "there is a distribution that was never accepted")
	a.auditReport(ctx)
}

// nestedDistributions looks in the subfolders of a folder that is audited, where
// only a step's recorded output may look like a distribution.
func (a *audit) nestedDistributions() (findings []checks.Finding, err error) {
	if a.opts.Dir == "" {
		return nil, nil
	}
	recorded := map[string]bool{}
	for _, file := range a.record.Attachments() {
		recorded[file.Path] = true
	}
	err = fs.WalkDir(os.DirFS(a.opts.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != entry.Name() && !recorded[name] && isDistribution(entry.Name(), a.record) {
			findings = append(findings, auditFinding(ruleid.CandidateChanged, name, "this distribution lies in a subfolder, and the record does not list it there"))
		}
		return err
	})
	return findings, err
}

// compare fetches each recorded distribution, or else each asset, from files, which is keyed by
// their recorded names. With keep, they are what a replay or an install gets.
func (a *audit) compare(ctx context.Context, files map[string]auditFile, where string, keep, assets bool) ([]checks.Finding, error) {
	keep = keep && (a.opts.Replay || !a.opts.NoInstall || a.checkout != nil)
	problems := make([]string, len(a.record.Subject))
	// After one failure no more is started, but what is under way may yet show a fault.
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, subject := range a.record.Subject {
		described := a.record.Predicate.Files[i]
		if described.Asset != assets {
			continue
		}
		file, size := files[subject.Name], described.Size
		if file == nil {
			problems[i] = "the record lists it, but " + where + " does not hold it"
			continue
		}
		group.Go(func() error {
			if err := failed.Err(); err != nil {
				return err
			}
			var to string
			if keep && described.From == "" { // a step makes its own again
				to = a.path(auditDist, subject.Name)
			}
			sum, err := file(ctx, size, to)
			switch {
			case errors.Is(err, fsx.ErrTooLarge):
				problems[i] = fmt.Sprintf("in %s it is larger than the %d bytes that the record says", where, size)
			case errors.Is(err, fsx.ErrNotRegular):
				problems[i] = "it is not a regular file"
			case err != nil:
				return err
			case sum != subject.Digest.SHA256:
				problems[i] = fmt.Sprintf("in %s its SHA-256 is %s, but the record says %.64s", where, sum, subject.Digest.SHA256)
			}
			return nil
		})
	}
	err := group.Wait()
	var findings []checks.Finding
	for i, problem := range problems {
		if problem != "" {
			findings = append(findings, auditFinding(ruleid.CandidateChanged, a.record.Subject[i].Name, "%s", problem))
		}
	}
	return findings, err
}

// checkSums compares SHA256SUMS, which is what most people check, with the record.
func (a *audit) checkSums(ctx context.Context) {
	if a.assets[checksumsName] == nil {
		if a.opts.Dir != "" {
			a.add("checksums", AuditSkipped, "the folder has no %s", checksumsName)
		} else {
			a.add("checksums", AuditFailed, "the release has no %s", checksumsName)
		}
		return
	}
	data, err := a.read(ctx, checksumsName, 4<<20)
	if err != nil {
		a.add("checksums", statusOf(err), "%s cannot be read: %v", checksumsName, err)
		return
	}
	var findings []checks.Finding
	if difference := checksumsDifference(data, a.record); difference != "" {
		findings = append(findings, auditFinding("checksum-mismatch", checksumsName, "%s", difference))
	}
	a.addResult("checksums", findings, nil, checksumsName+" agrees with the record", checksumsName+" does not agree with the record")
}
