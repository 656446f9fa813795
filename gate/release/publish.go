package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

// maxNotes is how many characters GitHub takes as a release's text.
const maxNotes = 125_000

// PublishOptions say what to publish, and where.
type PublishOptions struct {
	// Verify says what to verify first. Its Tag, or else the record's, is the
	// release's.
	Verify gate.VerifyOptions
	// GitHub needs a token that may write the repository's contents.
	GitHub GitHub

	// Title and Notes are for a release that does not exist yet.
	Title, Notes string
	// Report, if set, puts the verified record into Markdown. The report is attached as
	// skillgate-report.md, and must give each file's SHA-256. The notes stand in for empty Notes.
	Report func(*gate.Verification) (report, notes string)
	// Prerelease, if nil, follows the version.
	Prerelease *bool
	// Draft leaves the release unpublished.
	Draft bool
	// EvidenceOnly leaves the distributions out. Assets are attached all the same.
	EvidenceOnly bool

	// Progress, if set, is called as an upload advances, never concurrently.
	Progress func(gate.Progress)
}

// A Publication is the outcome of Publish.
type Publication struct {
	Verification *gate.Verification
	// Complete says that the release was seen to contain exactly what was accepted.
	Complete bool
	// Refusals say why it does not, if the verification passed.
	Refusals []string

	Tag string
	// URL is the release's page, if there is a release.
	URL               string
	Draft, Prerelease bool
	// Uploaded names the assets that this run added, and Kept those of ours
	// that were there already.
	Uploaded, Kept []string
}

// A refusalError lists what the user has to fix. Trying again would not help.
type refusalError []string

func (r refusalError) Error() string { return strings.Join(r, "\n") }

func (r *refusalError) addf(format string, args ...any) {
	*r = append(*r, fmt.Sprintf(format, args...))
}

func (r refusalError) orNil() error {
	if len(r) == 0 {
		return nil
	}
	return r
}

func refusef(format string, args ...any) error { return refusalError{fmt.Sprintf(format, args...)} }

// A publisher is one run of Publish.
type publisher struct {
	*client
	opts        PublishOptions
	tag, commit string
	want        *assetSet

	release *remoteRelease
	// backport says that a newer version is public already.
	backport bool
	// assetMissing says that an asset was missing at the last look.
	assetMissing bool
	// compared caches each asset's difference, which can cost a download.
	compared map[asset]string
	// reports caches what is wrong with each asset that has the report's name.
	reports  map[asset]error
	uploaded []string
	// hasReport says that the release had a report of this record at the last look.
	hasReport bool
}

// Publish verifies a candidate, puts it on a draft release, confirms what
// arrived, and only then makes the release public. It finishes what an earlier
// run left undone. A refusal is a Publication that is not Complete; an error
// means that the job could not be done. Neither leaves anything staged.
func Publish(ctx context.Context, opts PublishOptions) (out *Publication, err error) {
	c, err := opts.GitHub.connect()
	switch {
	case err != nil:
		return nil, err
	case c.Token == "":
		return nil, fault.Usagef("publishing needs a token")
	case utf8.RuneCountInString(opts.Notes) > maxNotes:
		return nil, fault.Usagef("the notes are longer than GitHub's limit of %d characters", maxNotes)
	}
	stageExisted, assetStageExisted := fsx.Exists(opts.Verify.Stage), fsx.Exists(opts.Verify.StageAssets)
	v, err := gate.Verify(ctx, opts.Verify)
	if err != nil {
		return nil, err
	}
	if v.Proof == "" {
		return &Publication{Verification: v}, nil
	}
	defer func() {
		if out == nil || !out.Complete {
			unstage(v.Record, v.Staged, stageExisted)
			unstage(v.Record, v.StagedAssets, assetStageExisted)
			v.Staged, v.StagedAssets = "", ""
		}
	}()

	source := v.Record.Predicate.Source
	p := &publisher{
		client: c, opts: opts, compared: map[asset]string{}, reports: map[asset]error{},
		tag: cmp.Or(strings.TrimPrefix(opts.Verify.Tag, "refs/tags/"), source.Tag), commit: source.Commit,
	}
	switch {
	case p.tag == "":
		return nil, fault.Usagef("a release needs a tag, and the record has none; name it with --tag")
	case !isTagName(p.tag):
		return nil, fault.Usagef("git does not allow %.200q as the name of a tag", p.tag)
	case p.commit == "":
		return nil, fault.Usagef("the record names no commit, so the tag cannot be compared with it; " +
			`run check again with --source-sha "$(git rev-parse HEAD)"`)
	}
	if source.Repository != "" && !strings.EqualFold(source.Repository, c.Repository) {
		c.notify("the record is of the repository %.200q, so an audit of the release in %s will fail", source.Repository, c.Repository)
	}
	p.want = &assetSet{record: v.Record}
	defer p.want.close()
	if err = p.want.collect(ctx, v, opts); err == nil {
		err = p.addReport(ctx, v)
	}
	if err == nil {
		err = p.run(ctx)
	}
	return p.outcome(v, err)
}

// unstage removes what Verify staged, since a second run needs the folder empty.
// If that fails, the second run says so.
func unstage(record *evidence.Record, dir string, keepFolder bool) {
	if dir == "" {
		return
	}
	for _, subject := range record.Subject {
		_ = os.Remove(filepath.Join(dir, subject.Name))
	}
	if !keepFolder {
		_ = os.Remove(dir)
	}
}

// isTagName follows git check-ref-format. GitHub would object only at the very end.
func isTagName(tag string) bool {
	badRune := func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) }
	badPart := func(part string) bool { return part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") }
	return !strings.ContainsFunc(tag, badRune) && !slices.ContainsFunc(strings.Split(tag, "/"), badPart) &&
		!strings.Contains(tag, "..") && !strings.Contains(tag, "@{") && !strings.HasSuffix(tag, ".")
}

func (p *publisher) run(ctx context.Context) error {
	at, err := p.tagCommit(ctx, p.tag)
	if err != nil {
		return err
	}
	if err := p.findRelease(ctx); err != nil {
		return err
	}
	if p.release == nil {
		if err := p.tagProblems(at).orNil(); err != nil {
			return err
		}
		if err := p.createDraft(ctx, at); err != nil {
			return err
		}
	}
	s, err := p.diffAssets(ctx, p.release.ID)
	if err != nil {
		return err
	}
	if err := slices.Concat(p.tagProblems(at), s.differences, p.uploadBlockers(s)).orNil(); err != nil {
		return err
	}
	for _, a := range s.incomplete {
		if err := p.deleteAsset(ctx, a); err != nil {
			return err
		}
	}
	for _, local := range s.missing {
		if err := p.upload(ctx, local); err != nil {
			return err
		}
		p.uploaded = append(p.uploaded, local.name)
	}
	return p.finish(ctx)
}

func (p *publisher) outcome(v *gate.Verification, err error) (*Publication, error) {
	refusals, refused := errors.AsType[refusalError](err)
	if err != nil && !refused {
		return nil, err
	}
	out := &Publication{Verification: v, Complete: err == nil, Refusals: refusals, Tag: p.tag, Uploaded: p.uploaded}
	if r := p.release; r != nil {
		out.URL, out.Draft, out.Prerelease = r.URL, r.Draft, r.Prerelease
	}
	for _, local := range p.want.assets {
		if out.Complete && !local.indexOnly && (local != p.want.report || p.hasReport) && !slices.Contains(p.uploaded, local.name) {
			out.Kept = append(out.Kept, local.name)
		}
	}
	return out, nil
}
