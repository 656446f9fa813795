// Package imageref checks references to container images.
package imageref

import (
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/ascii"
)

// CheckImage returns an error unless ref names an image by its digest:
// NAME@sha256:HEX or, with allowLocal, sha256:HEX, the ID of a local image.
func CheckImage(ref string, allowLocal bool) error {
	name, digest, named := strings.Cut(ref, "@")
	if !named {
		digest = ref
	}
	sum, ok := strings.CutPrefix(digest, "sha256:")
	if !ok || !ascii.IsSHA256(sum) || !named && !allowLocal {
		return fmt.Errorf("image %q is not pinned by digest; write NAME@sha256: and 64 hex digits, since a tag can move", ref)
	}
	if named && (!ascii.MadeOf(name, ascii.Alphanumeric+"._-/:") || !ascii.MadeOf(name[:1], ascii.Alphanumeric)) {
		return fmt.Errorf("image %q has an invalid name before its digest, so it is not pinned", ref)
	}
	return nil
}
