package pep508

import (
	"slices"
	"strconv"

	"github.com/skillgate/skillgate/internal/pep440"
)

// AdmitsPython reports whether some release of Python 3.minor meets every condition.
func (all Specifiers) AdmitsPython(minor int) bool {
	patches := []pep440.Number{"0", "999"}
	for _, s := range all[:min(len(all), 16)] { // which keeps a huge list linear
		if v, _, ok := s.parse(); ok && len(v.Release) > 2 {
			patches = append(patches, v.Release[2])
		}
	}
	return slices.ContainsFunc(patches, func(patch pep440.Number) bool {
		return all.Contains(pep440.Version{Epoch: "0", Release: []pep440.Number{"3", pep440.Number(strconv.Itoa(minor)), patch}})
	})
}
