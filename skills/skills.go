// Package skills embeds the skills that skillgate can run as builtin:NAME.
package skills

import "embed"

// FS holds a folder for each bundled skill.
//
//go:embed release-manifest/SKILL.md release-manifest/scripts/*.py
//go:embed install/SKILL.md install/scripts/*.py
var FS embed.FS
