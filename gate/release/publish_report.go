package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fsx"
)

// addReport puts the report before the record, which stays last. It gives way to the user's files.
func (p *publisher) addReport(ctx context.Context, v *gate.Verification) error {
	if p.opts.Report == nil {
		return nil
	}
	s := p.want
	report, notes := p.opts.Report(v)
	switch {
	case recordsReportName(v.Record):
		p.notify("one of the record's assets is called %s, so no report is attached", reportName)
	case len(each.Filter(s.assets, func(local *localAsset) bool { return !local.indexOnly })) >= maxAssets:
		p.notify("a release takes %d assets, so no report is attached", maxAssets)
	default:
		err := s.add(ctx, reportName, func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "%s%s -->\n%s", reportMark, v.Digest, report)
			return err
		})
		if err != nil {
			return err
		}
		last := len(s.assets) - 1
		s.report, s.digest = s.assets[last], v.Digest
		s.assets[last-1], s.assets[last] = s.assets[last], s.assets[last-1]
		notes += "\n`" + reportName + "` has the details, and the commands that check the files.\n"
	}
	if strings.TrimSpace(p.opts.Notes) == "" {
		p.opts.Notes = notes
	}
	return nil
}

// diffReport adds to a diff the complete asset that has the report's name.
func (p *publisher) diffReport(ctx context.Context, a asset, s *assetDiff) error {
	a.DownloadURL = "" // it changes when a draft is published
	fault, known := p.reports[a]
	if !known {
		var err error
		if fault, err = p.readReport(ctx, a); err != nil {
			return err
		}
		if p.reports[a] = fault; errors.Is(fault, errNotAReport) {
			p.notify("the release has a %.200s of its own, so no report is attached", a.Name)
		}
	}
	switch {
	case fault == nil:
		s.matched++
		s.hasReport = true
	case !errors.Is(fault, errNotAReport):
		s.differences.addf("%s: %v; delete it from the release", reportName, fault)
	}
	return nil
}

func (p *publisher) readReport(ctx context.Context, a asset) (fault, err error) {
	if a.Name != reportName || a.Size > maxReportSize {
		return errNotAReport, nil
	}
	if strings.EqualFold(a.Digest, "sha256:"+p.want.report.sha256) {
		return nil, nil
	}
	path := filepath.Join(p.want.dir.Path, "downloaded")
	if _, err := p.download(ctx, a, maxReportSize, path); err != nil {
		return nil, err
	}
	report, err := fsx.Read(path, maxReportSize)
	return checkReport(report, p.want.record, p.want.digest), err
}

// spareReport takes the report off the list of what is missing if the release is
// finished without it, as those of earlier versions are, or has no room for it.
func (s *assetDiff) spareReport(report *localAsset) {
	finished := !slices.ContainsFunc(s.missing, func(local *localAsset) bool { return local.name == evidence.RecordName })
	if finished || s.total-len(s.incomplete)+len(s.missing) > maxAssets {
		s.missing = slices.DeleteFunc(s.missing, func(local *localAsset) bool { return local == report })
	}
}
