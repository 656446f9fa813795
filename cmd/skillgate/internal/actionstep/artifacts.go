package actionstep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/fsx"
)

const evidencePrefix = "skillgate-evidence-"

// An ArtifactError says that the artifacts are missing, or conflict with other files. It blocks the release.
type ArtifactError struct{ error }

func isDigest(s string) bool {
	hex, ok := strings.CutPrefix(s, "sha256:")
	return ok && ascii.IsSHA256(hex)
}

// evidenceName names the artifact that holds the record with this digest.
func evidenceName(digest string) string {
	return evidencePrefix + strings.TrimPrefix(digest, "sha256:")
}

func isEvidenceArtifact(entry fs.DirEntry) bool {
	hex, ok := strings.CutPrefix(entry.Name(), evidencePrefix)
	return ok && isDigest("sha256:"+hex)
}

// digestOf returns the digest of a regular file, or "" if it cannot be read.
func digestOf(path string) string {
	sum, err := fsx.SumFile(context.Background(), path)
	if err != nil {
		return ""
	}
	return "sha256:" + sum
}

// PlaceArtifacts moves the downloaded artifacts into dist. It leaves out
// evidence, and replaces nothing.
func (p *Plan) PlaceArtifacts(work string) error {
	moves, err := p.listArtifacts(filepath.Join(work, "artifacts"))
	if err != nil {
		return err
	}
	var pending []move
	for _, m := range moves {
		// An earlier step may have put the same file there.
		if _, err := os.Lstat(m.to); err != nil {
			pending = append(pending, m)
		} else if digest := digestOf(m.to); digest == "" || digest != digestOf(m.from) {
			return ArtifactError{fmt.Errorf("%s is already there, and differs from the artifact's: set the input dist to a new folder", m.to)}
		}
	}
	for _, m := range pending {
		if err := m.do(); err != nil {
			return err
		}
	}
	return nil
}

// listArtifacts says where each downloaded file belongs. download-artifact
// gives each artifact a folder, unless just one matched. dist is laid out as if
// the evidence had not matched, so that check and verify see the same files.
func (p *Plan) listArtifacts(root string) (moves []move, err error) {
	nothing := fmt.Errorf("no artifact with files matches '%s': check that the build job uploads one, and that this job needs that one", p.Inputs["artifacts"])
	entries, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	builds, base := slices.DeleteFunc(slices.Clone(entries), isEvidenceArtifact), root
	record, _ := fsx.Read(filepath.Join(root, "gate.json"), 1<<30) // usually there is none
	if len(entries) > 1 && len(builds) == 1 && builds[0].IsDir() {
		base = filepath.Join(root, builds[0].Name())
	} else if regexp.MustCompile(`"predicateType": *"[^"]*/skillgate/gate/`).Match(record) {
		return nil, ArtifactError{fmt.Errorf("%w (it matches only the gate's own evidence)", nothing)}
	}
	for _, build := range builds {
		err := filepath.WalkDir(filepath.Join(root, build.Name()), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				moves = append(moves, move{path, p.Inputs["dist"] + strings.TrimPrefix(path, base)})
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("the downloaded artifacts cannot be listed: %w", err)
		}
	}
	if len(moves) == 0 {
		return nil, ArtifactError{nothing}
	}
	return moves, nil
}

type move struct{ from, to string }

func (m move) do() error {
	dir, _ := filepath.Split(m.to)
	if err := os.MkdirAll(dir, 0o777); err != nil || os.Rename(m.from, m.to) == nil {
		return err
	}
	// The runner's temporary folder may be on another file system.
	from, err := os.Open(m.from)
	if err != nil {
		return err
	}
	defer from.Close()
	return fsx.Create(os.OpenFile, m.to, 0o666, from)
}

// CollectEvidence copies the evidence into the work folder, and returns the
// name of its artifact. upload-artifact reads its path as a pattern, so it is
// never given one that a user chose.
func CollectEvidence(work, dir, digest string) (name string, err error) {
	if !isDigest(digest) {
		return "", fmt.Errorf("skillgate gave '%s' as its digest", digest)
	}
	if dir == "" || !fsx.Exists(filepath.Join(dir, "gate.json")) {
		return "", fmt.Errorf("skillgate gave a digest, but '%s' holds no gate.json", dir)
	}
	return evidenceName(digest), os.CopyFS(filepath.Join(work, "evidence"), os.DirFS(dir))
}
