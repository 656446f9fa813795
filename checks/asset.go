package checks

import (
	"errors"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/each"
)

const noDistribution = "the release has no distribution"

func assetsAlone(r *release) bool { return len(r.Archives) == 0 && len(r.Assets) > 0 }

// needsDistribution reports whether a rule has nothing to say of assets alone.
func needsDistribution(id string) bool {
	family, _, _ := strings.Cut(id, "-")
	return !slices.Contains([]string{"secret", "checksum", "require", "manifest"}, family)
}

// allFiles returns the distributions, and the assets as archives with no members.
func allFiles(r *release) []*dist.Archive {
	return slices.Concat(r.Archives, each.Map(r.Assets, func(f asset.File) *dist.Archive {
		return &dist.Archive{Name: f.Name, Size: f.Size, SHA256: f.SHA256}
	}))
}

func assetSecretFindings(f asset.File) []Finding {
	var all findingList
	for _, m := range f.Secrets {
		all.add(memberSecretFindings(&dist.Archive{Name: f.Name, Project: f.Name}, m.Name, m.Hits)...)
	}
	findings := all.list()
	for i := range findings {
		findings[i].File = f.Name
	}
	return findings
}

// assetFaults reports the assets that were not searched in full.
func assetFaults(r *release) (findings []Finding) {
	for _, f := range r.Assets {
		if f.Fault == nil {
			continue
		}
		rule := "archive-damaged"
		if errors.Is(f.Fault, asset.ErrLimit) {
			rule = "archive-limit"
		}
		findings = append(findings, lookup(rule).complete(found("it cannot be unpacked to be searched for secrets: %v", f.Fault).inFile(f.Name, 0)))
	}
	return findings
}
