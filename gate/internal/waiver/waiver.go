// Package waiver says when a waiver applies, and to which findings.
package waiver

import (
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/gate/config"
)

// InForce reports whether the waiver applies at a time. At the zero time none does.
func InForce(w config.Waiver, now time.Time) bool {
	return !now.IsZero() && w.Until >= now.UTC().Format(time.DateOnly)
}

// Covers reports whether the waiver is for a rule's finding in this file and member.
func Covers(w config.Waiver, rule, file, member string) bool {
	return w.Rule == rule && globCovers(w.File, file) && globCovers(w.Member, member)
}

// globCovers takes an empty glob to cover every name.
func globCovers(glob, name string) bool {
	return glob == "" || glob == name || name != "" && doublestar.MatchUnvalidated(glob, name)
}
