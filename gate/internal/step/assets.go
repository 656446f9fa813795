package step

import (
	"bytes"
	"context"
	"path"
	"slices"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// layOutAssets puts a candidate's assets side by side, if a step names {assets}.
func (r *Runner) layOutAssets(ctx context.Context, in *inputs, assets candidate.Files) (err error) {
	in.assets = assets
	if in.assetsDir, err = r.workspace.folder("assets"); err != nil || !slices.ContainsFunc(r.plan.Steps, func(s plan.Step) bool { return s.ReadsAssets() }) {
		return err
	}
	return assets.Flatten(ctx, in.assetsDir)
}

func (in *inputs) empty() bool { return len(in.files)+len(in.assets) == 0 }

// keepAssets reads the files in {out} that a passed step publishes. A fault
// in them is the release's, so it blocks whatever the step's level is.
func (t *stepRun) keepAssets(ctx context.Context) error {
	step := t.job.step
	refuse := func(hint, format string, args ...any) {
		f := finding.Newf(ruleid.HelperOutput, "", "step %s: "+format, append([]any{step.Name}, args...)...)
		f.Message, f.Hint = t.mask.text(f.Message), hint
		t.results.AssetFindings = append(t.results.AssetFindings, f)
	}
	if len(step.Assets) > 0 && t.record.Status == evidence.StepWarned {
		refuse("fix the step, or take `assets` out of it and lock again", "it did not pass, so its assets cannot be published")
	}
	if t.record.Status != evidence.StepPassed {
		return nil // any other status blocks already
	}
	for _, glob := range step.Assets {
		if !slices.ContainsFunc(t.files, func(f outFile) bool { return candidate.Matches(glob, f.name) }) {
			refuse("make the helper write the file, or correct the glob and lock again", "the glob %.200q in its assets matches no file in {out}", glob)
		}
	}
	for _, file := range t.files {
		if !slices.ContainsFunc(step.Assets, func(glob string) bool { return candidate.Matches(glob, file.name) }) {
			continue
		}
		name, data, size := path.Base(file.name), bytes.NewReader(file.data), int64(len(file.data))
		kept := evidence.File{Path: path.Join(evidence.StepsDir, t.record.Name, "out", file.name), Size: size, SHA256: fsx.Sum(file.data)}
		switch {
		case !slices.Contains(t.record.Files, kept): // masking changed it
			refuse("revoke the secret if it is real, and keep it out of the file", "its asset %.200q holds a secret, or the value of a granted variable", file.name)
		case asset.IsDistribution(ctx, name, data, size):
			refuse("build distributions before the check, and put them in DIST", "%.200q is a Python distribution, which cannot be an asset", file.name)
		case t.mask.inArchive(ctx, name, file.data):
			refuse("keep the value out of the file", "its asset %.200q holds the value of a granted variable", file.name)
		default:
			read, err := asset.Read(ctx, name, data, size)
			if err != nil {
				return err
			}
			read.From = kept.Path
			t.results.Assets = append(t.results.Assets, read)
		}
	}
	return nil
}

// inArchive reports whether a member of an archive has a granted value, which masking cannot reach.
func (m Masker) inArchive(ctx context.Context, name string, data []byte) bool {
	return m.values != nil && asset.AnyMember(ctx, name, data, func(text string) bool { return m.values.Replace(text) != text })
}
